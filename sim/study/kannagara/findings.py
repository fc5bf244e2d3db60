"""A pool's answer in a sentence or two."""

from collections.abc import Mapping
from typing import Any

from sim.engine.kannagara.plan import Action
from sim.scenario.planning.kannagara import pool_text
from sim.wording import how_often


def pool_findings(row: Mapping[str, Any], action: Action) -> list[str]:
    """The findings of one cell, from its row of the summary."""
    total = f"the mean total is {row['mean']:.2f}, with sd {row['sd']:.2f}"
    findings = [f"{pool_text(action.pool)}: {total}."]
    if action.difficulty is not None:
        subject = "it succeeds" if action.rolls == 1 else f"up to {action.rolls} rolls succeed"
        often = how_often(row["success"], row["trials"])
        findings.append(f"At difficulty {action.difficulty}, {subject} {often}.")
    if action.versus is not None:
        often = how_often(row["win"], row["trials"])
        findings.append(f"It beats {pool_text(action.versus)} {often}.")
    return findings
