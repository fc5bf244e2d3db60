"""Options that mean the same in every command. The studies check their values."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(dir_okay=True, path_type=Path)
FOLDER = click.Path(path_type=Path)


def ending_in(suffix: str) -> Callable[[click.Context, click.Parameter, Path | None], Path | None]:
    """A callback for a file to write. A scenario's name after a bare --csv must not cost it."""

    def checked(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
        if path and path.suffix.lower() != suffix:
            raise click.BadParameter(f"the file's name must end in {suffix}")
        return path

    return checked


_OPTIONS: dict[str, dict[str, Any]] = {
    "set": {
        "metavar": "PATH=VALUE",
        "multiple": True,
        "help": "Change one setting. May be repeated.",
    },
    "sweep": {
        "metavar": "PATH=VALUES",
        "multiple": True,
        "help": "Vary a setting: 1..5 or a,b,c. May be repeated.",
    },
    "trials": {"metavar": "N", "help": "Trials for each cell.  [default: 1,000,000]"},
    "precision": {
        "metavar": "SHARE",
        "help": "In place of --trials: sample until each interval is within this, such as 0.1%.",
    },
    "seed": {
        "metavar": "N",
        "default": "0",
        "show_default": True,
        "help": "Another seed gives other dice.",
    },
    "method": {
        "metavar": "[sample|exact]",
        "default": "sample",
        "show_default": True,
        "help": "Sample by rolling dice, or calculate exactly.",
    },
    "threads": {"metavar": "N", "help": "Threads to use.  [default: all cores]"},
    "scheduler": {"metavar": "ADDRESS", "help": "Run on the Dask cluster at tcp://HOST:PORT."},
    "save-trials": {"is_flag": True, "help": "Also save a row for each trial."},
    "out": {
        "metavar": "DIR",
        "type": FOLDER,
        "help": "The result folder.  [default: results/NAME-HASH]",
    },
    "force": {"is_flag": True, "help": "Play again, and replace whatever run is in the folder."},
    "rows": {"metavar": "PATH", "help": "Lay a sweep out as a grid, with this path down."},
    "columns": {"metavar": "PATH", "help": "Lay a sweep out as a grid, with this path across."},
    "figure": {"metavar": "NAME", "help": "The figure to show for a sweep, such as turns_mean."},
    "csv": {
        "metavar": "FILE",
        "type": click.Path(dir_okay=False, path_type=Path),
        "callback": ending_in(".csv"),
        "help": "Also write the summary to a file for spreadsheets.",
    },
    "format": {
        "type": click.Choice(["table", "json", "csv", "markdown"], case_sensitive=False),
        "default": "table",
        "show_default": True,
        "help": "How to print the result.",
    },
}
_CAP = {"metavar": "N", "help": "The most trials for a cell.  [default: 10,240,000]"}

COMPUTING = ("seed", "method", "threads", "scheduler")
SAVING = ("out", "force", "format", "csv")
LAYOUT = ("rows", "columns", "figure")
RUNNING = ("set", "sweep", "trials", "precision", *COMPUTING, "save-trials", *SAVING, *LAYOUT)


def shared(*names: str) -> Callable[[F], F]:
    """Give a command these options. `cap` is --trials for a command that may stop early."""

    def decorate(command: F) -> F:
        for name in reversed(names):
            flag, settings = ("trials", _CAP) if name == "cap" else (name, _OPTIONS[name])
            command = click.option(f"--{flag}", **settings)(command)
        return command

    return decorate


def example(*lines: str) -> str:
    """The end of a command's help. Click leaves a paragraph unwrapped after a backspace."""
    return "\b\nExamples:\n" + "\n".join(f"  sim {line}" for line in lines)
