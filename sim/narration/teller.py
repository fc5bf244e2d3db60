"""The events of an Oracle trial, one after another, as lines of text."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import assert_never

from sim.engine.measures import Outcome
from sim.engine.oracle.plan import Block, Fight, Path, Retreat, TaskStep, path_text
from sim.engine.oracle.replay import KnownDice
from sim.engine.oracle.rules import events
from sim.engine.oracle.rules.events import Event
from sim.engine.oracle.rules.rolling import Reading
from sim.engine.oracle.rules.state import LEFT_OUT, Clock, Group, Key, Side, State
from sim.narration import deeds, rolls
from sim.narration.rolls import Names, as_int, dice_rolled, whose
from sim.narration.typed_dice import faces_text
from sim.scenario.planning.describe import step_summary
from sim.wording import counted, dice, listing

_HEADINGS = {"before_fight": "Before the fight", "after_fight": "After the fight"}


def successes(count: object) -> str:
    return counted(as_int(count), "success", "successes")


class Teller:
    """Adds to `lines`. `kind` is the question: an adventure's steps have headings."""

    def __init__(self, lines: list[str], kind: str) -> None:
        self.lines, self._kind = lines, kind
        self.names: Names = {}
        self._heading: str | None = None  # over the last powers outside a fight
        self._clock = Clock()
        self._aimed: events.Aimed | None = None  # in this turn
        # Events in a row are gathered, so that each combatant's fate and each change is one line.
        self._fates: dict[Key, list[str]] = {}
        self._changed: events.Changed | None = None
        self._roll_words: list[str] = []  # of the power that is about to be told
        self._left: State | None = None  # as the last line of dice left had it
        self._fight: Fight | None = None  # the latest
        self._latest: Path = ()  # the last step that was reached

    def tell(self, event: Event, later: Sequence[Event], known: KnownDice) -> None:
        """`later` are the events that follow it in the same turn, or before the next."""
        match event:
            case events.StepBegun():
                self._begin_step(event)
            case events.StepPlayed():
                self._end_step(event)
            case events.FightBegun():
                self._begin_fight(event)
            case events.FightEnded():
                if self._fight and event.played and (line := _ending_line(self._fight, event)):
                    self._say(line)
            case events.TurnBegun(clock, _):
                self._clock = clock
                self._write(f"Turn {clock.turn}{' (a volley)' if clock.volley else ''}")
            case events.TurnEnded(state):
                self._say(_dice_left_line(state.sides, self.names))
                self._clock, self._left = Clock(), state
            case events.Arrived(who, arrives):
                if arrives:
                    self._say(f"{self.names[who]} arrives")
            case events.Threw():
                self._threw(event, known)
            case events.Tried():
                self._tried(event, known)
            case events.Aimed():
                self._aimed = event
            case events.Rolled():
                self._rolled(event, later, known)
            case events.Rerolled():
                self._rerolled(event, later, known)
            case events.PowerRolled():
                self._power_rolled(event, later, known)
            case events.Fired(firing):
                words = [*self._roll_words, *deeds.firing_words(firing, self.names)]
                self._power(firing.group, words)
                self._roll_words = []
            case events.Warded():
                if event.acts:
                    self._say(deeds.ward_line(event, self.names))
            case events.Wounded():
                for who in event.harms:
                    self._befalls(who, deeds.wound_words(event, who, _is_caught(who, later)))
            case events.Recovered():
                for fighter in event.after.everyone:
                    self._befalls(fighter.key, deeds.recovery_words(event, fighter.key))
            case events.Changed(before, after):
                earliest = self._changed.before if self._changed else before
                self._changed = events.Changed(earliest, after)
            case events.Read() | events.Summoned() | events.StepLeft():
                pass  # Other events tell all that these do.
            case _:
                assert_never(event)

    def catch_up(self) -> None:
        """Tell the fates and the changes that have been gathered."""
        fates, changed, self._fates, self._changed = self._fates, self._changed, {}, None
        told = [f"{self.names[who]} {', '.join(words)}" for who, words in fates.items() if words]
        told += deeds.change_lines(*changed, self.names) if changed else ()
        self.lines += _indented(told)

    def _write(self, *lines: str) -> None:
        self.catch_up()
        self.lines += lines

    def _say(self, *lines: str) -> None:
        self._write(*_indented(lines))

    def _befalls(self, who: Key, words: Iterable[str]) -> None:
        if self._changed:
            self.catch_up()
        self._fates.setdefault(who, []).extend(words)

    def _begin_step(self, begun: events.StepBegun) -> None:
        self._heading, self._left, step = None, None, begun.step
        if self._kind != "adventure" or not begun.reached:
            return
        self._latest = begun.path
        name, again = step.header.name, f", time {begun.time + 1}" if step.header.repeat > 1 else ""
        what = f"{name} ({step_summary(step)})" if name else step_summary(step)
        if self.lines:
            self._write("")
        self._write(f"Step {path_text(begun.path)}{again}: {what}")
        if not begun.played:
            self._say("Its condition doesn't hold, so it is skipped.")
        elif isinstance(step, Retreat):
            self._say("The party retreats.")

    def _end_step(self, ended: events.StepPlayed) -> None:
        is_over = self._kind != "adventure" or not ended.state.goes_on
        if is_over and isinstance(ended.step, Fight) and self._left:
            self._changed = None  # The statuses that end with the last fight are no news.
        self.catch_up()
        if ended.played and (line := _result_line(ended, self._latest == ended.path)):
            self._say(line)
        if ended.played and not (self._left or isinstance(ended.step, Block)):
            self._say(_dice_left_line([ended.state.heroes], self.names))

    def _begin_fight(self, begun: events.FightBegun) -> None:
        self._fight = begun.fight
        sides = zip(begun.state.sides, begun.fight.tactics, strict=True) if begun.played else ()
        for side, tactic in sides:
            line = sorted(
                (who for who in side if who.away != LEFT_OUT and who.plan.guest != "summoned"),
                key=lambda who: as_int(who.place),
            )
            if tactic.shuffled and len({who.plan.name for who in line}) > 1:
                order = ", ".join(self.names[who.key] for who in line)
                self._write(f"Shuffled into this order: {order}")

    def _power(self, group: Group, words: Sequence[str]) -> None:
        trigger, self._left = group.effect.trigger, None
        if trigger in _HEADINGS and self._heading != trigger:
            self._heading = trigger
            self.lines.append(_HEADINGS[trigger])
        self._say(f"{whose(group, self.names)}: {'; '.join(words)}")

    def _power_rolled(
        self, event: events.PowerRolled, later: Sequence[Event], known: KnownDice
    ) -> None:
        """A power's roll shares its line, unless other dice are thrown in between."""
        if not (faces := known.rolled.get(event.stream)):
            return
        words = [f"rolls {faces_text(faces)}, for {counted(as_int(event.hits), 'hit')}"]
        if later and isinstance(later[0], events.Fired) and later[0].firing.group is event.group:
            self._roll_words = words
        else:
            self._power(event.group, words)

    def _threw(self, event: events.Threw, known: KnownDice) -> None:
        faces = known.rolled[event.stream]
        making = f"making {sum(faces)} " if len(faces) > 1 else ""
        words = f"rolls {faces_text(faces)}, {making}on {event.dice}"
        words += f" for {self.names[event.about]}" if event.about else ""
        if event.group:
            self._power(event.group, [words])
        else:
            self._say(f"The game master {words}")

    def _tried(self, event: events.Tried, known: KnownDice) -> None:
        reading, needed = event.reading, event.needed
        who, rolled = reading.roller.fighter, dice_rolled(reading.throw, known)
        tries = f"needs {successes(needed)}" if needed is not None else "tries"
        if event.is_a_save:
            tries += f" {listing(event.tags)}" if event.tags else " its luck"
            tries += f", for {whose(event.group, self.names)}" if event.group else ""
        lines = [
            rolls.faces_line(reading.throw, rolled),
            *rolls.reading_lines(reading, rolled, self.names),
        ]
        heading = f"{self.names[who.key]} ({dice(as_int(who.dice))}) {tries}"
        if self._kind == "task":  # The narrator's last line gives its result.
            self._write(heading, *_indented(lines))
            return
        result = f"That is {successes(reading.successes)}"
        if needed is not None:
            result += ": enough" if reading.successes >= needed else ": not enough"
        self._say(heading, *_indented([*lines, f"{result}."]))

    def _rolled(self, event: events.Rolled, later: Sequence[Event], known: KnownDice) -> None:
        who, aimed = event.throw.roller.fighter, self._aimed
        assert aimed is not None
        if not who.stands:
            return
        rolled = dice_rolled(event.throw, known)
        lines = [*rolls.steering_lines(who, aimed), rolls.faces_line(event.throw, rolled)]
        rerolls = (e for e in later if isinstance(e, events.Rerolled) and e.stream in known.rolled)
        if not any(e.stream.who == who.key for e in rerolls):
            lines += rolls.reading_lines(_reading_of(who.key, later), rolled, self.names)
        self._say(rolls.intent_line(who, aimed, self._clock, self.names), *_indented(lines))

    def _rerolled(self, event: events.Rerolled, later: Sequence[Event], known: KnownDice) -> None:
        if event.stream in known.rolled:
            who, rolled = event.stream.who, dice_rolled(event.before, known)
            lines = rolls.reading_lines(_reading_of(who, later), rolled, self.names)
            self._say(f"{self.names[who]} {rolls.reroll_line(event, known)}", *_indented(lines))


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _dice_left_line(sides: Sequence[Side], names: Names) -> str:
    left = ([f"{names[who.key]}: {who.dice}" for who in side if not who.away] for side in sides)
    return f"Dice left. {' / '.join(', '.join(side) for side in left if side)}"


