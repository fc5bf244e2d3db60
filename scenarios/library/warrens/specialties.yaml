# yaml-language-server: $schema=../../scenario.schema.json
# House content: the specialties and races of the Warrens. With Favorite Weapon and Heavy Weapon,
# which are built in, there are 26 specialties. Where a player would choose when to use one, or on
# whom, its `when` and `only` make that choice.

include: statuses.yaml

specialties:
  # Arms
  shield_wall: {wild: defend, when: tagged(shield)}
  # Hits left over from a felled foe go to the weakest other, less the defends that it has spare.
  cleave:
    trigger: turn_end
    even_if_felled: true
    when: overkill > 0
    to: enemies
    up_to: 1
    wound: overkill - max(0, min(it.defends, it.base_armor) - it.incoming)
  # The defends that it doesn't need go to the weakest ally under attack.
  bodyguard:
    trigger: after_roll
    when: min(defends, base_armor) > incoming
    to: allies
    only: it.attackers > 0
    up_to: 1
    block: min(defends, base_armor) - incoming
  inspire: {bonus_dice: +1D, to: allies, uses: 1, when: not has(waiting)}

  # Spells
  magic_missile:              # its hits become wounds, which no armor stops
    - {trigger: after_roll, to: target, wound: hits}
    - {trigger: after_roll, when: attacking, weaken: hits}
  fireball:
    trigger: action
    when: enemies >= 3
    uses: 1
    per: adventure
    to: enemies
    up_to: 3
    pick: strongest
    hit: hits
    add:                      # a troll that it hurts doesn't regenerate
      it.burns: it.tagged(troll) and hits > min(it.defends, it.base_armor)
  sleep:                      # one foe for each hit
    trigger: action
    uses: 1
    to: enemies
    only: it.dice <= 2 and not it.tagged(undead) and not it.has(asleep)
    up_to: hits
    pick: strongest
    give: asleep
  mage_shield: {armor: 2, wild: defend}
  entangle: {trigger: wild, per_turn: 1, to: target, give: entangled}

  # Prayers
  healing_touch:
    trigger: action
    uses: 3
    per: adventure
    to: allies
    only: it.rating - it.dice >= 2
    up_to: 1
    heal: hits
  bless: {trigger: wild, to: allies, up_to: wilds_used, give: blessed}
  turn_undead: {bonus_dice: +1D, wild: hit, when: {against: undead}}

  # Cunning
  sneak_attack: {bonus_dice: +2D, when: target.attacking and not target.attacks_me}
  dodge: {trigger: wild, when: attackers > 0, block: wilds_used}      # whatever its armor
  dirty_trick: {trigger: wild, per_turn: 1, to: target, give: off_balance}
  # Once a fight, after a roll with no hit, it rerolls the dice that did nothing.
  # Approximate: the new faces count only if they are hits.
  lucky:
    trigger: after_roll
    when: hits == 0 and spare_wilds + defends > min(defends, base_armor, incoming)
    uses: 1
    to: target
    roll: spare_wilds + defends - min(defends, base_armor, incoming)
    hit: roll_hits
  # Two successes before a fight, and the monsters lose their first turn.
  stealth: {trigger: before_fight, roll: dice, up_to: roll_hits >= 2, give: hidden}

  # Woodcraft
  first_shot:                 # everyone else only defends in turn 1, as in a volley
    - {trigger: turn_start, when: turn == 1 and wields(ranged), give: aiming}
    - {trigger: turn_start, when: turn == 1 and wields(ranged), to: side, give: waiting}
    - {trigger: turn_start, when: turn == 1 and wields(ranged), to: enemies, give: waiting}
  volley:                     # hits beyond those that fell its target go to other foes, one each
    trigger: after_roll
    when: hits > target.dice + min(target.defends, target.base_armor)
    to: enemies
    only: it.incoming < it.dice + min(it.defends, it.base_armor)
    up_to: hits - target.dice - min(target.defends, target.base_armor)
    hit: 1
  animal_companion: {companion: tame_wolf}
  herb_lore: {trigger: after_fight, roll: dice, to: side, up_to: 1, heal: roll_hits > 0}

  # Tasks
  mighty: {bonus_dice: +1D, when: {task: force}}
  lore:
    - {bonus_dice: +1D, when: {task: runes}}
    - {bonus_dice: +1D, when: {task: riddles}}
  find_traps:
    - {bonus_dice: +1D, wild: hit, when: {task: traps}}
    - {bonus_dice: +1D, wild: hit, when: {task: locks}}

  # Races, which a hero lists under `traits`
  human:                      # one potion, drunk between fights or in place of an attack
    - trigger: after_fight
      when: potions_drunk == 0 and rating - dice >= 2
      heal: 2
      add: {potions_drunk: 1}
    - trigger: action
      when: potions_drunk == 0 and rating - dice >= 2
      heal: 2
      add: {potions_drunk: 1}
  elf: {trigger: after_fight, uses: 2, repeat: 2, to: side, up_to: 1, heal: 1}      # balm
  dwarf:                      # mud, which works only on dwarves
    trigger: after_fight
    uses: 1
    to: side
    only: it.tagged(dwarf)
    up_to: 1
    roll: 3
    heal: roll_hits
  halfling:                   # salve
    trigger: after_fight
    uses: 1
    to: side
    only: it.has(poisoned) or it.rating - it.dice >= 2
    up_to: 1
    heal: 1
    cure: poisoned

combatants:
  # Once one combatant has a counter, all have it. These are the ones that this game's rules use.
  tame_wolf: {dice: 1, tags: [beast], counters: {potions_drunk: 0, burns: 0, rust: 0}}
