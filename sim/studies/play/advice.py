"""A way of playing as sentences that a rulebook could print, each with its price."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from sim.analysis.paired import Scores
from sim.engine.oracle.compile.facts import facts_of
from sim.engine.oracle.plan import Path, Weights, walk
from sim.execution.play.choices import Aiming, Choices, KeyChoice, Way
from sim.execution.play.conditions import ALWAYS, AS_WRITTEN, LAST_FIGHT, NEVER, Condition
from sim.execution.play.moves import Move, moved
from sim.execution.play.rewriting import HEALING, PARTY, SPECIALTY, STATUS, Home, members_of
from sim.wording import counted, dice, listing, points

_NOTHING = 0.003  # A difference that is shown to be smaller than this counts as none.
_TACTICS = {
    "spread": "spread the attacks over all the foes",
    "weakest": "go for the foe with the fewest dice",
    "strongest": "go for the foe with the most dice",
    "first": "take the foes in the order that they are listed",
    "random": "pick targets at random",
}
# Whom a weight favors, when it is below 0 and when above; and its size in a typical fight.
_LEANINGS = {
    "dice": ("the small", "the big", 2),
    "armor": ("the unarmored", "the armored", 1.5),
    "punch": ("those who hit feebly", "those who hit hard", 1),
    "powers": ("those without powers", "those with powers", 1),
    "fell": ("", "those you can fell", 0.5),
}
_TIMING = {"before_fight": "before fights", "after_fight": "after fights", "action": "as an action"}


class _Tip(NamedTuple):
    """One row of advice. `undone` and `unused` are places in `Advice.ways`."""

    who: str
    choice: str
    advice: str
    undone: int  # the best way, with this choice as written
    unused: int | None = None  # the best way, without the power that this is about


class _Preference(NamedTuple):
    """How much a way wants one step of a fork."""

    name: str
    may_be_shut: bool
    value: int | None  # None for a formula that stays as it is written
    when: str = ""  # If the value has a condition, these are its words. Where it fails, it is 0.


class Advice:
    """The advice for one way. It lists the `ways` to be played, and is then given their scores."""

    def __init__(self, choices: Choices, way: Way) -> None:
        self._choices, self._way, self._steps = choices, way, dict(walk(choices.plan.steps))
        self.ways = [way]
        self._forks: dict[Path, dict[int, int]] = {}  # for some steps of each: which choice it is
        self._powers: list[tuple[KeyChoice, int]] = []  # each one in use, and the way without it
        self._tips = list(self._aiming())
        for number, choice in choices.keys.items():
            if isinstance(choice.home, Home):
                self._tips += self._use(number, choice)
            else:
                self._forks.setdefault(choice.home[:-1], {})[choice.home[-1]] = number
        self._tips += [tip for path in self._forks for tip in self._fork(path)]
        self._always = {
            path: self._always_taking(path) for path in self._forks if self._is_plain(path)
        }

    def table(self, scores: Scores) -> pl.DataFrame:
        words = {name: [getattr(tip, name) for tip in self._tips] for name in _Tip._fields[:3]}
        worth = scores.leads(0, np.array([tip.undone for tip in self._tips], np.int64))
        table = pl.DataFrame(words, dict.fromkeys(words, pl.String))
        table = table.hstack(pl.DataFrame(worth.columns("worth")))
        return table.sort("worth", descending=True, maintain_order=True)

    def findings(self, table: pl.DataFrame, scores: Scores) -> Iterator[str]:
        def adds_nothing(way: int, without: int) -> bool:
            lead = scores.leads(way, without)
            return bool(lead.low <= 0 and lead.high < _NOTHING + lead.value - lead.low)

        tips = {tip[:3]: tip for tip in self._tips}
        for who, choice, advice, worth in table.select(*_Tip._fields[:3], "worth").rows():
            tip, more = tips[who, choice, advice], ""
            if tip.unused is not None and adds_nothing(tip.undone, tip.unused):
                more = " As written, it is worth no more than never using it."
            yield f"{points(worth):>5}  {who}: {advice}.{more}"
        if not self._tips and self._choices:
            yield "No way was found to do better than as written."
        # Near 0% and 100%, even a good power adds few points.
        little = _NOTHING * min(scores.means[0], 1 - scores.means[0]) * 2
        idle = [self._title(c) for c, k in self._powers if scores.leads(0, k).high < little]
        if len(idle) == 1:
            yield f"{idle[0]} seems never worth using: the best way found is as good without it."
        elif idle:  # Each was left out alone, and one may stand in for another.
            yield f"The best is as good without any one of {listing(idle)}."
        for path in self._always:
            yield from self._one_way_is_better(path, scores)

    def _number_of(self, move: Move) -> int:
        if (way := moved(self._way, move)) not in self.ways:
            self.ways.append(way)
        return self.ways.index(way)

    def _undone(self, numbers: Iterable[int]) -> int:
        return self._number_of({k: self._choices.as_written[k] for k in numbers})

    def _aiming(self) -> Iterator[_Tip]:
        """Those who are told the same share a row, though their weights may differ a little."""
        aims, told = self._choices.aims, dict[str, list[int]]()
        for number in aims:
            if isinstance(aiming := self._way[number], Aiming) and aiming.tactic:
                words = _TACTICS.get(aiming.tactic) or _smartly(aiming.weights)
                told.setdefault(words, []).append(number)
        for words, alike in told.items():
            names = [name for k in alike if (name := aims[k].name)]
            if len(alike) == len(aims):
                names = list(dict.fromkeys(w.name for s in self._choices.table.ours for w in s))
            who = "All" if len(alike) == len(aims) and len(names) > 1 else listing(names)
            yield _Tip(who, "target", words + self._what_comes_first(names), self._undone(alike))

    def _what_comes_first(self, names: list[str]) -> str:
        """A sentence to add if these combatants keep a `prefer`, which outranks any tactic."""
        groups = members_of(self._choices.written_in(self._way), self._choices.side)
        theirs = (effect for _, effect, owner in groups if owner and owner.name in names)
        kept = list(dict.fromkeys(effect.source for effect in theirs if effect.prefer != 0))
        verb = "prefers" if len(kept) == 1 else "prefer"
        return f". The targets that {listing(kept)} {verb} still come first" if kept else ""

    def _use(self, number: int, choice: KeyChoice) -> Iterator[_Tip]:
        option, title, unused = self._way[number], self._title(choice), None
        assert isinstance(option, Condition) and isinstance(choice.home, Home)
        if choice.key == "use_when" and option != NEVER and self._is_ours(choice.home):
            unused = self._number_of({number: NEVER})
            self._powers.append((choice, unused))
        if option != AS_WRITTEN:
            who = listing(choice.owners) or ("All" if choice.home.has_bearer else "The party")
            words = _how_to_use(choice, option, title, self._choices.table.has_days)
            yield _Tip(who, f"{title}: {choice.key}", words, self._undone([number]), unused)

    def _is_ours(self, home: Home) -> bool:
        """Whether this side ever has the group. Its choices include even the foes' statuses."""
        if home.section != STATUS:
            return True
        bearers = facts_of(self._choices.written_in(self._way)).bearers
        return any(side == self._choices.side and name == home.name for side, _, name in bearers)

    def _title(self, choice: KeyChoice) -> str:
        """What a group is called. Of several with one name, it says which is meant."""
        home = choice.home
        assert isinstance(home, Home)
        if home.section not in (SPECIALTY, STATUS, HEALING, PARTY):
            after = "" if home.section == "powers" else f"a {home.section} at "
            name = f"what {after}{self._name(home.step)} offers"
        else:
            name = "healing" if home.section == HEALING else home.name
        homes = {each.home for each in self._choices.keys.values()}
        groups = {h: e for h, e, _ in members_of(self._choices.plan, self._choices.side)}
        namesakes = [
            e for h, e in groups.items() if h in homes and h._replace(part=home.part) == home
        ]
        if len(namesakes) == 1:
            return name
        trigger = groups[home].trigger
        is_told_by_timing = [effect.trigger for effect in namesakes].count(trigger) == 1
        timing = _TIMING.get(trigger or "") if is_told_by_timing else None
        return f"{name} ({timing or f'part {home.part + 1}'})"

    def _name(self, path: Path) -> str:
        name, number = self._steps[path].header.name, f"step {'.'.join(map(str, path))}"
        namesakes = sum(step.header.name == name for step in self._steps.values())
        return number if name is None else name if namesakes == 1 else f"{name} ({number})"

    def _fork(self, path: Path) -> Iterator[_Tip]:
        numbers = self._forks[path].values()
        if all(self._way[k] == AS_WRITTEN for k in numbers):
            return
        steps = [self._preference(step) for step in self._steps_of(path)]
        is_ranked = all(step.value is not None for step in steps)
        words = f"at {self._name(path)}, {_in_order(steps) if is_ranked else _by_number(steps)}"
        yield _Tip("The party", f"{self._name(path)}: prefer", words, self._undone(numbers))

    def _steps_of(self, fork: Path) -> list[Path]:
        return [path for path in self._steps if path[:-1] == fork]

    def _preference(self, path: Path) -> _Preference:
        header, number = self._steps[path].header, self._forks[path[:-1]].get(path[-1])
        written = header.prefer if isinstance(header.prefer, int) else None
        step = _Preference(self._name(path), header.when != 1, written)
        if number is None or (option := self._way[number]) == AS_WRITTEN:
            return step
        choice = self._choices.keys[number]
        assert isinstance(option, Condition)
        return step._replace(value=0 if option.never else choice.top, when=_tests(choice, option))

    def _is_plain(self, fork: Path) -> bool:
        """Whether each step can be priced. Among three, a shut step would answer for another."""
        steps = self._steps_of(fork)
        return len(steps) == 2 or all(self._steps[path].header.when == 1 for path in steps)

    def _always_taking(self, fork: Path) -> list[int]:
        """For each step of a fork, the way that takes it whenever it may."""
        choices = self._forks[fork].items()
        return [
            self._number_of({k: ALWAYS if step == taken[-1] else NEVER for step, k in choices})
            for taken in self._steps_of(fork)
        ]

    def _one_way_is_better(self, path: Path, scores: Scores) -> Iterator[str]:
        ways = self._always[path]
        first, second, *_ = np.argsort(-scores.means[ways], kind="stable").tolist()
        lead = scores.leads(ways[first], ways[second])
        if lead.low > 0 and scores.leads(0, ways[first]).low <= 0:
            better, worse = (self._name((*path, k + 1)) for k in (first, second))
            cost = f"{worse} costs {100 * lead.value:.1f} points"
            yield f"At {self._name(path)}, {better} is always the better: {cost}."


