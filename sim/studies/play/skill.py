"""Play a scenario at each level of skill, and put a price on each choice of the best way."""

from collections.abc import Sequence

import polars as pl

from sim.analysis.figures import FIGURES, figures_of
from sim.analysis.paired import Scores
from sim.catalog import STUDIES
from sim.engine.oracle.plan import HEROES, Adventure
from sim.engine.plans import Plan
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.pairing import score
from sim.execution.play.choices import Choices, Way
from sim.execution.play.levels import at_level, best_ways
from sim.execution.play.search import dialed_lines
from sim.execution.sampler import Sampler, always_sampling, unfinished_warnings, with_trials
from sim.execution.session import StudyOutput, carry_out, method_columns
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.scenario.planning.lint import warnings_about
from sim.scenario.schema.studies import AS_WRITTEN, BEST, CARELESS
from sim.store.result import Result
from sim.studies.play.advice import Advice
from sim.studies.play.changes import Changes
from sim.wording import percent

_WIN = FIGURES["win"]
_PRICING_TRIALS = 40_000  # at least. Differences on the same dice need fewer trials than odds do.
_CHECKING_TRIALS = 10_000  # that test whether the YAML plays the way that was found
_OTHER_LEVELS = (CARELESS, AS_WRITTEN), (BEST, BEST)


def play(options: Options, scenario: Source, *, set: Assignments = None) -> Result:
    """Find the best way to play a fight or an adventure, and what each of its choices is worth.

    `info["yaml"]` is that way as text, and `sim.run(scenario, set=info["changes"])` plays it.
    """
    cells = Cells(scenario, set, swept=False)
    plan, kind = cells.first.plan, cells.first.scenario.kind
    if not isinstance(plan, Adventure):
        hint = "has no choice" if kind == "task" else "is played at its best by `run --play best`"
        kinds = " or an ".join(STUDIES["play"].questions or ())
        raise ScenarioError(f"play is for a {kinds}; this {kind} {hint}")
    as_written = warnings_about(*cells.first)

    def work(driver: Driver) -> StudyOutput:
        ((choices, way),) = best_ways(driver, [plan], HEROES)
        written = _row(driver, plan, AS_WRITTEN)
        best = _row(driver, choices.written_in(way), BEST)
        if best["win"][0] < written["win"][0]:  # By chance, over a few trials.
            way, best = choices.as_written, written.with_columns(heroes=pl.lit(BEST))
        played = choices.written_in(way)
        # A power that never acts as written may well act at best.
        at_best = warnings_about(cells.first.scenario, played) if as_written else []
        warnings = [*cells.notes, *(each for each in as_written if each in at_best)]
        (careless,), (cunning,) = (at_level(driver, [plan], *both) for both in _OTHER_LEVELS)
        rows = [_row(driver, careless, CARELESS, warnings=warnings), written, best]
        against_best = _row(driver, cunning, BEST, BEST, warnings)
        if against_best["win"][0] > best["win"][0]:  # The foes would rather play as written.
            against_best = best.with_columns(foes=pl.lit(BEST))
        summary = pl.concat([*rows, against_best])
        advice, changes = Advice(choices, way), Changes(cells, choices, way)
        scores = _scores(driver, choices, advice.ways)
        table = advice.table(scores)
        findings = [
            _headline(summary, choices),
            *advice.findings(table, scores),
            *_against_cunning(summary),
        ]
        details = {"yaml": changes.yaml(), "changes": changes.by_path()}
        warnings += _faults_of(changes, driver, played)
        warnings += unfinished_warnings(summary["unfinished"].to_numpy(), "level")
        tables = {"summary": summary, "advice": table}
        return StudyOutput(tables, findings, warnings, details)

    return carry_out("play", cells, options, work)


def _faults_of(changes: Changes, driver: Driver, best: Plan) -> list[str]:
    """A warning, if something in the scenario keeps the changes from playing the best way."""
    if not changes.by_path():
        return []
    try:
        changed = changes.plan()
    except ScenarioError as error:
        return [f"The YAML can't be used as it is: {error.problems[0].cause}."]
    options = with_trials(always_sampling(driver.options), _CHECKING_TRIALS)
    scores = score(driver, [[changed], [best]], _WIN, options=options).mean
    lead = scores.leads(0, 1)
    if abs(lead.value) <= lead.high - lead.low:  # Twice the interval, so chance raises no alarm.
        return []
    cause = "some change reaches more than was meant, such as a foe with the name of an ally"
    return [f"The YAML wins about {scores.means[0]:.0%}, unlike the best way: {cause}."]


def _row(
    driver: Driver,
    plan: Plan,
    heroes: str,
    foes: str = AS_WRITTEN,
    warnings: list[str] | None = None,
    options: Options | None = None,
) -> pl.DataFrame:
    """One row of the summary. With `warnings`, one that is too large to solve is sampled."""
    options = options or driver.options
    sampler = Sampler([plan], options, lambda _: "this scenario")
    try:
        sampler.sample_until(driver, [options.fixed_trials])
    except ScenarioError:
        if warnings is None or not options.exact:
            raise
        which = "Careless play" if heroes == CARELESS else "Play against cunning foes"
        warnings.append(f"{which} was sampled, as it is too large to solve exactly.")
        return _row(driver, plan, heroes, foes, None, options._replace(exact=False, seed=0))
    figures = next(sampler.tables()).figures(figures_of([plan])).items()
    levels = pl.DataFrame({"heroes": [heroes], "foes": [foes]})
    columns = [pl.Series(name, values, nan_to_null=True) for name, values in figures]
    return levels.with_columns(**method_columns(options)).hstack(columns)


def _scores(driver: Driver, choices: Choices, ways: Sequence[Way]) -> Scores:
    """The chance to win with each of these ways, on the study's own dice."""
    options, trials = driver.options, driver.options.fixed_trials
    options = with_trials(options, min(trials, max(_PRICING_TRIALS, 2 * trials // len(ways))))
    if len(ways) > 1 and not options.exact and dialed_lines(choices):
        plans: Sequence[Plan] = choices.dialed_to(ways)
    else:
        plans = list(map(choices.written_in, ways))
    return score(driver, [[plan] for plan in plans], _WIN, options=options).mean


def _headline(summary: pl.DataFrame, choices: Choices) -> str:
    careless, written, best, _ = summary["win"]
    if not choices:
        return f"The heroes have no choice to make, so skill doesn't matter: {percent(best)} win."
    figures = f"{percent(careless)} when careless, {percent(written)} as written, {percent(best)}"
    return f"Skill is worth {100 * max(best - careless, 0):.1f} points: {figures} at best."


def _against_cunning(summary: pl.DataFrame) -> list[str]:
    *_, best, cunning = summary.to_dicts()
    if cunning["win"] == best["win"]:
        return []
    return [f"Against cunning foes, the best is {percent(cunning['win'])}."]
