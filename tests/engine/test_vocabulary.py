"""A word that the vocabulary has and the rules lack, or the other way round, can't go unseen."""

import subprocess
import sys

import pytest

from sim.engine import dispatch
from sim.engine.ir.formula import Name
from sim.engine.oracle.plan import Effect
from sim.engine.runtime.halt import new_halt
from sim.scenario.cells import Cells
from tests.support import fight


@pytest.mark.parametrize(
    "addition",
    ["DEEDS['sap'] = DEEDS['heal']", "TRIGGERS['ally_falls'] = TRIGGERS['falls']"],
    ids=["deed", "trigger"],
)
def test_the_rules_do_not_import_without_a_rule_for_every_word(addition):
    code = f"from sim.engine.oracle.vocabulary import *; {addition}"
    code += "; import sim.engine.oracle.rules.adventure"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "NotImplementedError" in ran.stderr
    assert addition.split("'")[1] in ran.stderr


@pytest.mark.parametrize("unknown", [{"when": Name("luck")}, {"to": "bystanders"}])
def test_a_plan_with_an_unknown_word_is_not_played(unknown):
    plan = Cells(fight()).first.plan
    hero = plan.heroes[0]._replace(effects=(Effect("odd", bonus_dice=1, **unknown),))
    with pytest.raises(KeyError, match=r"luck|bystanders"):
        dispatch.sample(plan._replace(heroes=(hero,)), 0, range(1), new_halt())
