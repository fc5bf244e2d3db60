import math

import pytest

from sim.web import answers

TRIALS = 10_000


@pytest.fixture(autouse=True)
def quick_odds(monkeypatch):
    """The answer that follows the knobs stops at `TRIALS`, and draws its charts only once."""
    monkeypatch.setattr(answers, "_SECOND_LOOK", 4_000)
    monkeypatch.setattr(answers, "_FULL_TRIALS", TRIALS)
    monkeypatch.setattr(answers, "_PATIENCE_SECONDS", math.inf)
