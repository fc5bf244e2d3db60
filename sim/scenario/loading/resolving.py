"""From a tree to validated definitions. Each entry is checked alone, so all errors come at once."""

from collections.abc import Callable
from typing import Any, NamedTuple, get_args

from sim.engine.oracle.vocabulary import SUBJECTS
from sim.errors import Problem, ScenarioError, quoted
from sim.scenario.loading.inheritance import (
    BROKEN,
    inherited_combatants,
    inherited_rules,
    parent_of,
)
from sim.scenario.loading.paths import Memo, Patch
from sim.scenario.loading.reads import ReadLog
from sim.scenario.schema import fields
from sim.scenario.schema.definitions import (
    DEFAULT_FACES,
    Combatant,
    Rules,
    check_usable_in_formulas,
    with_usual_armor,
)
from sim.scenario.schema.fields import DefinedNames
from sim.scenario.schema.file import FILE_ONLY, NAMED_SECTIONS, QUESTIONS, File
from sim.scenario.schema.formulas import OracleCondition
from sim.scenario.schema.groups import Group, Status
from sim.scenario.schema.kannagara import Action, Pool
from sim.scenario.schema.meanings import BUILT_IN_NAMES
from sim.scenario.schema.questions import Adventure, Fight, Task
from sim.scenario.schema.studies import Builds, Parties, Play, Ratings
from sim.scenario.schema.validation import Steps, problem_in, validate
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import match
from sim.scenario.syntax.scalars import Span
from sim.scenario.syntax.yaml_tree import Items, Map, place_of, placed, value_of
from sim.wording import listing

_KINDS = {key: field.rebuild_annotation() for key, field in File.keys().items()}
_ENTRY_KINDS = {key: get_args(File.keys()[key].annotation)[1] for key in NAMED_SECTIONS}
# The keys that are validated whole, each into the field of Scenario that has its name.
_WHOLE_KEYS = [key for key in _KINDS if key not in (*NAMED_SECTIONS, *QUESTIONS, *FILE_ONLY)]


class Checked(NamedTuple):
    """The outcome of validating one part."""

    value: Any  # None if there are problems
    problems: tuple[Problem, ...] = ()


class Scenario(NamedTuple):
    """One cell's settings. Entries with problems are left out."""

    tree: Map  # after `like`
    known: DefinedNames
    reads: ReadLog  # what planners have read of it so far
    name: str | None
    rules: Rules
    define: dict[str, int | str]
    specialties: dict[str, list[Group]]
    statuses: dict[str, Status]
    classes: dict[str, list[str]]
    combatants: dict[str, Combatant]
    personae: dict[str, dict[str, int]]
    question: Pool | Action | Task | Fight | Adventure
    play: Play
    labels: dict[str, str]
    builds: Builds | None
    parties: Parties | None
    ratings: Ratings | None
    expect: dict[str, Span]

    @property
    def kind(self) -> str:
        """The key of its question, such as `fight`."""
        return type(self.question).__name__.lower()

    def problem(self, at: Steps, cause: str) -> Problem:
        """A problem with the setting at this path, placed where the file has that."""
        return problem_in(self.tree, (), at, cause)

    def error(self, at: Steps, cause: str) -> ScenarioError:
        return ScenarioError(self.problem(at, cause))


def attempt(function: Callable[..., Any], *arguments: Any) -> Checked:
    """The result of a call, or the problems of the ScenarioError that it raises."""
    try:
        return Checked(function(*arguments))
    except ScenarioError as error:
        return Checked(None, error.problems)


