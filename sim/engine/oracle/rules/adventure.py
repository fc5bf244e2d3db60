"""An adventure from step to step. In trials where a step isn't played, it changes nothing."""

from collections.abc import Sequence
from typing import assert_never

from sim.engine import measures
from sim.engine.ir import signed
from sim.engine.ir.tracer import Value, any_of, equal, never, no, total, unless, where
from sim.engine.measures import Measure, Outcome
from sim.engine.oracle.plan import (
    HEROES,
    MOST_COUNT,
    Adventure,
    Block,
    Do,
    Fight,
    Path,
    Rest,
    Retreat,
    Step,
    Task,
    TaskStep,
    walk,
)
from sim.engine.oracle.rules.dice import PICKING, Stream
from sim.engine.oracle.rules.events import StepBegun, StepLeft, StepPlayed, Tried
from sim.engine.oracle.rules.fights import enter, full_uses, play_fight
from sim.engine.oracle.rules.interludes import play_rest, play_task
from sim.engine.oracle.rules.landing import ever_fell
from sim.engine.oracle.rules.order import numbered
from sim.engine.oracle.rules.powers import is_within
from sim.engine.oracle.rules.scope import About, Scene
from sim.engine.oracle.rules.stage import Party, Stage
from sim.engine.oracle.rules.state import Key, State, dice_left
from sim.engine.oracle.rules.tasks import roll_for_task
from sim.engine.oracle.vocabulary import TRIGGERS, check_played

check_played(TRIGGERS, "step", ["do", "success", "failure"])


def play(plan: Adventure | Task, stage: Stage) -> dict[int, Value]:
    """Play one trial, and return its measures."""
    if isinstance(plan, Task):
        who = enter(stage.entrants([plan.who])[0], HEROES, 0)
        scope = Scene(State([who]), stage.game(), stage.dice, stage.events, roll_for_task).now()
        reading = roll_for_task(scope, who, (), Stream(who.key), who.stands)
        stage.events.append(Tried(reading, plan.successes, ()))
        succeeds = reading.successes >= plan.successes
        return {Measure.SUCCESSES: reading.successes, Measure.SUCCESS: succeeds}
    state = _Expedition(plan, stage).play()
    counts = (state.counters.get(name, 0) for name, _ in plan.counters)
    return {
        Measure.OUTCOME: state.outcome,
        Measure.UNHURT: unless(state.goes_on, state.hurt),
        Measure.HEROES_FALLEN: total(ever_fell(hero) for hero in state.heroes if hero.is_hero),
        Measure.HERO_DICE_LEFT: dice_left(state.heroes),
        Measure.FOE_DICE_LEFT: state.foe_dice_left,
        Measure.STEPS_PASSED: state.steps_passed,
        **{measures.counter(number): count for number, count in enumerate(counts)},
    }


def most_fights(steps: Sequence[Step], after: int = 0) -> int:
    """The most fights from the start of these steps to a refresh, if `after` can follow them."""
    for step in reversed(steps):
        after = _most_in_repeats(step, step.header.repeat, after)
    return after


def _most_in_repeats(step: Step, times: int, after: int) -> int:
    header, most = step.header, after
    for _ in range(times):
        once = _most_in(step, most if header.until == 0 else max(most, after))
        most = once if header.when == 1 else max(once, most)
    return most


def _most_in(step: Step, after: int) -> int:
    if isinstance(step, Retreat) or (isinstance(step, Rest) and step.refresh):
        return 0
    if not isinstance(step, Block):
        return after + isinstance(step, Fight)
    if step.key == "steps":
        # A list with a `failure` may be left at any step, and so before a refresh or a retreat.
        ends = range(len(step.steps) if step.failure is None else 1, len(step.steps) + 1)
        return max(most_fights(step.steps[:end], after) for end in ends)
    options = [most_fights([option], after) for option in step.steps]
    return max([*options, after] if step.key == "table" else options, default=after)


def _fights_in(step: Step) -> int:
    """How many fights one playing of a step has, if all its steps and repeats are written out."""
    inner = step.steps if isinstance(step, Block) else ()
    return isinstance(step, Fight) + sum(s.header.repeat * _fights_in(s) for s in inner)


