"""The builds and the parties of two versions, played on the same dice."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from sim.analysis.figures import FIGURES
from sim.analysis.paired import Scores
from sim.engine.plans import Plan
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.pairing import Scored, all_as_played, score
from sim.execution.session import method_columns
from sim.scenario.cells import Cells
from sim.scenario.planning.variants import Variants, variants_of
from sim.scenario.syntax.names import fold
from sim.studies.diff import matchups
from sim.studies.diff.causes import names_in
from sim.studies.diff.versions import match_places

KINDS = {"builds": "build", "parties": "party"}  # each section, and the column that names its rows
_OLD, _NEW = range(2)
_AT_ONCE = 50  # variants of one version. The work of pairing grows with the square of this.

Plans: TypeAlias = Sequence[Plan]  # of one variant, against each opponent
Row: TypeAlias = dict[str, Any]


class SectionMoves(NamedTuple):
    """What playing a section found."""

    means: pl.DataFrame  # a row for each variant that both versions have, over all its opponents
    moves: pl.DataFrame  # a row for each of those against each opponent that both versions have
    lone: pl.DataFrame  # the matchups that only one version has
    warnings: list[str]


class Section:
    """The `builds` or the `parties` of both versions. Making this validates both."""

    def __init__(self, name: str, old: Cells, new: Cells) -> None:
        self.name, self.kind = name, KINDS[name]
        self.versions = [variants_of(cells, cells.varied([]), name) for cells in (old, new)]
        for version in self.versions:
            for variant in version.each:
                version.check(variant)
        self.old, self.new = self.versions
        self._pairs, _, _ = match_places(*_identities(self.old, self.new))
        self._opponents, _, _ = match_places(self.old.opponents, self.new.opponents)
        if len(self.old.opponents) == len(self.new.opponents) == 1:
            self._opponents = [(0, 0)]  # As for a fight whose foes were changed.
        self._matchups = list(product(self._pairs, self._opponents))
        self._ran_out_of_turns = False

    @property
    def same_opponents(self) -> bool:
        return len(self._opponents) == len(self.old.opponents) == len(self.new.opponents)

    def play(self, driver: Driver) -> SectionMoves:
        """A variant's mean is the figure that `compare` or `parties` gives, and `check` judges."""
        plans = [_in_best_orders(driver, version) for version in self.versions]
        means, moves = list[Row](), list[Row]()
        for first in range(0, len(self._pairs), _AT_ONCE):
            pairs = self._pairs[first : first + _AT_ONCE]
            olds, news = ([plans[side][pair[side]] for pair in pairs] for side in (_OLD, _NEW))
            mean, against = self._side_by_side(driver, olds, news)
            means += self._rows(mean, among=len(self._pairs))
            by_opponent = [self._rows(scores, among=len(self._matchups)) for scores in against]
            moves += (row for rows in zip(*by_opponent, strict=True) for row in rows)
        labels = self.new.labels
        names = [labels[new] for _, new in self._pairs]
        duels = [_label(labels[new], self.new, foe) for (_, new), (_, foe) in self._matchups]
        lone = [row for side in (_OLD, _NEW) for row in self._lone(driver, side, plans[side])]
        unfinished = f"Some fights of the {self.name} are unfinished at rules.max_turns"
        return SectionMoves(
            self._table(names, means).with_columns(**method_columns(driver.options)),
            self._table(duels, moves),
            pl.DataFrame(lone, matchups.SCHEMA),
            [f"{unfinished}, and count as neither won nor lost."] if self._ran_out_of_turns else [],
        )

    def names_in(self, moves: Sequence[int]) -> set[str]:
        """Of the combatants, specialties and statuses that take part in these rows of `moves`."""
        names = set[str]()
        for side, version in enumerate(self.versions):
            chosen = (self._matchups[row] for row in moves)
            duels = [(version.each[pair[side]], foes[side]) for pair, foes in chosen]
            plans = (variant.plans[opponent] for variant, opponent in duels)
            names |= names_in(plans, version.planner.scenario)
            names.update(part for variant, _ in duels for part in variant.parts)
        return names

    def _side_by_side(
        self, driver: Driver, olds: list[Plans], news: list[Plans]
    ) -> tuple[Scores, Iterable[Scores]]:
        """Of the old variants and then the new: over all opponents, and against each shared one."""
        against: Iterable[Scores] = ()
        if self._opponents:
            shared = [
                [plans[foes[side]] for foes in self._opponents]
                for side, variants in ((_OLD, olds), (_NEW, news))
                for plans in variants
            ]
            scored = self._score(driver, shared, ranked=len(shared))
            against = scored.each()
            if self.same_opponents:
                return scored.mean, against
        # Means over other opponents can't be scored together, so they count as independent.
        old, new = self._score(driver, olds).mean, self._score(driver, news).mean
        variances = np.diag(np.concatenate([old.variances, new.variances]))
        return Scores(np.concatenate([old.means, new.means]), variances, new.trials), against

    def _rows(self, scores: Scores, among: int) -> list[Row]:
        rows, count = [], len(scores.means) // 2
        for old, new in enumerate(range(count, 2 * count)):
            shown, judged = (scores.contrast({new: 1, old: -1}, n) for n in (None, among))
            values = {"figure": self.new.figure, "old": scores.means[old], "new": scores.means[new]}
            real = judged.low > 0 or judged.high < 0
            rows.append({**values, **shown.columns("change"), "real": real})
        return rows

    def _table(self, labels: list[str], rows: list[Row]) -> pl.DataFrame:
        names = pl.Series(self.kind, labels, pl.String)
        return pl.DataFrame(rows, matchups.MOVE_SCHEMA).insert_column(0, names)

    def _lone(self, driver: Driver, side: int, plans: list[Plans]) -> Iterator[Row]:
        version, labels = self.versions[side], self.versions[side].labels
        shared = {(pair[side], foes[side]) for pair, foes in self._matchups}
        every = product(range(len(plans)), range(len(version.opponents)))
        lone = [duel for duel in every if duel not in shared]
        about = {"kind": self.kind, "figure": version.figure, "real": False, "over": False}
        for first in range(0, len(lone), _AT_ONCE):
            duels = lone[first : first + _AT_ONCE]
            scores = self._score(driver, [[plans[variant][foe]] for variant, foe in duels]).mean
            for (variant, foe), value in zip(duels, scores.means, strict=True):
                label = _label(labels[variant], version, foe)
                yield {**about, "matchup": label, "old" if side == _OLD else "new": value}

    def _score(self, driver: Driver, variants: Sequence[Plans], ranked: int = 0) -> Scored:
        scored = score(driver, variants, FIGURES[self.new.figure], ranked)
        self._ran_out_of_turns |= bool(scored.warnings)
        return scored


