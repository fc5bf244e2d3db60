# yaml-language-server: $schema=../scenario.schema.json
# House content, but for the goblin, which is the one in the Oracle System's own example.

include: specialties.yaml

combatants:
  rat: {dice: 1, tags: [beast]}
  wolf: {dice: 2, tags: [beast], specialties: [charge]}
  goblin: {dice: 2, armor: leather, tags: [goblinoid]}
  goblin_archer: {like: goblin, weapon: ranged}
  goblin_chief: {like: goblin, dice: 3, shield: true}
  skeleton: {dice: 2, shield: true, tags: [undead], specialties: [tough]}
  bandit: {dice: 3, armor: leather}
  orc: {dice: 3, armor: leather, weapon: heavy, specialties: [heavy_weapon]}
  wight: {dice: 4, armor: chain, tags: [undead], specialties: [smite]}
  ogre: {dice: 5, weapon: heavy, specialties: [mighty]}
  troll: {dice: 5, armor: 1, specialties: [second_wind, berserk]}
  dragon: {dice: 9, armor: plate, tags: [beast], specialties: [hold_the_line, keen_edge, tough]}
