"""What an adventure's rules need of a replay or a trace, and all that they do outside turns."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from sim.engine.ir.tracer import Value, never
from sim.engine.oracle.cast import Cast
from sim.engine.oracle.plan import (
    Adventure,
    CombatantPlan,
    Effect,
    Fight,
    Path,
    Step,
    powers_of,
    walk,
)
from sim.engine.oracle.rules.dice import Dice
from sim.engine.oracle.rules.events import Event
from sim.engine.oracle.rules.firing import fire
from sim.engine.oracle.rules.landing import land_at_once
from sim.engine.oracle.rules.powers import work_out
from sim.engine.oracle.rules.scope import Scene
from sim.engine.oracle.rules.state import Entrant, Game, Group, Key, State
from sim.engine.oracle.rules.tasks import roll_for_task


class Stage(Protocol):
    """Where an adventure is played: a replay, or a trace.

    A trace takes a plan's amounts as input, and starts a new program after each fight. So the rules
    ask the stage for each part of the plan as they need it, and keep no value but in the state.
    """

    cast: Cast
    events: list[Event]

    @property
    def dice(self) -> Dice:
        """Those of all that happens until the next fight."""

    def entrants(
        self, plans: Sequence[CombatantPlan], earlier: Sequence[CombatantPlan] = ()
    ) -> list[Entrant]:
        """`earlier` are those before them: the heroes, then their guests, and then the foes."""

    def game(self) -> Game: ...

    def powers(self) -> Sequence[Effect]:
        """The party's own."""

    def step(self, path: Path) -> Step: ...

    def fight(
        self, number: int, path: Path, state: State, going: Value, game: Game
    ) -> tuple[State, Value]:
        """Where `going`, play turns until the fight stops. Returns the state, and its `ending`.

        `number` counts the fights before this one, played or not.
        """


class Party:
    """The state between turns, with the step that is being played."""

    def __init__(self, plan: Adventure, stage: Stage, state: State) -> None:
        self.plan, self.stage, self.state = plan, stage, state
        self.steps = dict(walk(plan.steps))  # as the plan has them, without traced amounts
        self.here: frozenset[str] = frozenset()  # the tags of the step, and of those around it
        self.playing: tuple[object, ...] = ()  # its path, with how often each has been repeated

    @property
    def game(self) -> Game:
        game = self.stage.game()
        return game._replace(here=self.here & game.mentions.tags)

    def scene(self, *occasion: object) -> Scene:
        stage, occasion = self.stage, (self.playing, *occasion)
        return Scene(
            self.state, self.game, stage.dice, stage.events, roll_for_task, occasion=occasion
        )

    def keep(self, mark: str, value: Value) -> None:
        """Remember a value across fights."""
        self.state = self.state._replace(marks={**self.state.marks, mark: value})

    def kept(self, mark: str) -> Value:
        return self.state.marks.get(mark, 0)

    def forget(self, mark: str) -> Value:
        marks = dict(self.state.marks)
        value = marks.pop(mark, 0)
        self.state = self.state._replace(marks=marks)
        return value

    def own_powers(self) -> list[Effect]:
        """The party's powers and then the steps' that have uses, as the state numbers them."""
        limited = (
            powers_of(self.stage.step(path))[k]
            for path, step in self.steps.items()
            for k, power in enumerate(powers_of(step))
            if power.uses is not None
        )
        return [*self.stage.powers(), *limited]

    def follow(
        self, owner: Key | None, powers: Iterable[Effect], allowed: Value, *occasion: object
    ) -> None:
        """Land the powers of a step."""
        groups = (Group(owner, power, self._slot(power)) for power in powers)
        self.land_one_by_one(groups, allowed, *occasion)

    def _slot(self, power: Effect) -> int:
        """Where the state has the uses of a step's power."""
        if power.uses is None:
            return power.part
        slots = {(each.source, each.part): k for k, each in enumerate(self.own_powers())}
        return slots[power.source, power.part]

    def land_one_by_one(
        self, groups: Iterable[Group], allowed: Value, *occasion: object, summons: bool = False
    ) -> None:
        """Outside turns, each power lands before the next one fires."""
        for group in groups:
            assert group.effect.power is not None
            for repeat in range(0 if never(allowed) else group.effect.power.repeat):
                scene = self.scene(*occasion, group.owner, group.name, repeat)
                scene.can_summon, scope = summons, scene.now()
                if not (firings := work_out(scope, fire([group], scope, allowed))):
                    continue  # Its `when` may throw dice, and hold the next time.
                land_at_once(scene, firings)
                self.state = scene.state
                if scene.game.mentions.kinds:
                    self.state = self.state.with_each(lambda fighter: fighter._replace(took={}))


def as_fight(step: Step) -> Fight:
    assert isinstance(step, Fight)
    return step
