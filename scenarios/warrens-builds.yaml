# yaml-language-server: $schema=scenario.schema.json
# Every pair of specialties that the fighter and the wizard of the Warrens may take.
#
#   sim compare warrens-builds.yaml --precision 0.5%

name: Builds for the Warrens
include: [library/warrens/heroes.yaml, library/warrens/bestiary.yaml]

fight:
  heroes: [Varl, Mira]      # while one tries its builds, the other stays as written
  foes: {goblin: 4}

builds:
  for: [Varl, Mira]         # each picks two from its own class
  never: [[heavy_weapon, shield_wall]]
  order: best
  against: [{goblin: 4}, {orc: 2}]
