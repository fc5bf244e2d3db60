"""The entry point, and what each kind of ending means for the exit status."""

import atexit
import io
import logging
import os
import sys
from contextlib import suppress
from typing import NoReturn

import click

from sim.cli import (
    balance_commands,
    ci_commands,
    pool_command,
    result_commands,
    setup_commands,
    study_commands,
)
from sim.cli.options import example
from sim.cli.output import Messages, print_message
from sim.errors import NotFoundError, ScenarioError
from sim.version import __version__

NOT_MET, BAD_INPUT, FAULT, INTERRUPTED = 1, 2, 3, 130
_MOST_PROBLEMS = 100

# In the order of `sim --help`.
_COMMANDS = [
    *study_commands.COMMANDS,
    *pool_command.COMMANDS,
    *balance_commands.COMMANDS,
    *ci_commands.COMMANDS,
    *result_commands.COMMANDS,
    *setup_commands.COMMANDS,
]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> int:
        try:
            status = super().invoke(ctx) or 0
            sys.stdout.flush()
            return int(status)
        except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
            return 0


@click.group(
    cls=_Commands,
    commands=_COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=example("init my-game", "run my-game/varl-vs-goblin.yaml"),
)
@click.version_option(__version__, prog_name="Wildkeep")
def cli() -> None:
    """Odds and balance for Kannagara and the Oracle System."""


def run_command(arguments: list[str] | None = None) -> int:
    """Returns the exit status."""
    log, messages = logging.getLogger("sim"), Messages()
    log.addHandler(messages)
    try:
        return int(cli.main(arguments, prog_name="sim", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return BAD_INPUT
    except ScenarioError as error:
        for problem in error.problems[:_MOST_PROBLEMS]:
            print_message(str(problem))
        if len(error.problems) > _MOST_PROBLEMS:
            print_message(f"... and {len(error.problems) - _MOST_PROBLEMS:,} more problems")
        return NOT_MET if isinstance(error, NotFoundError) else BAD_INPUT
    except (OSError, MemoryError) as error:
        print_message(str(error) or "out of memory")
        return FAULT
    except (KeyboardInterrupt, click.Abort):
        print_message("Interrupted. Give the same command again to go on.")
        return INTERRUPTED
    finally:
        log.removeHandler(messages)


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    status = run_command()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # All files are closed by now. An orderly exit would wait for any thread that is compiling, and
    # then take a tenth of a second to tear down LLVM.
    atexit._run_exitfuncs()
    os._exit(status)
