"""Compare the builds, parties and ratings of two versions of a scenario."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from sim.analysis.figures import FIGURES
from sim.analysis.moves import move_columns
from sim.analysis.paired import Scores
from sim.execution.jobs import Driver
from sim.execution.options import with_level
from sim.execution.pairing import Plans, Scored, score
from sim.execution.session import method_columns
from sim.scenario.cells import Cells
from sim.scenario.loading.reads import SettingsRead
from sim.scenario.planning.encounters import Encounters
from sim.scenario.planning.variants import Variants
from sim.scenario.schema.studies import heroes_level
from sim.scenario.settings import SettingChange
from sim.scenario.syntax.names import fold
from sim.store.result import Result
from sim.studies.diff.matchups import MOVE, SECTIONS, Comparison, causes_among, join
from sim.studies.diff.saved import compare_summaries, join_rows
from sim.studies.ratings.rating import ratings

_OLD, _NEW = range(2)
_AT_ONCE = 50  # variants of one version. The work of pairing grows with the square of this.

Row: TypeAlias = dict[str, Any]


def compare_ratings(
    driver: Driver, old: Cells, new: Cells, changes: list[SettingChange]
) -> Comparison:
    """Each version is rated as `sim ratings` does it, and their fair counts are compared."""
    options = driver.options._replace(out=None)

    def rate(cells: Cells) -> Result:
        # Naming the level spares the search for best play, which no count depends on.
        given = with_level(cells.input["set"], heroes_level(cells.first.scenario.play))
        return ratings(options, cells.input["scenario"], set=given)

    was = rate(old)
    now = rate(new) if changes else was
    rows = join_rows(was, now)
    found = compare_summaries(was, now, rows)

    def causes(pairs: list[int]) -> list[SettingChange]:
        fights = [(rows.paired["size"][pair], [rows.paired["monster"][pair]]) for pair in pairs]
        reads = []
        for cells in (old, new):
            encounters = Encounters(cells, cells.first)
            reads.append(cells.first.scenario.reads.of([encounters.plan(*f) for f in fights]))
        return causes_among(changes, reads, "ratings")

    names = pl.Series("rating", found.names, pl.String).gather(found.moves["cell"])
    table = found.moves.select(names, pl.exclude("cell"))
    return found._replace(kind="rating", tables={"ratings": table}, causes=causes)


class VariantPairs:
    """The builds or the parties that two versions share, against the opponents that they share."""

    def __init__(self, driver: Driver, old: Variants, new: Variants) -> None:
        self._driver, self._versions, self._new = driver, (old, new), new
        self._pairs = join(*_variant_keys(old, new)).pairs
        self._opponents = join(old.opponents, new.opponents).pairs
        if len(old.opponents) == len(new.opponents) == 1:
            self._opponents = [(0, 0)]  # As for a fight whose foes were changed.
        self._matchups = list(product(self._pairs, self._opponents))
        self._ran_out_of_turns = False

    def compared(self, section: str, changes: list[SettingChange]) -> Comparison:
        """The section's own table has each variant's mean, as `compare` or `parties` gives it."""
        means, moves, new, kind = list[Row](), list[Row](), self._new, SECTIONS[section]
        for first in range(0, len(self._pairs), _AT_ONCE):
            mean, against = self._side_by_side(self._pairs[first : first + _AT_ONCE])
            means += self._moves(mean, among=len(self._pairs))
            by_opponent = [self._moves(scores, among=len(self._matchups)) for scores in against]
            moves += (row for rows in zip(*by_opponent, strict=True) for row in rows)
        lone = [*self._lone(_OLD), *self._lone(_NEW)]
        labels = new.labels
        table = pl.DataFrame(means, MOVE).with_columns(**method_columns(self._driver.options))
        table.insert_column(0, pl.Series(kind, [labels[n] for _, n in self._pairs], pl.String))
        unfinished = f"Some fights of the {section} are unfinished at rules.max_turns"
        return Comparison(
            kind,
            [_label(labels[pair[_NEW]], new, foes[_NEW]) for pair, foes in self._matchups],
            pl.DataFrame(moves, MOVE).with_row_index("cell").cast({"cell": pl.Int64}),
            pl.DataFrame(lone, {"matchup": pl.String(), **MOVE}),
            {section: table},
            lambda matchups: causes_among(changes, self._reads(matchups), section),
            [f"{unfinished}, and count as neither won nor lost."] if self._ran_out_of_turns else [],
        )

    def _reads(self, matchups: list[int]) -> Iterable[SettingsRead]:
        chosen = [self._matchups[number] for number in matchups]
        for side, version in enumerate(self._versions):
            plans = [version.each[pair[side]].written[foes[side]] for pair, foes in chosen]
            yield version.planner.scenario.reads.of(plans)

    def _side_by_side(self, pairs: list[tuple[int, int]]) -> tuple[Scores, Iterable[Scores]]:
        """The scores of these pairs over all opponents, and against each opponent that both have.

        Each `Scores` has all the old variants first, and then all the new ones.
        """
        sides = [[v.each[pair[s]].plans for pair in pairs] for s, v in enumerate(self._versions)]
        against: Iterable[Scores] = ()
        if self._opponents:
            shared = [
                [plans[foes[side]] for foes in self._opponents]
                for side, variants in enumerate(sides)
                for plans in variants
            ]
            scored = self._score(shared, ranked=len(shared))
            against = scored.each()
            if all(len(version.opponents) == len(self._opponents) for version in self._versions):
                return scored.mean, against
        # Means over different opponents can't be scored together, so they count as independent.
        old, new = (self._score(variants).mean for variants in sides)
        variances = np.diag(np.concatenate([old.variances, new.variances]))
        return Scores(np.concatenate([old.means, new.means]), variances, new.trials), against

    def _moves(self, scores: Scores, among: int) -> list[Row]:
        """A row for each pair of `_side_by_side`."""
        rows, count, means = [], len(scores.means) // 2, scores.means
        for old, new in enumerate(range(count, 2 * count)):
            shown, judged = (scores.contrast({new: 1, old: -1}, n) for n in (None, among))
            rows.append(move_columns(self._new.figure, means[old], means[new], shown, judged))
        return rows

    def _lone(self, side: int) -> Iterable[Row]:
        """A row for each matchup that only this version has."""
        version, labels = self._versions[side], self._versions[side].labels
        shared = {(pair[side], foes[side]) for pair, foes in self._matchups}
        every = product(range(len(labels)), range(len(version.opponents)))
        lone = [matchup for matchup in every if matchup not in shared]
        for first in range(0, len(lone), _AT_ONCE):
            some = lone[first : first + _AT_ONCE]
            scores = self._score([[version.each[n].plans[foe]] for n, foe in some]).mean
            for (number, foe), value in zip(some, scores.means, strict=True):
                name = _label(labels[number], version, foe)
                yield {"matchup": name, "figure": version.figure, ("old", "new")[side]: value}

    def _score(self, variants: Sequence[Plans], ranked: int = 0) -> Scored:
        scored = score(self._driver, variants, FIGURES[self._new.figure], ranked)
        self._ran_out_of_turns |= bool(scored.warnings)
        return scored


def _label(variant: str, version: Variants, opponent: int) -> str:
    return f"{variant} v {version.opponents[opponent]}" if len(version.opponents) > 1 else variant


def _variant_keys(old: Variants, new: Variants) -> list[Sequence[Hashable]]:
    """A variant is known by its parts in any order, and by its hero if there are several."""
    one_hero = all(len({variant.hero for variant in v.each}) == 1 for v in (old, new))
    found: list[Sequence[Hashable]] = [
        [
            (one_hero or fold(variant.hero or ""), *sorted(map(fold, variant.name.split(" + "))))
            for variant in version.each
        ]
        for version in (old, new)
    ]
    distinct = all(len(set(keys)) == len(keys) for keys in found)
    return found if distinct else [old.labels, new.labels]
