"""A way of playing as changes to the scenario's own settings."""

from collections.abc import Iterator
from typing import Any

from sim.engine.oracle.plan import FOES, HEROES, Fight, Path, Weights, walk
from sim.engine.plans import Plan
from sim.execution.play.choices import Aiming, Choices, KeyChoice, Way
from sim.execution.play.conditions import AS_WRITTEN, Condition
from sim.execution.play.rewriting import (
    HEALING,
    PARTY,
    SPECIALTY,
    STATUS,
    Home,
    combatants_of,
    members_of,
)
from sim.scenario.cells import Cells
from sim.scenario.export import plain
from sim.scenario.loading.equality import members_in_order
from sim.scenario.loading.includes import STANDARD
from sim.scenario.loading.inheritance import inherited_combatants, inherited_rules
from sim.scenario.loading.paths import changed_tree, find_path
from sim.scenario.schema import questions, studies
from sim.scenario.schema.fields import listed
from sim.scenario.schema.powers import When
from sim.scenario.schema.validation import Steps, path_text
from sim.scenario.syntax.yaml_tree import adopt, place_of, to_yaml_line, value_of


class Changes:
    """The settings that make a scenario play a way."""

    def __init__(self, cells: Cells, choices: Choices, way: Way) -> None:
        self._cells, self._choices, self._scenario = cells, choices, cells.first.scenario
        self._plan, self._values = choices.plan, dict[Steps, Any]()
        question = self._scenario.question
        assert isinstance(question, questions.Fight | questions.Adventure)
        self._question = question
        self._file_steps = dict(_in_file(getattr(question, "steps", [])))
        aimings = (option for option in way if isinstance(option, Aiming))
        self._aim(
            {c.name: aiming for c, aiming in zip(choices.aims.values(), aimings, strict=True)}
        )
        for number, choice in choices.keys.items():
            if isinstance(option := way[number], Condition) and option != AS_WRITTEN:
                self._condition(choice, option)
        self._spare_heirs()
        if self._scenario.play != studies.Play():
            self._values["play",] = studies.AS_WRITTEN

    def by_path(self) -> dict[str, Any]:
        """As `set` takes them."""
        return {path_text(steps): value for steps, value in self._values.items()}

    def yaml(self) -> str:
        """The changed keys, nested as in the file. A number stands for that item of a list."""
        tree: dict[str, Any] = {}
        for steps, value in self._to_paste().items():
            *within, last = (str(step + 1) if isinstance(step, int) else step for step in steps)
            node = tree
            for key in within:
                node = node.setdefault(key, {})
            node[last] = _Value(value)
        return "".join(_lines(tree, ""))

    def _to_paste(self) -> dict[Steps, Any]:
        """A ready-made rule is given whole, as the scenario's own entry will take its place."""
        tree, values = self._cells.tree, dict[Steps, Any]()
        ready_made = {
            (section, name)
            for section in (SPECIALTY, STATUS)
            for name in tree[section]
            if (place := place_of(name)) and place.file == str(STANDARD)
        }
        for steps, value in self._values.items():
            if steps[:2] in ready_made:
                path = find_path(path_text(steps), tree)
                tree = changed_tree(tree, path, adopt(value), self._cells.memo)
                values[steps[:2]] = _without_notes(plain(tree[steps[0]][steps[1]]))
            else:
                values[steps] = value
        return values

    def plan(self) -> Plan:
        """The plan of the scenario with these changes. Raises ScenarioError if it refuses them."""
        tree = self._cells.tree
        changes = [(find_path(path, tree), adopt(value)) for path, value in self.by_path().items()]
        return self._cells.varied(changes).plan

    def _aim(self, aims: dict[str | None, Aiming]) -> None:
        ours = {who.name: who for who in combatants_of(self._plan, HEROES)}
        if len(set(aims.values())) == 1 and (shared := next(iter(aims.values()))).tactic:
            self._set_aim((self._scenario.kind, "tactics", "heroes"), shared)
            for path, step in walk(self._plan.steps):
                own = self._file_steps[path][1].tactics if path in self._file_steps else None
                if own and isinstance(step, Fight):
                    self._set_aim((*self._file_steps[path][0], "tactics", "heroes"), shared, True)
            aims = {name: shared for name, who in ours.items() if who.target or who.weights}
        for name, aiming in aims.items():
            if aiming.tactic and name:
                at = "combatants", self._apart_from_foes(name)
                self._set_aim(at, aiming, ours[name].weights is not None)

    def _apart_from_foes(self, name: str) -> str:
        """A hero whom the foes have too becomes a copy, so that they keep their aim. Its name."""
        key, foes = (self._scenario.kind, "heroes"), combatants_of(self._plan, FOES)
        heroes = self._values.get(key) or [
            {n: k} for n, k in members_in_order(self._question.heroes)
        ]
        if not (any(name in each for each in heroes) and any(foe.name == name for foe in foes)):
            return name
        copy = f"{name} as hero"
        self._values["combatants", copy] = {"like": str(name)}
        self._values[key] = [{copy: each[name]} if name in each else each for each in heroes]
        return copy

    def _set_aim(self, at: Steps, aiming: Aiming, has_weights: bool = False) -> None:
        """Weights that the file has must be replaced, even if the new ones are all 0."""
        self._put(at, "target", aiming.tactic)
        has_weights |= self._question.tactics.heroes.weights is not None or any(
            fight.tactics[HEROES].weights != Weights() for fight in self._plan.fights
        )
        given = {name: value for name, value in aiming.weights._asdict().items() if value}
        if aiming.tactic == "smart" and (given or has_weights):
            self._put(at, "weights", given | ({"again": True} if "again" in given else {}))

    def _condition(self, choice: KeyChoice, option: Condition) -> None:
        home, scenario = choice.home, self._scenario
        section: Any
        if not isinstance(home, Home):
            at, section = self._file_steps[home]
        elif home.section in (SPECIALTY, STATUS):
            at, section = self._group(home)
        elif home.section == HEALING:
            at, section = ("combatants", home.name, HEALING), scenario.combatants[home.name].healing
        elif home.section == PARTY:
            assert isinstance(self._question, questions.Adventure)
            at, section = ("adventure", "powers", home.name), self._question.powers[home.name]
        else:
            at, step = self._file_steps[home.step]
            key = "do" if home.section == "powers" else home.section
            powers = getattr(step, key)
            at, section = (*at, key, *[home.part] * (len(powers) > 1)), powers[home.part]
        old = _text(getattr(section, choice.key))
        parts = [f"({old})"] * option.written
        parts += [choice.tests[test].text.replace("{n}", str(n)) for test, n in option.tests]
        new: Any = (" or " if option.either else " and ").join(parts) or not option.never
        if choice.is_number and not parts:
            new = choice.top * new
        elif choice.top != 1:
            new = f"{choice.top} * ({new})"
        if choice.is_shared:  # The foes must go on as they did.
            new = f"is_foe * ({old})" if choice.is_number else _by_side(new, old)
        self._put(at, choice.key, new)

    def _group(self, home: Home) -> tuple[Steps, Any]:
        entry, at = getattr(self._scenario, home.section)[home.name], (home.section, home.name)
        raw, groups = self._cells.tree[home.section][home.name], entry
        inner: Steps = ()
        if home.section == STATUS:
            raw, groups, inner = value_of(raw, "effects"), entry.effects, ("effects",)
        written = listed(raw)
        is_inherited = len(written) != len(groups) or not all(isinstance(g, dict) for g in written)
        in_rating = self._in_rating(home) if home.section == SPECIALTY else []
        if is_inherited or in_rating:  # No path can name a group that is only inherited.
            self._values.setdefault(at, _whole(entry))
        if home.part in in_rating and "bonus_dice" in (group := self._values[at][home.part]):
            # Advice would take its bonus dice out of the rating, so they get a group of their own.
            when = {"when": group["when"]} if "when" in group else {}
            self._values[at].append({"bonus_dice": group.pop("bonus_dice"), **when})
        is_one = len(groups) == 1 and at not in self._values
        return (*at, *inner, *[home.part] * (not is_one)), groups[home.part]

    def _in_rating(self, home: Home) -> list[int]:
        """The parts of this specialty whose bonus dice have left them to join a rating."""
        groups = self._scenario.specialties[home.name]
        return [
            at.part
            for at, effect, _ in members_of(self._plan, HEROES)
            if at[:2] == home[:2] and groups[at.part].bonus_dice and effect.bonus_dice == 0
            if self._scenario.rules.bonus_die == "hit_point"
        ]

    def _put(self, at: Steps, key: str, value: Any) -> None:
        """Set a key, inside its entry if that is being written whole."""
        if at[:2] not in self._values:
            self._values[*at, key] = value
            return
        node = self._values[at[:2]]
        for step in at[2:]:
            node = node[step]
        node[key] = value

    def _spare_heirs(self) -> None:
        """Whatever is `like` a changed entry, and is in play, keeps what it had."""
        tree, memo, scenario = self._cells.tree, self._cells.memo, self._scenario
        parents = inherited_combatants(tree["combatants"], memo).parents
        parents |= inherited_rules(tree[SPECIALTY], tree[STATUS], memo).parents
        read, changed = scenario.reads.of([self._plan]), list(self._values.items())
        for heir, own in parents.items():
            inherited = [steps[2:] for steps, _ in changed if steps[:2] in own]
            if not (inherited and read.touches(heir)):
                continue
            entry = getattr(scenario, heir[0])[heir[1]]
            if heir[0] == "combatants":
                for steps in inherited:
                    old = entry
                    for key in steps:
                        old = getattr(old, str(key), None)
                    if entry.healing or steps[0] != HEALING:
                        self._values.setdefault((*heir, *steps), plain(old))
            elif heir not in self._values:
                its_own = [(s, self._values.pop(s)) for s, _ in changed if s[:2] == heir]
                self._values[heir] = _whole(entry)
                for (*at, key), value in its_own:
                    self._put((*at, *[0] * isinstance(at[-1], str)), str(key), value)


