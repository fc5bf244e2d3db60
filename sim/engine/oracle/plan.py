"""A task or an adventure with every name looked up. A lone fight is an adventure of one step."""

from typing import NamedTuple

HEROES, FOES = 0, 1


class Face(NamedTuple):
    hits: int = 0
    defends: int = 0
    wilds: int = 0


class When(NamedTuple):
    """The conditions that change during a fight. None means either way."""

    attacking: bool | None = None
    wounded: bool | None = None
    first_turn: bool | None = None
    outnumbered: bool | None = None
    against: str | None = None


class Effect(NamedTuple):
    """One group of a specialty, whose `weapon` and `task` conditions are known to hold."""

    specialty: str
    when: When = When()
    bonus_dice: int = 0
    armor: int = 0
    wild: str | None = None
    per_turn: int | None = None
    uses: int | None = None
    faces: tuple[tuple[int, Face], ...] = ()
    reroll: frozenset[int] = frozenset()
    ignore_wounds: bool = False


class Healing(NamedTuple):
    uses: int = 0
    dice: int = 1
    at: int = 1
    ally: bool = False


class CombatantPlan(NamedTuple):
    name: str
    rating: int
    wounds: int = 0
    armor: int = 0
    toughness: int = 0
    ranged: bool = False
    tags: tuple[str, ...] = ()
    healing: Healing = Healing()
    effects: tuple[Effect, ...] = ()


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


class Fight(NamedTuple):
    foes: tuple[CombatantPlan, ...]
    tactics: tuple[Tactic, Tactic] = (Tactic(), Tactic())
    volleys: int = 0


class Rest(NamedTuple):
    dice: int | None  # None is a full rest
    revive: bool = False


class Adventure(NamedTuple):
    rulings: Rulings
    heroes: tuple[CombatantPlan, ...]
    steps: tuple[Fight | Rest, ...]

    @property
    def fights(self) -> list[Fight]:
        return [step for step in self.steps if isinstance(step, Fight)]

    @property
    def seats(self) -> list[CombatantPlan]:
        return [*self.heroes, *(foe for fight in self.fights for foe in fight.foes)]


class Task(NamedTuple):
    rulings: Rulings
    who: CombatantPlan
    successes: int = 1

    @property
    def seats(self) -> list[CombatantPlan]:
        return [self.who]
