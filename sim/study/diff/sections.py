"""The builds and the parties of two versions, played on the same dice."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from sim.engine.plans import Plan
from sim.errors import ScenarioError
from sim.scenario.cells import Cells
from sim.scenario.planning.variants import Variants, variants_of
from sim.scenario.syntax.names import fold
from sim.study.diff import matchups
from sim.study.diff.causes import names_in
from sim.study.diff.versions import match_places
from sim.study.execution.jobs import Driver
from sim.study.execution.paired import best_orders, score
from sim.study.execution.session import method_columns
from sim.study.execution.variant_goals import checked
from sim.study.stats.figures import FIGURES
from sim.study.stats.paired import Scores

KINDS = {"builds": "build", "parties": "party"}  # each section, and the column that names its rows
_AT_ONCE = 100  # variants of one version. The work of pairing grows with the square of this.

Plans: TypeAlias = Sequence[Plan]  # of one variant, against each opponent


class SectionMoves(NamedTuple):
    """What playing a section found."""

    moves: pl.DataFrame  # a row for each variant that both versions have
    lone: pl.DataFrame  # the others, as rows of `matchups`
    warnings: list[str]


class Section:
    """The `builds` or the `parties` of both versions. Making this validates both."""

    def __init__(self, name: str, old: Cells, new: Cells) -> None:
        self.name, self.kind = name, KINDS[name]
        self.old, self.new = (
            checked(variants_of(cells, cells.varied([]), name)) for cells in (old, new)
        )
        self.pairs, self.went, self.came = match_places(*_identities(self.old, self.new))
        self._ran_out_of_turns = False

    def play(self, driver: Driver) -> SectionMoves:
        """A variant's figure is the one that `compare` or `parties` gives, and `check` judges."""
        old, new = (_in_best_orders(driver, version) for version in (self.old, self.new))
        labels = self.new.labels
        rows = list(self._moves(driver, [(old[a], new[b]) for a, b in self.pairs]))
        names = pl.Series(self.kind, [labels[b] for _, b in self.pairs], pl.String)
        moves = pl.DataFrame(rows, matchups.MOVE_SCHEMA).insert_column(0, names)
        lone = [
            *self._lone(driver, "old", self.old.labels, old, self.went),
            *self._lone(driver, "new", labels, new, self.came),
        ]
        unfinished = f"Some fights of the {self.name} are unfinished at rules.max_turns"
        return SectionMoves(
            moves.with_columns(**method_columns(driver.options)),
            pl.DataFrame(lone, matchups.SCHEMA),
            [f"{unfinished}, and count as neither won nor lost."] if self._ran_out_of_turns else [],
        )

    def names_in(self, pairs: Sequence[int]) -> set[str]:
        """Of the combatants, specialties and statuses that these pairs play with."""
        names = set[str]()
        for side, version in enumerate((self.old, self.new)):
            variants = [version.each[self.pairs[pair][side]] for pair in pairs]
            plans = (plan for variant in variants for plan in variant.plans)
            names |= names_in(plans, version.planner.scenario)
            names.update(part for variant in variants for part in variant.parts)
        return names

    def _moves(self, driver: Driver, pairs: list[tuple[Plans, Plans]]) -> Iterator[dict[str, Any]]:
        for first in range(0, len(pairs), _AT_ONCE):
            olds, news = zip(*pairs[first : first + _AT_ONCE], strict=True)
            scores = self._side_by_side(driver, olds, news)
            for old in range(len(olds)):
                new = len(olds) + old
                judged = scores.contrast({new: 1, old: -1}, among=len(pairs))
                yield {
                    "figure": self.new.figure,
                    "old": scores.means[old],
                    "new": scores.means[new],
                    **scores.contrast({new: 1, old: -1}).columns("change"),
                    "real": judged.low > 0 or judged.high < 0,
                }

    def _side_by_side(self, driver: Driver, olds: Sequence[Plans], news: Sequence[Plans]) -> Scores:
        """The old variants, and then the new ones."""
        if len(olds[0]) == len(news[0]):
            return self._scores(driver, [*olds, *news])
        # With unlike numbers of opponents they can't be scored together, and count as independent.
        old, new = self._scores(driver, olds), self._scores(driver, news)
        variances = np.concatenate([np.diag(old.covariance), np.diag(new.covariance)])
        return Scores(np.concatenate([old.means, new.means]), np.diag(variances), new.trials)

    def _lone(
        self, driver: Driver, version: str, labels: list[str], plans: list[Plans], lone: list[int]
    ) -> Iterator[dict[str, Any]]:
        about = {"kind": self.kind, "figure": self.new.figure, "real": False, "over": False}
        for first in range(0, len(lone), _AT_ONCE):
            numbers = lone[first : first + _AT_ONCE]
            scores = self._scores(driver, [plans[number] for number in numbers])
            for number, mean in zip(numbers, scores.means, strict=True):
                yield {**about, "matchup": labels[number], version: mean}

    def _scores(self, driver: Driver, variants: Sequence[Plans]) -> Scores:
        scored = score(driver, variants, FIGURES[self.new.figure])
        self._ran_out_of_turns |= bool(scored.warnings)
        return scored.mean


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
    best = best_orders(driver, variants.each, FIGURES[variants.figure])
    return [variant.orders[order] for variant, order in zip(variants.each, best, strict=True)]
