# yaml-language-server: $schema=scenario.schema.json
# How many of each monster make a fair fight, for parties of two to six?
#
#   sim ratings warrens-ratings.yaml

name: Ratings for the Warrens' monsters
include: [library/warrens/heroes.yaml, library/warrens/bestiary.yaml]

fight:
  heroes: [Varl, Sable, Odo, Wren, Mira]    # a party of three is the first three
  foes: {goblin: 6}                         # each monster takes their place in turn

ratings:
  monsters: {file: library/warrens/bestiary.yaml}
  sizes: 2..6
  win: 75%
