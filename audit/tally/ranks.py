"""Finds exact cut-offs and even bins for the scores, by zooming in with small histograms.

Only comparisons and plain arithmetic are used, so every engine puts a score in the same bin.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from math import ceil

import numpy as np

from audit.config.schema import Score
from audit.source.dialect import Dialect
from audit.tally.cells import Cells, grouped
from audit.tally.rows import Rows

FEW_ROWS = 100_000  # up to here, each distinct score is a bin
_SURVEY_BINS = 32_768
# Even in rank, and ever finer toward the top, where average precision is most sensitive.
_RANKS = np.concatenate([2.0 ** np.arange(-14, -5), np.arange(1, 32) / 32])
Segments = Sequence[tuple[float, float]]


def position(dialect: Dialect, segments: Segments, bins: int, first: int = 0) -> str:
    """SQL that rises with the score, by `bins` across each segment. Its whole part is the bin."""
    if len(segments) > 1:
        half = len(segments) // 2
        below, above = (
            position(dialect, segments[:half], bins, first),
            position(dialect, segments[half:], bins, first + half),
        )
        return f"CASE WHEN score < {dialect.number(segments[half][0])} THEN {below} ELSE {above} END"
    (low, high), number = segments[0], dialect.number
    return (
        f"({number(first * bins)} + (score - {number(low)}) / {number(high - low or 1)} * "
        f"{number(bins - 0.001)})"
    )


def _survey(rows: Rows, key: str, within: str = "TRUE") -> Cells:
    sql = f"SELECT n, score, {key} AS bin FROM ({rows.used}) used WHERE {within}"
    numbers = {"n": "SUM(n)", "low": "MIN(score)", "high": "MAX(score)"}
    cells = grouped(rows.source.engine, sql, [()], (), numbers, number_keys=("bin",))
    return cells.take(np.argsort(cells["low"]))


def find_cutoff(rows: Rows, score: Score) -> float | None:
    """The cut-off is one for everyone, and counts rows, not weights."""
    if isinstance(score.threshold, float) or not score.cutoffs:
        return score.threshold if isinstance(score.threshold, float) else None
    dialect = rows.source.engine.dialect
    whole = _survey(rows, dialect.number(0))
    total = int(np.nansum(whole["n"]))
    if not total:
        return None

    @cache
    def zoom(low: float, high: float, n: float) -> Cells:
        key = "score" if n <= FEW_ROWS else f"FLOOR({position(dialect, [(low, high)], _SURVEY_BINS)})"
        return _survey(rows, key, f"score BETWEEN {dialect.number(low)} AND {dialect.number(high)}")

    def at_rank(rank: int) -> float:
        cells = whole
        while True:
            reached = np.cumsum(cells["n"])
            at = int(np.searchsorted(reached, rank))
            if cells["low"][at] == cells["high"][at]:
                return float(cells["low"][at])
            rank -= int(reached[at] - cells["n"][at])
            cells = zoom(cells["low"][at], cells["high"][at], cells["n"][at])

    if score.threshold == "median":
        return (at_rank((total + 1) // 2) + at_rank(total // 2 + 1)) / 2
    top = min(score.top_k or ceil(Fraction(str(score.top_share)) * total), total)
    return at_rank(top if score.reversed else total - top + 1)


def find_segments(rows: Rows, low: float, high: float, most_scores: float) -> Segments | None:
    """Segments that hold about equally many rows. None if there are at most `most_scores` distinct scores."""
    assert rows.config.score
    segments: Segments = [(low, high)]
    for _ in range(4):
        cells = _survey(
            rows, f"FLOOR({position(rows.source.engine.dialect, segments, _SURVEY_BINS // len(segments))})"
        )
        mixed, total = cells["high"] > cells["low"], cells["n"].sum()
        if not mixed.any() and len(cells) <= most_scores:
            return None
        ranks = _RANKS if rows.config.score.reversed else 1 - _RANKS
        cuts = np.searchsorted(np.cumsum(cells["n"]), ranks * total)
        # A crowded bin becomes a segment of its own, which the next round looks into.
        crowded = np.flatnonzero(cells["n"] > total / 32)
        starts = np.unique(np.concatenate([[0], cuts, crowded, crowded + 1]).clip(0, len(cells) - 1))
        ends = np.append(starts[1:], len(cells)) - 1
        segments = list(zip(cells["low"][starts].tolist(), cells["high"][ends].tolist(), strict=True))
        if (cells["n"] * mixed).max() <= total / 200:
            break
    return segments
