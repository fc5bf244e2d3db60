"""A task or an adventure with every name looked up. A lone fight is an adventure of one step.

Plans are nested named tuples, so they can be hashed, compared and sent to a cluster. The words in
them are those of `vocabulary`.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from sim.engine.ir.formula import Formula, Name
from sim.engine.oracle.vocabulary import RECEIVERS, TRIGGERS

HEROES, FOES = 0, 1

MOST_DICE = 1_000  # in one roll
MOST_COUNT = 60_000  # that a counter can hold
MOST_RATING = 200
MOST_ARMOR = 1_000
MOST_WEIGHT = 100  # of a smart attacker, above or below 0
MOST_ON_A_SIDE = 200
MOST_EXPLOSIONS = 10  # dice that one die can add
MOST_STEPS = 2_000_000  # of arithmetic, that one plan may be traced into


class LimitError(Exception):
    """A plan is over a limit, or can't be played.

    Its arguments are the cause, and the effect at fault or None.
    """


class Face(NamedTuple):
    hits: int = 0
    defends: int = 0
    wilds: int = 0


class Row(NamedTuple):
    """The powers that fire when a power's `table` comes to a value from `low` to `high`."""

    low: int
    high: int
    powers: tuple["Effect", ...]


# A counter, `rating` or `toughness`, named as in a formula, and an amount. The subject is `it`
# for each recipient's, and empty for the owner's or the party's.
Changes: TypeAlias = tuple[tuple[Name, Formula], ...]


class Power(NamedTuple):
    """What a group with a trigger does.

    The powers in `then` and in `rows` have the trigger of the power that they follow. Their `to`
    is RECEIVERS unless the file gives one.
    """

    trigger: str
    amounts: tuple[tuple[str, Formula], ...] = ()  # by deed, such as wound or heal
    give: tuple[str, ...] = ()
    cure: tuple[str, ...] = ()
    add: Changes = ()
    set: Changes = ()
    reroll: tuple[int | str, ...] = ()  # faces, and the symbols hit, defend, wild and miss
    # The statuses that the summoned can give are among those of the power's owner, not their own.
    summon: tuple[tuple["CombatantPlan", Formula], ...] = ()
    most: int | None = None  # dice that it rerolls, or combatants that it summons in one fight
    table: Formula | None = None
    rows: tuple[Row, ...] = ()
    then: tuple["Effect", ...] = ()
    deals: tuple[str, ...] = ()
    pick: str = "weakest"
    pick_is_rule: bool = False  # as it is wherever the file gives one
    up_to: Formula | None = None
    unless: Formula = 0
    roll: Formula | None = None
    repeat: int = 1
    even_if_felled: bool = False  # at turn_end, by the blows of this turn

    @property
    def deeds(self) -> list[str]:
        """The names of the deeds that it has."""
        lists = ("give", "cure", "add", "set", "reroll", "summon")
        others = [deed for deed in lists if getattr(self, deed)]
        return [deed for deed, _ in self.amounts] + others + ["table"] * (self.table is not None)

    @property
    def followers(self) -> list["Effect"]:
        """The powers of its rows, and then those of its `then`."""
        return [*(power for row in self.rows for power in row.powers), *self.then]


class Ward(NamedTuple):
    """What a group does to the blows on its recipients."""

    immune: tuple[str, ...] = ()  # kinds of blow
    immune_to_all: bool = False
    immune_statuses: tuple[str, ...] = ()
    takes: Formula | None = None
    vulnerable: tuple[str, ...] = ()
    resists: tuple[str, ...] = ()
    absorbs: bool = False


