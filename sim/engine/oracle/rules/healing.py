"""Steps 1 and 6 of a turn: who heals whom, and the dice regained."""

from typing import NamedTuple

from sim.engine.oracle.rules.aiming import first_with_least
from sim.engine.oracle.rules.state import Fighter, Side
from sim.engine.vm.tracer import Value, least, minus, never, total


class Care(NamedTuple):
    """One fighter's choice in step 1."""

    heals: Value
    patients: dict[int, Value]  # by position: whether that is the patient


def choose_patient(healer: Fighter, side: Side) -> Care:
    if never(healer.healing):
        return Care(0, {})
    healing = healer.seat.healing
    able = healer.stands & (healer.healing > 0)
    near = side if healing.ally else [healer]
    qualify = [ally.stands & ally.wounded & (ally.dice < healing.at + 1) for ally in near]
    neediest = first_with_least([ally.dice for ally in near], qualify)
    patients = {ally.position: chosen & able for ally, chosen in zip(near, neediest, strict=True)}
    return Care(total(patients.values(), at_most=1), patients)


def recover(fighter: Fighter, side: Side, cares: list[Care], heal_wilds: Value) -> Fighter:
    """A healer that has just fallen still heals, but a patient that has just fallen is lost."""
    regained = heal_wilds + total(
        care.patients[fighter.position] * healer.seat.healing.dice
        for healer, care in zip(side, cares, strict=True)
        if fighter.position in care.patients
    )
    heals = cares[fighter.position].heals
    if never(regained) and never(heals):
        return fighter
    dice = least(fighter.dice + regained * fighter.stands, fighter.rating)
    return fighter._replace(dice=dice, healing=minus(fighter.healing, heals))
