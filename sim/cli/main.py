"""The `sim` command and its subcommands."""

import atexit
import logging
import os
import sys
from contextlib import suppress
from functools import partial
from typing import NoReturn

import click

from sim.cli import other_commands, pool_command, study_commands
from sim.cli.flags import example
from sim.cli.process import Messages, exit_status, guarded, note_ctrl_c
from sim.version import __version__

# In the order of `sim --help`.
_COMMANDS = [*study_commands.COMMANDS, pool_command.pool, *other_commands.COMMANDS]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> int:
        # Click itself would take an EOFError for Ctrl-C, and exit 1 on any broken pipe.
        return exit_status(partial(super().invoke, ctx))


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
    """Run a command line, and return its exit status."""
    log, messages = logging.getLogger("sim"), Messages()
    log.addHandler(messages)
    try:
        return exit_status(lambda: cli.main(arguments, prog_name="sim", standalone_mode=False))
    finally:
        log.removeHandler(messages)


def main() -> NoReturn:
    """Run the process's command line, and end the process."""
    note_ctrl_c()
    sys.stdout, sys.stderr = guarded(sys.stdout), guarded(sys.stderr)
    status = run_command()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # All files are closed by now. An orderly exit would wait for any thread that is compiling, and
    # then take a tenth of a second to tear down LLVM.
    atexit._run_exitfuncs()
    os._exit(status)
