# yaml-language-server: $schema=../scenario.schema.json
# House content: these are ours, not the Oracle System's. Only Favorite Weapon and Heavy Weapon
# come from its designer, and those two are built in.

specialties:
  # Wilds, read in new ways. A combatant's specialties take wilds in the order that it lists them.
  parry: {wild: defend}
  smite: {wild: unblockable, uses: 2}
  second_wind: {wild: heal, per_turn: 1}
  marksman: {wild: hit, when: {weapon: ranged}}

  # More dice, at the right moment.
  charge: {bonus_dice: +2D, when: {first_turn: true, attacking: true}}
  last_stand: {bonus_dice: +1D, when: {wounded: true}}
  undead_bane: {bonus_dice: +2D, when: {against: undead}}

  # Other faces.
  keen_edge: {faces: {6: [hit, hit]}}
  lucky: {reroll: [1]}

  # Staying power.
  tough: {toughness: 1}
  hold_the_line: {armor: 2, when: {outnumbered: true}}
  berserk: {ignore_wounds: true, armor: -1}

  # Outside combat. A specialty may have several groups, each with its own conditions.
  lockpicking: {bonus_dice: +1D, wild: hit, when: {task: locks}}
  mighty:
    - {bonus_dice: +1D, when: {task: force}}
    - {wild: hit, per_turn: 1, when: {weapon: heavy}}
