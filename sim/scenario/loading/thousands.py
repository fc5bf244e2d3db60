"""In a sweep a comma parts values, so `1,500` could be one number or two."""

import re
from collections.abc import Iterator
from typing import Any

from sim.errors import Problem, ScenarioError, quoted
from sim.scenario.loading.paths import SettingPath
from sim.scenario.schema.fields import DefinedNames
from sim.scenario.schema.validation import validate
from sim.scenario.syntax.yaml_tree import place_of

_NUMBERS = re.compile(r"[0-9]{1,20}(?:,[0-9]{1,20})+")
_THOUSANDS = re.compile(r"(?<![0-9])[1-9][0-9]{0,2}(?:,[0-9]{3}(?![0-9]))+")
_LARGEST_LIKELY = 10_000_000  # Nobody means 50,100,150 as one number.


def refuse_thousands(values: Any, path: SettingPath) -> None:
    """Raises ScenarioError if a comma among these swept values can be read both ways."""
    if isinstance(values, list):
        texts = list(_run_together(values))
    else:  # Outside brackets, 1,500 is one number. But 100,200 looks like a list without them.
        texts = [values] if re.fullmatch(r"[0-9]{3}(,[1-9][0-9]{2})+", str(values)) else []
    for numbers in (found for text in texts for found in _NUMBERS.findall(text)):
        if grouped := _ambiguous(numbers, path):
            one, several = grouped.replace(",", ""), grouped.replace(",", ", ")
            cause = (
                f"{quoted(grouped)} is ambiguous: write {one} for one value, "
                f"or [{several}] with a space for several"
            )
            raise ScenarioError(Problem(cause, path.text, place_of(values) or path.place))


def _run_together(items: list[Any]) -> Iterator[str]:
    """Each stretch of a list that was typed with no space after its commas."""
    stretch, next_at = list[str](), None
    for item in [*items, None]:
        place = place_of(item) if isinstance(item, str) else None
        if place is None or place != next_at:
            if len(stretch) > 1:
                yield ",".join(stretch)
            stretch = []
        if isinstance(item, str) and place is not None and place.column:
            stretch.append(item)
            next_at = place._replace(column=place.column + len(item) + 1)


def _ambiguous(numbers: str, path: SettingPath) -> str | None:
    """The part of these digits and commas that reads as thousands, if one does."""
    groups = numbers.split(",")
    padded = any(len(group) == 3 and group.startswith("0") for group in groups)
    as_list = list(map(int, groups))
    in_order = as_list in (sorted(as_list), sorted(as_list, reverse=True))
    for grouped in _THOUSANDS.findall(numbers):
        if padded or ((grouped == numbers or not in_order) and _is_likely(grouped, path)):
            return str(grouped)
    return None


def _is_likely(grouped: str, path: SettingPath) -> bool:
    """Whether the setting could be this number. No combatant has 1,100 dice."""
    if int(grouped[:30].replace(",", "")) > _LARGEST_LIKELY:
        return False
    try:
        validate(path.kinds[-1], grouped.replace(",", ""), (), DefinedNames())
    except ScenarioError:
        return False
    return True
