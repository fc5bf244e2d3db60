import polars as pl
import pytest

import sim
from tests.support import EXAMPLES

NAMES = ["barrow-adventure", "how-many-goblins", "force-a-door", "kannagara-larger-action"]


@pytest.fixture(params=NAMES)
def result(request):
    return sim.run(EXAMPLES / f"{request.param}.yaml", trials=5000, save_trials=True, out="saved")


def test_the_rows_reproduce_the_tables(result):
    rows = pl.read_parquet("saved/trials/*.parquet")
    assert rows["trial"].to_list() == list(range(5000)) * len(result.summary)
    figure = "win" if "win" in result.summary else "success"
    shares = rows.group_by("cell").agg((pl.col("outcome") == figure).mean()).sort("cell")
    assert shares["outcome"].to_list() == pytest.approx(result.summary[figure].to_list())
    for (measure,), counts in result.distributions.group_by("measure"):
        found = rows.group_by("cell", measure).len().sort("cell", measure)
        assert found.rows() == counts.select("cell", "value", "count").rows()


def test_any_row_replays(result):
    for row in result.trials.collect().sample(20, seed=1).to_dicts():
        story = sim.replay("saved", cell=row["cell"], trial=row["trial"])
        assert story.outcome == row["outcome"]
        assert all(
            row[name] == value for name, value in story.measures.items() if name != "success"
        )
