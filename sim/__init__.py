"""Wildkeep: odds and balance for tabletop dice games. Only the names in `__all__` are public."""

from importlib import import_module

from sim.version import __version__

TYPE_CHECKING = False  # `typing` takes a while to import, and `sim` can't yet catch Ctrl-C.
if TYPE_CHECKING:
    from sim.errors import ScenarioError
    from sim.narration.replay import Replay, replay
    from sim.store.result import Result, open_result
    from sim.studies.balance.study import balance
    from sim.studies.check import check
    from sim.studies.compare.study import compare
    from sim.studies.diff.study import diff
    from sim.studies.parties import parties
    from sim.studies.ratings.study import ratings
    from sim.studies.rulings import rulings
    from sim.studies.run import run
    from sim.studies.several import open_results
    from sim.studies.tune import tune

__all__ = [
    "Replay",
    "Result",
    "ScenarioError",
    "__version__",
    "balance",
    "check",
    "compare",
    "diff",
    "open_result",
    "open_results",
    "parties",
    "ratings",
    "replay",
    "rulings",
    "run",
    "tune",
]

# Imported on first use, so that `sim --help` doesn't wait for Numba and Polars.
_HOMES = {
    "Replay": "narration.replay",
    "Result": "store.result",
    "ScenarioError": "errors",
    "balance": "studies.balance.study",
    "check": "studies.check",
    "compare": "studies.compare.study",
    "diff": "studies.diff.study",
    "open_result": "store.result",
    "open_results": "studies.several",
    "parties": "studies.parties",
    "ratings": "studies.ratings.study",
    "replay": "narration.replay",
    "rulings": "studies.rulings",
    "run": "studies.run",
    "tune": "studies.tune",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'sim' has no attribute {name!r}")
    return getattr(import_module(f"sim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
