# Ready-made rules, for any scenario that says `include: standard`. They are house content, and
# their numbers are starting points that have not been balanced.
#
# List one under a combatant's `specialties` or `traits`. For other numbers, fill in its blanks:
#
#   frost_breath: {like: breath, with: {wounds: 3, kind: cold}}
#
# The first 30 specialties are the commonest combat mechanics among the 322 monsters of the System
# Reference Document 5.1 (Wizards of the Coast, CC BY 4.0), commonest first. The number beside each
# is how many of those monsters have it. The counts are model-labelled, from the data of the
# 5e-bits/5e-database project at commit bfd3db4. No rule here is the SRD's own.

define:
  bloodied: dice * 2 <= rating

statuses:
  asleep:
    notes: It can't act until it is wounded, and its enemies leave it till last.
    until: wounds_taken > 0
    effects: {cannot_act: true, threat: -1}
  blessed:
    notes: It rolls $dice more dice in the next $turns turns.
    with: {dice: 1, turns: 1}
    turns: $turns
    effects: {bonus_dice: $dice}
  burning:
    notes: >-
      It takes $wounds wounds of $kind as each turn starts, until it spends a turn on ending that.
    with: {wounds: 1, kind: fire}
    effects:
      - {trigger: turn_start, deals: $kind, wound: $wounds}
      - {trigger: action, use_when: true, cure: burning}
  charmed:
    notes: It attacks one of its own side, until it is wounded or its charmer falls.
    until: wounds_taken > 0 or giver.dice == 0
    effects:
      - {trigger: action, to: allies, up_to: 1, pick: random, hit: hits}
      - {cannot_act: true, when: allies == 0}
  frightened:
    notes: It rolls $dice fewer dice against whoever scared it, until it saves at the end of a turn.
    with: {dice: 1}
    until: saves(fear)
    effects: {bonus_dice: -$dice, when: target.gave(frightened)}
  grabbed:
    notes: >-
      Its defends do nothing, until its captor falls or it spends a turn on a save that succeeds.
    until: giver.dice == 0
    effects:
      - {armor: -9}
      - {trigger: action, use_when: true, cure: grabbed, unless: not it.saves(escape)}
  helpless:
    notes: It neither acts nor defends, until it saves at the end of a turn.
    until: saves(magic)
    effects: [{cannot_act: true}, {armor: -9}]
  inured:
    notes: It has got used to a stench, and is safe from it for the rest of the adventure.
    lasts: adventure
  paralysed:
    notes: It can't act, until it saves against $save at the end of a turn.
    with: {save: poison}
    until: saves($save)
    effects: {cannot_act: true}
  poisoned:
    notes: Until it is cured, it rerolls one hit in each turn, and rolls a die fewer for tasks.
    lasts: adventure
    effects:
      - {trigger: on_roll, reroll: hit, most: 1}
      - {bonus_dice: -1D, when: {task: any}}
  prone:
    notes: It rolls $dice fewer dice in the next turn, as it gets up.
    with: {dice: 1}
    turns: 1
    effects: {bonus_dice: -$dice}
  raging:
    notes: For the rest of the fight it rolls $dice more dice, and its wounds don't slow it.
    with: {dice: 1}
    effects: {bonus_dice: $dice, ignore_wounds: true}
  sickened:
    notes: It rolls $dice fewer dice for $turns turns.
    with: {dice: 1, turns: 2}
    turns: $turns
    effects: {bonus_dice: -$dice}
  stunned:
    notes: It can't act for $turns turns.
    with: {turns: 1}
    turns: $turns
    effects: {cannot_act: true}
  surprised:
    notes: It can't act in its first turn. Put a side `under` this for an ambush.
    turns: 1
    effects: {cannot_act: true}
  transformed:
    notes: For the rest of the fight its armor is $armor, it rolls $dice more dice, and its wilds hit.
    with: {armor: 2, dice: 1}
    effects: {armor: $armor - base_armor, bonus_dice: $dice, wild: hit}