class _Expedition(Party):
    def __init__(self, plan: Adventure, stage: Stage) -> None:
        heroes = [enter(who, HEROES, k) for k, who in enumerate(stage.entrants(plan.heroes))]
        super().__init__(plan, stage, State(heroes, counters=dict(plan.counters)))
        self.state = self.state._replace(uses=full_uses(self.own_powers()))
        self._fights = 0  # so far, played or not
        self._open: list[Path] = []  # the steps that are being played, the outermost first
        self._left: set[Path] = set()

    def play(self) -> State:
        for number, step in enumerate(self.plan.steps, 1):
            self._step(step, (number,), 1, self._fights_after(self.plan.steps, number, 0), False)
            passed = self.state.steps_passed + self.state.goes_on
            self.state = self.state._replace(steps_passed=passed)
        self.stage.events.append(StepLeft((), 1, {}, self.state))
        return self.state

    def _fights_after(self, steps: Sequence[Step], number: int, after: int) -> int:
        return most_fights(steps[number:], after) if self.game.mentions.fights_left else 0

    def _step(
        self, step: Step, path: Path, allowed: Value, after: int, again: bool, chosen: bool = False
    ) -> None:
        """Play a step as often as it repeats.

        `after` is the most fights that could follow it, `again` says that a step around it repeats,
        and `chosen` that its `when` has been asked for the first time already.
        """
        outside, header = (self.here, self.playing), step.header
        self.here |= set(header.tags)
        for time in range(header.repeat):
            self.playing = (*outside[1], path[-1], time)
            later = header.repeat - time - 1 if self.game.mentions.fights_left else 0
            left = max(_most_in_repeats(step, later, after), after * (header.until != 0))
            self.state = self.state._replace(fights_left=left)
            reached = allowed & self.state.goes_on
            played = reached if chosen and not time else self._when(path, reached)
            self.stage.events.append(StepBegun(path, step, time, reached, played, self.state))
            if never(played):
                self._fights += _fights_in(step)
                continue
            self.keep(f"allowed {path}", allowed if time < header.repeat - 1 else 0)
            played = self._once(step, path, played, left, again or header.repeat > 1)
            if not never(allowed := self.forget(f"allowed {path}")):
                until = self.stage.step(path).header.until
                allowed = unless(allowed, played & self.scene("until").now().holds(until))
        self.here, self.playing = outside
        if not again:
            self._leave(step, path)

    def _when(self, path: Path, reached: Value) -> Value:
        when = self.stage.step(path).header.when
        return reached if never(reached) else reached & self.scene("when").now().holds(when)

    def _once(self, step: Step, path: Path, played: Value, after: int, again: bool) -> Value:
        """Returns `played`, which a trace has to read back after any fight."""
        self._note_falls()
        self._open.append(path)
        self.keep(f"entered {path}", self.kept(f"entered {path}") | played)
        if again:  # Otherwise having entered it says as much.
            self.keep(f"played {path}", played)
        won = self._body(step, path, played, after, again)
        if self.plan.in_steps:
            self._end(self.state.goes_on & no(dice_left(self.state.heroes)), Outcome.LOSS)
        self._note_falls()
        self._open.pop()
        played = self.forget(f"played {path}") if again else self.kept(f"entered {path}")
        won = played & self.state.goes_on if won is None else won
        fell = played & self.forget(f"fell {path}")
        self.stage.events.append(StepPlayed(path, step, played, won, fell, self.state))
        return played

    def _body(self, step: Step, path: Path, plays: Value, after: int, again: bool) -> Value | None:
        """Returns whether a fight or a task was won. Any other step is won by getting through."""
        match with_amounts := self.stage.step(path):
            case Fight():
                self._fights += 1
                return play_fight(self, self._fights - 1, path, plays)
            case TaskStep():
                return play_task(self, with_amounts, plays)
            case Rest():
                play_rest(self, with_amounts, plays)
            case Do():
                self.follow(None, with_amounts.powers, plays)
            case Retreat():
                self._end(plays, Outcome.RETREAT)
            case Block():
                assert isinstance(step, Block)
                self._block(step, path, plays, after, again)
                return self._after_list(path) if step.success or step.failure is not None else None
            case _:
                assert_never(with_amounts)
        return None

    def _leave(self, step: Step, path: Path) -> None:
        """Tell of a step that can't be played again, and of any inside it not yet told."""
        inner = walk(step.steps, path) if isinstance(step, Block) else ()
        for each in (each for each in (path, *dict(inner)) if each not in self._left):
            self._left.add(each)
            met: dict[Key, Value] = {}
            for mark in [mark for mark in self.state.marks if mark.startswith(f"met {each} ")]:
                side, position = map(int, mark.split()[-2:])
                met[side, position] = self.forget(mark)
            self.stage.events.append(
                StepLeft(each, self.forget(f"entered {each}"), met, self.state)
            )

    def _note_falls(self) -> None:
        """Mark the steps that are being played, if a hero has fallen since this was last asked."""
        if not self.plan.in_steps:
            return
        state = self.state
        fell = any_of([state.raised, *(unless(hero.stood, hero.stands) for hero in state.heroes)])
        heroes = [
            hero._replace(stood=hero.stands) if hero.is_hero else hero for hero in state.heroes
        ]
        self.state = state._replace(heroes=heroes, raised=0)
        for path in self._open:
            self.keep(f"fell {path}", self.kept(f"fell {path}") | fell)

    def _end(self, ends: Value, outcome: Value) -> None:
        self.state = self.state._replace(outcome=where(ends, outcome, self.state.outcome))

    def _block(self, block: Block, path: Path, plays: Value, after: int, again: bool) -> None:
        in_turn, mark = block.key == "steps", f"chosen {path}"
        self.keep(mark, plays if in_turn else self._choice(block, path, plays))
        for number, step in enumerate(block.steps, 1):
            allowed = self.kept(mark) if in_turn else equal(self.kept(mark), number)
            left = self._fights_after(block.steps, number, after) if in_turn else after
            self._step(step, (*path, number), allowed, left, again, block.key == "choose")
        self.forget(mark)

    def _after_list(self, path: Path) -> Value:
        """Land the `success` or the `failure` of a list of steps, and return whether it was won."""
        block = self.stage.step(path)
        assert isinstance(block, Block)
        played = self.state.marks.get(f"played {path}", self.kept(f"entered {path}"))
        won = played & self.state.goes_on
        if block.failure is not None:
            self._end(played, Outcome.WIN)
        if "won" in self.game.mentions.last:
            last = {**self.state.last, "won": where(played, won, self.state.last.get("won", 0))}
            self.state = self.state._replace(last=last)
        self.follow(None, block.success, won, "success")
        self.follow(None, block.failure or (), unless(played, won), "failure")
        return won

    def _choice(self, block: Block, path: Path, plays: Value) -> Value:
        """The number of the row or the option that is played, from 1, or 0 if none is."""
        if block.key == "table":
            with_amounts = self.stage.step(path)
            assert isinstance(with_amounts, Block)
            value = self.scene("table").now().number(with_amounts.table, About(), MOST_COUNT)
            flags = [plays & is_within(value, *row) for row in block.rows]
        else:
            flags = self._chosen(block, path, plays)
        return total((number * flag for number, flag in enumerate(flags, 1)), len(flags))

    def _chosen(self, block: Block, path: Path, plays: Value) -> list[Value]:
        """Flags the step of a `choose` that the players prefer, of those that may be played."""
        may, wishes, outside = list[Value](), [], (self.here, self.playing)
        takes_first = not block.at_random and all(s.header.prefer == 0 for s in block.steps)
        for number, option in enumerate(block.steps, 1):
            self.here = outside[0] | set(option.header.tags)
            self.playing = (*outside[1], number, 0)
            asked = unless(plays, any_of(may)) if takes_first else plays
            may.append(self._when((*path, number), asked))
            prefer = self.stage.step((*path, number)).header.prefer
            wishes.append(self.scene("prefer").now().number(prefer, About(), MOST_COUNT))
        self.here, self.playing = outside
        if takes_first:
            return may
        if block.at_random:
            stream = self.scene("choose").now().stream(None, About())._replace(purpose=PICKING)
            picked = self.stage.dice.pick(stream, total(may)) + 1
            return [equal(picked, number) for number in numbered(may)]

        def outdoes(other: int, k: int) -> Value:
            is_better: Value = signed.CUT[">=" if other < k else ">"](wishes[other], wishes[k])
            return may[other] & is_better

        everyone = range(len(may))
        return [unless(may[k], any_of(outdoes(o, k) for o in everyone if o != k)) for k in everyone]
