"""Random valid scenarios that draw on every word of the rule language.

They are made from a seed, and not by Hypothesis, whose liking for the smallest example leaves most
powers with nobody to meet.
"""

from tests.dungeons.author import Author


def dungeon(seed, most_a_side=4, most_dice=5, most_turns=8, most_groups=3, steps=None):
    """Heroes are a, b and c, foes d, e and f, and g and h join either side.

    With `steps=0` it is a lone fight.
    """
    return Author(seed, most_a_side, most_dice, most_groups, steps).scenario(most_turns)


def even_handed(seed, heroes, foes, order, most_dice=2, most_turns=2):
    """A fight among a, b and c. Nothing tells the sides apart, or asks who is listed first."""
    author = Author(seed, 1, most_dice, 2, 0, is_even_handed=True)
    scenario = author.scenario(most_turns)
    tactic = {"target": author.tactic(), "order": order}
    tactics = {"heroes": tactic, "foes": tactic}
    return scenario | {"fight": {"heroes": list(heroes), "foes": list(foes), "tactics": tactics}}
