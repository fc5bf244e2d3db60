"""What `sim diff` says in words."""

from collections.abc import Iterator

import polars as pl

from sim.study.findings import settings_text
from sim.study.stats.figures import headline, shown
from sim.wording import counted, listing

_NAMED = 4  # cells in one sentence


def move_findings(summary: pl.DataFrame, changed: int, paths: list[str]) -> list[str]:
    """How many settings changed, and the largest real move of the figure that matters most."""
    real, opening = summary.filter("real"), f"{counted(changed, 'setting')} changed"
    if real.is_empty():
        noise = " by more than noise" if "sample" in summary["method"] else ""
        return [f"{opening}, and no figure moved{noise}."]
    name = next(n for n in ("win", "success", "mean", *real["figure"]) if n in real["figure"])
    rows = real.filter(figure=name).iter_rows(named=True)
    top = max(rows, key=lambda row: abs(row["change"]))
    move = f"{name} went from {shown(name, top['old'])} to {shown(name, top['new'])}"
    if not paths:
        return [f"{opening}, and {len(real)} of {len(summary)} figures really moved: {move}."]
    cells = f"{real['cell'].n_unique():,} of {counted(summary['cell'].n_unique(), 'cell')}"
    where = settings_text(top, paths)
    return [f"{opening}, and {cells} really moved.", f"At most, {move} ({where})."]


def unmatched_findings(unmatched: pl.DataFrame, paths: list[str]) -> Iterator[str]:
    """The cells that only one version has."""
    figure = headline(unmatched.columns).name
    for version, opening in (("old", "No longer swept"), ("new", "Newly swept")):
        rows, texts = unmatched.filter(version=version), []
        for row in rows.head(_NAMED).iter_rows(named=True):
            text = settings_text(row, [path for path in paths if row[path] is not None])
            value = "" if row[figure] is None else f"{figure} {shown(figure, row[figure])}"
            texts.append(f"{text} ({value})" if value else text)
        if len(rows) > _NAMED:
            texts.append(counted(len(rows) - _NAMED, "more cell"))
        if texts:
            yield f"{opening}: {listing(texts)}."
