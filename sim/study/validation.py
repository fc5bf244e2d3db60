"""Validate a whole file, so that what `sim check` calls valid no command refuses."""

from sim.engine.oracle.plan import Adventure, Task
from sim.errors import ScenarioError
from sim.scenario.cells import Cell, Cells
from sim.scenario.planning.builds import Lineup
from sim.scenario.planning.personae import PersonaLineup
from sim.study.execution.checker import GoalChecker


def validate_file(cells: Cells) -> GoalChecker:
    """Every section in every cell: the question, `expect`, and those that only one study reads."""
    if not cells.axes:
        return GoalChecker(cells, each=lambda cell: _validate_studies(cells, cell))
    if cells.first.scenario.builds is not None:  # `compare` takes the file without its sweep.
        _validate_studies(cells, cells.varied([]))
    numbers = iter(range(len(cells)))

    def validate_cell(cell: Cell) -> None:
        number = next(numbers)
        try:
            _validate_studies(cells, cell)
        except ScenarioError as error:
            where = f", in {cells.describe(number)}"
            problems = (problem._replace(cause=problem.cause + where) for problem in error.problems)
            raise ScenarioError(*problems) from None

    return GoalChecker(cells, each=validate_cell)


def _validate_studies(cells: Cells, cell: Cell) -> None:
    """Plan each study that has a section of its own, just as its command does."""
    if cell.scenario.builds is None:
        return
    if isinstance(cell.plan, Adventure | Task):
        Lineup(cells, cell)
    else:
        personae = PersonaLineup(cell.scenario)
        for build in personae.builds:
            personae.plans(build)
