# yaml-language-server: $schema=../../scenario.schema.json
# House content: the twelve monsters and two bosses of the Drowned Bell.
#
# They need the party's counters `spoils`, `gold`, `draughts` and `met_morrow`, which the campaign has.

include: specialties.yaml

combatants:
  drowned_sailor: {dice: 2, tags: [undead], traits: [foe, rises_again]}
  wrecker: {dice: 2, armor: leather, traits: [foe, morale, gangs_up]}
  giant_crab: {dice: 3, armor: 3, traits: [foe, morale, pincers]}
  gull_swarm: {dice: 4, traits: [foe, swarm, mobbing]}
  ghost: {dice: 3, tags: [undead], traits: [foe, spectral, frightful]}
  siren: {dice: 3, traits: [foe, morale, charm]}
  bog_wight: {dice: 3, armor: chain, tags: [undead], traits: [foe, grave_chill, makes_wights]}
  sea_troll: {dice: 5, traits: [foe, regeneration, gets_up]}
  jelly: {dice: 4, traits: [foe, splits]}
  sea_hag: {dice: 4, tags: [leader], traits: [foe, morale, hag_magic]}
  stingray: {dice: 2, traits: [foe, morale, barb]}
  smuggler_rat: {dice: 2, traits: [foe, morale, pilfers]}

  captain_morrow:
    {dice: 6, armor: chain, tags: [undead, boss, captain], traits: [foe, two_blades, all_hands, grudge]}
  kraken: {dice: 8, tags: [boss, kraken], traits: [foe, submerged, wave]}

  # These come only with another.
  crewman: {like: drowned_sailor, traits: [foe, rises_again, shields_the_captain]}
  tentacle: {dice: 2, traits: [regrows]}
  small_jelly: {dice: 1}
  new_wight: {like: bog_wight, traits: [foe, grave_chill]}

statuses:
  pinched:                    # It can attack only the crab, and is crushed until it gets free.
    until: giver.dice == 0 or hits >= 2
    effects:
      - {prefer: 99 * it.gave(pinched)}
      - {trigger: turn_end, when: giver.dice > 0 and hits < 2, wound: 1}
  hexed: {turns: 2, effects: {faces: {6: miss}}}
  stung: {lasts: adventure}   # The campaign's passages make it hurt.
  severed: {turns: 2, effects: {hidden: true, cannot_act: true}}
  has_a_draught: {effects: [runs_off, {trigger: falls, add: {draughts: 1}}]}
  has_gold: {effects: [runs_off, {trigger: falls, add: {gold: 10}}]}

specialties:
  foe: {trigger: falls, add: {spoils: rating}}      # Each is worth its dice in experience.

  rises_again: {like: undying, when: not (took(fire) or took(holy)) and d6 >= 5}
  shields_the_captain: {to: allies, only: it.tagged(captain), takes: 0, absorbs: true}
  gangs_up: [{bonus_dice: +1D, when: allies >= enemies}, {prefer: it.rating - it.dice}]
  pincers: {like: grab, with: {status: pinched}}
  mobbing: {targets: 6}
  spectral:
    - {immune: true, when: not (deals(magic) or deals(holy) or has(lantern_lit))}
    - {pierce: true}
  grave_chill: {like: wither, with: {dice: wounds_dealt}, unless: false}
  makes_wights: {trigger: turn_end, when: target.dice == 0, summon: new_wight, most: 2}
  gets_up: {like: undying, when: not took(fire)}
  splits: {trigger: turn_end, when: took(blade) and dice >= 2, wound: 1, summon: small_jelly, most: 2}
  hag_magic:
    trigger: action
    table: d6
    rows:
      1..2: {to: enemies, up_to: 1, pick: strongest, give: hexed}
      3..4: {to: side, up_to: 1, heal: 2}
      5..6: {to: enemies, only: not it.in_the_back, up_to: 1, pick: random, hit: hits}
  barb: {like: numbing_touch, with: {status: stung}}
  pilfers:
    - {trigger: wild, when: draughts > 0, give: has_a_draught, add: {draughts: -1}}
    - {trigger: wild, when: gold >= 10, give: has_gold, add: {gold: -10}}
  runs_off: [{cannot_act: true}, {trigger: turn_end, flee: true}]

  two_blades: {targets: 2}
  all_hands: {trigger: turn_end, when: bloodied, uses: 1, summon: {crewman: 1d3}}
  grudge:                     # He has a die more if the party has fled from him before.
    {trigger: turn_start, when: turn == 1, add: {rating: met_morrow}, set: {met_morrow: 1}}

  submerged: {hidden: true, when: "count(allies, not it.has(severed)) >= 3"}
  wave:                       # It rears in every third turn, and the wave breaks in the next.
    - {cannot_act: true, when: turn % 3 == 0}
    - trigger: action
      when: turn % 3 == 1 and turn > 1
      to: enemies
      deals: water
      hit: hits * it.attacking      # Whoever doesn't attack is bracing.
  regrows: {trigger: would_fall, heal: 2, give: severed}
