# yaml-language-server: $schema=scenario.schema.json
# House content: a campaign of three adventures on a haunted coast. Its heroes and monsters are in
# library/bell, and the manual's page on campaigns asks ten questions of it.
#
#   sim run drowned-bell.yaml
#   sim replay drowned-bell.yaml --find loss

name: The Drowned Bell
include: [library/bell/heroes.yaml, library/bell/bestiary.yaml]

combatants:
  keeper: {dice: 2, tags: [keeper], traits: [cowers]}
  second_wave: {like: drowned_sailor, arrives: turn == 2}
  third_wave: {like: drowned_sailor, arrives: turn == 3}
  fourth_wave: {like: drowned_sailor, arrives: turn == 4}
  fifth_wave: {like: drowned_sailor, arrives: turn == 5}

specialties:
  cowers: {cannot_act: true}

statuses:
  wading:                     # The tide rises until somebody has turned the sluice wheel.
    effects:
      - {bonus_dice: -1D, when: turn >= 3 and wheel < 4}
      - {trigger: turn_end, when: turn >= 6 and wheel < 4, deals: water, wound: 1}
      - {trigger: action, when: wheel < 4, use_when: in_the_back, add: {wheel: successes(force)}}
  veteran: {lasts: forever}   # It has its fourth die.
  may_brace:
    effects: {cannot_act: true, when: turn % 3 == 1 and turn > 1, use_when: dice <= 2}

# Parts that the campaign uses more than once. A section that starts with x- only holds anchors.
x-parts:
  - &deaths_door              # Whoever is down when a fight ends rolls a die.
    to: fallen
    only: not it.has(dead) and not it.tagged(beast)
    when: heroes > 0
    table: d6
    rows:
      1:
        - {only: it.has(pearl), heal: it.rating, cure: pearl}
        - {only: not it.has(pearl), give: dead, add: {deaths: 1}}
      2..3: {heal: 1, add: {it.rating: -1}}       # a scar, until the next town
      4..6: {heal: 1}

  - &town
    name: Town
    steps:
      - name: Experience
        do:
          - table: heroes           # The survivors share it equally.
            rows:
              1: {add: {it.xp: spoils}}
              2: {add: {it.xp: spoils / 2}}
              3: {add: {it.xp: spoils / 3}}
              4..: {add: {it.xp: spoils / party_size}}
            set: {spoils: 0}
          - {to: fallen, only: it.has(dead), set: {it.xp: 0}, cure: [dead, veteran]}
          - {only: it.xp >= 25 and not it.has(veteran), give: veteran, add: {it.rating: 1}}
      - {name: Rest, rest: full, revive: true, refresh: true}
      - name: Plate                 # Armor goes to the front rank first.
        when: gold >= 100
        do:
          only: it.suit < 3 and not it.tagged(unarmored) and not it.tagged(small)
          up_to: 1
          pick: first
          set: {it.armor: 3 + it.tagged(shield)}
          add: {gold: -100}
      - name: Supplies
        do:
          - when: gold >= 40
            only: it.suit < 2 and not it.tagged(unarmored)
            up_to: 1
            pick: first
            set: {it.armor: 2 + it.tagged(shield)}
            add: {gold: -40}
          - {when: gold >= 10, use_when: draughts < 2, add: {gold: -10, draughts: 1}, repeat: 2}
          - {only: it.has(coral_mail), set: {it.armor: 3 + it.tagged(shield)}}
          - {set: {rests: 2, wheel: 0, it.healing_pool: 3, it.ki: 3}}

  - &passage
    name: Passage
    steps:
      - name: Catching breath
        do:
          - only: it.has(stung)
            table: it.saves(poison)
            rows: {0: {deals: poison, wound: 1}, 1: {cure: stung}}
          - when: rests > 0
            use_when: count(heroes, it.wounded) >= 2
            heal: 1
            add: {rests: -1}
            then: {to: side, cure: [winded, stung]}
      - name: Wandering monsters
        when: d6 <= 1 + (rests < 2)
        table: 2d6
        rows:
          2..4: {name: Ghost, foes: ghost}
          5..6: {name: Wreckers, foes: {wrecker: 1d3}}
          7..8: {name: Sailors, foes: {drowned_sailor: 1d4}}
          9..10: {name: Swarm, foes: gull_swarm}
          11..12: {name: Troll, foes: sea_troll}

  - &chest
    name: Trapped chest
    choose:
      - name: Open it
        prefer: hero_dice - 4
        task: {tags: traps, successes: 2}
        failure: {give: stung}
        success:
          table: d6
          rows:
            1..3: {add: {gold: 2d6 * 10}}
            4..5: {add: {draughts: 1}}
            6:
              table: d3
              rows:
                1: {to: side, only: not it.wields(ranged), up_to: 1, pick: first, give: tidecutter}
                2: {to: side, up_to: 1, give: pearl}
                3: {to: side, only: not it.tagged(unarmored), up_to: 1, pick: first,
                    give: coral_mail, set: {it.armor: 3 + it.tagged(shield)}}
      - {name: Leave it, do: []}

