# yaml-language-server: $schema=scenario.schema.json
# House content: a dungeon of six rooms, for the sample game in library/warrens.
#
#   sim run goblin-warrens.yaml
#   sim replay goblin-warrens.yaml --find win

name: The Goblin Warrens
include: [library/warrens/heroes.yaml, library/warrens/bestiary.yaml]

combatants:
  # Each failure at the door wakes one more guard.
  light_sleeper: {like: goblin, arrives: noise >= 1}
  sound_sleeper: {like: goblin, arrives: noise >= 2}
  heavy_sleeper: {like: goblin, arrives: noise >= 3}
  late_goblin: {like: goblin, arrives: turn == 3}

adventure:
  heroes: [Varl, Sable, Odo, Wren]
  tactics:
    heroes: {order: shuffled}
    foes: {order: shuffled}
  counters: {noise: 0, pit_missed: 0, potions: 0, runes_misread: 0}
  powers:
    # The fallen are only knocked out, and come round if the party wins.
    wake: {trigger: after_fight, to: fallen, heal: 1}
    drink:
      trigger: before_fight
      when: potions > 0
      only: it.rating - it.dice >= 2
      up_to: 1
      heal: 2
      add: {potions: -1}

  steps:
    - name: Stuck door
      task: {tags: force, tries: 3}
      failure: {add: {noise: 1}}

    - name: Guard room
      foes: [{goblin: 4}, light_sleeper, sound_sleeper, heavy_sleeper]

    - name: Pit corridor
      task: {tags: traps}
      failure: {add: {pit_missed: 1}}
    - name: Pit
      when: pit_missed
      task: {who: each, tags: jump}
      failure: {wound: 1}

    - name: Crypt
      foes: {skeleton: 3, ghoul: 1}
    - name: Locked chest
      task: {tags: locks, successes: 2}
      success: {add: {potions: 1}}

    - name: Rune fountain
      task: {tags: runes, successes: 2}
      success: {to: side, heal: 1}
      failure: {add: {runes_misread: 1}}
    - name: Spider
      when: runes_misread
      foes: giant_spider

    - name: Turning back
      when: hero_dice < 6     # half of the party's 12
      retreat: true
    - name: Chief's hall
      foes: {ogre: 1, goblin_shaman: 1, goblin: 2, late_goblin: 2}
