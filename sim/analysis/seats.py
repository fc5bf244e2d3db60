"""The figures of the combatants: their table, and the names by which a goal finds one."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from sim.analysis.figures import Figure, Rate
from sim.analysis.tables import TallyTable
from sim.engine import measures
from sim.engine.oracle.compile.counting import Count, details_of
from sim.engine.oracle.compile.facts import cast_of
from sim.engine.oracle.compile.shape import shape_keys
from sim.engine.oracle.mentions import mentions_of
from sim.engine.oracle.plan import (
    HEROES,
    MOST_RATING,
    Adventure,
    CombatantPlan,
    Fight,
    Path,
    Step,
    path_text,
    walk,
)
from sim.engine.oracle.rules.fights import are_alike
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.columns import Columns, firsts, joint
from sim.engine.runtime.stack import starts_of, stretches
from sim.errors import quoted, suggestion
from sim.scenario.syntax import scalars
from sim.scenario.syntax.names import fold
from sim.wording import listing

_WHO = {"side": pl.String, "name": pl.String, "number": pl.Int64}
_PLACE = {"step": pl.Int64, "path": pl.String}
_FIGURES = dict.fromkeys(("falls", "dice_left_mean", "present"), pl.Float64)
NO_COMBATANTS = pl.DataFrame(schema={"cell": pl.Int64, **_WHO, **_FIGURES})


class Seats:
    """Every place for a combatant in some cells, one cell after another, and its totals."""

    def __init__(self, tallies: TallyTable, plans: Columns[Adventure]) -> None:
        self._tallies = tallies
        heroes, steps = plans.fields["heroes"].mapped(_names), plans.fields["steps"].mapped(_foes)
        examples, which = firsts(joint(heroes.codes, steps.codes, shape_keys(plans)))
        schema = {**_WHO, **_PLACE, "first_alike": pl.Int64}
        who, self._sizes = rows_by_cell(list(map(_roster, plans[examples])), which, schema)
        self.starts = starts_of(self._sizes)
        self.alike = np.repeat(self.starts, self._sizes) + who["first_alike"].to_numpy()
        self._whole = np.repeat(tallies.whole, self._sizes)
        in_party = who["step"].is_null().to_numpy()
        self.present = np.where(in_party, self._whole, self.total("present"))
        self.who = who.drop("first_alike", *([] if plans[0].in_steps else _PLACE))
        self.who.insert_column(0, pl.Series("cell", np.repeat(tallies.cells, self._sizes)))

    def total(self, what: str) -> Array:
        """Each seat's sum, over the trials, of one of `measures.OF_A_SEAT`."""
        tallies, kinds = self._tallies, measures.OF_A_SEAT
        seat, kind = np.divmod(tallies.measure - measures.FIRST_SEAT, len(kinds))
        at = (seat >= 0) & (tallies.measure < measures.FIRST_STEP) & (kind == kinds.index(what))
        rows = self.starts[tallies.owner[at]] + seat[at]
        return np.bincount(rows, tallies.weight[at].astype(np.float64), len(self.alike))

    def mean(self, sums: Array, times: Array) -> Array:
        """Each seat's sum per time. Seats that only a shuffle tells apart are pooled."""
        sums, times = (np.bincount(self.alike, each)[self.alike] for each in (sums, times))
        return np.asarray(sums / np.where(times > 0, times, np.nan))

    def table(self) -> pl.DataFrame:
        """The table `combatants`. Where a step repeats, a foe's figures are per fight."""
        times = np.maximum(self.total("times"), self.present)
        figures = {
            "falls": self.mean(self.total("falls"), times).clip(0, 1),
            "dice_left_mean": self.mean(self.total("dice_left"), times),
            "present": (self.present / self._whole).clip(0, 1),
        }
        return self.who.hstack([pl.Series(*each, nan_to_null=True) for each in figures.items()])


def most_plays(steps: Sequence[Step]) -> dict[Path, int]:
    """How many times one trial could play each step."""
    most: dict[Path, int] = {}
    for path, step in walk(steps):
        most[path] = most.get(path[:-1], 1) * step.header.repeat
    return most