adventure:
  heroes: [Isolde, Jory, Tam, Maren]
  tactics: {heroes: {flee_at: 2}}
  counters:
    {deaths: 0, gold: 20, spoils: 0, draughts: 0, rests: 2, wheel: 0, met_morrow: 0, tentacles: 4}
  powers:
    deaths_door: {<<: *deaths_door, trigger: after_fight}
    drink:
      trigger: before_fight
      when: draughts > 0
      use_on: it.rating - it.dice >= 2
      up_to: 1
      heal: 2
      add: {draughts: -1}
      then: {cure: stung}

  steps:
    # A party that flees from a fight goes back to town, and may try that adventure once more.
    - name: The Wreck
      repeat: 2
      until: won
      failure: *deaths_door
      steps:
        - *town
        - name: Parley
          task: {tags: talk, successes: 2}
        - name: The wreckers' answer
          table: successes
          rows:
            0: {name: Ambush, foes: {wrecker: party_size}, under: {heroes: surprised}}
            1: {name: Toll, do: {add: {gold: -20}}}
        - name: The fork
          tags: outdoors
          choose:
            - name: Sea cave
              prefer: 1 - 2 * count(heroes, it.wounded)     # only a healthy party goes in
              foes: {giant_crab: 2}
              success: {add: {gold: 50}}
            - name: Cliff path
              steps:
                - {name: The climb, do: {wound: 1d3, unless: it.saves(climb)}}
                - {name: Gulls, foes: gull_swarm}
        - *passage
        - {name: The hold, foes: {smuggler_rat: 2, stingray: 1, jelly: 1}}
        - *chest
        - name: The deck
          tags: outdoors
          foes: {drowned_sailor: party_size, ghost: 1}
          success: {add: {gold: 60}}
    - {name: Beaten at the Wreck, when: not won, retreat: true}

    - name: The Lighthouse
      repeat: 2
      until: won
      failure: *deaths_door
      steps:
        - *town
        - {name: The causeway, tags: outdoors, foes: {siren: 1, stingray: 2}, under: {heroes: wading}}
        - *passage
        - name: The keeper
          allies: keeper
          foes: {drowned_sailor: 2, second_wave: 2, third_wave: 2, fourth_wave: 2, fifth_wave: 2}
          win_when: turn == 5
          lose_when: count(heroes, it.tagged(keeper)) == 0
          success: {set: {tentacles: 3}}
          failure: *deaths_door
        - *chest
        - name: The lamp room
          foes: {captain_morrow: 1, crewman: 2}
          success: {add: {gold: 100}}
    - {name: Beaten at the Lighthouse, when: not won, retreat: true}

    - name: The Drowned Cathedral
      repeat: 2
      until: won
      failure: *deaths_door
      steps:
        - *town
        - {name: The nave, foes: {bog_wight: 1, sea_hag: 1}}
        - *passage
        - name: The belfry
          foes: {kraken: 1, tentacle: tentacles}
          under: {heroes: may_brace}
          win_when: count(foes, it.tagged(kraken)) == 0
    - {name: Beaten at the Cathedral, when: not won, retreat: true}
