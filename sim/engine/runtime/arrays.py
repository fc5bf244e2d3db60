"""The type of any NumPy array, and the rounding of sizes."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
