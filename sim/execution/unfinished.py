"""Say so when fights run out of turns, since they lower `win` without being lost."""

from typing import Any

import numpy as np

from sim.wording import counted, percent

_WORTH_SAYING = 0.001


def unfinished_warnings(shares: Any, noun: str) -> list[str]:
    """`shares` has the share of unfinished fights in each cell, or whatever else `noun` names."""
    shares = np.nan_to_num(shares)
    if not (over := int((shares > _WORTH_SAYING).sum())):
        return []
    where = f"In {counted(over, noun)}, up to " if shares.size > 1 else ""
    return [
        f"{where}{percent(shares.max())} of fights are unfinished at rules.max_turns, "
        "and count as neither won nor lost."
    ]
