# yaml-language-server: $schema=scenario.schema.json
# House content: a dungeon of six rooms, for the sample game in library/warrens.
#
#   sim run goblin-warrens.yaml
#   sim replay goblin-warrens.yaml --find win

name: The Goblin Warrens
include: [library/warrens/heroes.yaml, library/warrens/bestiary.yaml]

combatants:
  late_goblin: {like: goblin, arrives: turn == 3}

adventure:
  heroes: [Varl, Sable, Odo, Wren]
  counters: {noise: 0, potions: 0}
  powers:
    # The fallen are only knocked out, and come round if the party wins.
    wake: {trigger: after_fight, to: fallen, heal: 1}
    drink:
      trigger: before_fight
      when: potions > 0
      use_on: it.badly_hurt
      up_to: 1
      heal: 2
      add: {potions: -1}

  steps:
    - name: Stuck door
      task: {tags: force, tries: 3}
      failure: {add: {noise: 1}}

    - name: Guard room
      foes: {goblin: "4 + min(noise, 3)"}  # Each failure at the door wakes one more.

    - name: Pit corridor
      task: {tags: traps}
    - name: Pit
      when: not won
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
    - name: Spider
      when: not won
      foes: giant_spider

    - name: Turning back
      when: hero_dice < 6     # half of the party's 12
      retreat: true
    - name: Chief's hall
      foes: {ogre: 1, goblin_shaman: 1, goblin: 2, late_goblin: 2}
