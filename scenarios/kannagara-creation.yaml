# yaml-language-server: $schema=scenario.schema.json
# An action of several rolls (house rules): an idea, a first draft, and up to three revisions.
#
#   sim replay kannagara-creation.yaml --trial 3
#   sim run kannagara-creation.yaml --sweep action.steps.3.repeat=0..5

name: Aiko composes a prayer

personae:
  Aiko: {lore: 4, craft: 2}
  Ren: {lore: 2, craft: 2}

action:
  persona: Aiko
  counters: {need: 0, quality: 0, advice: 0}
  steps:
    # A good idea makes the work easier.
    - {name: idea, roll: lore, keep: craft, set: {need: 23 - total}}
    - {name: draft, roll: lore, keep: craft, set: {quality: total}}
    - name: revising
      repeat: 3
      when: quality < need
      steps:
        - {name: reading, persona: Ren, roll: lore, keep: craft, set: {advice: total}}
        # Advice helps only if it sees further than half of the work. Then it lends a die.
        - name: revision
          when: 2 * advice > quality
          roll: lore + 1
          keep: craft
          set: {quality: quality + total / 4}
  success: quality >= need

expect:
  success: 50%..80%
