"""What the reader asks of a view, as opposed to what the result holds."""

from typing import NamedTuple


class Layout(NamedTuple):
    """How to lay a result out. It changes no number."""

    most_rows: int = 60  # of one table, unless `rows` or `columns` asks for the whole grid
    rows: str | None = None  # the swept path that runs down a grid
    columns: str | None = None  # the one that runs across
    figure: str | None = None

    @property
    def asks_for_grid(self) -> bool:
        return self.rows is not None or self.columns is not None

    @property
    def is_chosen(self) -> bool:
        """Whether the reader gave --rows, --columns or --figure."""
        return self.asks_for_grid or self.figure is not None


PAGE = Layout(most_rows=200)  # A page can be longer than a terminal's output.
