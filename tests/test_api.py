import inspect
import pickle
import threading
from concurrent.futures import CancelledError
from pkgutil import resolve_name

import pytest

import sim
from sim.catalog import STUDIES
from tests.support import DUEL


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_has_a_keyword_for_each_option_and_a_view(name):
    function, study = getattr(sim, name), STUDIES[name]
    parameters = inspect.signature(function).parameters.values()
    keywords = {each.name for each in parameters if each.kind is each.KEYWORD_ONLY}
    assert keywords == {option.name for option in study.options} | {"progress", "cancel"}
    assert pickle.loads(pickle.dumps(function)) is function
    assert {"tables", "charts"} <= vars(resolve_name(study.view)).keys()


def test_a_keyword_of_another_study_is_refused():
    with pytest.raises(TypeError, match=r"tune\(\) got an unexpected keyword argument 'precision'"):
        sim.tune(DUEL, precision="1%")


def test_a_study_reports_progress_and_stops_when_cancelled():
    cancel, seen = threading.Event(), []

    def progress(done, total, stage):
        seen.append((done, total, stage))
        cancel.set()

    with pytest.raises(CancelledError):
        sim.run(DUEL, trials=10**10, progress=progress, cancel=cancel)
    ((done, total, stage),) = seen
    assert done < total == 10**10
    assert stage == "Rolling"
