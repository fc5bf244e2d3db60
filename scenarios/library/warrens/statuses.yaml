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

  # While an archer takes its first shot, everyone else only defends.
  shooting_first:
    turns: 1
    effects:
      - {to: enemies, cannot_act: true}
      - {to: allies, only: not it.has(shooting_first), cannot_act: true}
  # The monsters lose a turn. A first shot comes before that turn, and doesn't use it up.
  unseen:
    until: count(side, it.has(shooting_first)) == 0
    effects: {to: enemies, cannot_act: true}
