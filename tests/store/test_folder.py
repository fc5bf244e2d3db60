import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

import sim
from sim.store import files
from sim.store.files import locked
from sim.store.result import FORMAT_VERSION
from tests.support import DUEL, assert_same_tables, fight, refusal, write

FIXTURES = Path(__file__).parent / "fixtures"


def saved(**options):
    return sim.run(DUEL, **{"trials": 1000, "out": "saved"} | options)


def edit_record(**changes):
    record = Path("saved/run.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | changes))


def test_nothing_is_written_without_out(here):
    sim.run(DUEL, trials=10)
    assert list(here.iterdir()) == []


def test_a_folder_opens_as_it_was_returned(here):
    result, opened = saved(), sim.open_result("saved")
    assert_same_tables(result, opened)
    assert result.info == opened.info
    assert sorted(path.stem for path in (here / "saved").iterdir()) == [
        "combatants",
        "distributions",
        "run",
        "summary",
    ]
    assert opened.info["scenario"]["rules"]["defends"] == "per_turn"


def test_a_finished_run_is_reused_and_says_so(cli, here):
    first = cli("run", DUEL, "--trials", 1000)
    (summary,) = here.glob("results/varl-vs-goblin-*/summary.parquet")
    written = summary.stat().st_mtime_ns
    again = cli("run", DUEL, "--trials", 1000, "--threads", 1)
    assert (again.out, summary.stat().st_mtime_ns) == (first.out, written)
    assert "already finished" in again.err


def test_all_that_decides_the_numbers_names_the_folder(cli, here):
    for more in (
        [],
        ["--seed", 1],
        ["--save-trials"],
        ["--set", "rules.engage=1"],
        ["--method", "exact"],
    ):
        cli("run", DUEL, "--trials", 100, *more)
    cli("rulings", DUEL, "--trials", 100)
    assert len(list((here / "results").iterdir())) == 6


def test_force_replaces_a_different_run_and_leaves_other_files():
    saved(save_trials=True)
    notes = [write("saved/notes.txt", "mine"), write("saved/trials/mine.parquet", "mine")]
    assert "--force" in refusal(fight(), trials=10, out="saved")
    assert_same_tables(
        sim.run(fight(), trials=10, out="saved", force=True), sim.open_result("saved")
    )
    assert [path.read_text() for path in notes] == ["mine", "mine"]
    assert not list(Path("saved/trials").glob("part-*"))


@pytest.mark.parametrize("name", ["run.json", "summary.parquet"])
def test_even_force_spares_a_file_that_is_not_ours(name):
    theirs = write(f"saved/{name}", "{}")
    assert "not Wildkeep's" in refusal(DUEL, out="saved", force=True)
    assert theirs.read_text() == "{}"


@pytest.mark.parametrize(
    "name", ["summary.parquet", "combatants.parquet", "trials/part-000000.parquet"]
)
@pytest.mark.parametrize(
    "harm", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9])]
)
def test_damage_is_noticed_and_mended_by_running_again(name, harm):
    whole = saved(save_trials=True)
    harm(Path("saved", name))
    assert name in refusal("saved", sim.open_result)
    saved(save_trials=True)
    assert_same_tables(sim.open_result("saved"), whole)


def test_a_second_run_on_a_busy_folder_stops(cli, here):
    (here / "busy").mkdir()
    with locked(here / "busy"):
        ran = cli("run", DUEL, "--out", "busy", "--force")
    assert (ran.status, "another run" in ran.err, list((here / "busy").iterdir())) == (3, True, [])


@pytest.mark.slow
def test_another_engine_version_opens_but_is_neither_reused_nor_replayed(cli):
    saved()
    edit_record(engine_version=0)
    assert cli("show", "saved").status == cli("report", "saved").status == 0
    assert "engine version 0" in refusal("saved", sim.replay)
    assert "different run" in refusal(DUEL, trials=1000, out="saved")


def test_a_newer_format_is_refused():
    saved()
    edit_record(format_version=FORMAT_VERSION + 1)
    assert "newer Wildkeep" in refusal("saved", sim.open_result)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("kind", ["run", "compare", "rulings", "tune", "diff"])
@pytest.mark.slow
def test_every_format_version_opens_whole(cli, version, kind):
    folder = shutil.copytree(FIXTURES / f"format-{version}" / kind, "old")
    result = sim.open_result(folder)
    for path in Path(folder).glob("*.parquet"):
        assert result.tables[path.stem].equals(pl.read_parquet(path))
    assert result.findings[0] in " ".join(cli("show", folder).out.split())
    assert cli("report", folder).status == 0
    assert len(sim.run(result.info["input"]["scenario"], trials=10).summary)
    if kind == "run":
        assert len(result.trials.collect()) == result.summary["trials"].sum()


@pytest.mark.parametrize("key", ["wildkeep", "source"])
def test_a_run_from_another_wildkeep_is_played_again(key):
    edit_record(versions=saved().info["versions"] | {key: "0.0.1"}, findings=["Stale."])
    assert "Stale." not in saved().findings


def test_force_plays_a_finished_run_again():
    saved()
    edit_record(findings=["Stale."])
    assert saved().findings == ["Stale."]
    assert "Stale." not in saved(force=True).findings


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("text", [None, "", "\0\0\0", '{\n "for', "{}"])
def test_force_mends_a_folder_whose_record_is_lost(text, released):
    if released:
        shutil.copytree(FIXTURES / "format-1" / "run", "saved")
    else:
        saved(save_trials=True)
    record, mine = Path("saved/run.json"), write("saved/notes.parquet", "mine")
    record.unlink() if text is None else record.write_text(text)
    assert "run.json" in refusal("saved", sim.open_result)
    message = refusal(DUEL, out="saved")
    assert "damaged: run.json" in message
    assert "--force" in message
    assert_same_tables(saved(force=True), sim.open_result("saved"))
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("kind", ["run", "compare", "rulings", "tune", "diff"])
def test_a_record_that_lacks_a_key_is_called_damaged(kind):
    record = Path(shutil.copytree(FIXTURES / "format-1" / kind, "old"), "run.json")
    whole = json.loads(record.read_text())
    for key in whole.keys() - {"format", "tables", "cycles"}:
        record.write_text(json.dumps({k: value for k, value in whole.items() if k != key}))
        assert f"run.json lacks '{key}'" in refusal("old", sim.open_result)


def test_the_record_says_when_and_how_long():
    record = saved().record
    assert abs(datetime.now(UTC) - datetime.fromisoformat(record.created)) < timedelta(hours=1)
    assert record.seconds > 0
    assert record.info() == sim.open_result("saved").info


def test_a_file_that_a_scanner_holds_is_renamed_once_it_lets_go(monkeypatch):
    refusals, rename = [PermissionError(), PermissionError()], Path.replace

    def held(path, target):
        if refusals:
            raise refusals.pop()
        return rename(path, target)

    monkeypatch.setattr(Path, "replace", held)
    files.write_whole(Path("table"), b"whole")
    assert Path("table").read_bytes() == b"whole"
