"""Join the matchups of two versions by their keys, and judge how far each moved.

A matchup is a cell, a party, a build against one opponent, or a row of a saved summary. Whatever
the input, it ends as a `Comparison` for each kind of matchup, and `judge` gives the verdict.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

import polars as pl

from sim.analysis.figures import FAIR_COUNT, HEADLINES, is_share
from sim.analysis.intervals import TOLERANCE
from sim.analysis.tables import rows_of_shares
from sim.scenario.cells import Cells
from sim.scenario.loading.reads import SettingsRead
from sim.scenario.settings import ChangedNames, SettingChange, value_at
from sim.studies.findings import swept_text
from sim.studies.sweep import swept_columns
from sim.wording import counted, listing

# Each section that is compared, with the word for one of its matchups.
SECTIONS = {"builds": "build", "parties": "party", "ratings": "rating"}
MOVE = {
    "figure": pl.String(),
    **dict.fromkeys(("old", "new", "change", "change_lo", "change_hi"), pl.Float64()),
    "real": pl.Boolean(),
}
NO_MOVES = pl.DataFrame(schema={"cell": pl.Int64(), **MOVE})
NO_MATCHUPS = pl.DataFrame(
    schema={"kind": pl.String(), "matchup": pl.String(), **MOVE, "over": pl.Boolean()}
)
_LEADING = (FAIR_COUNT, *HEADLINES)


class Joined(NamedTuple):
    """The matchups of two versions, by their numbers."""

    pairs: list[tuple[int, int]]  # an old one and a new one with the same key
    went: list[int]  # old ones with no partner
    came: list[int]  # new ones with no partner

    @property
    def olds(self) -> list[int]:
        return [old for old, _ in self.pairs]

    @property
    def news(self) -> list[int]:
        return [new for _, new in self.pairs]


def join(old_keys: Sequence[Hashable], new_keys: Sequence[Hashable]) -> Joined:
    numbers = defaultdict(list)
    for number, key in enumerate(old_keys):
        numbers[key].append(number)
    pairs = [(old, new) for new, key in enumerate(new_keys) for old in numbers.get(key, ())]
    went = set(range(len(old_keys))) - {old for old, _ in pairs}
    came = set(range(len(new_keys))) - {new for _, new in pairs}
    return Joined(pairs, sorted(went), sorted(came))


class Comparison(NamedTuple):
    """One kind of matchup, in two versions of one scenario."""

    kind: str
    names: list[str]  # of the pairs
    moves: pl.DataFrame  # a row for each figure of each pair, whose number is in `cell`
    lone: pl.DataFrame  # the matchups of one version only: `matchup`, `figure`, and `old` or `new`
    tables: dict[str, pl.DataFrame]
    # Given some pairs, the changed settings that they depend on. Saved figures have no such record.
    causes: Callable[[list[int]], list[SettingChange]] = lambda pairs: []
    warnings: Sequence[str] = ()
    lost: Sequence[str] = ()  # the figures that the pairs have in the old version, but not the new
    # Given some pairs and their causes, the causes that are shown to change none of their figures.
    harmless: Callable[[list[int], list[SettingChange]], list[SettingChange]] = lambda *_: []


class Rows(NamedTuple):
    """Joined matchups that are described by columns, such as the swept paths of cells."""

    joined: Joined
    paired: dict[str, pl.Series]  # each column's value in each pair
    old: dict[str, pl.Series]  # each column's value in each matchup of that version
    new: dict[str, pl.Series]

    @classmethod
    def of(cls, joined: Joined, old: dict[str, pl.Series], new: dict[str, pl.Series]) -> "Rows":
        paired = {
            name: new[name].gather(joined.news) if name in new else old[name].gather(joined.olds)
            for name in new | old
        }
        return cls(joined, paired, old, new)

    def compared(
        self,
        moves: pl.DataFrame,
        went: pl.DataFrame,
        came: pl.DataFrame,
        labels: Mapping[str, str],
        only_name: str,
    ) -> Comparison:
        """The comparison of these rows, given the `moves` of the pairs.

        `went` and `came` have one figure, with its interval, of the matchups with no partner.
        A matchup is named by its columns, under their `labels`, or `only_name` if there are none.
        """
        numbers = pl.Series("cell", range(len(self.joined.pairs)), pl.Int64)
        cells = pl.DataFrame([numbers, *self.paired.values()])
        summary = cells.join(moves, on="cell", maintain_order="left_right")
        sides = [
            _unmatched("old", self.joined.went, self.old, went),
            _unmatched("new", self.joined.came, self.new, came),
        ]
        both = pl.concat(sides, how="diagonal_relaxed")
        unmatched = pl.DataFrame(both[name] for name in ("version", *self.paired, *came.columns))

        def names(rows: pl.DataFrame) -> list[str]:
            texts = (swept_text(row, self.paired, labels) for row in rows.iter_rows(named=True))
            return [text or only_name for text in texts]

        figure = came.columns[0]
        lone = unmatched.select(
            pl.Series("matchup", names(unmatched), pl.String),
            figure=pl.lit(figure),
            **{version: pl.when(version=version).then(figure) for version in ("old", "new")},
        )
        tables = {"summary": summary, "unmatched": unmatched}
        return Comparison("cell", names(cells), moves, lone, tables)


def _unmatched(
    version: str, numbers: list[int], columns: Mapping[str, pl.Series], figure: pl.DataFrame
) -> pl.DataFrame:
    """One version's rows of the table `unmatched`."""
    versions = pl.Series("version", [version] * len(numbers), pl.String)
    return pl.DataFrame([versions, *(each.gather(numbers) for each in columns.values()), *figure])


