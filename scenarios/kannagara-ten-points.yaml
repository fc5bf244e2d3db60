# yaml-language-server: $schema=scenario.schema.json
# How should a persona share ten points between the dice that she rolls and those that she keeps?
#
#   sim compare kannagara-ten-points.yaml

name: Aiko's ten points

personae:
  Aiko: {lore: 5, ritual: 5}

pool:
  persona: Aiko
  roll: lore
  keep: ritual
  difficulty: 18

builds:
  for: Aiko
  spend: 10
  among: {lore: 0..10, ritual: 0..10}
  against: [{difficulty: 12}, {difficulty: 18}, {difficulty: 24}]
