"""The table of studies, which the Python API, the command line, the record and the report read.

To add a study, write its function and its view, and give it a row here. The row names them as
text, so that `sim --help` need not import Numba or Polars.
"""

from typing import NamedTuple


class Option(NamedTuple):
    """A keyword argument of a study, which is also a flag of its command."""

    name: str
    help: str
    metavar: str | None = None  # None for a switch, which takes no value
    default: str | None = None  # as the help shows it
    repeats: bool = False

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


class Study(NamedTuple):
    """One question that can be put to a scenario."""

    name: str
    help: str
    # Called as function(options, scenario, **own), where `own` has the options that were given
    # and are not a part of `Options`.
    function: str
    view: str  # a module with the functions `tables` and `charts`
    options: tuple[Option, ...]
    tables: tuple[str, ...]  # every table that it may make
    examples: tuple[str, ...]
    row_keys: tuple[str, ...] = ()  # the columns that say what a row of the summary is about
    details: tuple[str, ...] = ()  # its own keys in run.json, which every finished run must have
    default_trials: int = 1_000_000
    default_precision: float | None = None  # If set, it takes the place of `default_trials`.
    needs_sweep: bool = False  # whether it searches among swept settings
    section: str | None = None  # the section that a scenario must have
    questions: tuple[str, ...] | None = None  # the only kinds of question that it answers

    @property
    def has_cells(self) -> bool:
        """Whether the summary has a row for each cell of a sweep."""
        return self.row_keys == ("cell",)


_SET = Option("set", "Change one setting.", "PATH=VALUE", repeats=True)
_PLAY = Option(
    "play",
    "How well the heroes play.",
    "[careless|as_written|best]",
    "the file's play, or best for builds, or as_written",
)
_SWEEP = Option("sweep", "Vary a setting: 1..5 or a,b,c.", "PATH=VALUES", repeats=True)
_MARGIN = Option("margin", "Differences smaller than this count as none.", "SHARE", "1%")

_PRECISION = Option(
    "precision",
    "In place of --trials: sample until each interval is within this, such as 0.1%.",
    "SHARE",
)
_FIXED_TRIALS = (Option("trials", "Trials for each cell.", "N", "1,000,000"), _PRECISION)
_REFINED_TRIALS = (
    Option(
        "precision",
        "How closely to know each chance. Close calls get more trials.",
        "SHARE",
        "0.5%",
    ),
    Option("trials", "In place of --precision: the most trials for any matchup.", "N"),
)
_CAP = 10_240_000
_CAPPED_TRIALS = (Option("trials", "The most trials for a cell.", "N", f"{_CAP:,}"),)

_COMPUTING = (
    Option("seed", "Another seed gives other dice.", "N", "0"),
    Option("method", "Sample by rolling dice, or calculate exactly.", "[sample|exact]", "sample"),
    Option("threads", "Threads to use.", "N", "all cores"),
    Option("scheduler", "Run on the Dask cluster at tcp://HOST:PORT.", "ADDRESS"),
)
OUT = Option("out", "The result folder.", "DIR", "results/NAME-HASH")
_SAVING = (OUT, Option("force", "Play again. Replace another run, or any file at --csv."))

_SWEEP_TABLES = ("summary", "distributions", "combatants", "steps", "uses")

