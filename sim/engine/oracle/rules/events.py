"""What happens in a trial, as the rules tell it. Narration, counting and facts read only this.

In a trace, an event stands for all the trials at once, and its flags say in which it happens.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from sim.engine.ir.tracer import Value
from sim.engine.oracle.plan import CombatantPlan, Fight, Path, Step
from sim.engine.oracle.rules.aiming import Aim
from sim.engine.oracle.rules.dice import Stream
from sim.engine.oracle.rules.state import Clock, Group, Key, State

if TYPE_CHECKING:
    from sim.engine.oracle.rules.groups import Activity
    from sim.engine.oracle.rules.harm import Harm
    from sim.engine.oracle.rules.landing import Heal
    from sim.engine.oracle.rules.powers import Firing
    from sim.engine.oracle.rules.rolling import Reading, Throw
    from sim.engine.oracle.rules.wards import Blow


class StepBegun(NamedTuple):
    """A step is about to be played or skipped. One that repeats begins each time."""

    path: Path
    step: Step
    time: int  # from 0
    reached: Value
    played: Value
    state: State


class StepPlayed(NamedTuple):
    path: Path
    step: Step
    played: Value
    won: Value
    hero_fell: Value
    state: State


class StepLeft(NamedTuple):
    """A step is over for good, whether it was played many times or never.

    The last event of an adventure is one of these, with an empty path.
    """

    path: Path
    entered: Value
    met: Mapping[Key, Value]  # whether each guest and foe of a fight ever took part
    state: State


class FightBegun(NamedTuple):
    fight: Fight
    played: Value
    state: State


class FightEnded(NamedTuple):
    """`state` still has the foes, the allies and the summoned."""

    path: Path
    played: Value
    outcome: Value
    state: State


class TurnBegun(NamedTuple):
    clock: Clock
    state: State


class TurnEnded(NamedTuple):
    state: State


class Arrived(NamedTuple):
    who: Key
    arrives: Value


class Threw(NamedTuple):
    """Plain dice in a formula."""

    group: Group | None
    stream: Stream
    dice: str  # such as `2d6`
    about: Key | None  # the recipient for whom they were thrown


class Tried(NamedTuple):
    """A roll for a task, or for `saves` or `successes` in a formula."""

    reading: "Reading"
    needed: int | None  # None if its successes are only counted
    tags: Sequence[str]
    is_a_save: bool = False
    group: Group | None = None  # whose formula asked for it


class Aimed(NamedTuple):
    """Steps 1 and 2: what each one has chosen to do."""

    state: State
    early: Sequence["Activity"]
    can_act: Mapping[Key, Value]
    actions: Sequence["Activity"]
    aims: Sequence[Aim]
    hidden: Mapping[Key, Value]


class Rolled(NamedTuple):
    throw: "Throw"


class Rerolled(NamedTuple):
    """By the `on_roll` powers."""

    before: "Throw"
    taken: Sequence[Value]  # by run of faces
    stream: Stream


class Read(NamedTuple):
    reading: "Reading"


class PowerRolled(NamedTuple):
    group: Group
    stream: Stream
    hits: Value


class Fired(NamedTuple):
    firing: "Firing"


class Warded(NamedTuple):
    """A ward has changed a blow, or has kept a status off its victim."""

    group: Group
    acts: Value
    victim: Key
    blow: "Blow | None"
    before: Value = 0
    after: Value = 0


class Wounded(NamedTuple):
    harms: Mapping[Key, "Harm"]
    after: State
    is_step_5: bool = False
    strikes_first: bool = False  # whether those who fall lose their own blows


class Recovered(NamedTuple):
    """The state before fleeing, after it, and after the heals."""

    before: State
    fled: State
    heals: Sequence["Heal"]
    after: State


class Summoned(NamedTuple):
    """A power calls for some of a combatant, and in one fight will call for `most` at most."""

    group: Group
    caller: str  # the same for all the firings that share that limit
    who: CombatantPlan
    most: int


class Changed(NamedTuple):
    """Statuses, counters or ratings have changed."""

    before: State
    after: State


Event: TypeAlias = (
    StepBegun
    | StepPlayed
    | StepLeft
    | FightBegun
    | FightEnded
    | TurnBegun
    | TurnEnded
    | Arrived
    | Threw
    | Tried
    | Aimed
    | Rolled
    | Rerolled
    | Read
    | PowerRolled
    | Fired
    | Warded
    | Wounded
    | Recovered
    | Summoned
    | Changed
)