def join_cells(old: Cells, new: Cells) -> Rows:
    """Cells are paired where all the paths that either version sweeps have equal settings."""
    names = {path.key: path.text for cells in (old, new) for path, _ in cells.columns}
    old_values, new_values = (
        {
            names[path.key]: values.alias(names[path.key])  # The two may spell a path differently.
            for (path, _), values in zip(cells.columns, swept_columns(cells), strict=True)
        }
        for cells in (old, new)
    )
    joined = join(list(_cell_keys(old, new)), list(_cell_keys(new, old)))
    return Rows.of(joined, old_values, new_values)


def _cell_keys(cells: Cells, other: Cells) -> Iterator[Hashable]:
    """Each cell's settings, and how often they have come up so far: a sweep may repeat a value."""
    paths = [column.path.key for column in cells.columns]
    unswept = [column.path for column in other.columns if column.path.key not in paths]
    written = [(path.key, value_at(cells.first.scenario, path)) for path in unswept]
    axes = [list(zip(*map(cells.value_keys, axis), strict=True)) for axis in cells.axes]
    seen = Counter[Hashable]()
    for combination in product(*axes):
        values = (value for axis in combination for value in axis)
        settings = frozenset([*zip(paths, values, strict=True), *written])
        seen[settings] += 1
        yield settings, seen[settings]


class Verdict(NamedTuple):
    """How one scenario changed."""

    tables: dict[str, pl.DataFrame]
    paths: list[str]  # the columns that describe a row of the summary
    causes: list[SettingChange]  # of the moves that matter
    harmless: list[SettingChange]  # those causes that were tried alone, and changed no figure
    unjudged: list[str]  # what was to be compared, but could not be
    notes: list[str]
    warnings: list[str]


def judge(
    comparisons: Sequence[Comparison],
    changes: Sequence[SettingChange],
    limit: float | None,
    names: ChangedNames,
) -> Verdict:
    """The verdict on one scenario. Its cells are the first comparison. `limit` is --fail-over."""
    judged = [(each, _judged(each, limit)) for each in comparisons]
    rows = [
        part.with_columns(kind=pl.lit(each.kind))
        for each, moved in judged
        for part in (moved.drop("cell"), each.lone)
        if len(part)
    ]
    matchups = pl.concat([NO_MATCHUPS, *rows], how="diagonal_relaxed").select(NO_MATCHUPS.columns)
    matters = "over" if matchups["over"].any() else "real"
    causes, harmful = set[SettingChange](), set[SettingChange]()
    for each, moved in judged:
        if pairs := moved.filter(matters)["cell"].to_list():
            own = each.causes(pairs)
            causes.update(own)
            harmful.update(set(own) - set(each.harmless(pairs, own)))
    unjudged = [why for each, moved in judged for why in _unjudged(each, len(moved))]
    if limit is not None:
        unjudged += [why for each in comparisons for why in _doubts(each, limit, names)]
    tables = {name: table for each in comparisons for name, table in each.tables.items()}
    tables["matchups"] = matchups.with_columns(pl.col("real", "over").fill_null(False))
    texts = [[str(path), old, new] for path, old, new in changes]
    schema = dict.fromkeys(SettingChange._fields, pl.String)
    tables["settings"] = pl.DataFrame(texts, schema, orient="row")
    columns = tables["summary"].columns
    return Verdict(
        tables,
        paths=columns[1 : columns.index("figure")],
        causes=[change for change in changes if change in causes],
        harmless=list(causes - harmful),
        unjudged=unjudged,
        notes=[],
        warnings=[warning for each in comparisons for warning in each.warnings],
    )


