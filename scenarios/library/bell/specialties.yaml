# yaml-language-server: $schema=../../scenario.schema.json
# House content: the specialties, folk and treasures of the Drowned Bell. `like` starts from one of
# the ready-made rules. `use_when` and `use_on` are advice, on which `sim play` may improve.

include: standard

define:
  in_the_back: count(allies, 0 < it.place < place) >= 2
  suit: base_armor - tagged(shield)       # its armor, without its shield

statuses:
  frightened: {like: sickened}
  singing:
    until: wounds_taken > 0 or allies == 0
    effects: [{to: allies, bonus_dice: +1D}, {cannot_act: true}]
  bear:                       # The bear's five dice are toughness, so its own are safe.
    until: toughness == 0
    effects: {bonus_dice: toughness - dice, armor: 1 - base_armor}
  entangled: {until: rolled(6) > 0, effects: {bonus_dice: -1D}}
  empowered: {like: blessed, with: {dice: 3}}
  cursed:
    effects: [{armor: -9}, {trigger: falls, to: allies, up_to: 1, pick: strongest, give: cursed}]
  parried: {turns: 1}
  misfired: {}
  winded: {effects: {bonus_dice: -1D}}
  dead: {lasts: forever}
  lantern_lit: {effects: {bonus_dice: -1D}}

  # Magic items
  tidecutter:
    lasts: forever
    effects:
      - {bonus_dice: +1D, deals: magic}
      - {trigger: after_roll, when: matches >= 3, to: target, only: not it.tagged(boss), wound: it.dice}
      - trigger: after_roll
        when: attacking and rolled(1) >= 2
        to: allies
        up_to: 1
        pick: random
        hit: hits
        then: {to: self, weaken: hits}
  pearl: {lasts: forever}
  coral_mail:
    lasts: forever
    effects: {trigger: turn_end, when: blocked >= 2 and suit > 0, add: {armor: -1}}

