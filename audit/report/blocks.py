"""The few kinds of block that sections are made of. templates/blocks.html lays each out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any, TypeVar

from audit import words
from audit.catalog.metrics import Metric
from audit.report.charts.bars import Mark, Track
from audit.report.charts.panels import PanelChart
from audit.result import Result
from audit.result.records import Figure, Finding
from audit.words import figures, sureness

T = TypeVar("T")
SYMBOLS = {
    "fail": "✗",
    "incomplete": "?",
    "warn": "!",
    "waived": "□",
    "pass": "✓",
    "not_judged": "–",
    "none": "–",
}
CHART_ROWS = 30
_TABLE_ROWS = {"pdf": 60, "html": 1_000}


@dataclass(frozen=True)
class Cell:
    text: str
    small: str = ""  # a second line
    tone: str = ""  # harm, gap, weak, favour, plain, pass or muted
    shade: float | None = None  # from 0 to 1
    link: str = ""  # an anchor
    symbol: str = ""  # so that a tone never works by colour alone


Rows = list[list[Cell | str]]


@dataclass(frozen=True)
class Table:
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]  # the first cell heads its row
    words: int | Sequence[int] = 1  # how many of the first columns are text, or which. The rest are numbers
    style: str = ""
    worst_first: Sequence[int] | None = None  # the rows' order if the table must be cut
    remark: str = ""
    whole: bool = False  # never cut
    filters: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by title, each row's value
    on_paper: int | None = None  # the most rows that the PDF shows
    paper_cut: str = ""  # what the PDF says of the rest, in place of the usual line

    def is_number(self, column: int) -> bool:
        return column >= self.words if isinstance(self.words, int) else column not in self.words

    def shown(self, medium: str) -> tuple[Sequence[int], str]:
        """The places of the rows to show, and a line that says what was cut."""
        most = (medium == "pdf" and self.on_paper) or _TABLE_ROWS[medium]
        if len(self.rows) <= most or self.whole:
            return range(len(self.rows)), ""
        order = self.worst_first or range(len(self.rows))
        own = self.paper_cut if medium == "pdf" else ""
        return order[:most], own or cut_line(most, len(self.rows), "lines of this table")


@dataclass(frozen=True)
class Bar:
    name: Cell | str
    mark: Mark | None  # None makes the row a heading
    cells: Sequence[Cell | str] = ()


@dataclass(frozen=True)
class Bars:
    """A chart with a row per group: its name, a bar or a dot, and its figures."""

    title: str  # the conclusion
    caption: str
    columns: Sequence[str]  # of the names, then of each cell
    rows: Sequence[Bar]
    track: Track
    remark: str = ""
    anchor: str = ""
    words: int = 0  # how many of the last columns are text


@dataclass(frozen=True)
class Chart:
    """A chart with two axes."""

    title: str  # the conclusion
    caption: str
    chart: PanelChart
    remark: str = ""
    anchor: str = ""


@dataclass(frozen=True)
class Statement:
    status: Cell
    text: str


@dataclass(frozen=True)
class Statements:
    items: Sequence[Statement]
    remark: str = ""


@dataclass(frozen=True)
class Matrices:
    title: str
    caption: str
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
    style: str = ""
    anchor: str = ""
    command: str = ""  # follows the text, and is kept on one line where there is room


@dataclass(frozen=True)
class Heading:
    text: str
    anchor: str = ""


@dataclass(frozen=True)
class Steps:
    items: Sequence[str]


@dataclass(frozen=True)
class Folded:
    """In the HTML only, closed until it is asked for."""

    title: str
    table: "Block"


Block = Table | Bars | Chart | Statements | Matrices | Facts | Paragraph | Heading | Steps | Folded


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: Sequence[Block]


def tone(finding: Finding) -> str:
    """Only harm that is beyond the limit gets the strongest colour."""
    level = words.level(finding)
    if level is sureness.RECENT:
        return "harm"
    if not finding.breach:
        return "muted" if finding.breach is None else "pass"
    if finding.standing == "better":
        return "favour"
    if level is sureness.BEYOND:
        return "harm" if finding.standing == "worse" else "plain"
    return "gap" if level is sureness.REAL and finding.standing == "worse" else "weak"


def symbol(finding: Finding) -> str:
    return "△" if tone(finding) == "favour" else words.level(finding).symbol


def status(finding: Finding, small: str = "") -> Cell:
    """How sure a finding is, with its mark."""
    label = words.level(finding).label
    if rival := words.rival(finding):
        small = "; ".join(filter(None, (f"against {rival}", small)))
    if tone(finding) == "favour":
        label = f"Better off: {label[0].lower()}{label[1:]}"
    return Cell(label, small, tone(finding), symbol=symbol(finding))


def marked(text: str, finding: Finding | None, small: str = "") -> Cell:
    """A figure, with the finding's mark if that is of concern."""
    if finding and sureness.is_trouble(finding):
        return Cell(text, small, tone(finding), symbol=symbol(finding))
    return Cell(text, small)


def key(group: words.Group) -> frozenset[tuple[str, str | None]]:
    return frozenset(group.items())


def grouped(items: Iterable[T], by: Callable[[T], Any]) -> list[list[T]]:
    groups: dict[Any, list[T]] = {}
    for item in items:
        groups.setdefault(by(item), []).append(item)
    return list(groups.values())


def in_even_runs(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """Eight columns make two tables of four, not one of seven and one of one."""
    size = ceil(len(items) / ceil(len(items) / most)) if items else 1
    return [items[start : start + size] for start in range(0, len(items), size)]


def cut_line(shown: int, total: int, noun: str, order: str = "worst first") -> str:
    return f"{shown:,} of {total:,} {noun} are shown, {order}. audit.json has them all."


def figure_cell(figure: Figure | None, metric: Metric, finding: Finding | None = None) -> Cell:
    if figure is None or figure.value is None:
        return Cell(figures.UNDEFINED)
    low, high = (figures.figure(end, metric).removesuffix("%") for end in (figure.low, figure.high))
    text = figures.figure(figure.value, metric) + figures.unit(metric, "value")
    return marked(text, finding, "" if figure.low is None else f"{low} to {high}")


def axis_label(metric: Metric, measure: str = "value") -> Callable[[float], str]:
    hundredths = metric.is_percentage and measure not in ("ratio", "smd")
    unit = "%" if hundredths and not figures.unit(metric, measure) else ""
    return lambda value: (
        f"{value * (100 if hundredths else 1):z,.{4 if abs(value) < 100 else 12}g}{unit}".replace("-", "−")
        if abs(value) > 1e-14
        else f"0{unit}"
    )


def confidence(result: Result) -> str:
    return f"{result.config.confidence * 100:g}%"
