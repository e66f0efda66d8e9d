"""The few kinds of block that sections are made of. templates/blocks.html lays each out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any, TypeVar

from audit import figures, wording
from audit.catalog import Metric
from audit.records import Figure, Finding, Group
from audit.report.charts.dots import DotChart
from audit.report.charts.panels import PanelChart
from audit.result import Result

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
_TABLE_ROWS = {"pdf": 40, "html": 1_000}


@dataclass(frozen=True)
class Cell:
    text: str
    small: str = ""  # a second line
    verdict: str = ""
    shade: float | None = None  # from 0 to 1
    link: str = ""


Rows = list[list[Cell | str]]


@dataclass(frozen=True)
class Table:
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]  # the first cell heads its row
    words: int = 1  # how many of the first columns are text. The rest are numbers
    style: str = ""
    worst_first: Sequence[int] | None = None  # the rows' order if the table must be cut
    remark: str = ""
    whole: bool = False  # never cut

    def shown(self, medium: str) -> tuple[Sequence[Sequence[Cell | str]], str]:
        most = _TABLE_ROWS[medium]
        if len(self.rows) <= most or self.whole:
            return self.rows, ""
        order = self.worst_first or range(len(self.rows))
        return [self.rows[index] for index in order[:most]], cut_line(
            most, len(self.rows), "rows of this table"
        )


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    chart: DotChart | PanelChart
    remark: str = ""
    anchor: str = ""


@dataclass(frozen=True)
class Statement:
    verdict: str
    text: str
    more: str = ""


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


@dataclass(frozen=True)
class Folded:
    """In the HTML only, closed until it is asked for."""

    title: str
    table: Table


Block = Table | Chart | Statements | Matrices | Facts | Paragraph | Folded


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Part:
    """One grouping's share of a result. `worst_first` orders its groups for a list that must be cut."""

    attributes: tuple[str, ...]
    anchor: str
    groups: list[Group] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def name(self) -> str:
        return wording.grouping_name(self.attributes)

    @property
    def worst_first(self) -> list[int]:
        ranks: dict[Any, int] = {}
        for rank, finding in enumerate(wording.concerns(self.findings)):
            for group in filter(None, (finding.group, finding.reference)):
                ranks.setdefault(key(group), rank)
        places = [(ranks.get(key(group.group), len(self.findings)), -group.n) for group in self.groups]
        return sorted(range(len(places)), key=places.__getitem__)

    def some(self, most: int) -> tuple[list[Group], str]:
        if len(self.groups) <= most:
            return self.groups, ""
        order = (
            "those with the worst findings first, then the largest"
            if wording.concerns(self.findings)
            else "the largest first"
        )
        return [self.groups[index] for index in self.worst_first[:most]], cut_line(
            most, len(self.groups), "groups", order
        )


def parts(result: Result) -> list[Part]:
    """The whole data set, then each attribute and intersection."""
    every = {
        attributes: Part(attributes, f"groups-{index}")
        for index, attributes in enumerate([(), *result.config.groupings])
    }
    by_names = {frozenset(attributes): part for attributes, part in every.items()}
    for group in result.groups:
        by_names[frozenset(group.group)].groups.append(group)
    for finding in result.findings:
        by_names[frozenset(finding.group)].findings.append(finding)
    return list(every.values())


def key(group: wording.Group) -> frozenset[tuple[str, str | None]]:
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


def figure_cell(figure: Figure | None, metric: Metric, verdict: str = "") -> Cell:
    if figure is None or figure.value is None:
        return Cell(figures.UNDEFINED)
    low, high = (figures.figure(end, metric).removesuffix("%") for end in (figure.low, figure.high))
    return Cell(
        figures.figure(figure.value, metric) + figures.unit(metric, "value"),
        "" if figure.low is None else f"{low} to {high}",
        verdict,
    )


def axis_label(metric: Metric, measure: str = "value") -> Callable[[float], str]:
    hundredths = metric.is_percentage and measure != "ratio"
    unit = "%" * (hundredths and not figures.unit(metric, measure))
    return lambda value: (
        f"{value * (100 if hundredths else 1):z,.{4 if abs(value) < 100 else 12}g}{unit}".replace("-", "−")
        if abs(value) > 1e-14
        else f"0{unit}"
    )


def confidence(result: Result) -> str:
    return f"{result.config.confidence * 100:g}%"
