# yaml-language-server: $schema=../../scenario.schema.json
# House content: the 15 monsters of the Warrens, and what is special about them.

include: specialties.yaml

combatants:
  giant_rat: {dice: 1, tags: [beast, rat], traits: [pack]}
  kobold: {dice: 1, armor: leather, weapon: ranged, traits: [sling]}
  goblin: {dice: 2, armor: leather, tags: [goblin], traits: [cowardly]}
  skeleton: {dice: 2, armor: 1, tags: [undead], traits: [bare_bones]}
  zombie: {dice: 3, tags: [undead], traits: [unfeeling]}
  wolf: {dice: 2, tags: [beast, wolf], traits: [harry]}
  orc: {dice: 3, armor: chain, weapon: heavy, traits: [heavy_weapon]}
  giant_spider: {dice: 3, armor: 1, tags: [beast], traits: [venom]}
  ghoul: {dice: 3, tags: [undead], traits: [numbing_claws]}
  goblin_shaman: {dice: 2, rank: back, weapon: {reach: true}, tags: [goblin, leader], traits: [mend]}
  ogre: {dice: 5, armor: 1, weapon: heavy, traits: [heavy_weapon]}
  troll: {dice: 5, armor: 1, traits: [regenerate]}
  wraith: {dice: 4, tags: [undead], traits: [ghostly, drain]}
  ooze: {dice: 4, traits: [split, corrode]}
  young_dragon: {dice: 7, armor: 3, traits: [fire_breath]}

specialties:
  # Morale: it saves or flees, once when half of its side is down, and once when its leader is.
  cowardly:
    - trigger: turn_start
      when: fallen_allies > allies and not has(asleep)
      uses: 1
      flee: not saves(fear)
    - trigger: turn_start
      when: count(fallen, it.tagged(leader)) > 0 and not has(asleep)
      uses: 1
      flee: not saves(fear)

  pack: {bonus_dice: +1D, when: "count(side, it.tagged(rat)) > enemies"}
  sling: {prefer: it.tagged(back_rank)}
  bare_bones: {takes: "min(amount, 1)", when: deals(arrow)}
  unfeeling: {ignore_wounds: true}
  harry: {bonus_dice: +1D, when: "target.count(attackers, it.tagged(wolf)) >= 2"}
  venom: {trigger: wild, per_turn: 1, to: target, give: poisoned}
  numbing_claws:
    trigger: turn_end
    even_if_felled: true
    when: wounds_dealt > 0 and spare_wilds > 0
    to: target
    give: paralysed
  mend: {trigger: wild, per_turn: 1, to: allies, only: it.tagged(goblin), up_to: 1, heal: 1}
  regenerate: {trigger: turn_end, when: not took(fire), heal: 1}
  ghostly: {takes: (amount + 1) / 2, when: not deals(magic)}          # half, rounding up
  drain: {trigger: turn_end, when: wounds_dealt > 0, heal: 1}
  split: {trigger: turn_end, when: took(blade), summon: small_ooze, most: 3}

  fire_breath:                # Its hits strike every hero, in place of its target alone.
    trigger: after_roll
    when: attacking and not has(entangled) and (spare_wilds >= 2 or turn % 3 == 0)
    to: enemies
    deals: fire
    hit: hits
    then: {to: self, weaken: hits}