def _past_the_limit(moves: pl.DataFrame, limit: float) -> pl.Expr:
    """Whether each of these moves is larger than --fail-over allows, be it real or noise.

    A share is held to the limit in points. A pair that has no share, such as a pool without a
    difficulty, has its mean, difficulty or fair count held to that part of its old value.
    """
    share = rows_of_shares(moves)
    stands_in = pl.col("figure").is_in(_LEADING) & ~share.any().over("cell")
    allowed = pl.when(share).then(limit).when(stands_in).then(limit * pl.col("old").abs())
    return (pl.col("change").abs() > allowed + TOLERANCE).fill_null(False)


def _judged(comparison: Comparison, limit: float | None) -> pl.DataFrame:
    """A row for each pair: its leading figure, unless only another went over or really moved."""
    moves = comparison.moves.select(NO_MOVES.columns)
    over = pl.lit(False) if limit is None else pl.col("real") & _past_the_limit(moves, limit)
    leading = pl.col("figure") == leading_figure(moves["figure"].unique(maintain_order=True))
    by = "over", "real", leading, rows_of_shares(moves), pl.col("change").abs()
    ranked = moves.with_columns(over=over).sort(by, descending=True, maintain_order=True)
    rows = ranked.unique("cell", keep="first").sort("cell")
    return rows.with_columns(pl.Series("matchup", comparison.names, pl.String).gather(rows["cell"]))


def _unjudged(comparison: Comparison, judged: int) -> Iterator[str]:
    """What was to be compared, but could not be. Of the means, only a main one is ever judged."""
    lone = comparison.lone
    if lost := [name for name in comparison.lost if is_share(name) or name in _LEADING]:
        yield f"only the old version has {listing(lost)}, so that was not compared"
    if missing := len(comparison.names) - judged:
        yield f"no figure of {counted(missing, 'matchup')} is in both versions"
    elif not judged and len(lone) and lone["old"].count() and lone["new"].count():
        yield f"the two versions have no {comparison.kind} in common"


def _doubts(comparison: Comparison, limit: float, names: ChangedNames) -> Iterator[str]:
    """What seems to have moved too far, though that can't be shown."""
    unsure = comparison.moves.filter(~pl.col("real"), _past_the_limit(comparison.moves, limit))
    if limit and len(unsure):  # With no move allowed at all, any noise would be in doubt.
        count = counted(unsure["cell"].n_unique(), "matchup")
        yield f"{count} went past the limit, but it needs more trials to tell that from noise"
    yield from islice(_moved_under_new_names(comparison.lone, limit, names), 1)


def _moved_under_new_names(lone: pl.DataFrame, limit: float, names: ChangedNames) -> Iterator[str]:
    """Find each matchup that is gone but seems to be back under a new name, too far moved."""
    successors = defaultdict(list)
    for name, value in lone.drop_nulls("new").select("matchup", "new").rows():
        if outline := _outline(name, names.came):
            successors[outline].append((name, value))
    for name, figure, old in lone.drop_nulls("old").select("matchup", "figure", "old").rows():
        if candidates := successors.get(_outline(name, names.went)):
            successor, new = min(candidates, key=lambda candidate: abs(candidate[1] - old))
            if abs(new - old) > limit * (1 if is_share(figure) else abs(old)) + TOLERANCE:
                yield f"{successor} seems to be {name} under a new name, with another {figure}"


def _outline(matchup: str, names: Sequence[str]) -> tuple[str, ...]:
    """A matchup's words with these names blanked, in any order. It is empty if it has none."""
    if not names:
        return ()
    either = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    blanked, count = re.subn(rf"(?<![\w.])({either})(?![\w.])", "?", matchup, flags=re.IGNORECASE)
    return tuple(sorted(re.findall(r"[\w?]+", blanked))) if count else ()


def causes_among(
    changes: list[SettingChange], reads: Iterable[SettingsRead], section: str | None = None
) -> list[SettingChange]:
    """The changes to settings that were read. A swept one is equal in each pair, so is no cause."""
    others = SECTIONS.keys() - {section}
    candidates = [c for c in changes if not c.path.is_swept and c.path.steps[0] not in others]
    untouched = candidates
    for read in reads:
        untouched = [each for each in untouched if not read.touches(each.path.steps)]
        if not untouched:
            break
    return [change for change in candidates if change not in untouched]


def leading_figure(names: Sequence[str] | pl.Series) -> str:
    """As `headline`, but for any figures at all: the first will do if none is a main one."""
    return next((name for name in (*_LEADING, *names) if name in names), "")


def by_opponent(matchups: pl.DataFrame, means: pl.DataFrame) -> bool:
    """Whether a section's matchups say more than its own table, since it has several opponents."""
    return not matchups.drop_nulls("change")["matchup"].equals(means.to_series())


def unmatched_figure(unmatched: pl.DataFrame, paths: Sequence[str]) -> str:
    """The figure that the table `unmatched` gives."""
    return next(name for name in unmatched.columns if name not in ("version", *paths))
