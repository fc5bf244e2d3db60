"""The input that a result of engine version 1 saved, reworded to say the same today.

That version accepted a few things that are now refused as ambiguous, and kept sides in their
listed order by default. Its results must still open, with the settings that they were played with.
"""

import re
from typing import Any

from sim.scenario.loading.axes import SIGNED
from sim.scenario.schema.fields import listed
from sim.scenario.syntax.formulas import BARE_ALTERNATIVE
from sim.scenario.syntax.names import fold, match
from sim.scenario.syntax.yaml_tree import value_of

_FORMULAS_NOWHERE = ("name", "notes", "labels", "tags")
_OTHER_DEEDS = {"wound", "flee", "hit", "block", "weaken", "cure", "add"}  # than heal and give
_DIGIT_DICE = re.compile(r"\b([0-9]* ?d ?)(([468])\3{1,2})(?![0-9])", re.IGNORECASE)  # as in d66


def upgraded(saved: dict[str, Any]) -> dict[str, Any]:
    """`saved` has the scenario, and what was given for --set and --sweep, as plain data."""
    found: dict[str, Any] = _reworded(saved, [])
    for kind in ("fight", "adventure"):
        if question := found["scenario"].get(kind):
            _keep_the_order(question)
            for step in listed(value_of(question, "steps")):
                if value_of(step, "tactics") is not None:
                    _keep_the_order(step)
    return found


def _reworded(node: Any, path: list[str]) -> Any:
    """`path` has the folded keys that lead to the node. A key of --set or a sweep is several."""
    if path and path[-1] in _FORMULAS_NOWHERE:
        return node
    if isinstance(node, list):
        return [_reworded(item, path) for item in node]
    if isinstance(node, dict):
        parts = {k: _reworded(v, [*path, *map(fold, str(k).split("."))]) for k, v in node.items()}
        return _power(parts)
    if not isinstance(node, str):
        return node
    if path[-1] == "roll" and (dice := re.fullmatch(r"\s*([+-]?[0-9]+) ?[dD][0-9]+\s*", node)):
        return dice[1]
    if "pool" in path:
        node = _DIGIT_DICE.sub(r"\1(\2)", node)
    if path[-1] == "arrives" and node.isdecimal():
        return str(min(int(node), 1))
    text = node[1:] if "combatants" in path and SIGNED.fullmatch(node) else node
    while found := BARE_ALTERNATIVE.search(text):  # Brackets say that the number is meant.
        text = f"{text[: found.start(3)]}({found[3]}){text[found.end(3) :]}"
    return text


def _power(node: dict[str, Any]) -> dict[str, Any]:
    """Reword a power that is now refused. Any other mapping is left as it is."""
    keys = {fold(key): key for key, value in node.items() if value is not None}
    trigger, to = (fold(str(node.get(keys.get(key, ""), ""))) for key in ("trigger", "to"))
    if trigger in ("action", "wild") and not to and keys.keys() & {"wound", "hit"}:
        return {key: value for key, value in node.items() if fold(key) != "to"} | {"to": "self"}
    if trigger == "turnend" and to in ("", "self") and not keys.keys() & _OTHER_DEEDS:
        return {key: value for key, value in node.items() if fold(key) != "eveniffelled"}
    return node


def _keep_the_order(owner: dict[str, Any]) -> None:
    """Write `order: listed` for each side of a question or a step that gives no order."""
    tactics = owner.pop(match("tactics", owner) or "", None) or {}
    owner["tactics"] = {}
    for side in ("heroes", "foes"):
        tactic = value_of(tactics, side) or {}
        tactic = {"target": tactic} if isinstance(tactic, str) else tactic
        given = {key: value for key, value in tactic.items() if value is not None}
        owner["tactics"][side] = given if match("order", given) else given | {"order": "listed"}
