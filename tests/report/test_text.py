"""Users' text stays text, and numbers never look surer than they are."""

import csv
import io

import pytest

from sim.wording import percent, points
from tests.support import duel_of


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
