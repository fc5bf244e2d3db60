# yaml-language-server: $schema=scenario.schema.json
# An Oracle task: outside combat, each hit is a success.

name: Forcing a barred door
include: library/specialties.yaml

combatants:
  Varl: {dice: 3, specialties: [mighty]}

task:
  who: Varl
  successes: 2        # most tasks need only 1
  tags: [force]       # mighty looks for this tag