class Resolver:
    """Validates the trees of one scenario's cells. Parts that they share are validated once."""

    def __init__(self, memo: Memo) -> None:
        self.memo = memo

    def resolve(self, tree: Map, problems: list[Problem]) -> Scenario:
        """Faults are added to `problems`, and then any part of the result may be None."""
        memo, known = self.memo, self._names(tree)
        inherited = (
            memo(inherited_combatants, tree["combatants"], memo),
            memo(inherited_rules, tree["specialties"], tree["statuses"], memo),
        )
        tree = placed(Map(tree), tree.place)
        for each in inherited:
            tree.update(each.sections)
            problems += each.problems
        parts = {key: memo(_check_top, key, tree.get(key), known) for key in _WHOLE_KEYS}
        for key in NAMED_SECTIONS:
            parts[key] = memo(self._section, key, tree[key], known)
        parts["question"] = self._question(tree, known)
        for part in parts.values():
            problems += part.problems
        values = {key: part.value for key, part in parts.items()}
        return Scenario(tree, known, ReadLog([each.parents for each in inherited]), **values)

    def _names(self, tree: Map) -> DefinedNames:
        """What the tree defines."""
        armor, sides = self.memo(_from_rules, tree["rules"])
        names = {field: tuple(tree[section]) for section, field in NAMED_SECTIONS.items()}
        hiding = self.memo(_hiding_counters, tree["combatants"], self.memo)
        hiding += self.memo(_hiding_in, tree.get("adventure"))
        meanings = self.memo(_meanings, tree["define"])
        known = DefinedNames(armor=armor, sides=sides, meanings=meanings, hiding=hiding, **names)
        return self.memo.shared(known)

    def _section(self, section: str, entries: Map, known: DefinedNames) -> Checked:
        values, problems = {}, list[Problem]()
        for name, raw in entries.items():
            if raw is BROKEN:
                continue
            checked = self.memo(_check_entry, section, name, raw, known)
            problems += checked.problems
            if not checked.problems:
                values[str(name)] = checked.value
        return Checked(values, tuple(problems))

    def _question(self, tree: Map, known: DefinedNames) -> Checked:
        asked = [key for key in tree if key in QUESTIONS and tree[key] is not None]
        if len(asked) == 1:
            return self.memo(_check_top, asked[0], tree[asked[0]], known)
        if asked:
            cause = f"a file asks one question, but this has both {asked[0]} and {asked[1]}"
            return Checked(None, (Problem(cause, str(asked[1]), place_of(asked[1])),))
        cause = f"there is no question: add a {listing(QUESTIONS).replace(' and ', ' or ')}"
        return Checked(None, (Problem(cause, place=tree.place),))


def _from_rules(rules: Any) -> tuple[tuple[str, ...], int]:
    """The names of armor, and the sides of the die."""
    armor, faces = rules.get("armor"), rules.get("faces")
    names = with_usual_armor(armor if isinstance(armor, dict) else {})
    return tuple(names), len(faces if isinstance(faces, list) else DEFAULT_FACES)


def _meanings(definitions: Map) -> tuple[int | str | None, ...]:
    """What each definition says. What is wrong with one is reported when it is validated."""
    if len(definitions) > limits.DEFINITIONS:
        cause = f"over the limit of {limits.DEFINITIONS} definitions"
        raise ScenarioError.at(place_of(list(definitions)[-1]), cause, "define")
    known = DefinedNames()
    return tuple(
        attempt(validate, OracleCondition, raw, (), known).value for raw in definitions.values()
    )


def _hiding_counters(combatants: Map, memo: Memo) -> tuple[str, ...]:
    return tuple(name for raw in combatants.values() for name in memo(_hiding_in, raw))


def _hiding_in(holder: Any) -> tuple[str, ...]:
    """Those counters of a combatant or an adventure that hide a built-in name."""
    counters = value_of(holder, "counters")
    names = counters if isinstance(counters, dict) else ()
    return tuple(str(name) for name in names if match(name, (*BUILT_IN_NAMES, *SUBJECTS)))


def _check_top(key: str, raw: Any, known: DefinedNames) -> Checked:
    if raw is None:
        return Checked(File.keys()[key].get_default(call_default_factory=True))
    if key == "adventure":
        raw = _step_tactics(raw)
    return attempt(validate, _KINDS[key], raw, (key,), known)


def _check_entry(section: str, name: str, raw: Any, known: DefinedNames) -> Checked:
    named = attempt(validate, fields.Name, name, (section,), known)
    checked = attempt(validate, _ENTRY_KINDS[section], raw, (section, name), known)
    problems = checked.problems
    # With an unknown `like`, a missing key is only a symptom.
    if section == "combatants" and parent_of(raw) and not match(parent_of(raw), known.combatant):
        problems = tuple(each for each in problems if not each.cause.endswith("is missing"))
    if section == "define" and not named.problems:
        try:
            check_usable_in_formulas(name)
        except ValueError as error:
            problems = (Problem(str(error), section, place_of(name)),)
    if section == "specialties" and checked.value == []:
        problems = (problem_in(raw, (section, name), [], f"{quoted(name)} needs an effect"),)
    return Checked(checked.value, named.problems + problems)


def _step_tactics(raw: Any) -> Any:
    """A path into the tactics of a step that has none starts from the adventure's tactics."""
    adventure = Adventure.tidy(raw)
    if not isinstance(adventure, dict) or "steps" not in adventure:
        return raw
    return Map(adventure | {"steps": _with_tactics(adventure["steps"], adventure.get("tactics"))})


def _with_tactics(node: Any, tactics: Any) -> Any:
    """The steps in this node, with each patch of tactics laid over these."""
    if isinstance(node, list):
        return placed(Items(_with_tactics(item, tactics) for item in node), place_of(node))
    if not isinstance(node, dict):
        return node
    parts = {
        key: part.over(tactics)
        if key == "tactics" and isinstance(part, Patch)
        else _with_tactics(part, tactics)
        for key, part in node.items()
    }
    return placed(Map(parts), place_of(node))