def _in_file(
    steps: list[questions.Step],
) -> Iterator[tuple[Path, tuple[Steps, questions.Step]]]:
    """By its path in the plan, each step of an adventure with its path in the file."""

    def from_here(path: Path, at: Steps, step: Any) -> Iterator[tuple[Path, tuple[Steps, Any]]]:
        yield path, (at, step)
        for number, (within, inner) in enumerate(step.inner_steps(), 1):
            yield from from_here((*path, number), (*at, *within), inner)

    for k, step in enumerate(steps):
        yield from from_here((k + 1,), ("adventure", "steps", k), step)


def _by_side(heroes: str | bool, foes: str) -> str:
    """One condition that is the first for a hero, and the second for a foe."""
    if foes == "1":
        return f"is_foe or {heroes}" if heroes else "is_foe"
    if isinstance(heroes, bool):
        return f"not is_foe or {foes}" if heroes else f"is_foe and ({foes})"
    return f"not is_foe and ({heroes}) or is_foe and ({foes})"


def _whole(entry: Any) -> Any:
    """An entry written out, with only the keys that it was given."""
    if isinstance(entry, list):
        return list(map(_whole, entry))
    given = {key: value for key, value in entry.by_key().items() if key in entry.given_keys()}
    kept = {key: value for key, value in given.items() if key not in ("like", "with", "notes")}
    return {key: _whole(value) if key == "effects" else plain(value) for key, value in kept.items()}


