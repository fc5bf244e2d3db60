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
_POLL_MS = 250  # between looks of our own: a network drive sends no notice of changes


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
        # Stamped first, so that a save in the middle of an answer brings another.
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
    """Folders are watched, and not files: an editor that saves by renaming makes a new file."""
    from watchfiles import watch

    folders = {file.resolve().parent for file, stamp in before.items() if stamp} or {Path.cwd()}
    notices = watch(
        *folders,
        watch_filter=None,
        recursive=False,
        step=_SETTLE_MS,
        rust_timeout=_POLL_MS,
        yield_on_timeout=True,
    )
    known = set(_stamps(_scenario_files(scenarios)))
    changed = list[Path]()
    for _ in notices:
        came = set(_stamps(_scenario_files(scenarios))) - known
        if changed := [*came, *(file for file in before if _stamp(file) != before[file])]:
            break
    return changed
