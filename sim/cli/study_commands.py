"""The commands that put a question to a scenario."""

import re
from pathlib import Path
from typing import Any

import click

import sim
from sim.cli.options import COMPUTING, FILE, SAVING, example, shared
from sim.cli.output import carry_out, progress_bar, show, tell, write_data


@click.command(
    epilog=example(
        "run scenarios/varl-vs-goblin.yaml",
        "run scenarios/varl-vs-goblin.yaml --sweep fight.foes.goblin=1..4 --method exact",
    )
)
@click.argument("file", type=FILE)
@shared("set", "sweep", "trials", "precision", *COMPUTING, "save-trials", *SAVING)
def run(file: Path, **options: Any) -> None:
    """Work out the odds of a scenario."""
    carry_out(sim.run, file, **options)


@click.command(
    epilog=example("pool 4d6kh3", "pool 7k4 --difficulty 18", "pool --roll 1..10 --keep 1..10")
)
@click.argument("dice", nargs=-1)
@click.option(
    "--roll", metavar="N", help="Kannagara's first number. Ranges such as 1..10 make a table."
)
@click.option("--keep", metavar="N", help="Kannagara's second number.")
@click.option("--difficulty", metavar="N", help="The total to meet or beat.")
@shared("set", "sweep", "trials", "precision", *COMPUTING, "save-trials", *SAVING)
def pool(dice: tuple[str, ...], **options: Any) -> None:
    """Roll a pool, without a file. It is saved only with --out or --save-trials."""
    given = {key: options.pop(key) for key in ("roll", "keep", "difficulty")}
    numbers = {key: value for key, value in given.items() if value is not None}
    if not dice and not {"roll", "keep"} <= numbers.keys():
        raise click.UsageError("give dice such as 4d6kh3 or 7k4, or both --roll and --keep")
    swept = {key: value for key, value in numbers.items() if re.search(r"\.\.|,|…", value)}
    fixed = {key: value for key, value in numbers.items() if key not in swept}
    title = " ".join(dice) or f"Roll {numbers['roll']}, keep {numbers['keep']}"
    scenario = {"name": title[:100], "pool": fixed | ({"dice": " ".join(dice)} if dice else {})}
    options["sweep"] = [*(f"pool.{key}={value}" for key, value in swept.items()), *options["sweep"]]
    carry_out(sim.run, scenario, saves=options["save_trials"], **options)


@click.command(
    epilog=example(
        "compare scenarios/fighter-builds.yaml",
        "compare scenarios/fighter-builds.yaml --round-robin",
    )
)
@click.argument("file", type=FILE)
@click.option(
    "--margin",
    metavar="SHARE",
    default="1%",
    show_default=True,
    help="Smaller differences are trifles.",
)
@click.option("--round-robin", is_flag=True, help="Also set the builds against each other.")
@shared("set", "trials", "precision", *COMPUTING, *SAVING)
def compare(file: Path, **options: Any) -> None:
    """Rank builds, and appraise each specialty."""
    carry_out(sim.compare, file, **options)


@click.command(epilog=example("rulings scenarios/varl-vs-goblin.yaml --set fight.foes.goblin=3"))
@click.argument("file", type=FILE)
@shared("set", "trials", "precision", *COMPUTING, *SAVING)
def rulings(file: Path, **options: Any) -> None:
    """Find which open rules and tactics matter."""
    carry_out(sim.rulings, file, **options)


@click.command(
    epilog=example(
        "tune scenarios/party-fight.yaml --sweep fight.foes.goblin=1..8 --goal win=70%..85%"
    )
)
@click.argument("file", type=FILE)
@click.option(
    "--goal", metavar="FIGURE=RANGE", multiple=True, help="Such as win=70%..85%. May be repeated."
)
@shared("set", "sweep", "cap", *COMPUTING, *SAVING)
def tune(file: Path, **options: Any) -> int:
    """Find the swept settings that meet some goals."""
    return 0 if carry_out(sim.tune, file, **options).info["met"] else 1


@click.command(epilog=example("diff old.yaml new.yaml"))
@click.argument("old", type=FILE)
@click.argument("new", type=FILE)
@shared("set", "sweep", "trials", "precision", *COMPUTING, *SAVING)
def diff(old: Path, new: Path, **options: Any) -> None:
    """See what a change to a scenario did."""
    carry_out(sim.diff, old, new, **options)


@click.command(epilog=example("check scenarios/*.yaml"))
@click.argument("files", nargs=-1, required=True, type=FILE)
@shared("set", "sweep", "cap", *COMPUTING, "format")
def check(files: tuple[Path, ...], format: str, **options: Any) -> int:
    """Validate files, and hold them to their `expect` ranges."""
    import polars as pl

    from sim.report import formats
    from sim.study.check import check as check_file

    status, summaries = 0, []
    for file in files:
        try:
            with progress_bar():
                result = check_file(file, **options)
        except sim.ScenarioError as error:
            for problem in error.problems:
                tell(str(problem))
            status = 2
            continue
        status = max(status, 0 if result.info["met"] else 1)
        if format in ("json", "csv"):
            summaries.append(pl.DataFrame({"file": [str(file)]}).join(result.summary, how="cross"))
        else:
            write_data("\n" * (file != files[0]))
            result.info["title"] = str(file)
            show(result, format)
    if format in ("json", "csv"):
        rows = pl.concat(summaries or [pl.DataFrame()], how="diagonal_relaxed")
        write_data((formats.to_json if format == "json" else formats.to_csv)(rows))
    return status