def _without_notes(entry: Any) -> Any:
    if isinstance(entry, list):
        return list(map(_without_notes, entry))
    if isinstance(entry, dict):
        return {key: value for key, value in entry.items() if key != "notes"}
    return entry


def _text(value: When | int | str | None) -> str:
    """A condition as one formula."""
    if not isinstance(value, When):
        return "1" if value is None else str(value)
    parts = [f"wields({value.weapon})"] * (value.weapon is not None)
    for word in ("attacking", "wounded", "first_turn", "outnumbered"):
        if (wanted := getattr(value, word)) is not None:
            parts.append(word if wanted else f"not {word}")
    parts += [f"target.tagged({value.against})"] * (value.against is not None)
    parts += [f"({value.formula})" if parts else str(value.formula)] * (value.formula is not None)
    return " and ".join(parts) or "1"


class _Value(str):
    """A setting's value, as YAML on one line."""

    def __new__(cls, value: Any) -> "_Value":
        return super().__new__(cls, to_yaml_line(_as_text(value)))


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_text, value))
    return value if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _lines(tree: dict[str, Any], indent: str) -> Iterator[str]:
    """An entry goes on one line if it has only values, and isn't a section."""
    for key, node in tree.items():
        head = f"{indent}{_Value(key)}:"
        if isinstance(node, _Value):
            yield f"{head} {node}\n"
        elif indent and all(isinstance(value, _Value) for value in node.values()):
            yield f"{head} {{{', '.join(f'{_Value(k)}: {v}' for k, v in node.items())}}}\n"
        else:
            yield f"{head}\n"
            yield from _lines(node, indent + "  ")
