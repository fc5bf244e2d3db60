"""`sim parties`: what each hero is worth, and the parties from best to worst."""

from collections.abc import Iterator

from sim.report.blocks import Block, Layout, Table
from sim.report.charts import Bars, Chart, Scale
from sim.report.numbers import change_text
from sim.report.thinning import MOST_IN_A_CHART, ends, ends_note, extremes_note, see_table
from sim.report.views.compare import other_levels, tiered_dots
from sim.store.result import Result
from sim.wording import percent

_WORTH = "What each hero is worth to a party, beside the average of those who could join"


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    members, summary = result.tables["members"], result.summary
    shown = ends(members, "worth", layout.most_rows)
    rows = [[m["name"], m["class"] or "", change_text(m, "worth")] for m in shown.to_dicts()]
    has_classes = members["class"].is_not_null().any()
    yield Table(_WORTH, ["hero", "class" if has_classes else "", "points"], rows, (0, 1))
    yield from see_table(ends_note(len(shown), len(members), "heroes"), "members")
    shown, levels = ends(summary, "win", layout.most_rows), other_levels(summary, "win")
    rows = [
        [str(party[name]) for name in ("rank", "tier", "party")]
        + [percent(party[name]) for name in ("win", *levels.values())]
        for party in shown.to_dicts()
    ]
    headers = ["rank", "tier", "party", "win", *levels]
    yield Table("Parties", headers, rows, (2,), shown["win"].to_list())
    yield from see_table(ends_note(len(shown), len(summary), "parties"), "summary")


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    members, summary = result.tables["members"], result.summary
    shown, scale = ends(members, "worth", MOST_IN_A_CHART), Scale("points", signed=True)
    bars = Bars([scale.point(row, "worth", row["name"]) for row in shown.to_dicts()], scale)
    yield Chart("members", _WORTH, bars, extremes_note(len(shown), len(members), "heroes"))
    shown = ends(summary, "win", MOST_IN_A_CHART)
    note = extremes_note(len(shown), len(summary), "parties")
    yield Chart("parties", "Parties, best first", tiered_dots(shown, "party", "win"), note)
