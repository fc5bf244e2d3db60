"""A change as YAML that can be pasted into the scenario's file."""

from collections.abc import Iterable
from typing import Any

from sim.scenario.cells import Cell
from sim.scenario.loading.paths import SettingPath
from sim.scenario.schema.file import SHARED_SECTIONS
from sim.scenario.syntax.names import match
from sim.scenario.syntax.yaml_tree import to_yaml


def yaml_to_paste(cell: Cell, paths: Iterable[SettingPath]) -> str:
    """Each entry that holds one of the paths, as the cell has it.

    They are written whole, since an entry replaces an included one of its name.
    """
    tree, entries = cell.scenario.tree, dict[str, Any]()
    for section, name, *_ in ((*map(str, path.steps), "") for path in paths):
        if section in SHARED_SECTIONS:
            name = match(name, tree[section]) or name
            entry = _plain(tree[section][name])
            if section == "specialties" and isinstance(entry, list) and len(entry) == 1:
                (entry,) = entry
            entries.setdefault(section, {})[str(name)] = entry
        else:
            entries[section] = _plain(tree[section])
    return to_yaml(entries) if entries else ""


def _plain(node: Any) -> Any:
    if isinstance(node, dict):
        return {str(key): _plain(value) for key, value in node.items()}
    if isinstance(node, list):
        return [_plain(item) for item in node]
    return None if node is None else str(node)
