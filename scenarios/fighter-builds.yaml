# yaml-language-server: $schema=scenario.schema.json
# Every pair of the fighter's specialties, against several opponents.
#
#   sim compare fighter-builds.yaml
#   sim compare fighter-builds.yaml --round-robin
#   sim check fighter-builds.yaml

name: Fighter builds
include: [library/classes.yaml, library/bestiary.yaml]

combatants:
  Varl:
    class: fighter
    dice: 3
    armor: chain
    weapon: {name: Smiter, kind: heavy, favorite: true}

fight: {heroes: Varl, foes: orc}

builds:
  for: Varl
  pick: 2
  from: fighter
  against: [orc, ogre, {goblin: 2}]     # each takes the place of the foes in turn

expect:
  builds: {win: 15%..80%, spread: ..55%}      # every build; and the best less the worst
