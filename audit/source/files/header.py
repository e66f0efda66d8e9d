"""Finds a table's header below any titles."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from audit.common.errors import AuditError
from audit.common.text import fold, trim
from audit.source.table import HEADER_CURE

SEARCH_LINES = 200


class Header(NamedTuple):
    line: int  # lines above it
    end: int  # lines above the first row
    names: list[str]
    separator: str = ","

    def holds(self, wanted: Iterable[str]) -> int:
        return len(set(map(fold, wanted)) & set(map(fold, self.names)))

    @property
    def filled(self) -> int:
        return sum(1 for name in self.names if trim(name))

    @property
    def named(self) -> int:
        """The width without any unnamed columns at the end."""
        return next((n for n in range(len(self.names), 0, -1) if trim(self.names[n - 1])), 0)


def find_header(candidates: Sequence[Header], wanted: Sequence[str], source: str) -> Header:
    """The first line that holds the most wanted columns or, with none, the first as wide as the table."""
    candidates = [candidate for candidate in candidates if candidate.filled]
    if not candidates:
        raise AuditError(
            f"{source} is empty: it has no header and no rows. "
            "Check the export that made it, and any data.skip_lines."
        )
    widths = Counter((candidate.separator, len(candidate.names)) for candidate in candidates)
    separator, width = max(widths, key=lambda form: (form[1] > 1, widths[form], form[1]))
    fullest = max(c.filled for c in candidates if (c.separator, len(c.names)) == (separator, width))
    # One name is weak evidence: a title may hold it too.
    best = max(
        candidates, key=lambda c: (c.holds(wanted), c.filled > 1 or fullest == 1, -c.line, len(c.names))
    )
    if best.holds(wanted) > (len(wanted) > 1):
        _refuse_rows_above(candidates, best, wanted, source)
        return best
    likely = next(
        c for c in candidates if c.separator == separator and _headings(c) > max(fullest * 0.7, fullest > 1)
    )
    numbers = sum(1 for name in likely.names if re.fullmatch(r"[-+]?[\d.,]+", trim(name)))
    if not wanted and numbers > 0.3 * likely.filled:
        raise AuditError(
            f"{source} seems to have no header: line {likely.line + 1} holds {numbers} numbers among its "
            f"{len(likely.names)} cells. {HEADER_CURE}"
        )
    return likely


def _headings(line: Header) -> int:
    """R and pandas leave the heading of their row names empty."""
    return line.filled + (1 < line.filled == len(line.names) - 1 and not trim(line.names[0]))


def named_header(candidates: Sequence[Header], names: Sequence[str], source: str) -> Header:
    """For a file with no header of its own: `names`, above the first line that is not empty."""
    filled = [candidate for candidate in candidates if candidate.filled]
    if not filled:
        raise AuditError(f"{source} has no rows. Check data.skip_lines, and the export that made it.")
    first = [candidate for candidate in filled if candidate.line == filled[0].line]
    for candidate in first:
        if len(candidate.names) >= len(names) and not any(map(trim, candidate.names[len(names) :])):
            return Header(candidate.line, candidate.line, list(names), candidate.separator)
    raise AuditError(
        f"{source}, line {first[0].line + 1}: data.header_names lists {len(names)} columns, and the line has "
        f"{max(len(c.names) for c in first)}. "
        "List every column, and pass over any title with data.skip_lines."
    )


def _refuse_rows_above(
    candidates: Sequence[Header], header: Header, wanted: Sequence[str], source: str
) -> None:
    """Sorting a file moves its header down, and the rows above it would then pass for titles."""
    places = [index for index, name in enumerate(header.names) if fold(name) in set(map(fold, wanted))]
    alike = [c for c in candidates if (c.separator, len(c.names)) == (header.separator, len(header.names))]
    above = [c for c in alike if c.line < header.line]
    below = [{shape(c.names[at]) for c in alike if c.line >= header.end} - {""} for at in places if above]
    for line in above:
        cells = [shape(line.names[at]) for at in places]
        if sum(cell in seen for cell, seen in zip(cells, below, strict=True)) >= max(len(places), 2):
            raise AuditError(
                f"{source}, line {line.line + 1}: this looks like a row, and the header is below it, on line "
                f"{header.line + 1}. Move the header to the top or, if these lines are titles, set "
                f"data.skip_lines to {header.line}."
            )


def shape(cell: str) -> str:
    """The cell, with every number or date as 0."""
    return "0" if re.fullmatch(r"[-+]?[\d.,:/\s-]*\d[%z]?", fold(cell)) else fold(cell)
