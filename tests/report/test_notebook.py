"""A result in Python: its report, its charts and its display."""

import base64
import os
import re

import altair as alt
import nbclient
import nbformat
import pytest

import sim
from tests.support import DUEL, ROOT, duel_of

pytestmark = pytest.mark.slow


def test_a_notebook_shows_a_result_with_its_charts(here, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(here))
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    code = [
        f"import sim\nresult = sim.run({str(DUEL)!r}, trials=1000)\nresult",
        'result.charts["turns"]',
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, code)))
    nbclient.execute(notebook, timeout=300, kernel_name="python3")
    result, chart = (cell.outputs[-1].data["text/html"] for cell in notebook.cells)
    pictures = [base64.b64decode(data).decode() for data in re.findall('base64,(.*?)"', result)]
    assert "Varl beats goblin" in result and "<table>" in result
    assert [">How long it lasts<" in picture for picture in pictures] == [False, True, False, False]
    assert "How long it lasts" in chart


def test_charts_are_altairs_and_valid():
    sweep = {"fight.foes.goblin": "1..2", "combatants.Varl.armor": ["none", "plate"]}
    results = [sim.run(DUEL, trials=100), sim.run(DUEL, trials=100, sweep=sweep)]
    for chart in (chart for result in results for chart in result.charts.values()):
        assert isinstance(chart, alt.LayerChart)
        assert chart.to_dict(validate=True)["layer"]


def test_report_needs_no_folder():
    page = sim.run(DUEL, trials=100).report("pages/duel.html")
    assert "Varl beats goblin" in page.read_text(encoding="utf-8")


def test_names_stay_text_in_a_notebook():
    assert "<script>" not in sim.run(duel_of("<script>"), trials=10)._repr_html_()
