"""A result as flat rows, for frames and CSV files. Programs read these by position: new columns go last."""

from collections.abc import Iterator
from datetime import date, timedelta
from operator import attrgetter
from typing import Any

from audit.result.index import GroupTable, group_tables
from audit.result.model import Result
from audit.result.names import group_name, grouping_name
from audit.result.records import DataFacts, Figure, Finding, Group, GroupName

Row = tuple[Any, ...]

METRIC_COLUMNS = (
    *("attribute", "group", "class", "n", "metric", "value", "low", "high"),
    *("scope", "segment", "stage"),
)
_FIELDS = "n group_value reference_value value low high breach conclusive rows_needed verdict reason message"
_EVIDENCE = "stage control evidence bound standing"
FINDING_COLUMNS = (
    *("id", "rule", "metric", "measure", "severity", "attribute", "group", "class", "against", "reference"),
    *("min", "max", *_FIELDS.split(), "audit_verdict", "name", "period", "segment", *_EVIDENCE.split()),
    *("z", "p_value", "fisher_p", "shortfall", "shortfall_to_reference", "shortfall_to_limit"),
    *("scope", "recent_breach", "began", "recent_value", "cases", "cases_total", "reference_cases"),
    *("reference_cases_total", "adjusted_group_value", "adjusted_reference_value", "homogeneity_p"),
    *("weighted_value", "unknown_lowest", "unknown_highest", "unknown_holds", "gap_remaining", "gap_mix"),
    *("baseline_value", "adjust"),
)
EXPLANATION_COLUMNS = (
    *("id", "rule", "attribute", "group", "class", "segment", "stage"),
    *("part", "column", "value", "low", "high"),
)
ALTERNATIVE_COLUMNS = (
    *("alternative", "cutoff", "less_discriminatory", "falls_short", "selection_rate", "accuracy"),
    *("accuracy_change", "accuracy_change_low", "accuracy_change_high", *FINDING_COLUMNS),
)
_SCOPES = {
    (False, False): "whole",
    (False, True): "stage",
    (True, False): "segment",
    (True, True): "segment_stage",
}
_fields, _evidence = attrgetter(*_FIELDS.split()), attrgetter(*_EVIDENCE.split())


def scopes(result: Result) -> list[GroupTable]:
    """The periods count the same people again, so they stand apart."""
    return [table for table in group_tables(result) if table.kind != "period"]


def figures_of(group: Group) -> Iterator[tuple[str | None, str, Figure]]:
    """Class, metric and figure."""
    yield from ((None, metric, figure) for metric, figure in group.metrics.items())
    for class_, own in (group.classes or {}).items():
        yield from ((class_, metric, figure) for metric, figure in own.metrics.items())


def metric_rows(result: Result) -> list[Row]:
    return [
        (
            *(_attribute(group.group), group_name(group.group), class_, group.n),
            *(metric, f.value, f.low, f.high, scope.kind, _segment(scope.segment), scope.stage),
        )
        for scope in scopes(result)
        for group in scope.groups
        for class_, metric, f in figures_of(group)
    ]


def wide_rows(result: Result) -> dict[tuple[str, str], dict[str, float | None]]:
    """The groups of the whole, by attribute and name. A class's metric is named as recall[cat]."""
    return {
        (grouping_name(group.group), group_name(group.group)): {
            f"{metric}[{class_}]" if class_ else metric: figure.value
            for class_, metric, figure in figures_of(group)
        }
        for group in result.groups
        if group.group
    }


def finding_rows(result: Result) -> list[Row]:
    period = period_name(result.data)
    return [finding_row(f, result.verdict, result.config.name, period) for f in result.findings]


def period_rows(result: Result) -> list[Row]:
    """The findings of a trend's periods. They count the same people again, so they stand apart."""
    return [
        finding_row(f, result.verdict, result.config.name, period.period)
        for period in result.periods or ()
        for f in period.findings
    ]


