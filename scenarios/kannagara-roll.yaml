# yaml-language-server: $schema=scenario.schema.json
# A Kannagara roll. Were roll the smaller number, more dice would be rolled and the lowest kept.
#
#   sim tune kannagara-roll.yaml --sweep pool.difficulty=10..24 --goal success=60%..70%

name: Aiko reads the omens

personae:
  Aiko: {lore: 7, ritual: 4}

pool:
  persona: Aiko
  roll: lore          # a characteristic, or a number
  keep: ritual
  difficulty: 18      # success is a total of 18 or more