def _ending_line(fight: Fight, ended: events.FightEnded) -> str | None:
    """How a fight ended, where the dice that are left don't show it."""
    outcome, state = Outcome(as_int(ended.outcome)), ended.state
    if all(foe.away == LEFT_OUT or foe.plan.guest for foe in state.foes):
        return "There are no foes, so the fight is won."
    if outcome == Outcome.WIN:
        return None if fight.win_when is None else "The fight is won: its win_when holds."
    if outcome == Outcome.LOSS and any(hero.stands for hero in state.heroes):
        return "The fight is lost: its lose_when holds."
    return None if fight.failure is None else f"The fight is not won ({outcome.name.lower()})."


def _result_line(ended: events.StepPlayed, reached_no_other: bool) -> str | None:
    """What came of a step, where no other line says it."""
    match ended.step:
        case TaskStep(who="together", successes=needed):
            result = "succeed" if ended.won else "fail"
            return f"They need {successes(needed)} in all, and {result}."
        case Block(key="table") if reached_no_other:
            return "No row has that number, so nothing happens."
        case Block(key="choose") if reached_no_other:
            return "None of its ways is open, so nothing happens."
    return None


def _is_caught(who: Key, later: Sequence[Event]) -> bool:
    """Whether a would_fall power heals it before any more wounds land."""
    soon = takewhile(lambda event: not isinstance(event, events.Wounded), later)
    heals = (heal for event in soon if isinstance(event, events.Recovered) for heal in event.heals)
    return any(heal.catches and heal.patient == who for heal in heals)


def _reading_of(who: Key, later: Sequence[Event]) -> Reading:
    readings = (event.reading for event in later if isinstance(event, events.Read))
    return next(reading for reading in readings if reading.roller.fighter.key == who)
