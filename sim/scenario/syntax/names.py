"""When two spellings mean the same thing."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache

_IGNORED = re.compile(r"[\s_\-\u2010-\u2015\u2212\u00ad\u200b]")
_SPELLINGS = {
    "armour": "armor",
    "favourite": "favorite",
    "speciality": "specialty",
    "specialities": "specialties",
    "defence": "defend",
    "defense": "defend",
    "personas": "personae",
}


@lru_cache(maxsize=8192)
def fold(name: str) -> str:
    """A name without its letter case, Unicode form, spaces, hyphens and underscores."""
    plain = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    return _IGNORED.sub("", plain) or plain


@lru_cache(maxsize=8192)
def _respelled(name: str) -> str:
    word = fold(name)
    for theirs, ours in _SPELLINGS.items():
        word = word.replace(theirs, ours)
    return "defend" if word == "defends" else word


def spellings(word: str) -> list[str]:
    """Every folded spelling that `match` takes for one of our own keys or values."""
    ours = _respelled(word)
    found = {fold(word), ours, *(ours.replace(us, them) for them, us in _SPELLINGS.items())}
    if ours == "defend":
        found.add("defends")
    return sorted(found)


def match(name: object, known: Iterable[str]) -> str | None:
    """The known spelling of a name. British spellings count if nothing matches better."""
    choices = known if isinstance(known, Collection) else list(known)
    if isinstance(name, str) and name in choices:
        return str(name)
    for simplify in (fold, _respelled):
        wanted = simplify(str(name))
        for choice in choices:
            if simplify(choice) == wanted:
                return str(choice)
    return None
