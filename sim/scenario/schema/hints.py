"""Words that designers are likely to try, and what the language has in their place.

The nearest spelling would mislead here: `ally` is nearest to `fallen`, and `wilds` to `wields`.
"""

from collections.abc import Mapping

from sim.scenario.syntax.names import match

Hints = Mapping[str, str]  # Each key holds the words that get its hint, parted by spaces.

_OF_A_STATUS = "a status has `turns` and `until`; let a power `give` one"
_NONE_STANDS = "ask whether none stands, as in count({}, it.tagged(TAG)) == 0"

RECIPIENTS: Hints = {
    "me myself owner": "write self",
    "ally friend": "write allies, with `up_to: 1` for one of them",
    "party heroes team": "write side, which is its allies and itself",
    "foes monsters": "write enemies, who are whoever is on the other side",
    "enemy foe": "write target, or enemies with `up_to: 1`",
    "all everyone": "write side or enemies; a power for both needs a group for each",
}
TRIGGERS: Hints = {
    "start_of_turn each_turn": "write turn_start",
    "end_of_turn": "write turn_end",
    "hit on_hit": "write turn_end, with `when: wounds_dealt > 0`",
    "hurt on_wound wounded": "write turn_end, with `when: wounds_taken > 0`",
    "death on_death dies fall on_fall": "write falls, or would_fall for one who may get up",
    "start_of_fight fight_start": "write before_fight, or turn_start with `when: turn == 1`",
    "end_of_fight fight_end": "write after_fight",
    "on_wild": "write wild",
    "kill on_kill enemy_falls target_falls": (
        "write turn_end, with `when: wounds_dealt > 0 and target.dice == 0`"
    ),
    "ally_falls ally_dies": (
        "give each ally a power with `trigger: falls` and `to: allies`, or ask about fallen_allies"
    ),
}
PERIODS: Hints = {
    "day dungeon session rest": "write adventure",
    "combat encounter battle": "write fight",
    "turn round": "a power fires once a turn at most, and per_turn limits the wilds that it takes",
}
POWER_KEYS: Hints = {
    "damage": "write wound, or hit if defends can cancel it",
    "target targets": "write `to`, as in `to: enemies`",
    "status inflict apply": "write give",
    "if condition": "write when",
    "cost": "spend a counter, as in `when: mana > 0` and `add: {mana: -1}`",
    "dice": "write bonus_dice, or roll for dice that a power throws",
    "turns duration until lasts": _OF_A_STATUS,
    "foes allies": (
        "in a fight, write `summon: {rat: 2}`; for a fight that follows a failure, "
        "write another step with `when: not won`"
    ),
    "save saves": "write `unless: it.saves(TAG)`",
    "type kind": "write deals, as in `deals: fire`",
    "chance recharge": "throw a die in a condition, as in `when: d6 >= 5`",
    "trigger": "a `then`, a row and a step's power have no trigger, since their moment is given",
}
CONDITION_KEYS: Hints = {
    "has status": "write a formula, as in `when: has(poisoned)`",
    "tagged tag": "write `against`, or a formula, as in `when: tagged(undead)`",
    "dice turn hits enemies allies": "write a formula, as in `when: dice == 1`",
}
STATUS_KEYS: Hints = {
    "duration rounds": "write turns",
    "bonus_dice armor cannot_act threat trigger wound heal": "this goes under `effects`",
    "immune resists vulnerable takes hidden deals": "this goes under `effects`",
}
STEP_KEYS: Hints = {
    "wound heal give cure add set unless": "this goes under `do`, as in `do: {wound: 1}`",
    "choice fork options": "write choose",
    "fight monsters enemies": "write foes",
    "if": "write when",
}
REACH: Hints = {"reach": "write `weapon: {reach: true}`, with its `kind` if it has one"}
COMBATANT_KEYS: Hints = {
    **REACH,
    "toughness bonus_dice threat": "this goes in a specialty, which you can list under `traits`",
}
WILDS: Hints = {"miss none nothing": "to make its wilds useless, write `faces: {1: miss}`"}
COUNTING_THE_FALLEN: Hints = {
    "allies side": "write count(fallen, ...) for the others",
    "heroes": f"write party_size - heroes for the fallen, or {_NONE_STANDS.format('heroes')}",
    "foes": _NONE_STANDS.format("foes"),
    "enemies attackers": f"write target.dice == 0, or {_NONE_STANDS.format('enemies')}",
}
LASTS: Hints = {"1 2 3 4 5 turn": "for a number of turns, write `turns` in place of `lasts`"}
NAMES: Hints = {
    "wilds wild": "write spare_wilds, or wilds_used in a power with `trigger: wild`",
    "hp health hit_points": "write dice",
    "wounds damage": "write wounds_taken for this turn's, or rating - dice for all",
    "round": "write turn",
    "armor": "write base_armor",
    "weapon": "write wields(heavy), or another kind",
    "half": "write rating / 2",
    "all full": "write a number, such as rating; for all recipients, leave up_to out",
    "always never cured": "leave this condition out",
}
MISPLACED_NAMES: Hints = {
    "successes": "write hits, roll_hits for the power's own `roll`, or successes(TAG) for a task",
    "turns": "for this turn's number, write turn",
    "deals": "for what has harmed it, write took(KIND)",
    "wilds_used": "to need two wilds, write `trigger: after_roll` and `when: spare_wilds >= 2`",
}
# Why a power with this trigger doesn't know a name, where the usual reason would mislead.
TOO_SOON = {
    "action": "an action is chosen before anyone aims",
    "wild": (
        "a wild power is judged before the dice are read; to ask about them, "
        "write `trigger: after_roll`"
    ),
    "on_roll": "an on_roll power acts before that",
    "after_roll": "an after_roll power acts before that",
    "would_fall": "one can fall at any moment, so this knows only took and what is always known",
    "falls": "one can fall at any moment, so this knows only took and what is always known",
}


def hint_for(word: object, hints: Hints) -> str | None:
    """The advice for a word, if these hints have any."""
    return next((hint for words, hint in hints.items() if match(word, words.split())), None)