def sections_of(old: Cells | None, new: Cells) -> tuple[list[Section], list[str]]:
    """The sections that can be compared, and a note on all that is left out."""
    sections, notes = [], []
    for name in KINDS:
        had, has = _has(old, name), _has(new, name)
        if old and had and has:
            try:
                sections.append(Section(name, old, new))
            except ScenarioError as error:
                notes.append(not_compared(name, error))
            else:
                notes += _caveats(sections[-1], swept=bool(old.axes or new.axes))
        elif had or has:
            version = "new" if has else "old"
            notes.append(f"Only the {version} version has {name}, so they were not compared.")
    if _has(old, "ratings") or _has(new, "ratings"):
        how = "give each version to `sim ratings`, and the two result folders to `sim diff`"
        notes.append(f"The ratings were not compared: {how}.")
    return sections, notes


def not_compared(section: str, error: ScenarioError) -> str:
    return f"The {section} were not compared: {str(error.problems[0]).rstrip('.')}."


def _has(cells: Cells | None, section: str) -> bool:
    return cells is not None and getattr(cells.first.scenario, section) is not None


def _caveats(section: Section, swept: bool) -> Iterator[str]:
    if swept:
        yield f"The {section.name} were played without the sweep."
    if sorted(section.old.opponents) != sorted(section.new.opponents):
        yield f"The opponents of the {section.name} changed, and each version met its own."


def _label(variant: str, version: Variants, opponent: int) -> str:
    return f"{variant} v {version.opponents[opponent]}" if len(version.opponents) > 1 else variant


def _identities(old: Variants, new: Variants) -> list[Sequence[Hashable]]:
    """What each variant is known by. A list in another order still gives the same variants."""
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


def _in_best_orders(driver: Driver, variants: Variants) -> list[Plans]:
    return [variant.plans for variant in all_as_played(driver, variants).each]
