"""A flag that running kernels watch, since Ctrl-C can't reach them."""

import numpy as np

from sim.engine.runtime.arrays import Array


class HaltedError(Exception):
    """A kernel gave up as it was told to. What it left is worthless."""


def new_halt() -> Array:
    """Set its one element to halt the kernels that were given it."""
    return np.zeros(1, np.uint8)


def stop_if_halted(halt: Array) -> None:
    if halt[0]:
        raise HaltedError
