# yaml-language-server: $schema=scenario.schema.json
# The duel from the post that introduces the Oracle System.
#
#   sim run varl-vs-goblin.yaml
#   sim run varl-vs-goblin.yaml --set fight.foes.goblin=3
#   sim replay varl-vs-goblin.yaml --find loss

name: Varl against a goblin

combatants:
  Varl:
    dice: 3           # what he rolls, and also his hit points
    armor: leather    # lets one defend count each turn
    weapon: {name: Smiter, kind: heavy, favorite: true}
    specialties: [favorite_weapon, heavy_weapon]
  goblin:
    dice: 2
    armor: leather

fight:
  heroes: Varl
  foes: goblin        # or {goblin: 3}

expect:               # for `sim check`
  win: 99%..100%
