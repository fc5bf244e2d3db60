"""Find a sheet's header, and the key of a combatant that each of its columns holds."""

import difflib
import re
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from sim.errors import Place, ScenarioError, quoted, suggestion
from sim.scenario.schema.definitions import Combatant
from sim.scenario.syntax import limits, scalars
from sim.scenario.syntax.names import fold, match
from sim.scenario.syntax.sheets import Cells, Sheet

# What other games call three of the keys, likeliest first. These only ever make suggestions.
_OTHER_WORDS = {
    "name": "name creature monster unit enemy character npc beast model title",
    "dice": "dice hitdice hd hp hitpoints health wounds w hits life stamina rating level",
    "armor": "armor armour ac armorclass armourclass defense defence def dr protection",
}
_NUMBERED = re.compile("column([1-9][0-9]{0,4})")  # "column 3" names a column by its position
_ROWS_SEARCHED = 50  # for a header to guess from


class Heading(NamedTuple):
    """A column of a table, and what it holds."""

    column: int
    text: str  # "column 3", if it is blank
    key: str | None = None  # "name" or a key of a combatant; None for a column that is only notes
    part: str | None = None  # of that key: `kind` in `weapon.kind`

    @property
    def path(self) -> str:
        """Its key as `columns` writes it."""
        return ".".join(filter(None, (self.key, self.part)))


class Header(NamedTuple):
    """The row of a sheet that names its columns."""

    sheet: Sheet
    row: int
    keyed: dict[int, Heading]  # the columns that hold keys

    def heading(self, column: int) -> Heading:
        return self.keyed.get(column) or Heading(column, _text(self.sheet.rows[self.row], column))

    def column_of(self, *keys: str) -> int | None:
        """The first column that holds one of these keys."""
        return next((n for key in keys for n, each in self.keyed.items() if each.key == key), None)

    def place(self, column: int = 1) -> Place:
        return Place(self.sheet.source, self.row, column)


def key_and_part(text: str) -> tuple[str, str | None] | None:
    """What a heading such as `Weapon.kind` names, if it names a key."""
    first, _, part = text.partition(".")
    key = match(first, ["name", *Combatant.keys()])
    return None if key is None or (key == "name" and part) else (key, part.strip() or None)


def find_header(sheet: Sheet, columns: Mapping[str, str]) -> Header | None:
    """The first row with all the headings in `columns`, or by default with name and dice."""
    return next(filter(None, (header_at(sheet, row, columns) for row in sorted(sheet.rows))), None)


def header_at(sheet: Sheet, row: int, columns: Mapping[str, str]) -> Header | None:
    cells = sheet.rows[row]
    if columns:
        keyed = _mapped(cells, columns)
        named = {fold(text) for text in columns.values()} & set(map(fold, cells.values()))
        if not named or len({each.path for each in keyed.values()}) < len(columns):
            return None
    elif "name" in map(fold, cells.values()):
        keyed = _named_after_keys(cells)
    else:
        return None
    header = Header(sheet, row, keyed)
    return header if header.column_of("name") and header.column_of("dice", "like") else None


def check_header(header: Header) -> None:
    """Raises ScenarioError if two columns hold the same key."""
    seen: dict[str, Heading] = {}
    for heading in header.keyed.values():
        if (first := seen.setdefault(fold(heading.path), heading)) is not heading:
            cause = f"the columns {quoted(first.text)} and {quoted(heading.text)} are the same"
            advice = f"rename one, or choose it in `columns` as 'column {heading.column}'"
            raise ScenarioError.at(header.place(heading.column), f"{cause}; {advice}")


def nearest_key(heading: str) -> str | None:
    """The key that a column of notes may have been meant as."""
    keys = {fold(key): key for key in Combatant.keys() if key != "notes"}  # noqa: SIM118
    keys |= dict.fromkeys(_OTHER_WORDS["armor"].split(), "armor")
    for word in [heading, *re.findall(r"[^\W_]+", heading)][:10]:
        if near := difflib.get_close_matches(fold(word[:100]), keys, n=1, cutoff=0.75):
            return keys[near[0]]
    return None