specialties:
  # The 30 commonest mechanics of monsters

  multiattack:                # 142
    notes: It rolls $dice more dice, and shares its hits among up to $targets enemies.
    with: {dice: 1, targets: 2}
    bonus_dice: $dice
    targets: $targets
  immunity:                   # 126
    notes: Blows of $kind do nothing to it.
    with: {kind: fire}
    immune: $kind
  mindless:                   # 92
    notes: "It is never given these statuses: $statuses."
    with: {statuses: [asleep, charmed, frightened, poisoned]}
    immune: $statuses
  resistance:                 # 68
    notes: What gets past its defends from a blow of $kind is halved, rounding down.
    with: {kind: cold}
    resists: $kind
  breath:                     # 64
    notes: >-
      In place of its attack, it deals $wounds wounds of $kind to every enemy, or half to one who
      saves. It breathes in the first turn, and in any later one on a d6 of $recharge or more.
    with: {wounds: 2, kind: fire, recharge: 5}
    trigger: action
    when: turn == 1 or d6 >= $recharge
    to: enemies
    deals: [$kind, area]
    wound: $wounds * (2 - it.saves($kind)) / 2
  blast:                      # 61
    notes: >-
      In place of its attack, $uses times a fight, it deals $wounds wounds of $kind to every
      enemy, or half to one who saves.
    with: {wounds: 2, kind: fire, uses: 1}
    trigger: action
    uses: $uses
    to: enemies
    deals: [$kind, area]
    wound: $wounds * (2 - it.saves($kind)) / 2
  weapon_immunity:            # 58
    notes: Only blows of magic or of $kind can harm it.
    with: {kind: silver}
    immune: true
    when: not (deals(magic) or deals($kind))
  knockdown:                  # 57
    notes: Whoever it wounds must save against $save, or be $status.
    with: {status: prone, save: trip}
    trigger: turn_end
    even_if_felled: true
    when: wounds_dealt > 0
    to: target
    give: $status
    unless: it.saves($save)
  searing:                    # 53
    notes: When its attack wounds, it deals $wounds more wounds of $kind.
    with: {wounds: 1, kind: fire}
    trigger: turn_end
    even_if_felled: true
    when: wounds_dealt > 0
    to: target
    deals: $kind
    wound: $wounds
  numbing_touch:              # 49
    notes: Whoever it wounds is $status, and tries to shake that off at the end of each turn.
    with: {status: paralysed}
    trigger: turn_end
    even_if_felled: true
    when: wounds_dealt > 0
    to: target
    give: $status
  sting:                      # 38
    like: knockdown
    with: {status: sickened, save: poison}
  grab:                       # 38
    notes: Whoever it wounds is $status. It holds $victims victims at a time.
    with: {status: grabbed, victims: 1}
    trigger: turn_end
    when: wounds_dealt > 0 and count(enemies, it.has_mine($status)) < $victims
    to: target
    give: $status
  spellcasting:               # 36
    notes: >-
      In place of its attack, $uses times an adventure, it casts a spell: each of its hits is a
      wound of $kind to each of up to $targets enemies, the strongest first.
    with: {uses: 3, targets: 1, kind: force}
    trigger: action
    uses: $uses
    per: adventure
    to: enemies
    up_to: $targets
    pick: strongest
    deals: [magic, $kind]
    wound: hits
  magic_resistance:           # 34
    notes: Its wilds succeed when it saves against $save.
    with: {save: magic}
    wild: hit
    when: {task: $save}
  stench:                     # 34
    notes: >-
      As each turn starts, its enemies must save against $save, or be $status. One who saves is safe
      for the rest of the adventure.
    with: {status: sickened, save: poison}
    trigger: turn_start
    to: enemies
    only: not it.has(inured)
    table: it.saves($save)
    rows: {0: {give: $status}, 1: {give: inured}}
  frightful:                  # 32
    notes: As it enters a fight, each enemy must save against $save, or be $status.
    with: {status: frightened, save: fear}
    trigger: turn_start
    uses: 1
    must: true
    to: enemies
    give: $status
    unless: it.saves($save)
  legendary_actions:          # 30
    - notes: >-
        As each turn ends it has $points points. If $crowd or more enemies stand, two points go on a
        buffet that wounds each who fails a save. Each other point is a die, and each hit of those
        wounds the weakest enemy.
      with: {points: 3, crowd: 3}
      trigger: turn_end
      when: enemies >= $crowd and $points >= 2
      to: enemies
      deals: area
      wound: 1
      unless: it.saves(dodge)
    - trigger: turn_end
      to: enemies
      up_to: 1
      roll: $points - 2 * (enemies >= $crowd and $points >= 2)
      wound: roll_hits
  gaze:                       # 28
    notes: In place of its attack, the strongest enemy must save against $save, or be $status.
    with: {status: helpless, save: magic}
    trigger: action
    to: enemies
    only: not it.has($status)
    use_when: count(enemies, it.has($status)) == 0
    up_to: 1
    pick: strongest
    give: $status
    unless: it.saves($save)
  legendary_resistance:       # 23
    notes: >-
      Up to $uses times an adventure, it throws off a status that would cost it its turn, before that
      takes hold.
    with: {uses: 3}
    trigger: turn_start
    when: has(asleep) or has(charmed) or has(helpless) or has(paralysed) or has(stunned)
    uses: $uses
    per: adventure
    cure: [asleep, charmed, helpless, paralysed, stunned]
  charge:                     # 23
    notes: In the first turn it rolls $dice more dice, and its wilds hit.
    with: {dice: 1}
    bonus_dice: $dice
    wild: hit
    when: first_turn and attacking
  poison:                     # 21
    notes: Whoever it wounds is $status, which lasts until it is cured.
    like: numbing_touch
    with: {status: poisoned}
  screech:                    # 20
    notes: >-
      In place of its attack, $uses times an adventure, each enemy must save against $save, or be
      $status.
    with: {uses: 1, status: stunned, save: thunder}
    trigger: action
    uses: $uses
    per: adventure
    to: enemies
    give: $status
    unless: it.saves($save)
  shapechange:                # 20
    notes: In place of its attack, it becomes $status. It keeps its wounds.
    with: {status: transformed}
    trigger: action
    when: not has($status)
    give: $status
  pack_tactics:               # 20
    notes: It rolls $dice more dice when another with the tag $tag attacks its target.
    with: {dice: 1, tag: pack}
    bonus_dice: $dice
    when: target.count(attackers, it.tagged($tag)) > tagged($tag)
  ignite:                     # 19
    notes: Whoever it wounds is $status, and is hurt again in every turn.
    like: numbing_touch
    with: {status: burning}
  venom:                      # 18
    notes: Whoever it wounds must save against $kind, or take $wounds more wounds.
    like: searing
    with: {kind: poison}
    unless: it.saves($kind)
  brave:                      # 16
    notes: It rolls $dice more dice when it saves against $save.
    with: {dice: 1, save: fear}
    bonus_dice: $dice
    when: {task: $save}
  magic_weapons:              # 16
    notes: Its attacks count as $kind.
    with: {kind: magic}
    deals: $kind
  vulnerability:              # 15
    notes: What gets past its defends from a blow of $kind counts twice.
    with: {kind: fire}
    vulnerable: $kind
  wither:                     # 14
    notes: >-
      Whoever it wounds must save against $save, or lose $dice dice from its rating until a rest with
      `refresh`.
    with: {dice: 1, save: drain}
    trigger: turn_end
    even_if_felled: true
    when: wounds_dealt > 0
    to: target
    add: {it.rating: -$dice}
    unless: it.saves($save)

  # More for monsters

  regeneration:
    notes: It regains $dice dice at the end of each turn, unless $kind has hurt it in that turn.
    with: {dice: 1, kind: fire}
    trigger: turn_end
    when: not took($kind)
    heal: $dice
  undying:
    notes: >-
      When it would fall, it gets up with $dice dice on a d6 of $roll or more, unless $kind hurt it.
    with: {dice: 1, roll: 5, kind: fire}
    trigger: would_fall
    when: not took($kind) and d6 >= $roll
    heal: $dice
  death_burst:
    notes: When it falls, each enemy must save, or take $wounds wounds of $kind.
    with: {wounds: 1, kind: fire}
    trigger: falls
    to: enemies
    deals: [$kind, area]
    wound: $wounds
    unless: it.saves($kind)
  swarm:
    - notes: No blow takes more than $most from it, except a blow of $kind, which counts twice.
      with: {most: 1, kind: area}
      takes: min(amount, $most)
      when: not deals($kind)
    - vulnerable: $kind
  thorns:
    notes: Each attacker who wounds it, except with a ranged weapon, takes $wounds wounds in return.
    with: {wounds: 1}
    trigger: turn_end
    even_if_felled: true
    to: attackers
    only: it.wounds_dealt > 0 and not it.wields(ranged)
    wound: $wounds
  charm:
    like: gaze
    with: {status: charmed, save: [magic, charm]}
  morale:
    notes: >-
      The first time that half of its side is down, or one with the tag $leader is, it must save
      against fear, or flee.
    with: {leader: leader}
    trigger: turn_end
    when: fallen_allies > allies or count(fallen, it.tagged($leader)) > 0
    uses: 1
    must: true
    flee: not saves(fear)

  # For heroes: arms

  cleave:
    notes: Hits beyond those that fell its target wound the weakest other enemy.
    trigger: turn_end
    even_if_felled: true
    when: overkill > 0
    to: enemies
    up_to: 1
    wound: overkill
  sneak_attack:
    notes: It rolls $dice more dice against an enemy who is attacking somebody else.
    with: {dice: 2}
    bonus_dice: $dice
    when: target.attacking and not target.attacks_me
  slayer:
    notes: It rolls $dice more dice against an enemy with the tag $tag.
    with: {dice: 1, tag: undead}
    bonus_dice: $dice
    when: {against: $tag}
  critical_hit:
    notes: Each $face that it rolls adds a die, which can do the same.
    with: {face: 6}
    explode: $face
  rage:
    notes: Up to $uses times an adventure, as a turn starts, it becomes $status.
    with: {uses: 1, status: raging}
    trigger: turn_start
    when: not has($status)
    use_when: wounded
    uses: $uses
    per: adventure
    give: $status
  life_drain:
    notes: When its attack wounds, it regains $dice dice.
    with: {dice: 1}
    trigger: turn_end
    when: wounds_dealt > 0
    heal: $dice
  lucky:
    notes: Up to $uses times a fight, after seeing its dice, it rerolls those that show $faces.
    with: {uses: 1, faces: [wild, defend]}
    trigger: on_roll
    use_when: hits == 0
    uses: $uses
    reroll: $faces

  # For heroes: defence

  dodge:
    notes: Each of its wilds stops a hit, whatever its armor.
    trigger: wild
    when: attackers > 0
    block: wilds_used
  taunt:
    notes: Enemies must attack it, while it has $dice dice or more.
    with: {dice: 2}
    threat: 1
    when: dice >= $dice
  guardian:
    notes: Once a turn, it takes up to $wounds wounds of a blow in an ally's place.
    with: {wounds: 1}
    to: allies
    use_on: it.dice < dice
    takes: amount - $wounds
    absorbs: true
    per_turn: 1
  relentless:
    notes: Up to $uses times an adventure, when it would fall, it stays up with $dice dice.
    with: {uses: 1, dice: 1}
    trigger: would_fall
    uses: $uses
    per: adventure
    heal: $dice

  # For heroes: spells and help

  fireball:
    notes: >-
      In place of its attack, $uses times an adventure, its hits strike each of up to $targets
      enemies with $kind.
    with: {uses: 1, targets: 3, kind: fire}
    trigger: action
    use_when: enemies >= 2
    uses: $uses
    per: adventure
    to: enemies
    up_to: $targets
    deals: [magic, area, $kind]
    hit: hits
  magic_missile:
    notes: Its attacks count as $kind, and no defend stops them.
    with: {kind: magic}
    deals: $kind
    pierce: true
  sleep:
    notes: >-
      In place of its attack, $uses times an adventure, each of its hits puts to sleep one enemy
      who has $dice dice or fewer and isn't undead.
    with: {uses: 1, dice: 2}
    trigger: action
    uses: $uses
    per: adventure
    to: enemies
    only: it.dice <= $dice and not it.tagged(undead) and not it.has(asleep)
    up_to: hits
    give: asleep
  bless:
    notes: For each of its wilds, one ally is $status.
    with: {status: blessed}
    trigger: wild
    to: allies
    up_to: wilds_used
    give: $status
  aura:
    notes: While it stands, its allies roll $dice more dice.
    with: {dice: 1}
    to: allies
    bonus_dice: $dice
  healing_touch:
    notes: >-
      In place of its attack, $uses times an adventure, it restores $dice dice to one of its side.
    with: {uses: 3, dice: 2}
    trigger: action
    uses: $uses
    per: adventure
    to: side
    use_on: it.bloodied
    up_to: 1
    heal: $dice
  revive:
    notes: In place of its attack, $uses times an adventure, it raises a fallen ally with $dice dice.
    with: {uses: 1, dice: 1}
    trigger: action
    uses: $uses
    per: adventure
    to: fallen
    up_to: 1
    heal: $dice
  first_aid:
    notes: After a fight, $uses times an adventure, it restores $dice dice to the weakest of its side.
    with: {uses: 2, dice: 1}
    trigger: after_fight
    uses: $uses
    to: side
    up_to: 1
    heal: $dice
  antidote:
    notes: After a fight, $uses times an adventure, it cures one of its side who is $status.
    with: {uses: 1, status: poisoned}
    trigger: after_fight
    uses: $uses
    to: side
    only: it.has($status)
    up_to: 1
    cure: $status
