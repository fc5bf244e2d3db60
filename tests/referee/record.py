"""A replay as the referee's source of chance, which also holds the replay to the referee's table.

The two number their combatants differently, so a combatant goes by a label here: its side, its
name, whether it was summoned, and how many such come before it.
"""

from collections import Counter, defaultdict

import numpy as np

from sim.engine.backends.dice_ops import Address
from sim.engine.oracle.replay import Replayer
from sim.engine.oracle.rules import events
from sim.engine.oracle.rules.adventure import play
from sim.engine.oracle.rules.state import LEFT_OUT
from tests.referee.book import SIDES
from tests.referee.chance import Why

# An engine may work out a formula whose value can't matter. It may throw no other dice in vain.
NEVER_SPARE = ("turn", "try", "power", "pick")


def labelled(members):
    """Each member is an identity, a side, a name and whether it was summoned, as they joined."""
    seen, labels = Counter(), {None: None}
    for identity, *kind in members:
        labels[identity] = (*kind, seen[tuple(kind)])
        seen[tuple(kind)] += 1
    return labels


def labels_of_bodies(table):
    bodies = sorted(table.everyone, key=lambda body: body.position)
    return labelled((b, b.side, b.sheet.name, b.role == "summoned") for b in bodies)


def fighters_of(state):
    """Without the places that are kept for those who may be counted in, or summoned."""
    everyone = [f for f in state.everyone if f.away != LEFT_OUT and not (f.plan.guest and f.away)]
    return sorted(
        everyone, key=lambda f: (is_summoned(f), f.place if is_summoned(f) else f.position)
    )


def is_summoned(fighter):
    return fighter.plan.guest == "summoned"


def labels_of_fighters(state):
    return labelled((f.key, f.side, f.plan.name, is_summoned(f)) for f in fighters_of(state))


def sheet(who, statuses, armor):
    numbers = {"dice": who.dice, "rating": who.rating, "toughness": who.toughness, "armor": armor}
    return numbers | {
        "statuses": dict(+Counter(statuses)),
        "counters": dict(+Counter(who.counters)),
    }


class Chapter:
    """What chance decided from the end of one turn or step to the end of the next."""

    def __init__(self):
        self.waiting, self.title, self.after = defaultdict(list), None, None

    def close(self, title, state):
        labels = labels_of_fighters(state)
        self.title, self.after = title, {"party": dict(+Counter(state.counters))}
        self.after |= {labels[f.key]: sheet(f, f.statuses, f.armor) for f in fighters_of(state)}


