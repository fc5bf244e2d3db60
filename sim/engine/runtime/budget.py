"""How much an exact answer may cost."""

from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import stop_if_halted


class TooLargeError(Exception):
    """The exact answer would take too much time or memory."""


class Budget:
    """Work left, in steps of about a nanosecond. Counted, not timed, so refusals repeat."""

    def __init__(self, halt: Array) -> None:
        self.left, self.halt = 3_000_000_000, halt

    def spend(self, work: int) -> None:
        stop_if_halted(self.halt)
        self.left -= work
        if self.left < 0:
            raise TooLargeError
