# yaml-language-server: $schema=../../scenario.schema.json
# House content: the specialties and races of the Warrens. With Favorite Weapon and Heavy Weapon,
# which are built in, there are 26 specialties. `when` and `only` are rules. `use_when` and `use_on`
# are advice to the player, on which `sim play` may improve.

include: statuses.yaml

define:
  badly_hurt: rating - dice >= 2
  spare_defends: max(0, min(defends, base_armor) - incoming)
  hits_to_fell: dice + min(defends, base_armor)

specialties:
  # Arms
  shield_wall: {wild: defend, when: tagged(shield)}
  cleave:                     # Hits left over from a felled foe go to the weakest other.
    trigger: turn_end
    even_if_felled: true
    when: overkill > 0
    to: enemies
    up_to: 1
    wound: overkill - it.spare_defends
  bodyguard:                  # The defends that it doesn't need go to an ally under attack.
    trigger: after_roll
    when: spare_defends > 0
    to: allies
    only: it.attackers > 0
    up_to: 1
    block: spare_defends
  inspire: {bonus_dice: +1D, to: allies, uses: 1, use_when: attacking}

  # Spells
  magic_missile: {pierce: true, deals: magic}
  fireball:
    trigger: action
    use_when: enemies >= 3
    uses: 1
    per: adventure
    to: enemies
    up_to: 3
    pick: strongest
    deals: [fire, magic]
    hit: hits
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
    use_on: it.badly_hurt
    up_to: 1
    heal: hits
  bless: {trigger: wild, to: allies, up_to: wilds_used, give: blessed}
  turn_undead: {bonus_dice: +1D, wild: hit, when: {against: undead}}

  # Cunning
  sneak_attack: {bonus_dice: +2D, when: target.attacking and not target.attacks_me}
  dodge: {trigger: wild, when: attackers > 0, block: wilds_used}      # whatever its armor
  dirty_trick: {trigger: wild, per_turn: 1, to: target, give: off_balance}
  lucky: {trigger: on_roll, use_when: hits == 0 and attacking, uses: 1, reroll: [wild, defend]}
  stealth: {trigger: before_fight, give: unseen, unless: successes(stealth) < 2}

  # Woodcraft
  first_shot: {trigger: turn_start, when: turn == 1 and wields(ranged), give: shooting_first}
  volley:                     # Hits beyond those that fell its target go to other foes, one each.
    trigger: after_roll
    when: hits > target.hits_to_fell
    to: enemies
    only: it.incoming < it.hits_to_fell
    up_to: hits - target.hits_to_fell
    deals: arrow
    hit: 1
  animal_companion: {companion: tame_wolf}
  herb_lore: {trigger: after_fight, when: saves(herbs), to: side, up_to: 1, heal: 1}

  # Tasks
  mighty: {bonus_dice: +1D, when: {task: force}}
  lore:
    - {bonus_dice: +1D, when: {task: runes}}
    - {bonus_dice: +1D, when: {task: riddles}}
  find_traps:
    - {bonus_dice: +1D, wild: hit, when: {task: traps}}
    - {bonus_dice: +1D, wild: hit, when: {task: locks}}

  # Races, which a hero lists under `traits`
  human:                      # It drinks its own flasks, after a fight or in place of an attack.
    - {trigger: after_fight, when: flasks > 0, use_when: badly_hurt, heal: 2, add: {flasks: -1}}
    - {trigger: action, when: flasks > 0, use_when: badly_hurt, heal: 2, add: {flasks: -1}}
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
    only: it.has(poisoned) or it.wounded
    use_on: it.has(poisoned) or it.badly_hurt
    up_to: 1
    heal: 1
    cure: poisoned

  # An ooze eats a point of armor for good.
  corrode: {trigger: wild, per_turn: 1, to: target, add: {it.armor: -1}}

combatants:
  # These two come only through a specialty, so they aren't in the bestiary.
  tame_wolf: {dice: 1, tags: [beast]}
  small_ooze: {dice: 1, traits: [corrode]}
