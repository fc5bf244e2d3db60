"""What a designer asks of one fight or adventure: who wins, which step is the killer, and the loot.

A foe or a step that few trials come to is always named with how few.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import polars as pl

from sim.analysis.figures import counter_means
from sim.analysis.step_figures import BLOCKS, with_stops
from sim.engine.oracle.plan import Adventure, Block, path_text, walk
from sim.scenario.planning.describe import hurt_text, side_text
from sim.wording import how_often, listing, percent

Row: TypeAlias = Mapping[str, Any]

MOST_COUNTERS = 3  # that get a sentence, a histogram and a chart
_ROUNDING = 1e-9
_NEARLY_ALL = 0.9  # If fewer of the parties enter a step, its sentence says how many.
_SURE = 0.1  # A share with a wider interval rests on too few plays to get a sentence.
_NOTABLE = 0.01  # A smaller share of setbacks gets no sentence of its own.
_TAIL = 0.1  # of the parties, that "most" leaves out at each end


def fight_findings(tables: Mapping[str, pl.DataFrame], plan: Adventure) -> list[str]:
    """From the tables of one cell."""
    row = tables["summary"].row(0, named=True)
    if plan.in_steps:
        verb = "gets" if len(plan.heroes) == 1 else "get"
        feat = f"{side_text(plan.heroes)} {verb} through the adventure"
        more = list(_Steps(tables["steps"], plan).findings())
    else:
        feat, more = _lone_fight(plan, tables["combatants"])
    turns = row["turns_mean"]
    length = f", in {turns:.1f} turns on average" if turns >= 0.05 else ""
    answer = f"{feat} {how_often(row['win'], row['trials'])}{length}. {hurt_text(plan.combatants)}"
    return [answer.rstrip(), *more, *_counters(tables["summary"], tables["distributions"])]


def _lone_fight(plan: Adventure, combatants: pl.DataFrame) -> tuple[str, list[str]]:
    """What the heroes do when they win; and a sentence on the foes who aren't always there."""
    fight = plan.fights[0]
    foes = combatants.filter(side="foes").group_by("name", maintain_order=True)
    met = dict(foes.agg(pl.max("present")).rows())
    always = [foe for foe in fight.foes if met.get(foe.name, 0) > 1 - _ROUNDING]
    heroes = plan.heroes + fight.allies
    ending = "s" if len(heroes) == 1 else ""
    if always and fight.win_when is None:
        feat = f"beat{ending} {side_text(always)}"
    else:
        feat = f"win{ending} the fight" + (f" against {side_text(always)}" if always else "")
    others = [
        f"{name} takes part in {percent(share) if share else 'none'} of the fights"
        for name, share in met.items()
        if name not in {foe.name for foe in always}
    ]
    return f"{side_text(heroes)} {feat}", [f"{listing(others)}."] if others else []


