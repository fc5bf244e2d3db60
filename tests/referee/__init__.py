"""The Oracle rules once more, one combatant at a time, in plain Python.

The referee shares no code with the engine, and reads the scenario as it was written. From a replay
it takes the dice, the random picks and the shuffles. It works out the rest, and checks the replay
against that after every turn and every step. Only `record` imports from `sim`.
"""

import pytest

pytest.register_assert_rewrite("tests.referee.record")
