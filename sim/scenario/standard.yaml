# Ready-made rules, for any scenario that says `include: standard`.

define:
  bloodied: dice * 2 <= rating

specialties:
  breath:
    notes: >-
      In place of its attack, it deals $wounds wounds of $kind to every enemy, or half to one who
      saves. It has the breath ready on the first turn, and later on a d6 of $recharge or more.
    with: {wounds: 2, kind: fire, recharge: 5}
    trigger: action
    when: turn == 1 or d6 >= $recharge
    to: enemies
    deals: [$kind, area]
    wound: $wounds - ($wounds + 1) / 2 * it.saves($kind)
