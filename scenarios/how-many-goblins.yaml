# yaml-language-server: $schema=scenario.schema.json
# A sweep: every combination of the listed values is one cell.

name: How many goblins can four heroes take?

combatants:
  hero: {dice: 3, armor: leather}
  goblin: {dice: 2, armor: leather}

fight:
  heroes: {hero: 4}
  foes: {goblin: 6}

sweep:
  combatants.hero.armor: [none, leather, chain, plate]
  fight.foes.goblin: 3..9
