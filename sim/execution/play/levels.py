"""Plans as they are played at a level of skill: careless, as written, or at best."""

from collections.abc import Sequence
from typing import cast
from weakref import WeakKeyDictionary

import numpy as np

from sim.catalog import STUDIES
from sim.engine.oracle.plan import FOES, HEROES, Adventure
from sim.engine.plans import Plan
from sim.engine.runtime.columns import Columns
from sim.execution.jobs import Driver, driving
from sim.execution.options import read_options
from sim.execution.play.choices import Choices, Way
from sim.execution.play.races import Leads, Race, Racing
from sim.execution.play.search import MOST_RACES, Search, Searching
from sim.execution.progress import Meter
from sim.execution.totals import Totals
from sim.scenario.cells import Cell
from sim.scenario.schema.studies import AS_WRITTEN, BEST, CARELESS

_SEARCH_DICE = 3  # Studies report on the seed's own dice, and confirm on the draws before this.
_SIDE_BY_SIDE = 8  # searches

# What each driver has found so far, by plan and side.
_found: WeakKeyDictionary[Driver, dict[tuple[Adventure, int], Way]] = WeakKeyDictionary()


def at_level(
    driver: Driver, plans: Sequence[Plan], heroes: str, foes: str = AS_WRITTEN
) -> list[Plan]:
    """Each plan with both sides' choices made at these levels.

    The result depends only on the plan and the seed. A plan without a choice that is worth making
    comes back as it is, and so does one of Kannagara, which holds its level already.
    """
    if heroes == foes == AS_WRITTEN:
        return list(plans)
    written = list(dict.fromkeys(plan for plan in plans if isinstance(plan, Adventure)))
    played = written
    for side, level in (HEROES, heroes), (FOES, foes):
        if level == CARELESS:
            played = [Choices(plan, side).careless() for plan in played]
    if heroes == foes == BEST:  # The foes answer the heroes' best, and the heroes answer that.
        answers = best_ways(driver, _at_best(driver, played, HEROES), FOES)
        pairs = zip(played, answers, strict=True)
        played = [Choices(plan, FOES).written_in(way) for plan, (_, way) in pairs]
    if BEST in (heroes, foes):
        played = _at_best(driver, played, HEROES if heroes == BEST else FOES)
    found: dict[Plan, Plan] = dict(zip(written, played, strict=True))
    return [found[plan] if isinstance(plan, Adventure) else plan for plan in plans]


def at_own_levels(driver: Driver, plans: Sequence[Plan]) -> Sequence[Plan]:
    """Each plan at the levels that its scenario asks for."""
    if not isinstance(plans[0], Adventure):
        return plans
    wanted = Columns.of(cast(Sequence[Adventure], plans)).fields["levels"]
    if wanted.values == [(AS_WRITTEN, AS_WRITTEN)]:
        return plans
    played = list(plans)
    for code, levels in enumerate(wanted.values):
        numbers = np.flatnonzero(wanted.codes == code).tolist()
        found = at_level(driver, [played[number] for number in numbers], *levels)
        for number, plan in zip(numbers, found, strict=True):
            played[number] = plan
    return played


def for_replay(cell: Cell, seed: int) -> Cell:
    """The cell as a study with this seed plays it."""
    with driving(read_options(STUDIES["run"], seed=seed)) as driver:
        return cell._replace(plan=at_own_levels(driver, [cell.plan])[0])


def _at_best(driver: Driver, plans: Sequence[Adventure], side: int) -> list[Adventure]:
    return [choices.written_in(way) for choices, way in best_ways(driver, plans, side)]


def best_ways(driver: Driver, plans: Sequence[Adventure], side: int) -> list[tuple[Choices, Way]]:
    """For each plan, a side's choices and the best way that the search finds to make them."""
    known, options = _found.setdefault(driver, {}), driver.options
    # The record of an exact result has no seed, so no seed may change its way.
    seed = options._replace(seed=0 if options.exact else options.seed).with_fresh_dice(_SEARCH_DICE)
    keys = [(plan._replace(detail=False, levels=(BEST, BEST)), side) for plan in plans]
    choices = [Choices(plan, side) for plan in plans]
    new = [each for each in dict(zip(keys, choices, strict=True)).items() if each[0] not in known]
    known |= {key: () for key, each in new if not each}
    new = [(key, each) for key, each in new if each]
    meter = Meter(f"Finding the {'heroes' if side == HEROES else 'foes'}' best play", len(new))
    for first in range(0, len(new), _SIDE_BY_SIDE):
        some = new[first : first + _SIDE_BY_SIDE]
        searches = {}
        for number, (_, each) in enumerate(some):
            meter.report()
            searches[number] = Search(each, seed.seed).best()
        ways = _side_by_side(driver, searches, Racing(seed.seed), meter)
        known |= {key: ways[number] for number, (key, _) in enumerate(some)}
    return [(each, known[key]) for key, each in zip(keys, choices, strict=True)]


class _Heartbeat(Meter):
    """Takes the driver's count of trials, which says nothing of how far a search has come."""

    def __init__(self, meter: Meter) -> None:
        super().__init__(meter.stage, 0)
        self.report = meter.report  # type: ignore[method-assign]


def _side_by_side(
    driver: Driver, searches: dict[int, Searching[Way]], work: Racing, meter: Meter
) -> dict[int, Way]:
    ways: dict[int, Way] = {}
    results: dict[int, Leads | None] = dict.fromkeys(searches)
    before, played = meter.done, 0
    while results:
        races: dict[int, Race] = {}
        for number, leads in results.items():
            try:
                races[number] = searches[number].send(leads)  # type: ignore[arg-type]
            except StopIteration as end:
                ways[number] = end.value
        totals = Totals(work, races.values())
        for trials in sorted({race.trials for race in races.values()}):
            units = [k for k, race in enumerate(races.values()) if race.trials == trials]
            driver.play(totals, trials, units, _Heartbeat(meter))
        results = {
            number: Leads(totals.sums[k][:, 0], totals.sums[k][:, 1], race.trials)
            for k, (number, race) in enumerate(races.items())
        }
        played += 1
        meter.done = before + len(ways) + len(races) * min(played / MOST_RACES, 1)
    return ways
