# yaml-language-server: $schema=../scenario.schema.json
# House content. A hero with a class picks two of its specialties.

include: specialties.yaml

classes:
  fighter: [favorite_weapon, parry, heavy_weapon, charge, last_stand, tough]
  ranger: [favorite_weapon, marksman, keen_edge, second_wind, tough]
  cleric: [smite, undead_bane, second_wind, hold_the_line, parry]
  thief: [keen_edge, lucky, lockpicking, parry, charge]
