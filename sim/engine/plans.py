"""What the engine can be asked. Importing this doesn't import Numba."""

from typing import TypeAlias

from sim.engine.kannagara.action.steps import Action
from sim.engine.kannagara.pool import PoolQuestion
from sim.engine.oracle.plan import Adventure, Task

Plan: TypeAlias = PoolQuestion | Action | Task | Adventure
