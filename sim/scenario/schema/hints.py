"""Words that designers reach for, which the language says otherwise, and what to write instead.

The nearest spelling would mislead here: `ally` is nearest to `fallen`, and `wilds` to `wields`.
"""

from collections.abc import Mapping
from typing import Any

from sim.errors import quoted
from sim.scenario.schema.fields import DefinedNames, Reads, Stray, one_of
from sim.scenario.syntax.names import match

Hints = Mapping[str, str]  # by the words that get each hint, parted by spaces

_OF_A_STATUS = "a status has `turns` and `until`; let a power `give` one"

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
    "death on_death fall": "write turn_end, with `when: dice == 0` and `even_if_felled: true`",
    "on_wild": "write wild",
}
PERIODS: Hints = {
    "day dungeon session": "write adventure",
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
    "foes": "a power brings no foes; add to a counter, and give a later step a `when`",
}
CONDITION_KEYS: Hints = {
    "has status": "write a formula, as in `when: has(poisoned)`",
    "tagged tag": "write `against`, or a formula, as in `when: tagged(undead)`",
    "dice turn hits enemies allies": "write a formula, as in `when: dice == 1`",
}
STATUS_KEYS: Hints = {
    "duration rounds": "write turns",
    "bonus_dice armor cannot_act threat trigger wound heal": "this goes under `effects`",
}
LASTS: Hints = {"1 2 3 4 5 turn": "for a number of turns, write `turns` in place of `lasts`"}
NAMES: Hints = {
    "wilds wild": "write spare_wilds, or wilds_used in a power with `trigger: wild`",
    "successes": "write hits, or roll_hits for the power's own `roll`",
    "hp health hit_points": "write dice",
    "wounds damage": "write wounds_taken for this turn's, or rating - dice for all",
    "round": "write turn",
    "armor": "write base_armor",
    "weapon": "write wields(heavy), or another kind",
    "half": "write rating / 2",
    "all full": "write a number, such as rating; for all recipients, leave up_to out",
    "always never cured": "leave this condition out",
}


def hint_for(word: object, hints: Hints) -> str | None:
    return next((hint for words, hint in hints.items() if match(word, words.split())), None)


def one_of_with(hints: Hints, *choices: str) -> Reads:
    """As `one_of`."""
    plain = one_of(*choices)

    def read(value: Any, known: DefinedNames) -> Any:
        if isinstance(value, str) and (hint := hint_for(value, hints)):
            raise ValueError(f"unknown value {quoted(value)}; {hint}")
        return plain.read(value, known)

    return Reads(read, plain.schema)


def with_hints(tidied: Any, hints: Hints) -> Any:
    """What `Section.tidy` made, with these hints for its unknown keys."""
    if isinstance(tidied, dict):
        for key, item in tidied.items():
            if isinstance(item, Stray) and item.key == key and (hint := hint_for(key, hints)):
                tidied[key] = item._replace(cause=f"unknown key {quoted(key)}; {hint}")
    return tidied
