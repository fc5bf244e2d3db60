# yaml-language-server: $schema=../../scenario.schema.json
# House content: the statuses of the Warrens, a sample game built on the Oracle System.

statuses:
  blessed: {turns: 1, effects: {bonus_dice: +1D}}
  off_balance: {turns: 1, effects: {bonus_dice: -1D}}     # nobody rolls fewer than one die
  paralysed: {turns: 1, effects: {cannot_act: true}}
  entangled: {turns: 1, effects: {trigger: after_roll, weaken: hits}}
  asleep:
    until: wounds_taken > 0
    effects: {cannot_act: true, threat: -1}               # enemies leave sleepers till last
  poisoned:
    lasts: adventure
    until: hits > 0
    effects: {trigger: turn_end, when: hits == 0, wound: 1}
  corroded: {lasts: adventure, effects: {armor: -rust}}

  # For First Shot and Stealth. Surprise outlasts the opening shot, to cover the first melee turn.
  aiming: {turns: 1}
  waiting: {turns: 1, effects: {cannot_act: true, when: not has(aiming)}}
  hidden: {until: not has(waiting), effects: {cannot_act: true, to: enemies}}

  # For morale. A follower who is no longer led has lost its leader.
  follower: {}
  led: {turns: 1}
