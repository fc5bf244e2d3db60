"""--watch: answer again whenever a scenario, or a file that it includes, is saved."""

import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial, wraps
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

import click

from sim.cli.process import DONE, INTERRUPTED, NOT_MET, exit_status, print_message
from sim.errors import ScenarioError
from sim.wording import counted, listing

Command: TypeAlias = Callable[..., int | None]
Stamps: TypeAlias = dict[Path, tuple[int, ...]]

_SETTLE_MS = 20  # of quiet after a change, since an editor may save in several steps
_POLL_MS = 250  # The files are also polled, since a network drive sends no notice of changes.


def watchable(command: Command) -> Command:
    """Give --watch to a command whose scenarios are its argument `file` or `files`."""

    @click.option("--watch", is_flag=True, help="Answer again whenever a file is saved.")
    @wraps(command)
    def watched(watch: bool, **options: Any) -> int | None:
        return _watch(command, options) if watch else command(**options)

    return watched


def _watch(command: Command, options: dict[str, Any]) -> NoReturn:
    scenarios = list(options.get("files") or [options["file"]])
    while True:
        # The stamps come first, so that a save during an answer leads to another answer.
        stamps = _stamps(_files_read(scenarios))
        status = exit_status(partial(command, **options))
        if status == INTERRUPTED:
            raise click.exceptions.Exit(status)
        if status in (DONE, NOT_MET) and options.get("out"):
            options["replaces_result"] = True  # That folder now holds our own last answer.
        with suppress(OSError):  # An answer that ended in an error is still in the buffer.
            sys.stdout.flush()
        print_message(f"Watching {counted(len(stamps), 'file')}. Ctrl-C stops.")
        saved = listing(path.name for path in _wait_for_change(scenarios, stamps))
        print_message("")
        print_message(f"--- {saved} changed at {time.strftime('%H:%M:%S')} ---")


def _scenario_files(scenarios: Iterable[Path]) -> list[Path]:
    """A folder stands for the scenarios in it. If it can't be listed, the command says so."""
    from sim.studies.several import files_in

    try:
        return files_in(scenarios)
    except ScenarioError:
        return []


def _files_read(scenarios: Iterable[Path]) -> list[Path]:
    from sim.scenario.loading.includes import files_read

    return [read for file in _scenario_files(scenarios) for read in files_read(file)]


def _stamps(files: Iterable[Path]) -> Stamps:
    return {file.absolute(): _stamp(file) for file in files}


def _stamp(file: Path) -> tuple[int, ...]:
    """Changes when the file is saved, in place or by renaming another over it."""
    try:
        stat = file.stat()
    except (OSError, ValueError):
        return ()
    return stat.st_mtime_ns, stat.st_size, stat.st_ino


def _wait_for_change(scenarios: list[Path], before: Stamps) -> list[Path]:
    """The files that changed. Their folders are watched, since some editors save by renaming."""
    from watchfiles import watch

    known = set(_stamps(_scenario_files(scenarios)))
    while True:
        folders = {file.resolve().parent for file in before if _stamp(file)} or {Path.cwd()}
        with suppress(FileNotFoundError):  # A folder has just gone, as in `git switch`.
            for _ in watch(
                *folders,
                watch_filter=None,
                recursive=False,
                step=_SETTLE_MS,
                rust_timeout=_POLL_MS,
                yield_on_timeout=True,
            ):
                came = set(_stamps(_scenario_files(scenarios))) - known
                if changed := [*came, *(file for file in before if _stamp(file) != before[file])]:
                    return changed
