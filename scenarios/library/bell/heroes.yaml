# yaml-language-server: $schema=../../scenario.schema.json
# House content: the six classes of the Drowned Bell, a sample campaign, and a hero of each.
#
# `place` is the marching order: the two with the lowest who still stand are the front rank.
# `xp` is earned in the campaign, and at 10 a hero knows the specialty that is last in its traits.

include: specialties.yaml

classes:
  paladin: [smite, lay_on_hands, shield_another, aura_of_courage]
  monk: [flurry, stunning_fist, flowing_water, ki, sea_rage]
  corsair: [backstab, pistols, riposte, sea_rage, jack_of_all_trades]
  druid: [wild_shape, entangle, seal_companion, call_lightning]
  bard: [inspiring_song, cutting_words, lullaby, jack_of_all_trades]
  necromancer: [raise_dead, life_drain, blood_magic, death_curse]

combatants:
  Isolde:
    class: paladin
    dice: 3
    armor: chain
    shield: true
    deals: [blade, holy]
    specialties: [smite, lay_on_hands]
    traits: [bold, saints_lantern, learns_aura_of_courage]
    tags: [shield]
    counters: {place: 1, xp: 0, healing_pool: 3}
  Jory:
    class: corsair
    dice: 3
    armor: leather
    deals: blade
    specialties: [backstab, riposte]
    traits: [bold, dwarf, learns_sea_rage]
    counters: {place: 2, shots: 0}
  Tam:                        # A human has one more specialty, from any class.
    class: monk
    dice: 3
    weapon: {name: torch}
    deals: fire
    specialties: [stunning_fist, flowing_water]
    traits: [fights, bold, backstab, learns_flurry]
    tags: [unarmored]
    counters: {place: 3, ki: 3}
  Maren:
    class: druid
    dice: 3
    armor: leather
    weapon: {name: sling, kind: ranged}
    specialties: [entangle, call_lightning]
    traits: [shoots, bold, selkie, learns_wild_shape]
    counters: {place: 4}
  Pip:
    class: bard
    dice: 3
    armor: leather
    weapon: {name: shortbow, kind: ranged}
    specialties: [cutting_words, lullaby]
    traits: [shoots, bold, halfling, learns_inspiring_song]
    tags: [small]
    counters: {place: 5}
  Vesper:
    class: necromancer
    dice: 3
    weapon: {name: spells, kind: ranged}
    deals: magic
    specialties: [life_drain, blood_magic]
    traits: [shoots, bold, selkie, learns_death_curse]
    counters: {place: 6}

specialties:
  learns_aura_of_courage: {like: aura_of_courage, when: xp >= 10}
  learns_sea_rage: {like: sea_rage, with: {known: xp >= 10}}
  learns_flurry: {like: flurry, with: {known: xp >= 10}}
  learns_wild_shape: {like: wild_shape, when: xp >= 10}
  learns_inspiring_song: {like: inspiring_song, when: xp >= 10}
  learns_death_curse: {like: death_curse, when: xp >= 10}
