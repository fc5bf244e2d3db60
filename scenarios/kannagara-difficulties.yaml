# yaml-language-server: $schema=scenario.schema.json
# A table for a rulebook: the highest difficulty that each pool meets seven times in ten.
#
#   sim run kannagara-difficulties.yaml --method exact --format markdown

name: Fair difficulties

pool:
  roll: 1
  keep: 1
  chance: 70%

sweep:
  pool.roll: 0..8
  pool.keep: 1..8