def seat_figure(plan: Adventure, typed: str) -> Figure:
    """The figure that `combatants.TYPED` names, such as `Varl.falls`. Raises ValueError if none."""
    which, _, what = typed.rpartition(".")
    if not which:
        raise ValueError("say which combatant and what of it, as in combatants.NAME.falls")
    name = scalars.choice(what, (*_FIGURES, "turns_out_mean"), "figure of a combatant")
    alike, spelling = _seats_called(plan, which, pooled=name != "present")
    seats, most = cast_of(plan).seats(plan), most_plays(plan.steps)
    path = seats[alike[0]].path

    def totals(kind: str) -> tuple[int, ...]:
        return tuple(measures.of_seat(seat, kind) for seat in alike)

    over, times, top = totals("present") if path else (), 1, 1
    if name == "present":
        if not path:
            raise ValueError(f"{quoted(spelling)} is of the party, and so always takes part")
        added, over = over, ()
    elif name == "turns_out_mean":
        counts = details_of(plan, seats)
        added = tuple(measures.FIRST_DETAIL + counts.index(Count("turns_out", s)) for s in alike)
        fights = sum(most[at] for at, step in walk(plan.steps) if isinstance(step, Fight))
        top = max(fights, 1) * plan.rulings.max_turns
    else:
        added, top = totals(name.removesuffix("_mean")), 1 if name == "falls" else MOST_RATING
        if path and most[path] > 1:
            over, times = totals("times"), most[path]
    rate = Rate(tuple((measure, 1) for measure in added), over, times * len(alike), top)
    value = None if name.endswith("_mean") else 1
    return Figure(f"combatants.{spelling}.{name}", added[0], value, rate=rate)


def _seats_called(plan: Adventure, typed: str, pooled: bool) -> tuple[list[int], str]:
    """The seat that is meant, and the proper spelling: `rat`, `rat 2` or `foes.rat 2`.

    If `pooled`, it comes with those that only a shuffle tells from it, as in the table.
    """
    found, roster = dict[int, tuple[int, str]](), _roster(plan)
    pools = [row[-1] if pooled else seat for seat, row in enumerate(roster)]
    for seat, (side, name, number, *_) in enumerate(roster):
        texts = (front + name + end for front in ("", f"{side}.") for end in ("", f" {number}"))
        if spelt := [text for text in texts if fold(text) == fold(typed)]:
            found.setdefault(pools[seat], (seat, spelt[0]))
    if not found:
        known = tuple(dict.fromkeys(name for _, name, *_ in roster))
        raise ValueError(f"unknown combatant {quoted(typed)}{suggestion(typed, known)}")
    if len(found) > 1:
        each = listing("{}.{} {}".format(*roster[seat]) for seat, _ in found.values())
        raise ValueError(f"{quoted(typed)} could mean {each}; say which")
    pool, (_, spelling) = found.popitem()
    return [seat for seat, its in enumerate(pools) if its == pool], spelling


def _names(side: Sequence[CombatantPlan]) -> tuple[str, ...]:
    return tuple([who.name for who in side])


def _foes(steps: tuple[Step, ...]) -> object:
    fights = (step for _, step in walk(steps) if isinstance(step, Fight))
    return tuple(_names(fight.allies + fight.foes) for fight in fights)


def _roster(plan: Adventure) -> list[tuple[Any, ...]]:
    """Each seat's side, name, number among its namesakes and step, and the first seat like it."""
    rows, seen, first = [], Counter[tuple[int, str]](), dict[object, int]()
    mentions, steps_by_path = mentions_of(plan), dict(walk(plan.steps))
    for number, (path, side, _, who) in enumerate(cast_of(plan).seats(plan)):
        seen[side, who.name] += 1
        fight = steps_by_path.get(path or (1,))
        is_pooled = (
            isinstance(fight, Fight)
            and fight.tactics[side].shuffled
            and who.guest != "summoned"
            and are_alike(plan, mentions, side, fight)
        )
        like = first.setdefault((path, side, who.name, who.guest), number) if is_pooled else number
        place = (path[0], path_text(path)) if path else (None, None)
        side_name = "heroes" if side == HEROES else "foes"
        rows.append((side_name, who.name, seen[side, who.name], *place, like))
    return rows


def rows_by_cell(
    choices: Sequence[Sequence[tuple[Any, ...]]], which: Array, schema: dict[str, Any]
) -> tuple[pl.DataFrame, Array]:
    """Each cell's rows, `choices[which[cell]]`, one cell after another; and how many each has."""
    table = pl.DataFrame([row for rows in choices for row in rows], schema, orient="row")
    sizes = np.array(list(map(len, choices)))
    return table[stretches(starts_of(sizes)[which], sizes[which])], sizes[which]
