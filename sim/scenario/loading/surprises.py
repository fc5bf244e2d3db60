"""Warnings about input that is valid, but may not mean what its author thinks."""

from collections.abc import Iterator, Sequence

from sim.errors import quoted
from sim.scenario.loading.axes import Column
from sim.scenario.loading.paths import Change
from sim.scenario.loading.resolving import Scenario
from sim.scenario.syntax.yaml_tree import written


def in_definitions(scenario: Scenario) -> Iterator[str]:
    """Tags are free text, so a list without its brackets passes for one tag."""
    tags = dict.fromkeys(tag for who in scenario.combatants.values() for tag in who.tags)
    for tag in [tag for tag in tags if "," in tag][:5]:
        yield f"{quoted(tag)} is one tag; a list of tags is written [{tag}]."


def in_changes(set: Sequence[Change], columns: Sequence[Column], used_tags: bool) -> Iterator[str]:
    """About --set and the sweep. `used_tags` says whether there was a {tagged: ...} selector."""
    # +1D reads like one die more, as it is in a specialty.
    for path, value in [*set, *((column.path, column.values[-1]) for column in columns)]:
        if path.steps[0] == "combatants" and str(value).startswith("+"):
            yield f"{path.text}={value} replaces the value; it doesn't add to it."
    for swept in (column.path for column in columns):
        in_the_file = swept.place is None or swept.place.file != "--sweep"
        for path, value in set:
            setting = f"--set {path.text}={written(value)}"
            if path.lies_within(swept):
                yield f"{setting} also applies within every swept value of {swept.text}."
            elif swept.lies_within(path) and in_the_file:
                yield f"The file's sweep of {swept.text} still applies within {setting}."
        if used_tags and swept.steps[0] == "combatants" and "tags" in swept.steps[2:]:
            yield f"{{tagged: ...}} chooses once, so sweeping {swept.text} won't change it."
