"""What the engine can be asked. Importing this doesn't import Numba."""

from typing import TypeAlias

from sim.engine.kannagara.plan import Action
from sim.engine.oracle.plan import Adventure, Task

Plan: TypeAlias = Action | Task | Adventure
