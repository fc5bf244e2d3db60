"""The tallies of many cells in one array, so that nothing has to loop over cells in Python."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.engine.runtime.arrays import Array


class Stack(NamedTuple):
    """Arrays of one width, each below the last. `sizes` says how many of the lines each has."""

    lines: Array
    sizes: Array

    @classmethod
    def of(cls, arrays: Sequence[Array]) -> "Stack":
        lines = np.concatenate(arrays) if arrays else np.empty((0, 0))
        return cls(lines, np.array([len(array) for array in arrays], np.int64))

    @classmethod
    def below(cls, stacks: Sequence["Stack"]) -> "Stack":
        """The cells of each stack, after those of the last."""
        return cls(*map(np.concatenate, zip(*stacks, strict=True)))

    @classmethod
    def by_owner(cls, owners: Array, lines: Array, cells: int) -> "Stack":
        """From lines in any order, each with the index of its cell."""
        order = np.argsort(narrowed(owners), kind="stable")
        return cls(lines.take(order, 0), np.bincount(owners, minlength=cells))

    def split(self) -> list[Array]:
        stops = self.sizes.cumsum().tolist()
        return [self.lines[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]

    def owners(self) -> Array:
        """For each line, the index of its cell."""
        return np.repeat(narrowed(np.arange(len(self.sizes))), self.sizes)


def starts_of(sizes: Array) -> Array:
    """Where stretches of these sizes begin, if they are laid end to end."""
    return np.asarray(sizes.cumsum() - sizes)


def stretches(starts: Array, sizes: Array) -> Array:
    """The numbers of several ranges, one range after another."""
    return np.asarray(np.repeat(starts - starts_of(sizes), sizes) + np.arange(sizes.sum()))


def narrowed(numbers: Array) -> Array:
    """Whole numbers in the smallest signed type that holds them. NumPy sorts those faster, too."""
    if numbers.dtype.kind != "i":
        return numbers
    furthest = min(int(numbers.min(initial=0)), -1 - int(numbers.max(initial=0)))
    return numbers.astype(np.min_scalar_type(furthest), copy=False)


def widened(numbers: Array) -> Array:
    """The reverse of `narrowed`, so that sums can't wrap."""
    return numbers.astype(np.int64, copy=False) if numbers.dtype.kind == "i" else numbers


def in_order(tallies: Stack) -> Stack:
    """Each tally's lines by measure, and then by value."""
    measures, values = (narrowed(tallies.lines[:, column]) for column in (0, 1))
    order = np.lexsort((values, measures, tallies.owners()))
    return Stack(tallies.lines.take(order, 0), tallies.sizes)


def summed(stacks: Sequence[Stack]) -> Stack:
    """For stacks of the same cells: the sum of each cell's tallies."""
    owners = np.concatenate([stack.owners() for stack in stacks])
    both = in_order(Stack.by_owner(owners, Stack.below(stacks).lines, len(stacks[0].sizes)))
    lines, owners = widened(both.lines), both.owners()
    differs = (owners[1:] != owners[:-1]) | (lines[1:, :2] != lines[:-1, :2]).any(axis=1)
    starts = np.flatnonzero(np.append(True, differs))
    sums = lines.take(starts, 0)
    sums[:, 2] = np.add.reduceat(lines[:, 2], starts)
    return Stack(sums, np.bincount(owners[starts], minlength=len(both.sizes)))