def _in_order(steps: list[_Preference]) -> str:
    """The steps of a fork from the most wanted down, until one that can always be taken."""
    chances = []
    for step in steps:
        chances += [step, step._replace(value=0, when="")] if step.when else [step]
    said = []
    for step in sorted(chances, key=lambda step: -(step.value or 0)):  # The first wins a tie.
        words = [f"take {step.name}", *["if you may"] * step.may_be_shut]
        said.append(" ".join([*words, f"when {step.when}"] if step.when else words))
        if not (step.when or step.may_be_shut):
            break
    return ", or else ".join(said)


def _by_number(steps: list[_Preference]) -> str:
    said = [
        f"{step.name} {'as written' if step.value is None else step.value}"
        + (f" when {step.when}" if step.when else "")
        for step in steps
    ]
    return f"take the step that you prefer most: {'; '.join(said)}"


def _smartly(weights: Weights) -> str:
    values: dict[str, int] = weights._asdict()
    sizes = {name: abs(values[name]) * size for name, (*_, size) in _LEANINGS.items()}
    leanings = sorted((name for name in sizes if sizes[name]), key=lambda name: -sizes[name])
    favored = [_LEANINGS[name][:2][values[name] > 0] for name in leanings[:3]]
    favored.sort(key=lambda words: words.startswith("those"))  # They read better at the end.
    sentences = ["strike where you expect to add the most wounds"]
    if favored:
        sentences.append(f"Favor {listing(favored)}")
    if values["attackers"]:
        sentences.append("Gang up" if values["attackers"] > 0 else "Don't crowd one foe")
    elif not favored:
        sentences.append("Don't pile onto a foe who is about to fall")
    return ". ".join(sentences)


def _how_to_use(choice: KeyChoice, option: Condition, title: str, has_days: bool) -> str:
    if choice.key == "prefer":
        return f"ignore the targets that {title} prefers"
    if option == NEVER:
        return f"never use {title}"
    if option.written:
        link = "and also" if option.either else "but only"
        where = "on whoever" if choice.key == "use_on" else "when"
        return f"use {title} as written, {link} {where} {_tests(choice, option)}"
    if choice.key == "use_on":
        whom = "anyone" if option == ALWAYS else f"whoever {_tests(choice, option)}"
        return f"use {title} on {whom}"
    if option == ALWAYS:
        return f"use {title} at the first chance"
    texts = [choice.tests[test].text for test, _ in option.tests]
    if texts == [LAST_FIGHT]:
        return f"keep {title} for the last fight{' of the day' * has_days}"
    return f"use {title} only when {_tests(choice, option)}"


def _tests(choice: KeyChoice, option: Condition) -> str:
    parts = []
    for test, n in option.tests:
        nouns = {f"{noun}s": counted(n, noun) for noun in ("fight", "hit", "wound", "attacker")}
        parts.append(choice.tests[test].words.format(n=n, dice=dice(n), **nouns))
    return (" or " if option.either else " and ").join(parts)
