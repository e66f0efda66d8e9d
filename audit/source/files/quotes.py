"""Two lone quotes, such as ditto marks, are valid CSV: the rows between them become one value."""

import re
from threading import Event

from audit.common.errors import AuditError
from audit.source.files.body import Body, Cells
from audit.source.files.paths import File

_OTHER_BYTES = bytes(set(range(256)) - set(b'"\r\n'))


def has_value_over_lines(file: File, stop: Event) -> bool:
    """Whether a line of a UTF-8 file has an odd number of quotes. Far quicker than parsing it."""
    open_quote = b""
    for block in file.blocks(stop, unpacked=True):
        if open_quote or b'"' in block:
            left = (open_quote + block.translate(None, _OTHER_BYTES)).replace(b'""', b"")
            open_quote = b'"' if left.endswith(b'"') else b""
            if b'"' in left[:-1]:
                return True
    return False


def refuse_swallowed_rows(body: Body, cells: Cells, first: int, last: int) -> None:
    """`cells` is a row that runs from line `first` to line `last`."""
    separator = body.header.separator
    lines = [line.split(separator) for line in re.split(r"[\r\n]+", separator.join(cells))]
    as_wide = [line for line in lines if len(line) == body.width > 1]
    if len(as_wide) < max(2, len(lines) / 2):
        return
    if len(as_wide) >= max(5, 0.9 * len(lines)) or sum(map(body.looks_like_row, as_wide)) >= 2:
        raise AuditError(
            f"{body.source}, line {first}: a quote opens here and closes on line {last}, so "
            f"{last - first + 1:,} lines that look like rows would be read as one. Remove the lone quotes, "
            'or write each as """". If it is one value, save the data as Parquet or JSON Lines.'
        )
