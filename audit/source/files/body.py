"""The lines below a header. Each is a row, is passed over with a note, or stops the audit."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse

from audit.common.errors import AuditError
from audit.common.text import FALSE_WORDS, MISSING_WORDS, TRUE_WORDS, fold, quoted, trim
from audit.source.files.header import Header, shape

Cells = list[str]
Record = tuple[int, Cells]  # with the number of its first line

FENCE = re.compile(r"(```|~~~)\w*$")
# #N/A and #17 are values.
_REMARK = re.compile(
    r"#(?![\dA-Z/]+[!?]?$)|//|--\s|[*†‡]+\s*\w+ |(?i:(sources?|notes?|footnotes?):\s|\(\d+ rows?\b)"
)


@dataclass
class Body:
    """`sample` is some lines from both ends of the table, which show what its rows look like."""

    source: str
    header: Header
    wanted: Sequence[str]
    sample: list[Cells]
    remarks: list[Record] = field(default_factory=list)  # those that `rows` last passed over
    _shapes: dict[int, set[str]] = field(default_factory=dict)

    @cached_property
    def width(self) -> int:
        return len(self.header.names)

    @cached_property
    def filled(self) -> int:
        return self.header.filled

    @cached_property
    def named(self) -> int:
        return self.header.named

    @cached_property
    def places(self) -> list[int]:
        """Where the wanted columns are."""
        wanted = set(map(fold, self.wanted))
        return [place for place, name in enumerate(self.header.names) if fold(name) in wanted]

    @cached_property
    def sound(self) -> list[Cells]:
        """The lines of the sample that are surely rows."""
        named, width = self.named, self.width
        return [
            cells if len(cells) == width else (cells + [""] * width)[:width]
            for cells in self.sample
            if len(cells) >= named and ("" not in cells or self.is_sound(cells))
        ]

    def is_sound(self, cells: Cells) -> bool:
        """Words alone in a line may be a remark, unless the table has one column."""
        filled = len(cells) - cells.count("")
        return filled > 1 or (filled == 1 and (self.filled == 1 or shape("".join(cells)) == "0"))

    def shapes(self, place: int) -> set[str]:
        """What a column holds below its first row."""
        if place not in self._shapes:
            self._shapes[place] = set(map(shape, {cells[place] for cells in self.sound[1:]})) - {""}
        return self._shapes[place]

    def looks_like_row(self, cells: Cells) -> bool:
        places = self.places or range(self.width)
        if len(cells) != self.width:
            return False
        return 2 * sum(shape(cells[place]) in self.shapes(place) for place in places) > len(places)

    def header_part(self, cells: Cells) -> str | None:
        """What the first line below the header is, if it is no row."""
        line = "".join(cells)
        if re.fullmatch(r"[-=+: ]+", line) and re.search("---|===", line):  # as psql and Markdown draw one
            return "a rule"
        return "units" if self._is_units(cells) else None

    def _is_units(self, cells: Cells) -> bool:
        """Words above columns of numbers and nothing else, so that the line can be nobody's row."""
        filled = {place: trim(cell) for place, cell in enumerate(cells) if trim(cell)}
        if not filled or len(cells) != self.width or any(shape(cell) == "0" for cell in filled.values()):
            return False
        numeric = [place for place in filled if self._is_numeric(place)]
        return (
            any(fold(filled[place]) not in MISSING_WORDS for place in numeric)
            and not any(fold(cell) in (*TRUE_WORDS, *FALSE_WORDS) for cell in filled.values())
            and not any(re.match(r"#\w|[^\w(\[]*\d", cell) for cell in filled.values())
            and all(
                place in numeric
                or (re.fullmatch(r"\(.*\)|\[.*\]|[-–]", cell) and shape(cell) not in self.shapes(place))
                for place, cell in filled.items()
            )
        )

    @property
    def has_remarks(self) -> bool:
        """Whether the sample holds a line that an engine must not see."""
        odd = filterfalse(self._is_full, self.sample)
        return any(self._is_remark(cells) or self._is_sentence(cells) for cells in odd)

    def rows(self, records: Iterable[Record]) -> Iterator[Cells]:
        """Rows of exactly the header's width. Only empty cells are added or dropped."""
        self.remarks = []
        footer: list[Record] = []  # sentences below a gap, which are rows after all if a row follows
        below_gap = False
        for line, cells in records:
            if not self._is_full(cells):
                if not any(map(trim, cells)):
                    below_gap = True
                    continue
                if self._is_remark(cells):
                    self.remarks.append((line, cells))
                    continue
                if below_gap and self._is_sentence(cells):
                    footer.append((line, cells))
                    continue
                cells = self._even(line, cells)
            if below_gap:
                yield from (self._even(*record) for record in footer)
                footer, below_gap = [], False
            yield cells
        self.remarks = sorted(self.remarks + footer)

    def _is_numeric(self, place: int) -> bool:
        """One code, such as 01, does not show that its column holds no names."""
        values = {fold(cells[place]) for cells in self.sound[1:]} - set(MISSING_WORDS)
        return len(values) > 1 and self.shapes(place) - set(MISSING_WORDS) == {"0"}

    def _is_full(self, cells: Cells) -> bool:
        return len(cells) == self.width > 1 and bool(cells[0].strip() and cells[-1].strip())

    def _is_remark(self, cells: Cells) -> bool:
        filled = [text for text in map(trim, cells) if text]
        if len(filled) == 1 and FENCE.match(filled[0]):
            return True
        if not filled or self.filled == 1 or (len(filled) > 1 and len(cells) >= self.named):
            return False
        # Where rows start with the same sign, this may be one of them, cut short.
        return bool(_REMARK.match(filled[0])) and not any(_REMARK.match(row[0]) for row in self.sound)

    def _is_sentence(self, cells: Cells) -> bool:
        filled = [(place, text) for place, text in enumerate(map(trim, cells)) if text]
        if len(filled) != 1 or self.filled == 1:
            return False
        ((place, text),) = filled
        is_first = not any(map(trim, self.header.names[:place]))
        return is_first and " " in text and place < self.width and shape(text) not in self.shapes(place)

    def _even(self, line: int, cells: Cells) -> Cells:
        if len(cells) >= self.named and not any(map(trim, cells[self.width :])):
            return (cells + [""] * self.width)[: self.width]
        cure = (
            "Put quotes around a value that holds the separator."
            if len(cells) > self.width
            else "The file may be cut off. If this line is a remark or a total, remove it."
        )
        raise AuditError(
            f"{self.source}, line {line}: the header has {self.named} cells and this row has "
            f"{len(cells)}. {cure}"
        )


def passed_over(source: str, records: Sequence[Record], what: str) -> list[tuple[str, str]]:
    """The note for lines that are no rows, if there are any."""
    if not records:
        return []
    line, cells = records[0]
    text = quoted(" ".join(filter(None, map(trim, cells))))
    if len(records) == 1:
        return [("lines_skipped", f"Line {line} of {source} was passed over as {what}: {text}.")]
    sentence = f"{len(records):,} lines of {source} were passed over, each as {what}."
    return [("lines_skipped", f"{sentence} The first is line {line}: {text}.")]
