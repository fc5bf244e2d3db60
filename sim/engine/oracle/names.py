"""The names that Oracle's formulas may use, and from which moment of a turn each is known."""

from enum import IntEnum


class Moment(IntEnum):
    START = 0  # and outside fights
    AIMED = 2
    ROLLED = 4
    WOUNDED = 6


OF_A_COMBATANT = {
    **dict.fromkeys(("dice", "rating", "wounded", "base_armor"), Moment.START),
    **dict.fromkeys(("allies", "fallen_allies", "enemies", "outnumbered"), Moment.START),
    **dict.fromkeys(("tagged", "has", "wields"), Moment.START),
    **dict.fromkeys(("attacking", "attackers", "attacks_me"), Moment.AIMED),
    **dict.fromkeys(("hits", "defends", "spare_wilds", "incoming"), Moment.ROLLED),
    **dict.fromkeys(("wounds_taken", "wounds_dealt", "overkill"), Moment.WOUNDED),
}
WITH_AN_ARGUMENT = ("tagged", "has", "wields")
OF_THE_FIGHT = ("turn", "first_turn", "heroes", "foes", "hero_dice", "foe_dice")
OF_A_POWER = ("wilds_used", "roll_hits")

# In a plan, a counter is one of these words, with the counter's own name as its argument.
COUNTER, PARTY_COUNTER = "counter", "party_counter"
