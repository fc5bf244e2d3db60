# yaml-language-server: $schema=../../scenario.schema.json
# House content: the 15 monsters of the Warrens, and what is special about them.

include: specialties.yaml

combatants:
  giant_rat: {dice: 1, tags: [beast, rat], traits: [pack], counters: {rats: 0}}
  kobold: {dice: 1, armor: leather, weapon: ranged, traits: [sling]}
  goblin: {dice: 2, armor: leather, tags: [goblin], traits: [cowardly]}
  skeleton: {dice: 2, armor: 1, tags: [undead], traits: [bare_bones]}
  zombie: {dice: 3, tags: [undead], traits: [unfeeling]}
  wolf: {dice: 2, tags: [beast], traits: [harry]}
  orc: {dice: 3, armor: chain, weapon: heavy, traits: [heavy_weapon]}
  giant_spider: {dice: 3, armor: 1, tags: [beast], traits: [venom]}
  ghoul: {dice: 3, tags: [undead], traits: [numbing_claws]}
  goblin_shaman: {dice: 2, rank: back, tags: [goblin], traits: [mend, leader]}
  ogre: {dice: 5, armor: 1, weapon: heavy, traits: [heavy_weapon]}
  troll: {dice: 5, armor: 1, tags: [troll], traits: [regenerate]}
  wraith: {dice: 4, tags: [undead], traits: [ghostly, drain]}
  ooze: {dice: 4, traits: [split, corrode], counters: {cuts: 0}}
  young_dragon: {dice: 7, armor: 3, traits: [fire_breath]}

specialties:
  # Morale: one roll when half of its side is down, and one when its leader has fallen.
  # Without a success, it flees.
  # Approximate: a fall to Cleave, at the very end of a turn, is noticed a turn late.
  cowardly:
    - trigger: turn_end
      when: fallen_allies > allies and not has(asleep)
      uses: 1
      roll: dice
      flee: roll_hits == 0
    - trigger: turn_start
      when: has(follower) and not has(led) and not has(asleep)
      uses: 1
      roll: dice
      flee: roll_hits == 0
  leader:
    - {trigger: turn_start, to: allies, only: not it.has(follower), give: follower}
    - {trigger: turn_end, to: allies, give: led}

  pack:                       # each turn, the rats count one another afresh
    - {trigger: turn_start, add: {rats: -rats}}
    - {trigger: turn_start, to: side, only: it.tagged(rat), add: {it.rats: 1}}
    - {bonus_dice: +1D, when: rats > enemies}
  sling: {prefer: it.tagged(back_rank)}
  bare_bones: {trigger: after_roll, to: attackers, only: it.tagged(bow), weaken: it.hits - 1}
  unfeeling: {ignore_wounds: true}
  # A die more when another wolf attacks the same hero.
  # Approximate: in mixed company, any other attacker will do.
  harry: {bonus_dice: +1D, when: target.attackers >= 2}
  venom: {trigger: wild, per_turn: 1, to: target, give: poisoned}
  numbing_claws:
    trigger: turn_end
    even_if_felled: true
    when: wounds_dealt > 0 and spare_wilds > 0
    to: target
    give: paralysed
  mend: {trigger: wild, per_turn: 1, to: allies, only: it.tagged(goblin), up_to: 1, heal: 1}

  regenerate:                 # a die between turns, unless fire hurt it in the last one
    - {trigger: turn_start, when: burns == 0, heal: 1}
    - {trigger: turn_start, when: burns > 0, add: {burns: -burns}}
    - trigger: after_roll
      to: attackers
      only: it.tagged(fire) and it.hits > 0 and incoming > min(defends, base_armor)
      add: {burns: 1}

  # Without magic, an attacker's hits are halved, rounding up.
  ghostly: {trigger: after_roll, to: attackers, only: not it.tagged(magic), weaken: it.hits / 2}
  drain: {trigger: turn_end, when: wounds_dealt > 0, heal: 1}

  # A wound from a blade splits off an ooze of one die.
  # Approximate: that die rejoins its parent, and doesn't fight apart.
  split:
    - {trigger: turn_end, to: attackers, only: it.tagged(blade) and it.wounds_dealt > 0, add: {cuts: 1}}
    - {trigger: turn_start, when: cuts > 0, heal: 1, add: {cuts: -1}}
  # Approximate: a hero who is knocked out gets its armor back, until it is next corroded.
  corrode: {trigger: wild, per_turn: 1, to: target, give: corroded, add: {it.rust: 1}}

  fire_breath:                # its hits strike every hero, in place of its target alone
    - trigger: after_roll
      when: &breathes attacking and not has(entangled) and (spare_wilds >= 2 or turn % 3 == 0)
      to: enemies
      hit: hits
    - {trigger: after_roll, when: *breathes, weaken: hits}