def explanation_rows(result: Result) -> Iterator[Row]:
    """The gap is `remaining` plus `mix`, and the mix is the sum of the rows of `column`."""
    for f in result.findings:
        if not (found := f.explanation):
            continue
        parts: list[tuple[str, str | None, Figure]] = [
            *((part, None, getattr(found, part)) for part in ("gap", "remaining", "mix")),
            *(("column", column, figure) for column, figure in found.parts.items()),
            *(("left_out", column, Figure(value=alone)) for column, alone in found.left_out.items()),
        ]
        check = f.id, f.rule, _attribute(f.group), group_name(f.group), f.class_, _segment(f.segment)
        yield from ((*check, f.stage, part, column, *_ends(figure)) for part, column, figure in parts)


def alternative_rows(result: Result) -> Iterator[Row]:
    """Each finding under each alternative, whose own verdict is the row's `audit_verdict`."""
    name, period = result.config.name, period_name(result.data)
    for other in result.alternatives or ():
        own = (other.name, other.cutoff, other.less_discriminatory, " ".join(other.falls_short))
        own_figures = (other.selection_rate, other.accuracy, *_ends(other.accuracy_change))
        rows = [finding_row(f, other.verdict, name, period) for f in other.findings]
        yield from ((*own, *own_figures, *row) for row in rows or [(None,) * len(FINDING_COLUMNS)])


def finding_row(f: Finding, audit_verdict: str, name: str, period: str | None) -> Row:
    """Every finding of an incomplete audit may be a pass, so each row carries the audit's own verdict."""
    test, recent, adjusted, unknown = f.adverse_impact, f.recent, f.adjusted, f.unknown_bounds
    return (
        *(f.id, f.rule, f.metric, f.measure, f.severity, _attribute(f.group), group_name(f.group)),
        *(f.class_, f.against, f.reference and group_name(f.reference), f.limits.min, f.limits.max),
        *(*_fields(f), audit_verdict, name, period, _segment(f.segment), *_evidence(f)),
        *((test.z, test.p_value, test.fisher_p) if test else (None, None, None)),
        f.shortfall,
        *((test.shortfall_to_reference, test.shortfall_to_limit) if test else (None, None)),
        _SCOPES[bool(f.segment), f.stage is not None],
        *((recent.breach, recent.began, recent.value) if recent else (None, None, None)),
        *(f.cases.count, f.cases.total),
        *((f.reference_cases.count, f.reference_cases.total) if f.reference_cases else (None, None)),
        *((adjusted.group_value, adjusted.reference_value) if adjusted else (None, None)),
        *(f.homogeneity_p, f.weighted and f.weighted.value),
        *((unknown.lowest, unknown.highest, unknown.holds) if unknown else (None, None, None)),
        *((f.explanation.remaining.value, f.explanation.mix.value) if f.explanation else (None, None)),
        f.baseline and f.baseline.value,
        f.adjust and ", ".join(f.adjust),
    )


def days(data: DataFacts) -> tuple[date | None, date | None]:
    """The first and the last day of the window. Where it is open, those of the data."""
    return data.since or data.first_date, data.until - timedelta(days=1) if data.until else data.last_date


def period_name(data: DataFacts) -> str | None:
    """As a trend names it, where the days are one of the calendar's periods. Else as an ISO interval."""
    first, last = days(data)
    if not (first and last):
        return f"{first or '..'}/{last or '..'}" if first or last else None
    if first == last:
        return str(first)
    if first.weekday() == 0 and (last - first).days == 6:
        return "{:04}-W{:02}".format(*first.isocalendar())
    if first.day == 1 and first.year == last.year < date.max.year and (last + timedelta(days=1)).day == 1:
        months = last.month - first.month + 1
        endings = {1: f"-{first.month:02}", 3: f"-Q{last.month // 3}", 12: ""}
        if months in endings and last.month % months == 0:
            return f"{first.year:04}{endings[months]}"
    return f"{first}/{last}"


def _ends(figure: Figure | None) -> Row:
    return (figure.value, figure.low, figure.high) if figure else (None, None, None)


def _attribute(group: GroupName) -> str:
    return grouping_name(group) if group else "overall"


def _segment(segment: GroupName | None) -> str | None:
    """With its columns, as two segmentations may have a value in common."""
    if not segment:
        return None
    return ", ".join(f"{column}: {group_name({column: value})}" for column, value in segment.items())
