"""The scenarios that are timed, each with an answer to check against."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import sim
from benchmarks.race import Contender, timed

SCENARIOS = Path(__file__).parents[1] / "scenarios"


class Workload(NamedTuple):
    name: str
    scenario: Any
    figure: str
    answer: float
    sd: float  # of one trial
    trials: int  # about a quarter of a second's worth
    answer_trials: float = math.inf  # if the answer was itself sampled

    def check(self, found: float, trials: float = math.inf) -> None:
        error = self.sd * math.sqrt(1 / trials + 1 / self.answer_trials)
        if not abs(found - self.answer) <= 5 * error + 1e-6:
            raise AssertionError(f"{self.name}: {self.figure} is {found}, not {self.answer}")

    def run(self, threads: int = 1, **options: Any) -> tuple[float, dict[str, Any]]:
        """The seconds that `sim.run` takes, and its checked summary."""
        options = {"trials": self.trials} | options
        seconds, result = timed(lambda: sim.run(self.scenario, threads=threads, **options))
        row = result.summary.row(0, named=True)
        self.check(row[self.figure], row["trials"] or math.inf)
        return seconds, row

    def sampled(self, threads: int = 1, longer: int = 1) -> Contender:
        trials = self.trials * longer
        return lambda: self.run(threads, trials=trials)[0] / trials * 1e9


HERO, GOBLIN = (3, 1), (2, 1)  # dice and armor
_PLAIN = {"hero": {"dice": 3, "armor": "leather"}, "goblin": {"dice": 2, "armor": "leather"}}


def plain_fight(heroes: int, goblins: int, **more: Any) -> dict[str, Any]:
    fight = {"heroes": {"hero": heroes}, "foes": {"goblin": goblins}, **more}
    return {"combatants": _PLAIN, "fight": fight}


_PARTY = {
    "specialties": {
        "parry": {"wild": "defend"},
        "smite": {"wild": "unblockable", "uses": 2},
        "last_stand": {"bonus_dice": 1, "when": {"wounded": True, "outnumbered": True}},
        "keen_edge": {"faces": {6: ["hit", "hit"]}},
        "lucky": {"reroll": [1]},
        "tough": {"toughness": 1},
        "charge": {"bonus_dice": 2, "when": {"first_turn": True}},
    },
    "combatants": {
        "hero": _PLAIN["hero"],
        "fighter": {
            "like": "hero",
            "weapon": {"kind": "heavy", "favorite": True},
            "specialties": ["favorite_weapon", "heavy_weapon"],
        },
        "cleric": {
            "like": "hero",
            "specialties": ["smite", "tough"],
            "healing": {"uses": 2, "dice": 2, "who": "ally"},
        },
        "ranger": {"like": "hero", "specialties": ["keen_edge", "parry"]},
        "thief": {"like": "hero", "specialties": ["lucky", "last_stand"]},
        "goblin": _PLAIN["goblin"],
        "orc": {"like": "hero", "specialties": ["charge"]},
    },
    "fight": {
        "heroes": ["fighter", "cleric", "ranger", "thief"],
        "foes": {"orc": 2, "goblin": 4},
        "tactics": {"heroes": "random", "foes": "random"},
    },
}
_STEPS = [{"foes": {"goblin": 2}}, {"rest": 1}, {"foes": {"goblin": 3}}, {"foes": "goblin"}]
_ADVENTURE = {"combatants": _PLAIN, "adventure": {"heroes": {"hero": 2}, "steps": _STEPS}}
_MIRROR = plain_fight(50, 0, foes={"hero": 50})
_ON_THE_WEAKEST = plain_fight(4, 6, tactics={"heroes": "weakest", "foes": "weakest"})

# From icepool.
POOL = Workload("roll 7 keep 4", {"pool": "7k4"}, "mean", 18.4027563, 2.94, 100_000_000)
EXPLODING = Workload("20d10!!kh10", {"pool": "20d10!!kh10"}, "mean", 90.8650782, 15.4, 5_000_000)
DUEL = Workload("duel", plain_fight(1, 1), "win", 0.94104652, 0.24, 16_000_000)
WEAKEST = Workload("4 v 6 on the weakest", _ON_THE_WEAKEST, "win", 0.09102017, 0.29, 2_000_000)
# From the C baseline.
FOUR_V_SIX = Workload("4 v 6", plain_fight(4, 6), "win", 0.56271, 0.5, 2_500_000, 60e6)
# From Wildkeep's own solver and long runs, so these catch only a change.
ADVENTURE = Workload("adventure", _ADVENTURE, "win", 0.23208056, 0.43, 2_500_000)
PARTY = Workload("party with specialties", _PARTY, "win", 0.496404, 0.5, 1_000_000, 100e6)
FIFTY = Workload("50 v 50", _MIRROR, "turns_mean", 8.42866, 2, 100_000, 5e6)

SAMPLED = (POOL, EXPLODING, DUEL, FOUR_V_SIX, PARTY, FIFTY, ADVENTURE)
