"""From a file's bytes to YAML text, undoing what editors and word processors do to it."""

import codecs
import json
import re
from pathlib import Path

from sim.errors import Place, Problem, ScenarioError
from sim.scenario.syntax import limits

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")
_INVISIBLE = re.compile("[\ufeff\u200b\u2060]|\x1a\\Z")
_DASH_BULLET = re.compile("^( *)[\u2013\u2014\u2212\u2022][ \t]", re.MULTILINE)
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_SURROGATE_PAIR = re.compile(r"(?<!\\)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)
# A whole value in quotes. Straight ones are matched too, so that nothing inside them is touched.
_QUOTED = re.compile(
    r"""(?P<before>(?:^|[\[{,]|[:\-][ \t])[ \t]{0,200})
    (?: "(?:[^"\\\n]|\\.){0,1000}" | '[^'\n]{0,1000}'
      | (?: [\u201c\u201d\u201e\u00ab](?P<double>[^\n]{0,1000}?)[\u201c\u201d\u00bb]
          | [\u2018\u2019\u201a](?P<single>[^\n]{0,1000}?)[\u2018\u2019] )
        (?=[ \t]{0,200}(?:$|[,\]}:\#])) )""",
    re.MULTILINE | re.VERBOSE,
)


def read_text(path: Path, wanted_at: Place | None = None) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ScenarioError(Problem(f"cannot read {path}: {cause}", place=wanted_at)) from None
    if len(data) > limits.FILE_BYTES:
        cause = f"the file is larger than the limit of {limits.FILE_BYTES:,} bytes"
        raise ScenarioError(Problem(cause, place=Place(str(path))))
    try:
        return _decode(data)
    except UnicodeError:
        cause = "this is not a text file; save it as plain text, in UTF-8"
        raise ScenarioError(Problem(cause, place=Place(str(path)))) from None


def _decode(data: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return data.decode(encoding)
    if b"\0" in data:  # UTF-16 without its mark: the zeros tell the byte order.
        return data.decode("utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be")
    try:
        return data.decode("utf-8")
    except UnicodeError:
        return data.decode("cp1252")


def tidy_text(text: str) -> str:
    """Every line keeps its number."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = _SPACES.sub(" ", _INVISIBLE.sub("", text))
    text = _FENCE.sub("", _DASH_BULLET.sub(r"\1- ", text))
    if text.lstrip().startswith("{"):  # JSON allows these two things, and YAML doesn't.
        text = _SURROGATE_PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), text.replace("\t", " "))
    return text if text.isascii() else _QUOTED.sub(_straighten, text)


def _straighten(found: re.Match[str]) -> str:
    inside = found["single"] if found["double"] is None else found["double"]
    return found[0] if inside is None else found["before"] + "'" + inside.replace("'", "''") + "'"
