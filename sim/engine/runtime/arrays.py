"""The type of any NumPy array, and working memory for kernels."""

import threading
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
R = TypeVar("R")

# Spare lanes at the end of each row, so that rows don't all compete for the same cache sets.
SLACK = 64


def rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def scratch(dtype: Any, rows: int, lanes: int) -> Array:
    """Zeroed rows that each start on a cache line."""
    size = rows * (lanes + SLACK) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    aligned: Array = memory[start : start + size].view(dtype)
    return aligned.reshape(rows, lanes + SLACK)


def kept_by_thread(make: Callable[..., R]) -> Callable[..., R]:
    """Cache each thread's last few results, as allocating takes longer than a small job."""
    local = threading.local()

    @wraps(make)
    def recall(*sizes: Any) -> R:
        if not hasattr(local, "make"):
            local.make = lru_cache(maxsize=8)(make)
        made: R = local.make(*sizes)
        return made

    return recall
