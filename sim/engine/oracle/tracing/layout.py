"""Moves fighters between the fields of the table and the rules, from one program to the next."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from sim.engine import measures
from sim.engine.arrays import Array
from sim.engine.oracle.plan import HEROES, CombatantPlan
from sim.engine.oracle.rules.adventure import AdventureState, Numbers, enter
from sim.engine.oracle.rules.state import Fighter, Side
from sim.engine.oracle.rules.turn import Sides
from sim.engine.vm.assembler import GOING, Program, assemble
from sim.engine.vm.ops import Op
from sim.engine.vm.tracer import Tape, Traced, Value, bounds

_TRAVELLING = ("outcome", "steps_passed", "foe_dice_left")


class StateLayout:
    def __init__(self) -> None:
        self.rows: dict[Hashable, int] = {"going": GOING}
        self.tape = Tape()
        self._seated = 0
        self._first_seat = [0, 0]  # by side

    def row(self, name: Hashable) -> int:
        return self.rows.setdefault(name, len(self.rows))

    def program(self, *phases: Mapping[Any, Value]) -> Program:
        """Assemble what the tape holds, and start a new one."""
        tape, self.tape = self.tape, Tape()
        return assemble(tape, [{self.row(k): v for k, v in phase.items()} for phase in phases])

    def enter(self, seats: Sequence[CombatantPlan], side: int) -> list[Fighter]:
        """Each fight's foes take over the fields of the last."""
        self._first_seat[side] = self._seated
        self._seated += len(seats)
        return [enter(seat, side, p, self._numbers(seat, side, p)) for p, seat in enumerate(seats)]

    def counted(self, side: Side) -> Array:
        lines = [
            (self.row((f.side, f.position, "dice")), measures.dice_left(self._seat(f)))
            for f in side
        ]
        return np.array(lines, np.int64)

    def fighting(self, sides: Sides, hurt: Value, going: Value) -> dict[Any, Value]:
        """The fields that a turn may change."""
        fields: dict[Any, Value] = {"going": going, "hurt": hurt}
        for fighter in (*sides[0], *sides[1]):
            values = (fighter.dice, fighter.healing, fighter.toughness, *fighter.uses)
            for (name, high), value in zip(_stores(fighter.seat).items(), values, strict=True):
                if high:
                    fields[fighter.side, fighter.position, name] = value
        return fields

    def in_fight(self, sides: Sides, going: bool) -> tuple[Sides, Value]:
        """The fighters, and `hurt`, as any turn may find them."""
        now = [[self._recall(f, stands=going and len(side) == 1) for f in side] for side in sides]
        return now, self._field("hurt", 0, 1)

    def travelling(self, journey: AdventureState) -> dict[Any, Value]:
        """The fields that wait out a fight."""
        fields: dict[Any, Value] = {name: getattr(journey, name) for name in _TRAVELLING}
        fields |= {(hero.position, "fell"): hero.fell for hero in journey.heroes}
        return {name: value for name, value in fields.items() if isinstance(value, Traced)}

    def resume(self, journey: AdventureState, sides: Sides) -> tuple[AdventureState, Sides]:
        """The journey that was left in the table, and the fight as it stopped."""
        (heroes, foes), hurt = self.in_fight(sides, going=False)
        heroes = [
            hero._replace(fell=self._field((hero.position, "fell"), *bounds(was.fell)))
            for hero, was in zip(heroes, sides[HEROES], strict=True)
        ]
        kept = [self._field(name, *bounds(getattr(journey, name))) for name in _TRAVELLING]
        return AdventureState(heroes, hurt, *kept), (heroes, foes)

    def _seat(self, fighter: Fighter) -> int:
        return self._first_seat[fighter.side] + fighter.position

    def _field(self, name: Hashable, low: int, high: int) -> Value:
        return low if low == high else self.tape.note((Op.FIELD, self.row(name)), low, high)

    def _numbers(self, seat: CombatantPlan, side: int, position: int) -> Numbers:
        at = len(Numbers._fields) * (self._first_seat[side] + position)
        return Numbers(
            rating=self.tape.note((Op.NUMBER, at), 1, seat.rating),
            armor=self.tape.note((Op.NUMBER, at + 1), 0, seat.armor),
            dice=self.tape.note((Op.NUMBER, at + 2), 1, seat.rating),
        )

    def _recall(self, fighter: Fighter, stands: bool) -> Fighter:
        seat, side, position = fighter.seat, fighter.side, fighter.position
        dice, healing, toughness, *uses = (
            self._field((side, position, name), int(stands and name == "dice"), high)
            for name, high in _stores(seat).items()
        )
        rating, armor, _ = self._numbers(seat, side, position)
        return Fighter(seat, side, position, rating, armor, dice, healing, toughness, tuple(uses))


def _stores(seat: CombatantPlan) -> dict[Hashable, int]:
    """What a fighter can run out of, and the most that it has of each."""
    stores: dict[Hashable, int] = {
        "dice": seat.rating,
        "healing": seat.healing.uses,
        "toughness": seat.toughness,
    }
    return stores | {k: effect.uses or 0 for k, effect in enumerate(seat.effects)}
