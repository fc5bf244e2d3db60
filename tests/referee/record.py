"""What happened in a replay, as plain data. A seat is a side and a position in its list."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from sim.engine.backends.dice_ops import Address
from sim.engine.oracle.replay import FightBegun, Replayer
from sim.engine.oracle.rules.adventure import Expedition, StepEnded
from sim.engine.oracle.rules.dice import REROLLING, ROLLING
from sim.engine.oracle.rules.groups import groups_of
from sim.engine.oracle.rules.turn import Turn


def _snapshot(state):
    found = {"party": +Counter(state.counters)}
    for who in state.everyone:
        found[who.key] = who.dice, dict(+Counter(who.statuses)), +Counter(who.counters)
    return found


def _own_rolls(known, moment):
    """Each roller's seat, with its first faces and its rerolls."""
    return [
        (stream.who, (faces, known.rolled.get(stream._replace(purpose=REROLLING), [])))
        for stream, faces in known.rolled.items()
        if stream.purpose == ROLLING and stream.occasion.moment == moment
        if faces and not stream.occasion.power
    ]


class PowerRolls:
    """The rolls of powers, in order, by their owner's seat and their trigger."""

    def __init__(self):
        self.waiting = defaultdict(list)

    def throw(self, seat, trigger, count):
        faces = self.waiting[seat, trigger].pop(0) if count else []
        assert len(faces) == count, f"the dice of a {trigger} power of {seat}"
        return faces

    def unused(self):
        return [faces for rolls in self.waiting.values() for faces in rolls]


class TurnRecord(PowerRolls):
    def __init__(self, turn, known):
        super().__init__()
        self.after, self.own = _snapshot(turn.after), dict(_own_rolls(known, "turn"))
        self.targets = {
            who.key: (1 - who.side, enemy.position)
            for who in turn.start.everyone
            for enemy in turn.start.sides[1 - who.side]
            if turn.aims[who.side].at(who.position, enemy.position)
        }
        for who in turn.start.everyone:
            for group in groups_of(who, turn.game.statuses.values()):
                for stream, faces in known.rolled.items():
                    if faces and (stream.who, stream.occasion.power) == (who.key, group.number):
                        self.waiting[who.key, group.effect.trigger].append(faces)

    def unused(self):
        return super().unused() + list(self.own.values())


class FightRecord(NamedTuple):
    places: dict
    turns: list


class Record:
    def __init__(self, plan, seed, trial):
        self.fights, self.after_steps, self.tries, self.outside = [], [], [], PowerRolls()
        at = Address(np.uint64(seed), np.uint64(trial), 0, 0)
        self._between_fights = []
        Expedition(plan, Replayer(at, len(plan.rulings.faces), None, self._note)).play()
        for known in self._between_fights:
            self.tries += _own_rolls(known, "try")
            for stream, faces in known.rolled.items():
                if faces and stream.occasion.power:
                    seat = None if stream.who[0] else stream.who  # the party rolls as a foe
                    self.outside.waiting[seat, stream.occasion.moment].append(faces)

    def _note(self, happening, known):
        match happening:
            case FightBegun():
                places = {who.key: who.place for who in happening.state.everyone}
                self.fights.append(FightRecord(places, []))
            case Turn():
                self.fights[-1].turns.append(TurnRecord(happening, known))
            case StepEnded():
                self.after_steps.append(_snapshot(happening.state._replace(foes=())))
                if known not in self._between_fights:
                    self._between_fights.append(known)

    def unused(self):
        return self.fights + self.tries + self.outside.unused()
