"""The limits on input. docs/scenarios.md lists them for users."""

from sim.engine.oracle import plan

FILE_BYTES = 2_000_000
UNPACKED_BYTES = 20_000_000  # of a workbook, which is a zip archive
NESTING = 40
VALUES = 200_000  # in one file, with aliases expanded
INCLUDES = 200
NAME_LENGTH = 200

COMBATANTS = plan.MOST_ON_A_SIDE  # on one side
DICE = plan.MOST_RATING  # of one combatant
HITS = 65_000  # that one side could roll in a turn: the engine's widest lanes hold 16 bits
GROUPS = 50  # of specialty effects, on one combatant
SYMBOLS = 10  # on one face
TURNS = 10_000
USES = 10_000
STEPS = 1_000  # of an adventure, nested ones included
STEP_DEPTH = 5  # levels of steps inside a step
FOLLOWERS = 200  # powers in the rows and `then` of one power
SUMMONS = 200  # that one combatant's powers name, with those that the summoned name in turn
SUMMON_DEPTH = 10
DEFINITIONS = 500
STATUSES = 500
COUNTER = plan.MOST_COUNT  # the value of an Oracle counter
TRIES = 10  # at a task step
REPEATS = 20  # of a power or a step
SETUP = plan.MOST_STEPS  # steps of arithmetic that one question may be traced into

FORMULA_LENGTH = 500
FORMULA_TERMS = 2_000  # with its definitions written out
PLAIN_DICE, PLAIN_SIDES = 20, 100  # in one term of a formula
FORMULA_DEPTH = 20  # levels of brackets

POOL_DICE = 1_000
SIDES = 1_000
ROLLS = 100
TOTAL = 1_000_000_000  # the size of a difficulty
NOTATION_LENGTH = 200
MODIFIER = 1_000_000  # added to a roll, or multiplying a pool
ROLL_TOTAL = 10_000_000  # so that the most rolls still add up within 32 bits
KEGARE = 100  # points, and helpers
DEGREES = 50  # of success
ACTION_ROLLS = 10_000  # that an action could make

CELLS = 1_000_000
TRIALS = 100_000_000_000
BUILDS = 2_000
MATCHUPS = 200_000  # builds times opponents
BUILD_PAIRS = 100_000_000  # builds times builds times opponents
