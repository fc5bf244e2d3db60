"""From a file's bytes to YAML text, undoing what editors and word processors do to it."""

import json
import re
from pathlib import Path

import chardet

from sim.errors import Place, ScenarioError
from sim.scenario.syntax import limits

# A few names are too little text to tell older encodings apart, so only the commonest is tried.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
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


def read_from_disk(path: Path) -> bytes:
    """A file's bytes. It stops just past the limit, so that `check_whole` can refuse the file."""
    with path.open("rb") as file:
        return file.read(limits.FILE_BYTES + 1)


def is_lfs_pointer(data: bytes) -> bool:
    """Whether these are the few lines that stand in for a file until Git LFS has fetched it."""
    return data.startswith(b"version https://git-lfs")


def check_whole(data: bytes, path: Path) -> None:
    """Raises ScenarioError unless these bytes are the file's whole content."""
    if is_lfs_pointer(data):
        cause = "Git LFS has not fetched this file; run `git lfs pull`"
        raise ScenarioError.at(Place(str(path)), cause)
    if len(data) > limits.FILE_BYTES:
        cause = f"the file is larger than the limit of {limits.FILE_BYTES:,} bytes"
        raise ScenarioError.at(Place(str(path)), cause)


def decode(data: bytes, path: Path) -> tuple[str, str | None]:
    """The text of the file at `path`, whose bytes these are, and a warning if it is not Unicode."""
    found = chardet.detect(data, max_bytes=limits.FILE_BYTES, include_encodings=_ENCODINGS)
    if (encoding := found["encoding"]) is None:
        cause = "this is not a text file; save it as plain text, in UTF-8"
        raise ScenarioError.at(Place(str(path)), cause)
    text = data.decode(encoding, errors="replace")
    if text.isascii() or encoding.lower().startswith("utf"):
        return text, None
    return text, f"{path} is not Unicode, so its letters were read as {encoding}. Save it as UTF-8."


def without_paste_marks(text: str) -> str:
    """Unix line endings and ordinary spaces, and no invisible characters or code fences."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _FENCE.sub("", _SPACES.sub(" ", _INVISIBLE.sub("", text)))


def tidy_text(text: str) -> str:
    """Pasted text as YAML can read it. Every line keeps its number."""
    text = _DASH_BULLET.sub(r"\1- ", without_paste_marks(text))
    if text.lstrip().startswith("{"):  # JSON allows these two things, and YAML doesn't.
        text = _SURROGATE_PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), text.replace("\t", " "))
    return text if text.isascii() else _QUOTED.sub(_straighten, text)


def _straighten(found: re.Match[str]) -> str:
    inside = found["single"] if found["double"] is None else found["double"]
    return found[0] if inside is None else found["before"] + "'" + inside.replace("'", "''") + "'"
