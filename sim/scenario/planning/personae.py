"""The ways to share out a persona's points that `sim compare` tries, and their plans."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from sim.engine.kannagara.action.steps import Action
from sim.engine.kannagara.pool import PoolQuestion
from sim.errors import ScenarioError, quoted, suggestion
from sim.scenario.loading.inheritance import inherit
from sim.scenario.loading.resolving import Scenario
from sim.scenario.planning.builds import check_opponents
from sim.scenario.planning.kannagara import KannagaraPlanner
from sim.scenario.schema import kannagara as schema
from sim.scenario.schema.fields import listed
from sim.scenario.schema.studies import PersonaBuilds, heroes_level
from sim.scenario.schema.validation import Steps, validate
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import match
from sim.scenario.syntax.yaml_tree import place_of, value_of, written

_NO_BUILDS = (
    "there are no builds to compare; add builds: "
    "{for: PERSONA, spend: 10, among: {lore: 0..6, craft: 1..6}}"
)
# The summary has a column for each characteristic, beside these.
_FIGURES = ("success", "success_as_written", "success_careless", "gain")
_COLUMNS = {
    *("build", "rank", "tier", "worst", "worst_opponent", "dominated_by", "method", "trials"),
    *(figure + end for figure in _FIGURES for end in ("", "_lo", "_hi")),
}


class PersonaBuild(NamedTuple):
    """One way to share out the points."""

    name: str  # such as "lore 4, craft 6"
    values: Mapping[str, int]


class _Opponent(NamedTuple):
    question: schema.Pool | schema.Action
    at: Steps | None  # in `builds.against`, unless it is the file's own question


class PersonaLineup:
    """A persona's builds, and their opponents. Characteristics not in `among` stay as written."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, raw = scenario, scenario.tree.get("builds")
        if not isinstance(raw, dict) or not (match("spend", raw) or match("among", raw)):
            raise ScenarioError.at(place_of(raw) or scenario.tree.place, _NO_BUILDS)
        self.asked: PersonaBuilds = validate(PersonaBuilds, raw, ("builds",), scenario.known)
        self.persona = scenario.personae[self.asked.who]
        self.ranges = {self._characteristic(k): values for k, values in self.asked.among.items()}
        self.opponents = self._opponents()
        self.builds = self._builds()
        self.as_written = _build({name: self.persona[name] for name in self.ranges})
        if any(_has_no_success(plan) for plan in self.plans(self.as_written)):
            cause = (
                "builds are ranked by success, so the pool or each of `against` needs a difficulty"
            )
            raise self._error(cause)

    def plans(self, build: PersonaBuild) -> list[PoolQuestion | Action]:
        """One for each opponent."""
        return [self._plan(build, opponent) for opponent in self.opponents.values()]

    def is_exercised(self, characteristic: str) -> bool:
        """Whether any opponent's rolls or formulas name it."""
        first = self.builds[0]
        other = _build({**first.values, characteristic: first.values[characteristic] + 1})
        try:
            return self.plans(first) != self.plans(other)
        except ScenarioError:  # So it is named, in a roll that is at its limit.
            return True

    def _plan(self, build: PersonaBuild, opponent: _Opponent) -> PoolQuestion | Action:
        personae = {**self.scenario.personae, self.asked.who: {**self.persona, **build.values}}
        problems = []

        def complain(at: Steps, cause: str) -> None:
            replaced = opponent.at and (*opponent.at, *at[1:])
            cause = f"for {build.name}: {cause}"
            problems.append(self.scenario.problem(replaced or at, cause))

        level = heroes_level(self.scenario.play, is_build=True)
        planner, asked = KannagaraPlanner(personae, level, complain), opponent.question
        plan = planner.action(asked) if isinstance(asked, schema.Action) else planner.pool(asked)
        if problems or plan is None:
            raise ScenarioError(*problems)
        return plan

    def _characteristic(self, name: str) -> str:
        if (known := match(name, self.persona)) is None:
            cause = f"{self.asked.who} has no {quoted(name)}{suggestion(name, self.persona)}"
            raise self._error(cause, "among", name)
        if known in _COLUMNS:
            raise self._error(f"rename {quoted(known)}: results use that name", "among", name)
        return known

    def _opponents(self) -> dict[str, _Opponent]:
        scenario, opponents = self.scenario, dict[str, _Opponent]()
        assert isinstance(scenario.question, schema.Pool | schema.Action)
        section = type(scenario.question)
        for number, keys in enumerate(listed(value_of(scenario.tree["builds"], "against"))):
            changed = inherit(keys, scenario.tree[scenario.kind], section)
            at = ("builds", "against", number)
            question = validate(section, changed, at, scenario.known)
            name = _keys_text(keys) or f"the {scenario.kind}"
            if name in opponents or any(question == other.question for other in opponents.values()):
                raise self._error(f"{quoted(name)} is listed twice", "against", number)
            opponents[name] = _Opponent(question, at)
        return opponents or {f"the {scenario.kind}": _Opponent(scenario.question, None)}

    def _builds(self) -> list[PersonaBuild]:
        ranges, spend = list(self.ranges.values()), self.asked.spend
        if not ranges:
            raise self._error("list some characteristics, as in {lore: 0..6, craft: 1..6}", "among")
        splits = list(islice(_splits(ranges, spend), limits.BUILDS + 1))
        if not splits:
            least, most = (sum(values[end] for values in ranges) for end in (0, -1))
            cause = f"no build adds up to {spend}; these ranges run from {least} to {most} points"
            raise self._error(cause, "spend")
        if len(splits) > limits.BUILDS:
            cause = f"this many builds is over the limit of {limits.BUILDS:,}; narrow the ranges"
            raise self._error(cause, "among")
        check_opponents(self.scenario, len(self.opponents), len(splits), "builds")
        return [_build(dict(zip(self.ranges, split, strict=True))) for split in splits]

    def _error(self, cause: str, *within: str | int) -> ScenarioError:
        return self.scenario.error(("builds", *within), cause)


def _build(values: Mapping[str, int]) -> PersonaBuild:
    return PersonaBuild(", ".join(f"{name} {value}" for name, value in values.items()), values)


def _has_no_success(plan: PoolQuestion | Action) -> bool:
    return isinstance(plan, PoolQuestion) and plan.difficulty is None


def _keys_text(keys: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} {written(value)}" for key, value in keys.items())


def _splits(ranges: Sequence[range], spend: int) -> Iterator[tuple[int, ...]]:
    """Each choice of one value from every range that adds up to `spend`. It tries no dead end."""
    sums = [{0}]  # At k, what the ranges from the kth on can add up to.
    for values in reversed(ranges):
        sums.insert(0, {v + rest for rest in sums[0] for v in values if v + rest <= spend})
    waiting: list[tuple[int, ...]] = [()]
    while waiting:
        chosen = waiting.pop()
        if len(chosen) == len(ranges):
            yield chosen
            continue
        left, rest = spend - sum(chosen), sums[len(chosen) + 1]
        waiting += [(*chosen, v) for v in reversed(ranges[len(chosen)]) if left - v in rest]
