"""The few kinds of block that sections are made of. templates/blocks.html lays each out."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple, TypeVar

from audit.report.charts.bars import Mark, Track
from audit.report.charts.panels import PanelChart
from audit.words.sureness import Sign

T = TypeVar("T")
MOST_ROWS = {"pdf": 40, "html": 1_000}


@dataclass(frozen=True)
class Cell:
    text: str
    small: str = ""  # a second line
    sign: Sign | None = None
    shade: float | None = None  # from 0 to 1
    anchor: str = ""
    link: str = ""  # to an anchor. It is dropped where that is not on the page


Rows = list[list[Cell | str]]


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[
        Sequence[Cell | str]
    ]  # the first cell heads its row. The worst come first, if it may be cut
    text_columns: Collection[int] = (0,)  # the others are numbers
    remark: str = ""
    style: str = ""
    on_paper: int | None = MOST_ROWS["pdf"]  # None for a table that is never cut
    clear: Collection[int] | None = None  # the rows that stay when the reader asks for the clear failures

    def shown(self, medium: str) -> Sequence[Sequence[Cell | str]]:
        if self.on_paper is None:
            return self.rows
        return self.rows[: self.on_paper if medium == "pdf" else MOST_ROWS[medium]]


class Bar(NamedTuple):
    name: Cell | str
    mark: Mark
    cells: Sequence[Cell | str] = ()


@dataclass(frozen=True)
class Bars:
    """A chart with a row per group: its name, a bar or a dot, and its figures."""

    title: str
    columns: Sequence[str]  # of the names, then of each cell
    rows: Sequence[Bar]
    track: Track
    remark: str = ""


@dataclass(frozen=True)
class Chart:
    """A chart with two axes."""

    title: str
    chart: PanelChart
    remark: str = ""


class Score(NamedTuple):
    """One group against one rule. With no mark, the cell's text says why."""

    cell: Cell
    mark: Mark | None = None


class ScoreRow(NamedTuple):
    name: str
    facts: Sequence[str]
    scores: Sequence[Score]
    on_paper: bool = True
    is_clear: bool = False


class ScorePart(NamedTuple):
    title: str
    remark: str
    rows: Sequence[ScoreRow]


class ScoreColumn(NamedTuple):
    title: str
    remarks: Sequence[str]
    track: Track


@dataclass(frozen=True)
class Scorecard:
    facts: Sequence[str]  # the headings of the columns that describe a group
    columns: Sequence[ScoreColumn]
    parts: Sequence[ScorePart]

    def shown(self, medium: str) -> list[ScorePart]:
        parts = (
            part._replace(rows=[r for r in part.rows if r.on_paper or medium == "html"])
            for part in self.parts
        )
        return [part for part in parts if part.rows]


@dataclass(frozen=True)
class Matrices:
    title: str
    tables: Sequence[Table]
    abreast: int
    remark: str = ""


@dataclass(frozen=True)
class Facts:
    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: str = ""
    code: Sequence[str] = ()  # each on a line of its own
    style: str = ""
    medium: str = ""  # the only one that has it


@dataclass(frozen=True)
class Legend:
    signs: Sequence[Sign]
    text: str


@dataclass(frozen=True)
class Steps:
    items: Sequence[str]


@dataclass(frozen=True)
class Narrowing:
    """In the HTML only: a box that hides the section's rows but for the clear failures."""


@dataclass(frozen=True)
class Folded:
    """In the HTML only, closed until it is asked for."""

    title: str
    blocks: Sequence["Block"]


Block = Table | Bars | Chart | Scorecard | Matrices | Facts | Paragraph | Legend | Steps | Narrowing | Folded


class Section(NamedTuple):
    anchor: str
    title: str
    blocks: Sequence[Block]


def anchors(blocks: Sequence[Block], medium: str) -> Iterator[str]:
    """Those of the cells that are on the page."""
    for block in blocks:
        if isinstance(block, Table):
            yield from (cell.anchor for row in block.shown(medium) for cell in row if isinstance(cell, Cell))
        elif isinstance(block, Scorecard):
            yield from (
                one.cell.anchor for part in block.shown(medium) for row in part.rows for one in row.scores
            )
        elif isinstance(block, Folded) and medium == "html":
            yield from anchors(block.blocks, medium)


def in_even_runs(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """Eight columns make two tables of four, not one of seven and one of one."""
    size = ceil(len(items) / ceil(len(items) / most)) if items else 1
    return [items[start : start + size] for start in range(0, len(items), size)]
