"""Users' text stays text, and numbers never look surer than they are."""

import csv
import io
from dataclasses import replace
from types import SimpleNamespace

import polars as pl
import pytest
from rich.console import Console

import sim
from sim.report.blocks import Table
from sim.report.provenance import footer
from sim.report.render.terminal import print_blocks
from sim.wording import percent, points, shell_word
from tests.report.extremes import LONG
from tests.support import duel_of, fight, write


@pytest.mark.parametrize("command", [["run", "--trials", 10], ["replay"]])
def test_terminal_markup_and_escape_codes(cli, command):
    ran = cli(*command, duel_of("[bold red]:smile: \x1b[2J"))
    assert "[bold red]:smile: \\x1b[2J" in ran.out
    assert "\x1b" not in ran.out + ran.err


def test_an_error_holds_no_escape_code(cli):
    assert "\x1b" not in cli("run", duel_of("a"), "--set", "\x1b[2J=1").err


def test_markdown(cli):
    ran = cli("run", duel_of("<b>|*x*[y](z)"), "--trials", 10, "--format", "markdown")
    assert r"| &lt;b&gt;\|\*x\*\[y\](z) | heroes |" in ran.out


@pytest.mark.parametrize("formula", ["=1+1", "+SUM(A1)", "-2+3", "@cmd"])
def test_csv_formulas(cli, formula):
    ran = cli(
        "run", duel_of("a"), "--sweep", f"name='{formula}',b", "--trials", 10, "--format", "csv"
    )
    assert [row["name"] for row in csv.DictReader(io.StringIO(ran.out))] == [f"'{formula}", "b"]


def test_folder_names(cli, here):
    cli("run", duel_of("../../up", file="..a:b\x1b.json"), "--trials", 10)
    assert [path.name[:-7] for path in (here / "results").iterdir()] == ["a_b_"]


@pytest.mark.parametrize(
    ("share", "text"),
    [(0.5, "50.0%"), (0.9996, "99.96%"), (0.00001, "0.001%"), (1e-9, "<0.0001%"), (1, "100%")],
)
def test_a_share_is_never_rounded_to_a_certainty(share, text):
    assert percent(share) == text


def test_only_no_change_has_no_sign():
    assert [points(change) for change in (0, 1e-6, -0.0004, 0.123)] == [
        "0.0",
        "+0.00",
        "-0.04",
        "+12.3",
    ]


def test_a_file_for_spreadsheets_has_a_byte_order_mark(cli, here):
    command = ["run", duel_of("a"), "--sweep", "name=Éowyn,b", "--trials", 10, "--format", "csv"]
    ran = cli(*command, "--csv", "out/a.csv", "--out", "saved")
    assert ran.out.startswith("cell,")
    assert (here / "out/a.csv").read_bytes() == b"\xef\xbb\xbf" + ran.out.encode()
    cli("show", "saved", "--csv", "b.csv")
    assert (here / "b.csv").read_bytes() == (here / "out/a.csv").read_bytes()


@pytest.mark.parametrize("name", ["game.yaml", "foes.csv"])
def test_the_file_for_spreadsheets_replaces_no_input(cli, here, name):
    write("foes.csv", "name,dice\nrat,1\n")
    write("game.yaml", "include: foes.csv\nfight: {heroes: rat, foes: rat}")
    before = (here / name).read_bytes()
    assert cli("run", "game.yaml", "--csv", name, "--trials", 10).status == 2
    assert (here / name).read_bytes() == before


@pytest.mark.parametrize(
    ("system", "text", "typed"),
    [
        ("posix", "fight.foes={goblin: 2}", '"fight.foes={goblin: 2}"'),
        ("nt", "fight.foes={goblin: 2}", '"fight.foes={goblin: 2}"'),
        ("posix", "7d10!!kh5", "'7d10!!kh5'"),
        ("nt", 'name="a"', r'"name=\"a\""'),
        ("nt", "pool.roll=1..4", "pool.roll=1..4"),
    ],
)
def test_commands_are_quoted_for_windows_too(monkeypatch, system, text, typed):
    monkeypatch.setattr("sim.wording.os", SimpleNamespace(name=system))
    assert shell_word(text) == typed


def test_a_terminal_wraps_long_names_and_loses_nothing():
    table = Table("", ["foe", "win"], [[LONG, "12.5%"], ["rat", "99.0%"]])
    console = Console(file=io.StringIO(), width=40, force_terminal=True, color_system=None)
    print_blocks([table], console)
    lines = console.file.getvalue().splitlines()
    assert max(map(len, lines)) <= 40
    assert "".join("".join(lines[1:-1]).replace("12.5%", "").split()) == "".join(LONG.split())


def test_an_exact_result_with_a_sampled_row_owns_up_to_it():
    result = sim.play(fight(), method="exact")
    assert footer(result)[-1].text == "Exact: there is no sampling noise."
    summary = result.summary.with_columns(trials=pl.Series([200_000, None, None, None]))
    mixed = replace(result, tables=result.tables | {"summary": summary})
    assert "200,000 trials" in footer(mixed)[-1].text