specialties:
  # No melee reaches the back rank, or comes from it.
  shoots: {threat: -9, when: in_the_back}
  fights: [shoots, {trigger: after_roll, when: in_the_back and attacking, weaken: hits}]
  # Advice: go for a boss, when it can be reached.
  bold: {prefer: it.tagged(kraken)}

  # Paladin
  smite: {faces: {1: [hit, hit]}, when: {against: undead}}
  lay_on_hands:
    trigger: action
    when: healing_pool > 0
    to: allies
    use_on: it.bloodied
    up_to: 1
    heal: min(healing_pool, it.rating - it.dice)
    then: {to: self, add: {healing_pool: -amount}}
  shield_another:
    trigger: after_roll
    to: allies
    only: it.incoming > 0
    use_on: it.incoming > min(it.defends, it.base_armor) and it.dice < dice
    up_to: 1
    block: it.incoming
    then: {to: self, hit: amount}
  aura_of_courage: {to: allies, immune: frightened}

  # Monk
  flurry:
    - {with: {known: 1}, when: $known, use_when: target.dice == 1, targets: 3}
    - {like: cleave, when: $known and overkill > 0}
  stunning_fist:
    trigger: turn_end
    even_if_felled: true
    when: wounds_dealt > 0 and max(rolled(4), max(rolled(5), rolled(6))) >= 2
    to: target
    only: not (it.tagged(boss) and it.has(stunned))
    give: stunned
  flowing_water:
    - {armor: 9, when: base_armor == 0}
    - {trigger: after_roll, when: base_armor == 0, to: attackers, up_to: 1, hit: defends - incoming}
  ki:                         # Approximate: a turned die is a hit or a block, and makes no double.
    - trigger: after_roll
      when: ki > 0 and spare_wilds + defends > 0
      use_when: incoming == 0 and hits < target.dice
      to: target
      hit: 1
      add: {ki: -1}
    - trigger: after_roll
      when: ki > 0 and defends < dice
      use_when: incoming - defends == dice
      block: 1
      add: {ki: -1}

  # Corsair
  backstab:
    bonus_dice: +2D
    when: target.attackers > 1 or target.has(asleep) or target.has(stunned)
  pistols:
    - {explode: 6, when: shots < 2 and not has(misfired)}
    - trigger: after_roll     # It shoots first, so whoever it fells strikes no blow.
      when: shots < 2 and not has(misfired)
      to: target
      only: hits - min(it.defends, it.base_armor) >= it.dice
      weaken: it.hits
    - {trigger: action, when: shots == 2 and not has(misfired), set: {shots: 0}}
    - trigger: turn_end
      when: attacking and not has(misfired)
      add: {shots: 1}
      then: {when: rolled(1) >= 2, give: misfired}
    - {trigger: before_fight, set: {shots: 0}}
  riposte:
    - {trigger: turn_end, when: 0 < incoming <= blocked, to: attackers, give: parried}
    - {bonus_dice: +1D, when: target.has_mine(parried)}
  sea_rage:
    - {with: {known: 1}, when: $known and wounded, ignore_wounds: true, armor: -9}
    - {trigger: after_fight, when: $known and wounded, give: winded}
  jack_of_all_trades: {wild: hit, when: {task: any}}

  # Druid
  wild_shape:
    trigger: turn_start
    use_when: wounded
    uses: 1
    per: adventure
    give: bear
    add: {toughness: 5}
  entangle:
    trigger: action
    when: not has(bear)
    use_when: enemies >= 3
    uses: 2
    per: adventure
    to: enemies
    only: not it.has(entangled)
    up_to: 3
    give: entangled
  seal_companion: {companion: seal}
  call_lightning:             # The first foe takes every hit, the second one fewer, and so on.
    trigger: action
    when: here(outdoors) and not has(bear)
    use_when: enemies >= 2
    uses: 1
    per: adventure
    roll: dice + 1
    to: enemies
    up_to: roll_hits
    deals: [magic, area]
    wound: 1
    then:
      - {up_to: roll_hits - 1, wound: 1}
      - {up_to: roll_hits - 2, wound: 1}
      - {up_to: roll_hits - 3, wound: 1}
      - {up_to: roll_hits - 4, wound: 1}

  # Bard
  inspiring_song: {trigger: action, use_when: allies >= 3 and in_the_back, give: singing}
  cutting_words: {trigger: on_roll, uses: 1, to: enemies, use_on: it.hits >= 2, up_to: 1, reroll: hit}
  lullaby: {like: sleep, use_when: enemies >= 3}

  # Necromancer
  raise_dead:                 # Approximate: the foe that it slays rises without its specialties.
    trigger: turn_end
    when: target.dice == 0
    uses: 1
    table: (target.rating + 1) / 2
    rows: {1: {summon: risen_runt}, 2..: {summon: risen_brute}}
  life_drain: {trigger: turn_end, when: wounds_dealt > 0 and not target.tagged(undead), heal: 1}
  blood_magic: {trigger: turn_start, when: dice > 1, use_when: dice > 2, wound: 1, give: empowered}
  death_curse: {trigger: action, uses: 1, to: enemies, use_on: it.base_armor >= 2, up_to: 1, give: cursed}

  # Folk
  selkie:
    - {immune: [water, wading]}
    - {like: first_aid, with: {uses: 1}, to: allies}
  dwarf: [{immune: [poison, stung]}, relentless]
  halfling: {reroll: [1], threat: -1}

  saints_lantern:
    trigger: turn_start
    use_when: count(enemies, it.tagged(undead) and it.rating >= 3) > 0
    uses: 3
    per: campaign
    to: enemies
    only: it.tagged(undead) and not it.has(lantern_lit)
    give: lantern_lit

combatants:
  seal: {dice: 2, tags: [beast]}
  risen_runt: {dice: 1, tags: [undead]}
  risen_brute: {dice: 2, tags: [undead]}