class Record:
    def __init__(self, plan, seed, trial):
        self.chapters, self.labels, self.used = [Chapter()], {}, set()
        stage = Replayer(plan, Address(np.uint64(seed), np.uint64(trial), 0, 0), None, self._hear)
        play(plan, stage)
        stage.flush()

    # What the referee asks

    def faces(self, why, count, sides):
        return [self._next(why) for _ in range(count)]

    def total(self, why, count, sides):
        return sum(self.faces(why, count, sides))

    def pick(self, why, bodies):
        label = self._next(why)
        allowed = {self._label(body): body for body in bodies}
        assert label in allowed, why
        return allowed[label]

    def shuffled(self, why, bodies):
        """Of a power's random line, the replay tells only who came early enough to be picked."""
        first = self._next(why) if bodies else []
        return sorted(bodies, key=lambda body: [*first, self._label(body)].index(self._label(body)))

    def look_at(self, table):
        chapter, labels = self.chapters.pop(0), labels_of_bodies(table)
        found = {"party": dict(+table.party.counters)}
        for body in table.everyone:
            turns = {name: status.turns or 1 for name, status in body.statuses.items()}
            found[labels[body]] = sheet(body, turns, body.base_armor)
        assert found == chapter.after, (
            f"the referee's table and the replay's, after {chapter.title}"
        )
        spare = [why for why, left in chapter.waiting.items() if left]
        assert not [why for why in spare if why.purpose.startswith(NEVER_SPARE)], chapter.title

    def check_that_it_is_over(self):
        assert [chapter.title for chapter in self.chapters] == [None], "the replay goes on"

    def _label(self, body):
        return body and labels_of_bodies(body.table)[body]

    def _next(self, why):
        chapter = self.chapters[0]
        why = why._replace(**{k: self._label(getattr(why, k)) for k in ("roller", "owner", "it")})
        assert chapter.waiting[why], f"the replay has too few dice for {why} in {chapter.title}"
        return chapter.waiting[why].pop(0)

    # What the replay tells

    def _hear(self, happenings, dice):
        """Those who join a turn or a fight are labelled from the state at its end, or its start."""
        kinds = (events.StepPlayed, events.TurnEnded, events.FightBegun)
        for kind in kinds:
            for event in happenings:
                if isinstance(event, kind):
                    self.labels |= labels_of_fighters(event.state)
        for event in happenings:
            self._note(event, dice)

    def _note(self, event, dice):
        labels, chapter = self.labels, self.chapters[-1]
        match event:
            case events.TurnBegun():
                self.turn = event.clock.turn
            case events.TurnEnded():
                chapter.close(f"turn {self.turn}", event.state)
                self.chapters.append(Chapter())
            case events.StepPlayed(played=1):
                chapter.close(f"step {event.path}", event.state)
                self.chapters.append(Chapter())
            case events.FightBegun(played=1):
                for fighter in sorted(fighters_of(event.state), key=lambda f: f.place):
                    order = chapter.waiting[Why(f"order of the {SIDES[fighter.side]}")]
                    order[:] = [[*(order[0] if order else []), labels[fighter.key]]]
            case events.Aimed():
                self._note_aims(event)
            case events.Fired(firing) if firing.fires and firing.power.pick == "random":
                picked = [labels[s.recipient] for s in firing.shares if s.receives or s.avoids]
                chapter.waiting[self._why("pick", firing.group)].append(picked)
            case events.Rolled(throw) if throw.pool:
                self._note_roll(Why("turn", labels[throw.stream.who]), throw.stream, dice)
            case events.Rerolled(before, _, stream) if before.pool:
                self._note_faces(Why("turn power's reroll", labels[stream.who]), stream, dice)
            case events.Tried(reading, is_a_save=False):
                stream = reading.throw.stream
                self._note_roll(Why("try", labels[stream.who]), stream, dice)
            case events.Tried(reading):
                stream = reading.throw.stream
                why = self._why("save", event.group, stream)._replace(roller=labels[stream.who])
                self._note_roll(why, stream, dice)
            case events.PowerRolled():
                self._note_faces(self._why("power", event.group), event.stream, dice)
            case events.Threw():
                self._note_faces(
                    self._why(event.dice, event.group, event.stream), event.stream, dice
                )

    def _note_aims(self, aimed):
        for who in aimed.state.everyone:
            for enemy in aimed.state.sides[1 - who.side]:
                if aimed.aims[who.side].at(who.position, enemy.position):
                    why = Why("target", self.labels[who.key])
                    self.chapters[-1].waiting[why].append(self.labels[enemy.key])

    def _note_roll(self, why, first, dice):
        for stream in dice.rolled:
            if stream.first == first:
                self._note_faces(
                    why._replace(purpose=f"{why.purpose} {stream.purpose}"), stream, dice
                )

    def _note_faces(self, why, stream, dice):
        """Dice are handed out once, so the referee runs short if the engine uses any twice."""
        if (dice, stream) not in self.used:
            self.used.add((dice, stream))
            self.chapters[-1].waiting[why] += dice.rolled.get(stream, [])

    def _why(self, purpose, group, stream=None):
        """The referee's words for what a group throws. `stream` is given for a formula's dice."""
        why = Why(purpose)
        if group:
            way = [step for step in group.path if not isinstance(step, tuple)]
            place = (group.effect.source, group.effect.part, *way[:2])
            why = why._replace(owner=self.labels[group.owner], group=place)
        if not stream:
            return why
        scene, _, _, key, it, *_ = stream.occasion
        match key:
            case ("add" | "set" as deed, word, subject, argument, *_):
                key, it = (
                    f"{deed} {'it.' * bool(subject)}{argument or word.removeprefix('base_')}",
                    subject and it,
                )
            case ("given" | "under", status):
                key = f"turns of {status}"
            case ("summon", _):
                key = "summon"
            case "until" if group:
                key, why = f"until of {group.effect.source}", why._replace(group=None)
            case _ if not group:
                key = scene[1]
        return why._replace(key=key, it=self.labels[it or None])
