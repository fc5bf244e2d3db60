"""`sim diff --base`, in a scratch git repository."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import sim
from tests.support import ROOT, SIM, write
from tests.workbooks import WRITERS

BESTIARY = "name,dice\nhero,3\nrat,1\norc,%d\n"
INCLUDE = "include: ../monsters.csv\n"
DUELS = INCLUDE + "fight: {heroes: hero, foes: rat}\nsweep: {fight.foes: [rat, orc]}\n"
DOOR = "name: A door\npool: {dice: 2d6, difficulty: 7}\n"
DIFF = ("diff", "--base", "main", "balance", "--method", "exact")
GATE = (*DIFF, "--fail-over", "5%")
REVERSE = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read()[::-1])"


def git(*arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *who, *arguments], check=True, capture_output=True)


def commit():
    git("add", "-A")
    git("commit", "-m", "A version")


def all_files():
    files = (path for path in Path().rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def statuses(*paths):
    files = sim.diff(paths or "balance", base="main", method="exact").tables["files"]
    return {file: (status, old) for file, status, old, _ in files.rows()}


@pytest.fixture(autouse=True)
def repository(here, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    git("init", "-b", "main")
    write("monsters.csv", BESTIARY % 3)
    write("balance/duels.yaml", DUELS)
    write("balance/door.yaml", DOOR)
    commit()


def test_a_change_in_an_included_file(cli):
    write("monsters.csv", BESTIARY % 4)
    git("add", "-A")
    write("balance/lock.yaml", "pool: {dice: 1d4, difficulty: 4}")
    before = all_files()
    ran = cli(*DIFF, "--fail-over", "5%", "--format", "markdown")
    assert all_files() == before  # The index is one of them.
    lines = [line for line in ran.out.splitlines() if line]
    assert lines[1] == "1 of 3 matchups moved by over 5 points, because orc.dice went from 3 to 4."
    moved, new = (line for line in lines if line.startswith("| balance") and "%" in line)
    assert moved.startswith("| balance/duels.yaml | fight.foes=orc | win |")
    assert new == "| balance/lock.yaml | the pool | success | 25.0% |"
    assert [ran.status, cli(*DIFF).status, cli(*DIFF, "--fail-over", "90%").status] == [1, 0, 0]


def test_only_what_took_part_is_a_cause():
    write("monsters.csv", BESTIARY % 4 + "troll,6\n")
    finding = sim.diff("balance", base="main", method="exact").findings[0]
    assert finding == "1 of 3 matchups really moved, because orc.dice went from 3 to 4."


def test_nothing_changed(cli):
    ran = cli(*DIFF, "--fail-over", "0")
    assert (ran.status, ran.out.splitlines()[1]) == (
        0,
        "None of 3 matchups moved by over 0 points.",
    )


def test_added_removed_and_renamed():
    Path("balance/duels.yaml").unlink()
    Path("balance/door.yaml").unlink()
    write("balance/gate.yaml", DOOR.replace("7", "8"))
    write("balance/lock.yaml", "pool: 3k2")
    assert statuses() == {
        "balance/gate.yaml": ("renamed", "balance/door.yaml"),
        "balance/lock.yaml": ("added", None),
        "balance/duels.yaml": ("removed", "balance/duels.yaml"),
    }
    assert not sim.diff("balance", base="main", method="exact", fail_over="5%").info["met"]


def test_a_renamed_include_and_a_renamed_folder():
    git("mv", "monsters.csv", "foes.csv")
    git("mv", "balance", "game")
    write("game/duels.yaml", DUELS.replace("monsters", "foes"))
    assert statuses("game")["game/duels.yaml"] == ("renamed", "balance/duels.yaml")


def test_from_a_subfolder(monkeypatch):
    write("monsters.csv", BESTIARY % 4)
    monkeypatch.chdir("balance")
    assert statuses("duels.yaml") == {"duels.yaml": ("changed", "duels.yaml")}


@pytest.mark.parametrize("files", [["door.yaml"], ["door.yaml", "duels.yaml"]])
def test_with_no_old_version_left_to_compare(cli, files):
    for file in files:
        Path("balance", file).unlink()
    ran = cli(*DIFF[:3], *(f"balance/{file}" for file in files), "--trials", 10)
    assert (ran.status, ran.out.count("removed")) == (0, len(files) + 1)


def test_a_broken_old_version_is_told_and_a_broken_new_one_refused(cli):
    write("balance/door.yaml", "pool: 7x4")
    assert cli(*DIFF).status == 2
    commit()
    write("balance/door.yaml", DOOR)
    ran = cli(*DIFF, "--fail-over", "5%")
    assert ran.status == 0
    assert "Not compared" in ran.out
    assert "balance/door.yaml was not compared with main" in ran.err


def behind_a_filter():
    """Git keeps the bestiary backwards, and turns it round again in the work tree."""
    for direction in ("clean", "smudge"):
        command = shlex.join([Path(sys.executable).as_posix(), "-Sc", REVERSE])
        git("config", f"filter.reverse.{direction}", command)
    write(".gitattributes", "*.csv filter=reverse\n")
    git("add", "--renormalize", ".")
    commit()


def test_an_include_behind_a_filter(cli):
    behind_a_filter()
    write("monsters.csv", BESTIARY % 6)
    ran = cli(*GATE)
    assert (ran.status, "orc.dice went from 3 to 6" in ran.out) == (1, True)
    git("config", "filter.reverse.smudge", "false")
    ran = cli(*GATE)
    assert (ran.status, "monsters.csv" in ran.err) == (3, True)


def test_a_large_file_that_was_never_fetched(cli):
    write("monsters.csv", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\n")
    commit()
    write("monsters.csv", BESTIARY % 6)
    ran = cli(*GATE)
    assert (ran.status, "git lfs" in ran.err) == (3, True)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="Git LFS is not installed")
def test_an_include_in_git_lfs(cli, monkeypatch):
    git("lfs", "install", "--local")
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")  # as CI does, to leave out a game's artwork
    git("lfs", "track", "*.csv")
    git("add", "--renormalize", ".")
    commit()
    write("monsters.csv", BESTIARY % 6)
    ran = cli(*GATE)
    assert (ran.status, "orc.dice went from 3 to 6" in ran.out) == (1, True)
    Path(".git/lfs/objects").rename(".git/lfs/elsewhere")
    ran = cli(*GATE)
    assert (ran.status, "git lfs fetch" in ran.err) == (3, True)


def test_an_include_that_git_tracks_in_another_letter_case(cli):
    git("mv", "monsters.csv", "Monsters.CSV")
    commit()
    Path("Monsters.CSV").unlink()
    write("monsters.csv", BESTIARY % 6)
    assert "orc.dice went from 3 to 6" in cli(*GATE).out


def test_an_ignored_include_is_read_as_it_is_now(cli):
    git("rm", "--cached", "monsters.csv")
    write(".gitignore", "*.csv\n")
    commit()
    write("balance/duels.yaml", DUELS + "combatants: {orc: {dice: 6}}\n")
    ran = cli(*GATE)
    assert (ran.status, "orc.dice went from 3 to 6" in ran.out) == (1, True)
    assert "monsters.csv" in ran.err


@pytest.mark.parametrize("bestiary", ["monsters.csv", "renamed.csv"])
def test_an_old_version_that_an_ignored_include_spoils_is_no_pass(cli, bestiary):
    git("rm", "--cached", "monsters.csv")
    write(".gitignore", "*.csv\n")
    commit()
    Path("monsters.csv").unlink()
    write(bestiary, BESTIARY.replace("orc", "uruk") % 6)
    write("balance/duels.yaml", DUELS.replace("orc", "uruk").replace("monsters.csv", bestiary))
    ran = cli(*GATE)
    assert (ran.status, "could not be judged" in ran.out) == (1, True)


@pytest.mark.parametrize("depth", [[], ["--depth", "1"]], ids=["whole", "shallow"])
def test_a_submodule(cli, tmp_path_factory, monkeypatch, depth):
    library = tmp_path_factory.mktemp("library")

    def release(dice):
        with monkeypatch.context() as inside:
            inside.chdir(library)
            git("init", "-b", "main")
            write("monsters.csv", BESTIARY % dice)
            write("own.yaml", "include: monsters.csv\nfight: {heroes: hero, foes: orc}")
            commit()

    release(3)
    git("clone", library.as_uri(), "balance/library")
    write("balance/duels.yaml", DUELS.replace("../", "library/"))
    commit()
    release(6)
    Path("balance/library").rename(tmp_path_factory.mktemp("gone") / "library")
    git("clone", *depth, library.as_uri(), "balance/library")
    ran = cli(*GATE)
    assert (ran.status, "2 of 4 matchups moved" in ran.out) == ((3, False) if depth else (1, True))


@pytest.mark.parametrize("kind", WRITERS)
def test_a_workbook(cli, kind):
    def save(dice):
        rows = [["Who", "HP"], ["hero", 3], ["rat", 1], ["orc", dice]]
        write(f"m.{kind}", WRITERS[kind]({"Beasts": rows}))

    include = f"include: {{file: ../m.{kind}, columns: {{name: Who, dice: HP}}}}\n"
    write("balance/duels.yaml", DUELS.replace(INCLUDE, include))
    save(3)
    commit()
    save(6)
    assert "because orc.dice went from 3 to 6." in cli(*GATE).out


def test_a_branch_is_not_blamed_for_what_main_did_since(cli):
    git("branch", "readme")
    write("monsters.csv", BESTIARY % 6)
    commit()
    git("switch", "readme")
    write("README.md", "A game")
    commit()
    assert cli(*GATE).status == 0
    write("monsters.csv", BESTIARY % 6)
    assert cli(*GATE).status == 1
    git("checkout", "--orphan", "unrelated")
    commit()
    assert "no commit in common" in cli(*GATE).err


@pytest.mark.parametrize(
    "now",
    [
        INCLUDE + "fight: {heroes: hero, foes: rat}\nsweep: {fight.foes: [{orc: 2}]}",
        "pool: {dice: 2d6, difficulty: 7}",
    ],
    ids=["other cells", "another question"],
)
def test_a_scenario_that_could_not_be_compared_is_no_pass(cli, now):
    write("balance/duels.yaml", now)
    ran = cli(*GATE)
    assert (ran.status, "balance/duels.yaml" in ran.out.splitlines()[1]) == (1, True)
    assert cli(*DIFF).status == 0


def test_an_option_that_only_the_new_version_takes_is_no_pass(cli):
    write("monsters.csv", BESTIARY % 6 + "troll,6\n")
    write("balance/door.yaml", "include: duels.yaml\n")
    ran = cli(*GATE, "--set", "fight.heroes=troll")
    assert ran.status == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--base mian balance", "git knows no revision 'mian'"),
        ("--base main balanse", "neither here nor in the revision"),
        ("--base main", "name the files or folders"),
        ("balance/door.yaml", "give OLD and NEW"),
        ("--base main balance --csv monsters.csv", "monsters.csv: this file is an input"),
    ],
)
def test_refusals(cli, arguments, cause):
    ran = cli("diff", *arguments.split())
    assert (ran.status, cause in ran.err) == (2, True)


def test_it_is_saved_when_told_where(cli):
    write("monsters.csv", BESTIARY % 4)
    ran = cli(*DIFF, "--out", "saved", "--format", "markdown")
    assert cli("show", "saved", "--format", "markdown").out == ran.out


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="The workflow runs on Linux.")
def test_the_manuals_workflow(here):
    page = (ROOT / "docs/studio.md").read_text("utf-8")
    steps = yaml.safe_load(page.split("```yaml")[1].split("```")[0])["jobs"]["balance"]["steps"]
    scripts = [step["run"] for step in steps if step.get("run", "").startswith("sim ")]
    git("update-ref", "refs/remotes/origin/main", "main")
    write("monsters.csv", BESTIARY % 4)
    commit()
    shell = ["bash", "-eo", "pipefail", "-c"]
    prelude = f'sim() {{ {shlex.join(SIM)} "$@"; }}; '
    env = os.environ | {"GITHUB_BASE_REF": "main", "GITHUB_STEP_SUMMARY": "summary.md"}
    ran = [subprocess.run([*shell, prelude + script], env=env) for script in scripts]
    assert [each.returncode for each in ran] == [1, 0]
    summary = Path("summary.md").read_text("utf-8")
    assert "moved by over 5 points, because orc.dice went from 3 to 4." in summary
    assert "Total of 2 scenarios" in summary
    assert Path(steps[-1]["with"]["path"]).is_file()
