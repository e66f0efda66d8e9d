"""The array types of the tally and the statistics, and the few steps on them that both share."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Indices = NDArray[np.integer]
Mask = NDArray[np.bool_]


def whole(counts: Floats) -> Indices:
    """Expected counts can lie on a half, where the order of a sum must not decide which way they round."""
    return np.round(counts, 6).round().astype(np.int64)


def dense_ranks(rows: Indices) -> Indices:
    """The place of each row among the distinct rows, in order of the first column, then the second."""
    ranks: Indices = np.zeros(len(rows), np.int64)
    for column in rows.T if len(rows) else ():
        ranks = np.unique(ranks * (np.ptp(column) + 1) + column - column.min(), return_inverse=True)[1]
    return ranks


def distinct(rows: Indices) -> tuple[Indices, Indices]:
    """The distinct rows in order, and the place of each row among them."""
    ranks = dense_ranks(rows)
    return rows[np.unique(ranks, return_index=True)[1]], ranks


def look_up(table: Indices, rows: Indices) -> Indices:
    """The place of each row in the table, or -1."""
    ranks = dense_ranks(np.concatenate([table, rows]))
    places = np.full(len(ranks), -1)
    places[ranks[: len(table)]] = np.arange(len(table))
    return places[ranks[len(table) :]]


def runs(count: int, length: int) -> list[slice]:
    """Pieces of a long array, so that work on it needs little memory. There is always one."""
    return [slice(start, start + length) for start in range(0, max(count, 1), length)]


def largest_by(owner: Indices, values: Floats, size: int) -> Indices:
    """For each owner, the place of its largest value, or -1. NaN counts as smallest; the first wins a tie."""
    order = np.lexsort([-np.nan_to_num(values, nan=-np.inf, posinf=np.inf, neginf=-1e308), owner])
    owners, first = np.unique(owner[order], return_index=True)
    places = np.full(size, -1)
    places[owners] = order[first]
    return places


def at(values: Floats, places: Indices) -> Floats:
    """The values at those places, with NaN for the place -1."""
    return np.append(values, np.nan)[places]