def guess_header(sheets: list[Sheet], columns: Mapping[str, str]) -> Header | None:
    """The likeliest header in these sheets, with a guess at name, dice and armor."""
    rows = [(sheet, row) for sheet in sheets for row in islice(sorted(sheet.rows), _ROWS_SEARCHED)]
    rows.sort(key=lambda each: _likelihood(each[0].rows[each[1]]), reverse=True)
    return next(filter(None, (_guessed(*each, columns) for each in rows[:5])), None)


def why_not_found(guess: Header, columns: Mapping[str, str]) -> str:
    """What kept the row that looks like the header from being read as one."""
    cells = guess.sheet.rows[guess.row]
    for path, text in columns.items():
        if not _mapped(cells, {path: text}):
            return f"no column is headed {quoted(text)}{suggestion(text, cells.values())}"
    if columns:
        return "`columns` needs a column of its own for each key, and for both name and dice"
    return f"no column is headed {'dice' if match('name', cells.values()) else 'name'!r}"


def _text(cells: Cells, column: int) -> str:
    return " ".join(cells[column].split()) if column in cells else f"column {column}"


def _named_after_keys(cells: Cells) -> dict[int, Heading]:
    found = ((column, key_and_part(text)) for column, text in cells.items())
    return {column: Heading(column, _text(cells, column), *key) for column, key in found if key}


def _mapped(cells: Cells, columns: Mapping[str, str]) -> dict[int, Heading]:
    keyed: dict[int, Heading] = {}
    for path, text in columns.items():
        found = [column for column, cell in cells.items() if fold(cell) == fold(text)]
        if not found and (numbered := _NUMBERED.fullmatch(fold(text))):
            found = [int(numbered[1])]
        if key := key_and_part(path):
            keyed |= {column: Heading(column, _text(cells, column), *key) for column in found}
    return keyed


def _likelihood(cells: Cells) -> tuple[int, bool, int]:
    """How much a row looks like a header: by familiar words, by having no numbers, and by width."""
    words = set(map(fold, cells.values()))
    familiar = sum(not words.isdisjoint(each.split()) for each in _OTHER_WORDS.values())
    return familiar, len(words) > 1 and not any(map(_is_dice, words)), len(words)


def _guessed(sheet: Sheet, row: int, columns: Mapping[str, str]) -> Header | None:
    cells = sheet.rows[row]
    if 2 * sum(map(_is_dice, cells.values())) >= len(cells):
        return None
    values: dict[int, list[str]] = {}
    for below in (sheet.rows[number] for number in sheet.rows if number > row):
        for column, cell in below.items():
            values.setdefault(column, []).append(cell)
    numeric = [n for n in sorted(values) if 2 * sum(map(_is_dice, values[n])) >= len(values[n])]
    # Wounds are hit points in many games, so that column is never assumed to be our `wounds`.
    named = {n: each for n, each in _named_after_keys(cells).items() if each.key != "wounds"}
    keyed = _mapped(cells, columns)
    others = [n for n in sorted(values) if n not in numeric]
    choices = {"name": others, "dice": numeric or others}
    for key, words in _OTHER_WORDS.items():
        if any(each.key == key for each in keyed.values()) or (columns and key == "armor"):
            continue
        free = [n for n in choices.get(key, sorted(values)) if n not in keyed]
        familiar = [n for word in words.split() for n in free if fold(_text(cells, n)) == word]
        if likeliest := familiar or (free if key in choices else []):
            keyed[likeliest[0]] = Heading(likeliest[0], _text(cells, likeliest[0]), key)
        elif key in choices:
            return None
    if not columns:
        taken = {each.path for each in keyed.values()}
        keyed |= {n: each for n, each in named.items() if n not in keyed and each.path not in taken}
    return Header(sheet, row, keyed)


def _is_dice(text: str) -> bool:
    try:
        scalars.dice_count(text, 0, limits.DICE, 6)
    except ValueError:
        return False
    return True
