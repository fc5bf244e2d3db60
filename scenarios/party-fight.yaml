# yaml-language-server: $schema=scenario.schema.json
# A group fight, with heroes and monsters from the library.
#
#   sim rulings party-fight.yaml
#   sim tune party-fight.yaml --sweep fight.foes.goblin=1..8 --goal win=70%..85%

name: Ambush at the ford
include: [library/party.yaml, library/bestiary.yaml]

fight:
  heroes: [Varl, Sable, Odo, Wren]
  foes: {goblin_chief: 1, goblin: 4, goblin_archer: 2}
  volleys: 1          # in the first turn, only ranged weapons attack
  tactics:
    heroes: {target: spread}
    foes:
      target: random
      flee_at: 3      # they run when they have 3 dice left between them
