"""The tables that every comparison of builds has, of heroes and of personae alike."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from sim.analysis import ranking
from sim.analysis.intervals import Estimate
from sim.execution.paired import Scored


class Comparison:
    """Some builds against the same opponents. The variant after them is what `gain` is over."""

    def __init__(
        self, names: Sequence[str], opponents: Sequence[str], scored: Scored, figure: str
    ) -> None:
        self.names, self.opponents, self.scored, self.figure = names, opponents, scored, figure
        self.order = ranking.best_first(scored.mean, len(names))
        self.baseline = float(scored.mean.means[len(names)])
        # By opponent, part of the estimate, and build.
        self._estimates = np.array([scores.estimate() for scores in scored.each()])
        self.by_opponent = self._estimates[:, 0]

    def summary(self, margin: float, described: Mapping[str, Any]) -> pl.DataFrame:
        """A row a build, best first. `described` has the columns that say what each is."""
        count, mean, names = len(self.names), self.scored.mean, self.names
        betters = ranking.dominators(mean, self.scored.each(), len(self.opponents), count, margin)
        columns = {
            "build": names,
            **described,
            **ranking.standings(mean, count, self.figure, margin),
            **Estimate(*(part[:count, count] for part in mean.leads())).columns("gain"),
            "worst": self.by_opponent.min(axis=0),
            "worst_opponent": [self.opponents[k] for k in self.by_opponent.argmin(axis=0)],
            "dominated_by": [None if k is None else names[k] for k in betters],
        }
        return pl.DataFrame(columns, schema_overrides={"dominated_by": pl.String})[self.order]

    def matchups(self) -> pl.DataFrame:
        by_build = self._estimates[:, :, self.order].transpose(1, 2, 0).reshape(3, -1)
        columns = {
            "build": [self.names[build] for build in self.order for _ in self.opponents],
            "opponent": list(self.opponents) * len(self.order),
            **Estimate(*by_build).columns(self.figure),
        }
        return pl.DataFrame(columns)
