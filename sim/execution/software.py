"""Which software is playing: saved work is reused, and workers are trusted, only if it matches."""

import hashlib
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy
import polars

from sim.version import __version__

_PACKAGE = Path(__file__).parents[1]


@cache
def source_digest() -> str:
    """Tells apart two copies of Wildkeep that have the same version number."""
    digest = hashlib.sha256()
    for path in sorted(_PACKAGE.glob("**/*.py"), key=Path.as_posix):
        digest.update(path.read_text(encoding="utf-8").encode())  # whatever its line endings
    return digest.hexdigest()[:12]


@cache
def versions() -> dict[str, str]:
    """For the record of a run."""
    return {
        "wildkeep": __version__,
        "source": source_digest(),
        "python": platform.python_version(),
        "numba": version("numba"),
        "numpy": numpy.__version__,
        "polars": polars.__version__,
    }
