"""Two ways to stop work early: a flag for Ctrl-C, and a budget for exact answers."""

import numpy as np

from sim.engine.runtime.arrays import Array


class HaltedError(Exception):
    """A kernel stopped because its halt flag was set. Its results are incomplete."""


class TooLargeError(Exception):
    """The exact answer would take too much time or memory."""


def new_halt() -> Array:
    """A flag that kernels watch, since Ctrl-C can't reach them. Set its element to stop them."""
    return np.zeros(1, np.uint8)


def stop_if_halted(halt: Array) -> None:
    if halt[0]:
        raise HaltedError


class Budget:
    """The work that an exact answer may still take, in steps of about a nanosecond.

    Work is counted and not timed, so the same question is refused on every machine.
    """

    def __init__(self, halt: Array) -> None:
        self.left, self.halt = 3_000_000_000, halt

    def spend(self, work: int) -> None:
        stop_if_halted(self.halt)
        self.left -= work
        if self.left < 0:
            raise TooLargeError
