# yaml-language-server: $schema=scenario.schema.json
# A larger action (a house rule): the totals of several rolls add up until they meet the difficulty.
# kannagara-creation.yaml puts unlike rolls together.

name: Aiko carves a mask

personae:
  Aiko: {craft: 3, patience: 4}

pool:
  persona: Aiko
  roll: craft
  keep: patience
  rolls: 4            # she has time for four at most
  difficulty: 42
