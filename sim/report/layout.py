"""What the reader asks of a view, as opposed to what the result holds."""

from typing import NamedTuple


class Layout(NamedTuple):
    """How to lay a result out. It changes no number."""

    most_rows: int = 60  # of one table