class Effect(NamedTuple):
    """One group of a specialty or a status, or one power of the party or of a step."""

    source: str  # the name of what it is a part of
    when: Formula = 1
    task: str | None = None  # With a tag here, or `any`, it acts in tasks and not in fights.
    to: str = "self"
    only: Formula = 1
    uses: int | None = None
    per: str = "fight"  # or adventure, or campaign: when its uses are fresh again
    bonus_dice: Formula = 0
    armor: Formula = 0
    wild: str | None = None
    per_turn: int | None = None
    faces: tuple[tuple[int, Face], ...] = ()
    reroll: frozenset[int] = frozenset()
    explode: frozenset[int] = frozenset()
    ignore_wounds: bool = False
    cannot_act: bool = False
    hidden: bool = False
    threat: Formula = 0
    prefer: Formula = 0
    deals: tuple[str, ...] = ()  # kinds that its owner's attack gains
    pierce: bool = False
    targets: int = 1
    ward: Ward | None = None
    power: Power | None = None
    use_when: Formula = 1  # A player's choices, beside the rules `when` and `only`.
    use_on: Formula = 1
    is_advised: bool = False  # whether the file gives a `use_when`, even one that always holds
    must: bool = False
    part: int = 0  # Which of its source's groups it is. No two of one source may have the same.
    innate: bool = False  # It stands for a key of the combatant, such as `healing` or `resists`.
    held: int | None = None  # Where a sweep's specialties are merged: 1 if this cell has it, or 0.

    @property
    def trigger(self) -> str | None:
        return self.power.trigger if self.power else None

    @property
    def even_if_felled(self) -> bool:
        return self.power is not None and self.power.even_if_felled

    @property
    def in_fights(self) -> bool:
        """Whether it can act in a turn."""
        return self.task is None and (not self.power or TRIGGERS[self.power.trigger].in_turns)

    @property
    def is_early(self) -> bool:
        """Whether it is judged before step 1, because it bears on what anyone chooses to do."""
        return self.cannot_act or self.hidden or self.threat != 0 or self.prefer != 0

    @property
    def boosts(self) -> bool:
        return self.bonus_dice != 0 or self.armor != 0

    @property
    def takes_wilds(self) -> bool:
        return self.wild is not None or self.trigger == "wild"

    @property
    def only_takes_wilds(self) -> bool:
        """Whether it does nothing in a turn in which it takes no wild."""
        rolling = (self.boosts, self.faces, self.reroll, self.explode, self.ignore_wounds)
        attacking = (self.deals, self.pierce, self.targets > 1)
        return self.takes_wilds and not (self.is_early or any(rolling) or any(attacking))

    def with_followers(self) -> Iterator["Effect"]:
        """Itself, and every power that can fire after it through `then` and `rows`."""
        yield self
        for follower in self.power.followers if self.power else ():
            yield from follower.with_followers()

    @property
    def follows_its_first(self) -> bool:
        """Whether it is a `then` or a row that goes to those who received the power before it."""
        return self.to == RECEIVERS


class Status(NamedTuple):
    number: int  # in the order that the statuses are defined
    name: str
    effects: tuple[Effect, ...] = ()
    turns: Formula | None = None
    until: Formula = 0
    lasts: str = "fight"  # or adventure, or forever


class Weights(NamedTuple):
    """What a `smart` attacker adds to the wounds that it expects, in hundredths of a wound."""

    fell: Formula = 0  # for felling the enemy
    dice: Formula = 0  # for each of the enemy's dice
    armor: Formula = 0
    punch: Formula = 0  # for each hit that the enemy rolls with six of its dice
    powers: Formula = 0  # if the enemy has any
    attackers: Formula = 0  # for each who already aims at it
    again: Formula = 0  # no weight, but whether it thinks again once all have aimed


class DialedAim(NamedTuple):
    """A way of aiming that a search tries in place of the written one."""

    tactic: Formula  # its number among the TARGETS, from 1; at 0, the written way stays
    weights: Weights


class CombatantPlan(NamedTuple):
    """All that is settled about a combatant before the dice roll. It can join any side as it is."""

    name: str
    rating: int
    wounds: int = 0
    armor: int = 0
    toughness: int = 0
    wields: tuple[str, ...] = ()  # its weapon's kind, and perhaps `favorite`
    reach: bool = False  # whether its weapon can attack from the back rank
    tags: tuple[str, ...] = ()
    deals: tuple[str, ...] = ()
    effects: tuple[Effect, ...] = ()  # those of its own keys, then its specialties and its traits
    statuses: tuple[Status, ...] = ()  # all that it can give, and all that those can
    counters: tuple[tuple[str, int], ...] = ()  # those that don't start at 0
    back_rank: bool = False
    target: str | None = None  # its own tactic
    weights: Weights | None = None  # its own, in place of its side's
    dialed_aim: DialedAim | None = None
    arrives: Formula | None = None
    companions: tuple["CombatantPlan", ...] = ()
    is_companion: bool = False
    # In a fight's foes: how many of it there are, if that is a formula. Each has its companions.
    count: Formula | None = None  # type: ignore[assignment]
    guest: str | None = None  # `ally` or `summoned`. The engine sets this as it fills the sides.
    is_rival: bool = False  # a hero in a duel, who sits among the foes but is treated as a hero
    takes_part: int | None = None  # 0 or 1, where smaller fights share a larger one's programs

    @property
    def ranged(self) -> bool:
        return "ranged" in self.wields


def side_of(members: Iterable[CombatantPlan]) -> tuple[CombatantPlan, ...]:
    """These combatants, each followed by its own companions and by no others."""
    owners = (member for member in members if not member.is_companion)
    return tuple(each for owner in owners for each in (owner, *owner.companions))


class Rulings(NamedTuple):
    faces: tuple[Face, ...]
    keep_dice: bool = False
    bonus_hits_only: bool = False
    per_attacker: bool = False
    spill: bool = False
    first_strike: int | None = None  # HEROES or FOES
    engage: int | None = None
    max_turns: int = 100


class Tactic(NamedTuple):
    target: str = "spread"
    flee_at: int = 0
    shuffled: bool = True
    weights: Weights = Weights()
    dialed_aim: DialedAim | None = None  # for those who have no tactic of their own


class Header(NamedTuple):
    """What any kind of step may have."""

    name: str | None = None
    when: Formula = 1
    tags: tuple[str, ...] = ()
    repeat: int = 1
    until: Formula = 0
    prefer: Formula = 0  # how much the players want it, among the steps of a `choose`


