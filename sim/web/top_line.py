"""The figures at the top of the page, and how far each is from the saved file's."""

from functools import cached_property
from typing import Any

from sim.analysis.figures import figures_of, headline, is_share
from sim.analysis.moves import shared_figures
from sim.catalog import STUDIES
from sim.engine.oracle.plan import Adventure
from sim.engine.plans import Plan
from sim.execution.jobs import driving
from sim.execution.options import read_options
from sim.execution.play.levels import at_own_levels
from sim.report.numbers import change_text, figure_label, figure_text, interval_text
from sim.scenario.cells import Cell
from sim.scenario.schema.studies import AS_WRITTEN, BEST
from sim.studies.diff.versions import contrast
from sim.studies.pool_findings import difficulties, has_chance


class TopLine:
    """Plays a cell beside the saved one, on the same dice."""

    def __init__(self, saved: Cell | None, cell: Cell) -> None:
        if saved is None or saved.scenario.kind != cell.scenario.kind:
            saved = cell
        self._old, self._new = saved.plan, cell.plan

    @property
    def needs_search(self) -> bool:
        """Whether best play must be found first, which can take minutes."""
        plans = self._old, self._new
        return any(isinstance(plan, Adventure) and BEST in plan.levels for plan in plans)

    def figures(self, trials: int) -> list[dict[str, Any]]:
        """As the page draws them, with the headline first."""
        figures = figures_of([self._new])
        pairs = shared_figures(figures_of([self._old]), figures)
        with driving(read_options(STUDIES["run"], trials=trials)) as driver:
            both = contrast(driver, [self._as_played], pairs)
        row = {name: float(values[0]) for name, values in both.new.figures(figures).items()}
        changes = {
            move["figure"]: change_text(move, "change", is_share(move["figure"]))
            for move in (both.moves(pairs).to_dicts() if self._old != self._new else ())
        }
        if has_chance([self._new]):
            row |= difficulties([self._new], [both.new]).row(0, named=True)
            if self._old != self._new and has_chance([self._old]):
                was = difficulties([self._old], [both.old])["difficulty"][0]
                changes["difficulty"] = f"{row['difficulty'] - was:+}"
        main = headline(row).name
        others = (f.name for f in figures if not f.is_outcome and f.name != main)
        return [
            {
                "label": figure_label(name),
                "text": figure_text(row, name),
                "interval": interval_text(row, name),
                "change": changes.get(name),
                "is_share": is_share(name),
            }
            for name in (main, *others)
        ]

    @cached_property
    def _as_played(self) -> tuple[Plan, Plan]:
        """Both plans with their levels of play written in, so that a search is made only once."""
        with driving(read_options(STUDIES["run"])) as driver:
            old, new = (
                plan._replace(levels=(AS_WRITTEN, AS_WRITTEN))
                if isinstance(plan, Adventure)
                else plan
                for plan in at_own_levels(driver, [self._old, self._new])
            )
        return old, new
