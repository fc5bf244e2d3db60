# yaml-language-server: $schema=scenario.schema.json
# One hero against each monster of a spreadsheet. Its last column is only notes.

name: Varl against the spreadsheet
include: [library/party.yaml, library/spreadsheet-bestiary.csv]

fight: {heroes: Varl, foes: boar}

sweep:
  fight.foes: {file: library/spreadsheet-bestiary.csv}
