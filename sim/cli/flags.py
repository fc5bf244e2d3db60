"""The flags that commands share. The studies check their values."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import click

from sim.catalog import OUT, Option, Study

F = TypeVar("F", bound=Callable[..., Any])
Flag: TypeAlias = Callable[[Any], Any]  # as `click.option` makes it

PATH = click.Path(path_type=Path)


def file_flag(name: str, suffix: str, help: str) -> Flag:
    """A flag for a file to write. Its suffix is checked, to catch a slip like `--csv game.yaml`."""

    def checked(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
        if path and path.suffix.lower() != suffix:
            raise click.BadParameter(f"the file's name must end in {suffix}")
        return path

    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option(name, metavar="FILE", type=kind, callback=checked, help=help)


FORMAT = click.option(
    "--format",
    type=click.Choice(["table", "json", "csv", "markdown"], case_sensitive=False),
    default="table",
    show_default=True,
    help="How to print the result.",
)
CSV = file_flag("--csv", ".csv", "Also write the summary to a file for spreadsheets.")
FORCE = click.option(
    "--force", is_flag=True, help="Replace a file even though Wildkeep did not write it."
)
LAYOUT = (
    click.option("--rows", metavar="PATH", help="Lay a sweep out as a grid, with this path down."),
    click.option(
        "--columns", metavar="PATH", help="Lay a sweep out as a grid, with this path across."
    ),
    click.option(
        "--figure", metavar="NAME", help="The figure to show for a sweep, such as turns_mean."
    ),
)


def flags_of(study: Study, *names: str) -> list[Flag]:
    """The flags of the study's options with these names, or of all its options."""
    return [_flag(option) for option in study.options if not names or option.name in names]


def _flag(option: Option) -> Flag:
    repeats = " May be repeated." if option.repeats else ""
    default = f"  [default: {option.default}]" if option.default else ""
    return click.option(
        option.flag,
        metavar=option.metavar,
        is_flag=option.metavar is None,
        multiple=option.repeats,
        type=PATH if option == OUT else None,
        help=option.help + repeats + default,
    )


def with_flags(*flags: Flag) -> Callable[[F], F]:
    """Give a command these flags, in this order."""

    def decorate(command: F) -> F:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user typed. The study has its own defaults for the rest."""
    return {name: value for name, value in options.items() if value is not None}


def example(*lines: str) -> str:
    """The end of a command's help. Click leaves a paragraph unwrapped after a backspace."""
    return "\b\nExamples:\n" + "\n".join(f"  sim {line}" for line in lines)
