# yaml-language-server: $schema=../../scenario.schema.json
# House content: the five classes of the Warrens, and a hero of each.
#
# A hero starts with 3 dice and two specialties. At 4 dice give it `max_specialties: 3`, and at
# 5 dice `max_specialties: 4`. A heavy weapon leaves no hand for a shield.
#
# Other rules ask what a hero deals (blade, arrow, magic or fire), and about the tags shield,
# back_rank and dwarf.

include: specialties.yaml

classes:
  fighter: [favorite_weapon, heavy_weapon, shield_wall, cleave, bodyguard, mighty, inspire]
  cleric:
    [heavy_weapon, shield_wall, bodyguard, mighty, lore, healing_touch, bless, turn_undead, inspire,
     herb_lore]
  ranger:
    [favorite_weapon, dodge, find_traps, first_shot, volley, animal_companion, herb_lore, entangle,
     stealth]
  thief: [favorite_weapon, sneak_attack, dodge, dirty_trick, find_traps, lucky, stealth]
  wizard: [magic_missile, fireball, sleep, mage_shield, lore, lucky, herb_lore, entangle]

combatants:
  Varl:
    class: fighter
    dice: 3
    armor: chain
    weapon: {name: Smiter, kind: heavy, favorite: true}
    specialties: [favorite_weapon, heavy_weapon]
    traits: [human]
    counters: {flasks: 1}
    deals: blade
  Sable:
    class: ranger
    dice: 3
    armor: leather
    weapon: {name: longbow, kind: ranged, favorite: true}
    specialties: [favorite_weapon, herb_lore]
    traits: [elf]
    deals: arrow
  Odo:
    class: cleric
    dice: 3
    armor: chain
    shield: true
    weapon: {name: mace}
    specialties: [healing_touch, bless]
    traits: [dwarf]
    tags: [dwarf, shield]
  Wren:
    class: thief
    dice: 3
    armor: leather
    weapon: {name: dagger, favorite: true}
    specialties: [sneak_attack, stealth]
    traits: [halfling]
    deals: blade
  Mira:
    class: wizard
    dice: 3
    rank: back
    weapon: {name: spells, kind: ranged}
    specialties: [fireball, magic_missile]
    traits: [elf]
    deals: magic
    tags: [back_rank]
