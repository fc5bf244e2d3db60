"""From a tree to validated definitions. Each entry is checked alone, so all errors come at once."""

from collections.abc import Callable
from typing import Any, NamedTuple, get_args

from sim.errors import Problem, ScenarioError, quoted
from sim.scenario.loading.paths import Memo, Patch
from sim.scenario.loading.reads import Reads
from sim.scenario.schema import fields
from sim.scenario.schema.definitions import DEFAULT_ARMOR, Combatant, Group, Rules
from sim.scenario.schema.fields import DefinedNames, listed
from sim.scenario.schema.file import FILE_ONLY, NAMED_SECTIONS, QUESTIONS, File
from sim.scenario.schema.groups import Status
from sim.scenario.schema.kannagara import Action, Pool
from sim.scenario.schema.questions import Adventure, Fight, Step, Task
from sim.scenario.schema.studies import Builds, Parties, Play, Ratings
from sim.scenario.schema.validation import Steps, problem_in, validate
from sim.scenario.syntax.names import fold, match
from sim.scenario.syntax.scalars import Span
from sim.scenario.syntax.yaml_tree import Map, place_of, placed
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
    reads: Reads  # what planners have read of it so far
    name: str | None
    rules: Rules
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
        self._known: dict[DefinedNames, DefinedNames] = {}

    def resolve(self, tree: Map, problems: list[Problem]) -> Scenario:
        """Adds to `problems`. If it does, any part of the result may be None."""
        memo, known = self.memo, self._names(tree)
        combatants, cycles = memo(self.inherited, tree["combatants"])
        problems += cycles
        tree = placed(Map(tree, combatants=combatants), tree.place)
        parts = {key: memo(_check_top, key, tree.get(key), known) for key in _WHOLE_KEYS}
        for key in NAMED_SECTIONS:
            parts[key] = memo(self._section, key, tree[key], known)
        parts["question"] = self._question(tree, known)
        for part in parts.values():
            problems += part.problems
        values = {key: part.value for key, part in parts.items()}
        return Scenario(tree, known, Reads(values["combatants"]), **values)

    def _names(self, tree: Map) -> DefinedNames:
        """Equal names are the same object, as the memo goes by identity."""
        armor, sides = self.memo(_from_rules, tree["rules"])
        names = {field: tuple(tree[section]) for section, field in NAMED_SECTIONS.items()}
        known = DefinedNames(armor=armor, sides=sides, **names)
        return self._known.setdefault(known, known)

    def _section(self, section: str, entries: Map, known: DefinedNames) -> Checked:
        values, problems = {}, list[Problem]()
        for name, raw in entries.items():
            checked = self.memo(_check_entry, section, name, raw, known)
            problems += checked.problems
            if not checked.problems:
                values[str(name)] = checked.value
        return Checked(values, tuple(problems))

    def inherited(self, combatants: Map) -> Checked:
        """The combatants after `like`. One that names nobody is left for validation to report."""
        done, problems = Map(), []
        by_fold = {fold(name): name for name in combatants}
        for name in combatants:
            line = [name]
            while (parent := self.memo(_parent, combatants[line[-1]])) and line[-1] not in done:
                if (parent := by_fold.get(fold(parent)) or match(parent, combatants)) is None:
                    break
                if parent in line:
                    cause = "a cycle of like: " + " -> ".join([*line[line.index(parent) :], parent])
                    at: Steps = ("combatants", line[-1])
                    problems.append(problem_in(combatants[line[-1]], at, ["like"], cause))
                    break
                line.append(parent)
            raw = done.setdefault(line[-1], combatants[line[-1]])
            for child in reversed(line[:-1]):
                raw = done[child] = self.memo(inherit, combatants[child], raw)
        return Checked(Map({name: done[name] for name in combatants}), tuple(problems))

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
    given = tuple(armor) if isinstance(armor, dict) else ()
    usual = (name for name in DEFAULT_ARMOR if name not in map(fold, given))
    return (*usual, *given), len(faces) if isinstance(faces, list) else 6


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
    if section == "combatants" and _parent(raw) and not match(_parent(raw), known.combatant):
        problems = tuple(each for each in problems if not each.cause.endswith("is missing"))
    if section == "specialties" and checked.value == []:
        problems = (problem_in(raw, (section, name), [], f"{quoted(name)} needs an effect"),)
    return Checked(checked.value, named.problems + problems)


def _parent(raw: Any) -> str | None:
    like = Combatant.tidy(raw).get("like") if isinstance(raw, dict) else None
    return like if isinstance(like, str) else None


def inherit(child: Any, parent: Any) -> Any:
    """The child's keys replace the parent's. One that it gives without a value is reset."""
    base = Combatant.tidy(parent)
    if not isinstance(base, dict) or not isinstance(child, dict):
        return child
    own = {
        k: v.over(base.get(k)) if isinstance(v, Patch) else v
        for k, v in Combatant.tidy(child).items()
    }
    given = {match(key, Combatant.keys()) for key in child}
    return placed(Map({k: v for k, v in base.items() if k not in given} | own), place_of(child))


def _step_tactics(raw: Any) -> Any:
    """A path into a step that has no tactics of its own changes the adventure's, for that step."""
    adventure = Adventure.tidy(raw)
    if not isinstance(adventure, dict) or "steps" not in adventure:
        return raw
    steps = [Step.tidy(step) for step in listed(adventure["steps"])]
    patched = [s for s in steps if isinstance(s, dict) and isinstance(s.get("tactics"), Patch)]
    for step in patched:
        step["tactics"] = step["tactics"].over(adventure.get("tactics"))
    return Map(adventure | {"steps": steps}) if patched else raw
