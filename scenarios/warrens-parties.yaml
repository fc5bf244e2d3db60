# yaml-language-server: $schema=scenario.schema.json
# Which four heroes should go into the Goblin Warrens, and what is each class worth?
#
#   sim parties warrens-parties.yaml

name: Parties for the Goblin Warrens
include: goblin-warrens.yaml      # the dungeon there is this file's question too

parties:
  size: 4
  from: [Varl, Sable, Odo, Wren, Mira]    # one of each class; a party may take any of them twice
