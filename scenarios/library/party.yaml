# yaml-language-server: $schema=../scenario.schema.json
# House content: one hero of each class.

include: classes.yaml

combatants:
  Varl:
    class: fighter
    dice: 3
    armor: chain
    weapon: {name: Smiter, kind: heavy, favorite: true}
    specialties: [favorite_weapon, heavy_weapon]
  Sable: {class: ranger, dice: 3, armor: leather, weapon: ranged, specialties: [marksman, keen_edge]}
  Odo:
    class: cleric
    dice: 3
    armor: chain
    shield: true
    specialties: [smite, parry]
    healing: {uses: 2, dice: 2, who: ally}
  Wren: {class: thief, dice: 3, armor: leather, specialties: [lucky, lockpicking]}