_STUDIES = (
    Study(
        "run",
        "Work out the odds of a scenario.",
        function="sim.studies.run:run",
        view="sim.report.views.run",
        options=(
            Option("detail", "Also count what each combatant and each specialty did."),
            *(_SET, _PLAY, _SWEEP, *_FIXED_TRIALS, *_COMPUTING),
            Option("save_trials", "Also save a row for each trial."),
            *_SAVING,
        ),
        tables=_SWEEP_TABLES,
        row_keys=("cell",),
        details=("save_trials",),
        examples=(
            "run scenarios/varl-vs-goblin.yaml",
            "run scenarios/varl-vs-goblin.yaml --sweep fight.foes.goblin=1..4 --method exact",
        ),
    ),
    Study(
        "rulings",
        "Find which open rules and tactics matter.",
        function="sim.studies.rulings:rulings",
        view="sim.report.views.rulings",
        options=(_SET, _PLAY, *_FIXED_TRIALS, *_COMPUTING, *_SAVING),
        tables=("summary",),
        row_keys=("path", "value"),
        details=("baseline",),
        questions=("task", "fight", "adventure"),
        examples=("rulings scenarios/varl-vs-goblin.yaml --set fight.foes.goblin=3",),
    ),
    Study(
        "play",
        "Find the best way to play, and how much skill matters.",
        function="sim.studies.play.skill:play",
        view="sim.report.views.play",
        options=(
            _SET,
            Option("trials", "Trials for each level of skill.", "N", "200,000"),
            *(_PRECISION, *_COMPUTING, *_SAVING),
        ),
        tables=("summary", "advice"),
        row_keys=("heroes", "foes"),
        details=("yaml", "changes"),
        default_trials=200_000,
        questions=("fight", "adventure"),
        examples=("play scenarios/goblin-warrens.yaml",),
    ),
    Study(
        "tune",
        "Find the swept settings that meet some goals.",
        function="sim.studies.tune:tune",
        view="sim.report.views.tune",
        options=(
            Option("goal", "Such as win=70%..85%.", "FIGURE=RANGE", "the file's expect", True),
            *(_SET, _PLAY, _SWEEP, *_CAPPED_TRIALS, *_COMPUTING, *_SAVING),
        ),
        tables=(*_SWEEP_TABLES, "goals"),
        row_keys=("cell",),
        details=("goals", "met"),
        needs_sweep=True,
        default_trials=_CAP,
        examples=(
            "tune scenarios/party-fight.yaml --sweep fight.foes.goblin=1..8 --goal win=70%..85%",
        ),
    ),
    Study(
        "compare",
        "Rank builds, and say what each specialty is worth.",
        function="sim.studies.compare.comparison:compare",
        view="sim.report.views.compare",
        options=(
            _MARGIN,
            Option("round_robin", "Also set the builds against each other."),
            *(_SET, _PLAY, *_FIXED_TRIALS, *_COMPUTING, *_SAVING),
        ),
        tables=(
            "summary",
            "matchups",
            "specialties",
            "synergies",
            "round_robin",
            "characteristics",
        ),
        row_keys=("hero", "build"),
        details=("margin", "round_robin", "baseline"),
        section="builds",
        examples=(
            "compare scenarios/fighter-builds.yaml",
            "compare scenarios/fighter-builds.yaml --round-robin",
        ),
    ),
    Study(
        "parties",
        "Rank parties, and say what each hero is worth.",
        function="sim.studies.parties:parties",
        view="sim.report.views.parties",
        options=(_MARGIN, *_REFINED_TRIALS, _SET, _PLAY, *_COMPUTING, *_SAVING),
        tables=("summary", "members"),
        row_keys=("party",),
        details=("margin",),
        default_precision=0.005,
        section="parties",
        examples=("parties scenarios/warrens-parties.yaml",),
    ),
    Study(
        "ratings",
        "Find what makes a fair fight, and give each monster a cost.",
        function="sim.studies.ratings.rating:ratings",
        view="sim.report.views.ratings",
        options=(*_REFINED_TRIALS, _SET, _PLAY, *_COMPUTING, *_SAVING),
        tables=("summary", "costs", "budgets", "mixed"),
        row_keys=("monster", "size", "grade"),
        details=("goal",),
        default_precision=0.005,
        section="ratings",
        examples=(
            "ratings scenarios/warrens-ratings.yaml",
            "ratings scenarios/warrens-ratings.yaml --format markdown",
        ),
    ),
    Study(
        "balance",
        "Find the fewest changes that would balance a game.",
        function="sim.studies.balance.balancing:balance",
        view="sim.report.views.balance",
        options=(
            Option(
                "goal", "Such as builds.spread=..15%.", "FIGURE=RANGE", "the file's expect", True
            ),
            *(_SET, _PLAY, _SWEEP, *_REFINED_TRIALS, *_COMPUTING, *_SAVING),
        ),
        tables=("summary", "goals", "builds", "parties"),
        details=("goals", "met", "yaml", "as_written", "settings", "plans"),
        needs_sweep=True,
        default_precision=0.005,
        examples=(
            "balance scenarios/fighter-builds.yaml --goal builds.spread=..30% \\\n"
            "    --sweep specialties.parry.bonus_dice=0..2 \\\n"
            "    --sweep specialties.last_stand.bonus_dice=1..3",
        ),
    ),
    Study(
        "diff",
        "See what a change to a game did.\n\nOLD and NEW are two scenarios, or two result folders.",
        function="sim.studies.diff.command:diff",
        view="sim.report.views.diff",
        options=(
            Option("base", "Compare these files and folders with this git revision.", "REV"),
            Option("fail_over", "Exit 1 if a matchup moved by more, such as 5%.", "SHARE"),
            *(_SET, _PLAY, _SWEEP, *_FIXED_TRIALS, *_COMPUTING, *_SAVING),
        ),
        tables=(
            "summary",
            "settings",
            "unmatched",
            "matchups",
            "files",
            "builds",
            "parties",
            "ratings",
        ),
        details=("paths",),
        examples=(
            "diff old.yaml new.yaml",
            "diff --base main balance/ --fail-over 5% --format markdown",
            "diff results/before results/after",
        ),
    ),
    Study(
        "check",
        "Validate scenarios, and hold them to their `expect` ranges.",
        function="sim.studies.check:check",
        view="sim.report.views.check",
        options=(_SET, _PLAY, _SWEEP, *_CAPPED_TRIALS, *_COMPUTING),
        tables=(*_SWEEP_TABLES, "goals", "files"),
        default_trials=_CAP,
        examples=("check scenarios/", "check balance/ --junit balance.xml"),
    ),
)
STUDIES = {study.name: study for study in _STUDIES}
