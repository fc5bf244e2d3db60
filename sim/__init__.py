"""Wildkeep: odds and balance for tabletop dice games. Only the names in `__all__` are public."""

from importlib import import_module

from sim.version import __version__

TYPE_CHECKING = False  # Importing `typing` would delay the command's handling of Ctrl-C.
if TYPE_CHECKING:
    from collections.abc import Callable

    from sim.api import Result, open_result
    from sim.errors import ScenarioError
    from sim.narration.replay import replay
    from sim.narration.result import Replay
    from sim.studies.several import open_results

    balance: Callable[..., Result]
    check: Callable[..., Result]
    compare: Callable[..., Result]
    diff: Callable[..., Result]
    parties: Callable[..., Result]
    play: Callable[..., Result]
    ratings: Callable[..., Result]
    rulings: Callable[..., Result]
    run: Callable[..., Result]
    tune: Callable[..., Result]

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
    "play",
    "ratings",
    "replay",
    "rulings",
    "run",
    "tune",
]

# Imported on first use, so that `sim --help` doesn't wait for Numba and Polars. The other names
# are studies.
_HOMES = {
    "Replay": "narration.result",
    "Result": "api",
    "ScenarioError": "errors",
    "open_result": "api",
    "open_results": "studies.several",
    "replay": "narration.replay",
}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f"sim.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module("sim.api").public_function(name)
    raise AttributeError(f"module 'sim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
