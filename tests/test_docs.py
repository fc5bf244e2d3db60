"""The manual's commands, outputs and code are run, and its lists are held to the product's."""

import re
import shlex
import shutil

import pytest

import sim
from sim.cli.main import cli as group
from sim.engine.oracle import vocabulary as words
from sim.scenario.schema.file import json_schema
from tests.support import EXAMPLES, ROOT, write

PAGES = {path.stem: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def text_of(*pages):
    return "\n".join(PAGES[page].read_text(encoding="utf-8") for page in pages)


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)
    assert found
    return found


@pytest.fixture(autouse=True)
def examples(here):
    shutil.copytree(EXAMPLES, here / "scenarios")


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if "```console" in text_of(page)])
def test_commands_print_what_is_shown(cli, page):
    """A block of YAML whose first line is a comment such as `# duel.yaml` is saved as that file.

    Warnings are shown above the output, and a line of `...` stands for lines that are left out.
    A command that takes too long for CI is in a `shell-session` block, which isn't run.
    """
    for text, name in re.findall(r"^```yaml\n(# (\S+\.yaml)\b.*?)^```", text_of(page), re.S | re.M):
        write(name, text)
    for block in blocks(page, "console"):
        command, shown = block.split("\n", 1)
        ran = cli(*shlex.split(command)[2:])
        assert (ran.status, bool(ran.err)) == (0, shown.startswith("Warning"))
        parts = re.split(r"(?m)^\.\.\.\n", shown)
        pattern = r"(?:.*\n)+?".join(map(re.escape, parts))
        assert re.fullmatch(pattern, ran.err + ran.out), f"{command}\n{ran.err}{ran.out}"


@pytest.mark.slow
def test_the_readmes_questions(cli):
    commands = re.findall(r"\? \| `sim (.*)` \|", text_of("README"))
    assert {cli(*shlex.split(command)).status for command in commands} == {0}


def test_the_polars_queries():
    names = {}
    exec("\n".join(blocks("results", "python")), names)
    summary, lengths = (
        names["result"].summary,
        names["result"].distributions.filter(measure="turns"),
    )
    counts = lengths.filter(cell=1)["count"]
    assert (names["by_length"]["win"] * counts).sum() / counts.sum() == pytest.approx(
        summary["win"][1]
    )
    close = names["close"].sort("cell")["close"] * summary["win"]
    one_die = names["result"].distributions.filter(measure="hero_dice_left", value=1)["share"]
    assert close.to_list() == pytest.approx(one_die.to_list())
    assert (names["story"].outcome, len(names["story"].turns)) == (
        "loss",
        names["longest"]["turns"],
    )


def test_the_duel_that_design_follows(capsys):
    write("duel.yaml", blocks("design", "yaml")[0])
    exec("\n".join(blocks("design", "python")), {})
    assert capsys.readouterr().out == re.sub(" +#.*", "", "".join(blocks("design", "text")))


@pytest.mark.parametrize("page", ["design", "adding-an-effect", "ready-made"])
def test_the_files_that_a_page_names_exist(page):
    paths = re.findall(r"`((?:sim|tests|scenarios)/[\w/.-]*)`", text_of(page))
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_layout_names_every_package():
    packages = [path.parent.relative_to(ROOT) for path in ROOT.glob("sim/*/__init__.py")]
    assert [path for path in packages if f"`{path.as_posix()}`" not in text_of("design")] == []


@pytest.mark.parametrize("page", ["scenarios", "ready-made"])
def test_the_example_scenario(page):
    assert sim.run(write("shown.yaml", blocks(page, "yaml")[0]), trials=10).warnings == []


@pytest.mark.parametrize("page", [*PAGES.values(), ROOT / "CHANGELOG.md"], ids=lambda p: p.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w/.-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.M)
        anchors = [re.sub(r"[^\w -]", "", h).replace(" ", "-").lower() for h in headings]
        assert anchor in ["", *anchors]


def test_the_readme_links_to_every_page():
    assert set(re.findall(r"\(docs/([\w-]+)\.md", text_of("README"))) == PAGES.keys() - {"README"}


def test_every_option_is_in_the_manual():
    options = {
        flag for command in group.commands.values() for p in command.params for flag in p.opts
    }
    mentioned = set(re.findall(r"--\w[\w-]*", text_of(*PAGES)))
    assert {flag for flag in options if flag.startswith("--")} - mentioned == set()


def test_every_key_is_in_the_manual():
    schema = json_schema()
    parts = (schema, *schema["$defs"].values())
    keys = {key for part in parts for key in part.get("properties", ())} - {"$schema"}
    # As code, or as a key in YAML: in a block, or within a line of code.
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", text_of(*PAGES), re.DOTALL))
    mentioned = {*re.findall(r"`(\w+)`", code), *re.findall(r"(?<![\w-])(\w+):", code)}
    assert keys - mentioned == set()


def test_every_word_of_the_language_is_in_the_reference():
    names = {name if word.written is None else word.written for name, word in words.NAMES.items()}
    tables = words.SUBJECTS, words.RECIPIENTS, words.TRIGGERS, words.DEEDS, words.PICKS
    assert names.union(*tables, words.COUNTABLE) - {""} - words_in_code("rules") == set()


def test_every_key_of_the_language_is_in_the_reference():
    """A combatant's keys are on the page about files."""
    parts = json_schema()["$defs"]
    language = "Rules Group When Status PartyPower Fight Tactic Task TaskStep Step Adventure"
    keys = {key for part in language.split() for key in parts[part]["properties"]}
    assert keys - words_in_code("rules") == set()
    assert parts["Combatant"]["properties"].keys() - words_in_code("scenarios") == set()


def words_in_code(page):
    """Those that begin a piece of code within a line, such as `took` in `took(fire)`."""
    prose = re.sub("```.*?```", "", text_of(page), flags=re.DOTALL)
    return {re.split(r"\W", code)[0] for code in re.findall("`([^`]+)`", prose)}


def test_every_command_in_the_manual_is_safe_to_paste():
    """An interactive bash rewrites `!!` unless it is in single quotes, and zsh needs compinit."""
    commands = re.findall(r"\bsim [a-z]+ [^`\n]*", text_of(*PAGES))
    assert [text for text in commands if "!!" in re.sub("'.*?'", "", text)] == []
    assert re.search("compinit.*zsh_source", text_of("commands"))
