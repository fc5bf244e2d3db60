"""How sharply the balancing studies look: their margin, and the trials that they spend."""

from sim.execution.options import Number, Options, option
from sim.scenario.syntax import scalars

DEFAULT_PRECISION = 0.005  # Each chance within half a point, and so each difference within one.
FIRST_GLANCE = 2_000  # trials, which settle most verdicts
CLOSE_CALL = 16  # times the usual trials, at most, for a verdict that is in doubt


def read_margin(margin: Number) -> float:
    return option("margin", _margin, margin)


def _margin(value: object) -> float:
    margin = scalars.real(value)
    if not 0 <= margin < 1:
        raise ValueError(f"must be from 0 to under 100%, such as 1% for one point, not {value}")
    return margin


def most_trials(options: Options) -> int:
    """For a close call. A number of trials that was asked for is never exceeded."""
    return options.fixed_trials * (CLOSE_CALL if options.precision else 1)


def with_trials(options: Options, trials: int) -> Options:
    return options._replace(trials=trials, precision=None)
