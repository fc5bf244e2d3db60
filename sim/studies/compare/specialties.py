"""What each specialty is worth: alone, beside each other one, and to the best build."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import polars as pl

from sim.analysis.intervals import Estimate
from sim.analysis.paired import Scores
from sim.analysis.ranking import best_first

Picked = tuple[str, ...]
NOT_EXERCISED = "not exercised"


class Appraisal(NamedTuple):
    """The scores of the builds and of the yardsticks, read as the worth of specialties."""

    specialties: Sequence[str]
    builds: Sequence[Picked]  # variants 0 to n - 1
    variants: Mapping[frozenset[str], int]  # the yardsticks
    scores: Scores
    margin: float

    def synergies(self) -> pl.DataFrame:
        """What a pair is worth beyond the sum of its two."""
        rows = []
        for one, other in combinations(self.specialties, 2):
            if not self._is_allowed(one, other):
                continue
            weights = {
                self._at(one, other): 1,
                self._at(one): -1,
                self._at(other): -1,
                self._at(): 1,
            }
            rows.append((one, other, *self.scores.contrast(weights)))
        numbers = dict.fromkeys(("synergy", "synergy_lo", "synergy_hi"), pl.Float64)
        return pl.DataFrame(
            rows, {"specialty": pl.String, "other": pl.String, **numbers}, orient="row"
        )

    def worths(self, idle: Mapping[str, str]) -> pl.DataFrame:
        """A row a specialty, best first. `idle` says why some could never act."""
        order, rows = best_first(self.scores, len(self.builds)), []
        count = len(self.specialties)
        usual = self.scores.leads()
        sure = self.scores.leads(among=count * (count + len(order) ** 2))
        for name in self.specialties:
            without = [build for build in order if name not in self.builds[build]]
            ban = Estimate(*(part[order[0], without[0]] if without else None for part in usual))
            worth = Estimate(*(part[self._at(name), self._at()] for part in usual))
            verdict = (
                NOT_EXERCISED if name in idle else self._verdict(name, order[0], without, sure)
            )
            row: dict[str, Any] = {
                "specialty": name,
                **worth.columns("worth"),
                **ban.columns("ban_loss"),
            }
            rows.append(row | {"verdict": verdict, "reason": idle.get(name)})
        kinds = {
            c: pl.String if c in ("specialty", "verdict", "reason") else pl.Float64 for c in rows[0]
        }
        return pl.DataFrame(rows, kinds).sort("worth", descending=True, maintain_order=True)

    def _verdict(self, name: str, best: int, without: list[int], sure: Estimate) -> str | None:
        if without and (sure.low[best, without] > self.margin).all():
            return "compulsory"
        partners = (o for o in self.specialties if o != name and self._is_allowed(name, o))
        company = [(), *((other,) for other in partners)]
        most = [sure.high[self._at(name, *others), self._at(*others)] for others in company]
        if max(most) > self.margin:
            return None
        return "harmful" if most[0] < -self.margin else "useless"

    def _is_allowed(self, one: str, other: str) -> bool:
        """Whether `never` lets them go together."""
        return frozenset((one, other)) in self.variants

    def _at(self, *picked: str) -> int:
        return self.variants[frozenset(picked)]
