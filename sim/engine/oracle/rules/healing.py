"""Step 1 of a turn: whom a combatant with `healing` looks after."""

from typing import NamedTuple

from sim.engine.ir.tracer import Value, any_of, never
from sim.engine.oracle.rules.order import first_in_line, sort_keys
from sim.engine.oracle.rules.state import Fighter, Side


class Care(NamedTuple):
    """One fighter's choice in step 1."""

    heals: Value
    patients: dict[int, Value]  # by position: whether that is the patient


_NO_CARE = Care(0, {})


def choose_patient(healer: Fighter, side: Side, can_act: Value) -> Care:
    if never(healer.healing):
        return _NO_CARE
    healing = healer.plan.healing
    able = can_act & (healer.healing > 0)
    near = side if healing.ally else [healer]
    qualify = [ally.stands & ally.wounded & (ally.dice < healing.at + 1) for ally in near]
    neediest = first_in_line(sort_keys("weakest", near), qualify, near)
    patients = {ally.position: chosen & able for ally, chosen in zip(near, neediest, strict=True)}
    return Care(any_of(patients.values()), patients)
