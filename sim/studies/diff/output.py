"""What every kind of diff keeps in its result."""

from sim.execution.session import StudyOutput
from sim.studies.diff import findings
from sim.studies.diff.matchups import by_opponent
from sim.studies.diff.scenario import Moves
from sim.studies.diff.sections import KINDS


def limit_setting(fail_over: float | None) -> dict[str, float]:
    """The record's key for --fail-over, if that was given."""
    return {} if fail_over is None else {"fail_over": fail_over}


def one_scenario(moves: Moves, question: str, fail_over: float | None) -> StudyOutput:
    """The result for two versions of one scenario, whose `question` is such as "fight"."""
    tables, sections = moves.tables, [section for section in KINDS if section in moves.tables]
    said: list[str] = []
    if fail_over is not None:
        said += findings.matchup_findings(tables["matchups"], moves.causes, fail_over)
    whose = f" of the {question} itself" if sections else ""
    of_cells = findings.move_findings(
        tables["summary"], len(tables["settings"]), moves.paths, whose
    )
    of_sections: list[str] = []
    for section in sections:
        of_sections += findings.variant_findings(tables[section], KINDS[section], section)
        own = tables["matchups"].filter(kind=KINDS[section])
        if by_opponent(own, tables[section]):
            of_sections += findings.opponent_findings(own)
        of_sections += findings.lone_findings(own, f"{KINDS[section]} matchup")
    only_sections_moved = tables["matchups"]["real"].any() and not tables["summary"]["real"].any()
    said += of_sections + of_cells if only_sections_moved else of_cells + of_sections
    said += findings.unmatched_findings(tables["unmatched"], moves.paths)
    details = {"paths": moves.paths, "met": not tables["matchups"]["over"].any()}
    return StudyOutput(tables, said + moves.notes, moves.warnings, details)