class Fight(NamedTuple):
    foes: tuple[CombatantPlan, ...]
    tactics: tuple[Tactic, Tactic] = (Tactic(), Tactic())
    volleys: int = 0
    allies: tuple[CombatantPlan, ...] = ()  # with their companions, as `side_of` gives them
    under: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())  # statuses, by side
    win_when: Formula | None = None
    lose_when: Formula | None = None
    success: tuple[Effect, ...] = ()
    failure: tuple[Effect, ...] | None = None  # Unless None, no outcome ends the adventure.
    header: Header = Header()


class Rest(NamedTuple):
    dice: int | None  # None is a full rest
    revive: bool = False
    refresh: bool = False
    only: Formula = 1
    header: Header = Header()


class TaskStep(NamedTuple):
    who: str  # best, each or together
    successes: int
    tags: tuple[str, ...]
    tries: int
    success: tuple[Effect, ...]
    failure: tuple[Effect, ...]
    header: Header = Header()


class Do(NamedTuple):
    powers: tuple[Effect, ...]
    header: Header = Header()


class Retreat(NamedTuple):
    header: Header = Header()


class Block(NamedTuple):
    """A step made of other steps: a list, a random table or a fork."""

    key: str  # as in the file: `steps` plays them all, and `table` and `choose` one at most
    steps: tuple["Step", ...]
    table: Formula = 0
    rows: tuple[tuple[int, int], ...] = ()  # the least and the greatest value for each step
    header: Header = Header()
    # For a list, as for a fight: with a `failure`, nothing inside it ends the adventure.
    success: tuple[Effect, ...] = ()
    failure: tuple[Effect, ...] | None = None
    at_random: bool = False  # whether the players of a `choose` take any step, whatever they prefer


Step: TypeAlias = Fight | Rest | TaskStep | Do | Retreat | Block
Path: TypeAlias = tuple[int, ...]  # of a step, counting from 1: (1, 2) is the second in the first


def path_text(path: Path) -> str:
    return ".".join(map(str, path))


def walk(steps: Iterable[Step], within: Path = ()) -> Iterator[tuple[Path, Step]]:
    """Every step with its path, each followed by those inside it."""
    for number, step in enumerate(steps, 1):
        yield (*within, number), step
        if isinstance(step, Block):
            yield from walk(step.steps, (*within, number))


def powers_of(step: Step) -> tuple[Effect, ...]:
    """The step's own powers, without those of the steps inside it."""
    if isinstance(step, Fight | TaskStep | Block):
        return step.success + (step.failure or ())
    return step.powers if isinstance(step, Do) else ()


def rivals_counter(name: str) -> str:
    """In a duel each side has the party's counters to itself. The rivals' go by these names."""
    return f"the rivals' {name}"


class Adventure(NamedTuple):
    rulings: Rulings
    heroes: tuple[CombatantPlan, ...]
    steps: tuple[Step, ...]
    counters: tuple[tuple[str, int], ...] = ()  # the party's own
    powers: tuple[Effect, ...] = ()  # the party's own
    statuses: tuple[Status, ...] = ()  # all that those, the steps' powers and `under` can give
    detail: bool = False  # whether to count what each combatant and each specialty did
    in_steps: bool = False  # False for a lone `fight`
    # How well the file wants each side played. The engine plays what is written, so a study first
    # has the choices of those levels written in.
    levels: tuple[str, str] = ("as_written", "as_written")
    redefined: tuple[str, ...] = ()  # built-in names that the file takes, so advice can't use them
    # A search plays many ways with one program, by formulas that name dials. Each dial is an input
    # of the program, whatever it is set to, from 0 up to its top.
    dial_tops: tuple[int, ...] = ()
    dials: tuple[int, ...] = ()

    @property
    def fights(self) -> list[Fight]:
        """Nested ones too, and each once, however often it is repeated."""
        return [step for _, step in walk(self.steps) if isinstance(step, Fight)]

    @property
    def combatants(self) -> list[CombatantPlan]:
        """The heroes, and then each fight's allies and foes. The summoned are in their powers."""
        return [*self.heroes, *(who for fight in self.fights for who in fight.allies + fight.foes)]

    @property
    def effects(self) -> list[Effect]:
        """The powers that aren't a combatant's: the party's own, and those of the steps."""
        return [*self.powers, *(power for _, step in walk(self.steps) for power in powers_of(step))]


class Task(NamedTuple):
    """The plan of `who` has only the effects that are for this task."""

    rulings: Rulings
    who: CombatantPlan
    successes: int = 1

    @property
    def combatants(self) -> list[CombatantPlan]:
        return [self.who]


def statuses_in(plan: Adventure) -> dict[str, Status]:
    """All that anyone could be given, by name, in the order of their definitions."""
    found = {*plan.statuses, *(status for who in plan.combatants for status in who.statuses)}
    return {status.name: status for status in sorted(found, key=lambda status: status.number)}
