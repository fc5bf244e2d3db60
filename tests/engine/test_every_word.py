"""The random scenarios use every word of the vocabulary, so the referee has to know each too."""

import ast
from functools import cache

import pytest

from sim.engine.oracle import vocabulary
from tests.dungeons import dungeon
from tests.engine.test_agreement import REFEREED
from tests.referee.formulas import name_of, parsed

FORMULAS = ("when", "only", "use_when", "unless", "until", "up_to", "takes", "wound", "heal")
STEP_POWERS = ("do", "success", "failure")


def words_of_a_formula(text):
    for node in ast.walk(parsed(text)):
        if isinstance(node, ast.Name | ast.Attribute | ast.Call):
            prefix, name, arguments = name_of(node)
            yield from (("names", name), ("subjects", prefix))
            if name == "count" and arguments:
                yield "countable", arguments[0]


def words_of(part):
    """Each word that some part of a scenario uses, with its kind."""
    if isinstance(part, dict):
        if "trigger" in part:
            yield from (("deeds", key) for key in part)
        yield from (("triggers", key) for key in STEP_POWERS if key in part)
        for key, kind in {"trigger": "triggers", "to": "recipients", "pick": "picks"}.items():
            yield kind, part.get(key)
        for text in (part[key] for key in FORMULAS if isinstance(part.get(key), str)):
            yield from words_of_a_formula(text)
        part = list(part.values())
    for inner in part if isinstance(part, list) else ():
        yield from words_of(inner)


@cache
def words_used():
    return {word for seed in REFEREED for word in words_of(dungeon(seed))}


def spelled(name):
    written = vocabulary.NAMES[name].written
    return name if written is None or name == vocabulary.PLAIN_DICE else written


WORDS = {
    "names": filter(None, map(spelled, vocabulary.NAMES)),
    "subjects": vocabulary.SUBJECTS,
    "countable": vocabulary.COUNTABLE,
    "recipients": [*vocabulary.RECIPIENTS, vocabulary.GIVER],
    "picks": vocabulary.PICKS,
    "triggers": vocabulary.TRIGGERS,
    "deeds": vocabulary.DEEDS,
}


@pytest.mark.parametrize("kind", WORDS)
def test_the_refereed_scenarios_use_every_word(kind):
    unused = [word for word in WORDS[kind] if (kind, word) not in words_used()]
    assert not unused, "add these to tests/dungeons, and teach them to tests/referee"
