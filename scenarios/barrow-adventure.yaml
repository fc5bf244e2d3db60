# yaml-language-server: $schema=scenario.schema.json
# An adventure: wounds and spent healing carry over from one fight to the next.

name: Into the barrow
include: [library/party.yaml, library/bestiary.yaml]

adventure:
  heroes: [Varl, Sable, Odo, Wren]
  steps:
    - foes: {wolf: 3}
      volleys: 1
    - foes: {skeleton: 4}
    - rest: 1                 # each standing hero regains a die
    - foes: [wight, {skeleton: 2}]
    - {rest: 2, revive: true} # the fallen get up too
    - foes: dragon
