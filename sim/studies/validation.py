"""Validate a whole file, so that what `sim check` calls valid no command refuses."""

from sim.engine.oracle.plan import Adventure, Task
from sim.errors import ScenarioError
from sim.execution.checker import GoalChecker
from sim.scenario.cells import Cell, Cells
from sim.scenario.planning.builds import lineups_of
from sim.scenario.planning.encounters import Encounters
from sim.scenario.planning.personae import PersonaLineup
from sim.scenario.planning.variants import Variants, variants_of


def validate_file(cells: Cells) -> GoalChecker:
    """Every section in every cell: the question, `expect`, and those that only one study reads."""
    if not cells.axes:
        return GoalChecker(cells, each=lambda cell: _validate_studies(cells, cell))
    scenario = cells.first.scenario
    if scenario.builds or scenario.parties or scenario.ratings:  # Their commands ignore the sweep.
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
    if cell.scenario.builds is not None:
        _validate_builds(cells, cell)
    if cell.scenario.parties is not None:
        _validate_parties(variants_of(cells, cell, "parties"))
    if cell.scenario.ratings is not None:
        encounters = Encounters(cells, cell)
        for monster in encounters.asked.monsters:
            encounters.plan(encounters.asked.sizes[-1], [monster])


def _validate_parties(parties: Variants) -> None:
    """Tracing them all takes long, so it stops at one party for each hero."""
    seen = set[str]()
    for party in parties.each:
        if not seen.issuperset(party.parts):
            parties.check(party)
            seen.update(party.parts)


def _validate_builds(cells: Cells, cell: Cell) -> None:
    if isinstance(cell.plan, Adventure | Task):
        lineups_of(cells, cell)
    else:
        personae = PersonaLineup(cell.scenario)
        for build in personae.builds:
            personae.plans(build)