class _Steps:
    """Sentences about an adventure's rooms, which are the steps that hold no others.

    A room's `caught_by` is the path of the nearest list around it that has a `failure`, if any.
    """

    def __init__(self, steps: pl.DataFrame, plan: Adventure) -> None:
        catchers = {
            path_text(inner): path_text(path)
            for path, step in walk(plan.steps)
            if isinstance(step, Block) and step.failure is not None
            for inner, _ in walk(step.steps, path)
        }
        steps = steps.with_columns(
            pl.Series("caught_by", [catchers.get(path) for path in steps["path"]], pl.String)
        )
        rooms = steps.filter(~pl.col("kind").is_in(BLOCKS), pl.col("entered") > 0)
        rooms = with_stops(rooms).sort("stops", descending=True, maintain_order=True)
        self._rooms = rooms.filter(pl.col("kind") != "retreat").to_dicts()
        self._retreats = rooms.filter(kind="retreat").to_dicts()
        self._namesakes = set(steps.filter(pl.col("what").is_duplicated())["what"])

    def findings(self) -> Iterator[str]:
        deadly = [room for room in self._rooms if room["stops"] > 0]
        killers = [room for room in deadly if room["stops_hi"] >= deadly[0]["stops_lo"]]
        if killers:
            lists = dict.fromkeys(room["caught_by"] for room in killers if room["caught_by"])
            failures = listing(f"step {path}'s failure" for path in lists)
            yield self._killers(killers) + (f" They may go on from {failures}." if lists else "")
        sure = [r for r in self._rooms if r["won_hi"] - r["won_lo"] < _SURE or r in killers]
        worst = max(sure, key=lambda room: room["stopped"], default=None)
        if worst and all(worst["stopped_lo"] > room["stopped_hi"] for room in killers or [worst]):
            yield f"{self._name(worst)} is worse to meet: it {_fate([worst])} {_toll(worst)}."
        yield from self._setbacks([room for room in sure if room["kind"] == "fight"])
        if self._retreats:
            first, share = self._retreats[0], sum(step["stops"] for step in self._retreats)
            where = "most often at" if len(self._retreats) > 1 else "at"
            name = self._name(first, "step")
            yield f"{percent(min(share, 1))} of parties turn back, {where} {name}."
        if others := [room for room in sure if room not in killers]:
            yield self._cost(others, "other " if killers else "")

    def _name(self, step: Row, noun: str = "Step") -> str:
        if step["name"] and step["what"] not in self._namesakes:
            return str(step["name"])
        return f"{noun} {step['path']} ({step['what']})"

    def _killers(self, killers: Sequence[Row]) -> str:
        """The room that stops most parties, or the several that are too close to tell apart."""
        if len(killers) == 1:
            return (
                f"{self._name(killers[0])} {_fate(killers)} the most parties: {_toll(killers[0])}."
            )
        each = listing((f"{self._name(room, 'step')} with {_toll(room)}" for room in killers), 4)
        return f"These {_fate(killers).removesuffix('s')} the most parties, about equally: {each}."

    def _setbacks(self, fights: Sequence[Row]) -> Iterator[str]:
        """The fight that is most often lost by a party that goes on."""

        def setbacks(fight: Row) -> float:
            return float(1 - fight["won"] - fight["stopped"])

        if fights and setbacks(worst := max(fights, key=setbacks)) >= _NOTABLE:
            lost = _toll(worst, round(setbacks(worst), 12))
            yield f"{self._name(worst)} is lost by {lost}, but the adventure goes on."

    def _cost(self, rooms: Sequence[Row], other: str) -> str:
        dearest = max(rooms, key=lambda room: room["dice_lost_mean"])
        if (dice := dearest["dice_lost_mean"]) < 1.05:
            return f"No {other}step costs more than a die, on average."
        share = dearest["entered"]
        few = f", for the {percent(share)} of parties that get there" if share < _NEARLY_ALL else ""
        name = self._name(dearest, "step")
        return f"No {other}step costs more than {name}: {dice:.1f} dice on average{few}."


def _fate(rooms: Sequence[Row]) -> str:
    """The verb for these rooms. One only "stops" a party that flees, or loses but lives."""
    deadly = all(room["wiped_out"] >= 0.99 * room["stopped"] for room in rooms)
    return "kills" if deadly and not any(room["caught_by"] for room in rooms) else "stops"


def _toll(room: Row, share: float | None = None) -> str:
    """A share of its plays, by default that of the parties that it stops."""
    amount = percent(round(room["stopped"], 12) if share is None else share)
    entered = room["entered"]
    few = f" ({percent(entered)} of parties get there)" if entered < _NEARLY_ALL else ""
    repeats = room["played_mean"] > entered + _ROUNDING
    return f"{amount} of those who enter{', at each visit' if repeats else ''}{few}"


def varying_counters(summary: pl.DataFrame, distributions: pl.DataFrame) -> list[str]:
    """The party's counters that don't end the same in every trial, in the file's order."""
    names = (name.removesuffix("_mean") for name in counter_means(summary.columns))
    return [name for name in names if len(distributions.filter(measure=name)) > 1]


def _counters(summary: pl.DataFrame, distributions: pl.DataFrame) -> Iterator[str]:
    said = []
    for name in varying_counters(summary, distributions)[:MOST_COUNTERS]:
        found, mean = distributions.filter(measure=name), summary[f"{name}_mean"][0]
        up_to = found["share"].cum_sum()
        low, high = (found["value"].filter(up_to >= end)[0] for end in (_TAIL, 1 - _TAIL))
        usual = f"{low:,} to {high:,}" if low < high else f"{low:,}"
        amount = f"{mean:,.{0 if mean >= 10 else 1 if mean >= 1 else 2}f}"
        said.append(f"{amount} {name} (most with {usual})")
    if said:
        yield f"Win or lose, parties end with an average of {listing(said)}."
