"""A rule on a grouping: its chart, its findings as sentences, and its tables."""

from collections.abc import Iterator, Sequence

from audit import figures, wording
from audit.catalog import METRICS
from audit.figures import plural
from audit.records import Finding
from audit.report.charts.dots import Dot, DotChart, Plot, Row, Words
from audit.report.charts.scale import Scale
from audit.report.views import overview
from audit.report.views.blocks import (
    CHART_ROWS,
    SYMBOLS,
    Block,
    Cell,
    Chart,
    Folded,
    Part,
    Rows,
    Statements,
    Table,
    axis_label,
    confidence,
    cut_line,
    grouped,
    key,
)
from audit.result import Result

PARITY = {"ratio": 1.0, "difference": 0.0, "value": None}
_SENTENCES = 4
_UNJUDGED = {
    "too_small": "Too few cases",
    "undefined": "Undefined",
    "set_aside": "Set aside",
    "missing_group": "Not judged",
}


def blocks(result: Result, part: Part, subgroups: dict[str, list[Finding]]) -> Iterator[Block]:
    """`subgroups` has each finding that is no repeat of its parent's, with those that repeat it."""
    numbers = {rule.title: number for number, rule in enumerate(result.config.rules)}
    for findings in grouped(part.findings, lambda finding: (finding.rule, finding.measure)):
        yield _chart(
            result, part, findings, f"{part.anchor}-{numbers[findings[0].rule]}-{findings[0].measure}"
        )
        concerns = wording.concerns(findings)
        own = [finding for finding in concerns if finding.id in subgroups]
        repeats, left = len(concerns) - len(own), len(own[_SENTENCES:])
        remarks = [f"{plural(left, 'more finding')} of concern: see the chart."] * bool(left)
        remarks += [
            f"Listed under a parent group with the same breach: {plural(repeats, 'finding')}."
        ] * bool(repeats)
        if concerns:
            yield Statements(
                [overview.statement(f, subgroups[f.id]) for f in own[:_SENTENCES]], " ".join(remarks)
            )
        if any(finding.adverse_impact for finding in findings):
            yield _adverse_impact(findings)
        rows: Rows = [
            [Cell(wording.VERDICTS[f.verdict], verdict=f.verdict), f.message]
            for f in wording.by_importance(findings)
        ]
        yield Folded(
            f"In words: {plural(len(findings), 'check')}", Table("", ["Verdict", "Finding"], rows, words=2)
        )


def scale(findings: Sequence[Finding]) -> Scale:
    """Wide enough for every figure and limit. A tiny group's vast interval does not squeeze the others."""
    first, metric = findings[0], METRICS[findings[0].metric]
    reach = [
        first.limits.min,
        first.limits.max,
        PARITY[first.measure],
        *(finding.value for finding in findings),
    ]
    reach += [
        end for finding in findings if finding.breach is not None for end in (finding.low, finding.high)
    ]
    if first.measure == "ratio":
        ends = [min(max(end, 0.02), 50) for end in reach if end]
        return Scale.around(
            [*ends, first.limits.min, first.limits.max], axis_label(metric, "ratio"), log=True
        )
    bounds = metric.bounds if first.measure == "value" else (-float("inf"), float("inf"))
    return Scale.around(reach, axis_label(metric, first.measure), bounds=bounds)


def dot(finding: Finding) -> Dot:
    own_fault = finding.group_value is None and finding.n
    remark = f"n/a: {METRICS[finding.metric].undefined if own_fault else 'nothing to compare'}"
    return Dot(finding.figure, finding.low, finding.high, finding.verdict, remark=remark)


def title(finding: Finding) -> str:
    named = "" if finding.rule == finding.metric else f"{finding.rule}: "
    return (
        named
        + wording.measure_title(finding.metric, finding.measure)
        + (f" within {finding.control}" if finding.control else "")
    )


def _label(group: wording.Group, class_: str | None) -> str:
    return wording.group_name(group) + (f": class {class_}" if class_ else "")


def _verdict(finding: Finding) -> str:
    if finding.verdict == "not_judged":
        return f"{SYMBOLS['not_judged']} {_UNJUDGED[str(finding.reason)]}"
    certainty = (
        "conclusive" if finding.conclusive else "not proven" if finding.breach is None else "could be chance"
    )
    return f"{SYMBOLS[finding.verdict]} {wording.VERDICTS[finding.verdict]}, {certainty}"


def _chart(result: Result, part: Part, findings: Sequence[Finding], anchor: str) -> Chart:
    first, metric, ordered = findings[0], METRICS[findings[0].metric], wording.by_importance(findings)
    cut, compares = len(findings) > CHART_ROWS, first.measure != "value"
    shown = ordered[:CHART_ROWS] if cut else findings
    sizes = {key(group.group): group.n for group in part.groups}
    rows = []
    for same_class in grouped(shown, lambda finding: finding.class_):
        if reference := (lead := same_class[0]).reference:
            cells: list[Dot | str] = [
                Dot(PARITY[first.measure], style="reference"),
                figures.figure(lead.reference_value, metric),
                "",
                "",
                "◆ Reference",
            ]
            rows.append(Row(_label(reference, lead.class_), sizes[key(reference)], cells))
        for f in same_class:
            own = [figures.figure(f.group_value, metric)] * compares
            if (
                f.reason == "set_aside" and compares and result.config.report.impact_tables
            ):  # as in those tables
                cells = [Dot(None, remark="excluded"), *own, "", "", _verdict(f)]
                rows.append(Row(_label(f.group, f.class_), f.n, cells))
                continue
            cells = [
                dot(f),
                *own,
                wording.value(f),
                wording.interval(f) if f.low is not None else "",
                _verdict(f),
            ]
            rows.append(Row(_label(f.group, f.class_), f.n, cells, f.verdict == "fail"))
    heading = {"value": "Value", "ratio": "Ratio", "difference": "Gap"}[first.measure]
    heading = "Points" if figures.unit(metric, first.measure) else heading
    axis = {"value": "", "ratio": "Ratio, on a log scale", "difference": "Difference"}[first.measure]
    plot = Plot(axis, scale(shown), (first.limits.min, first.limits.max), PARITY[first.measure])
    columns: list[Plot | Words] = [
        plot,
        *[Words("Value")] * compares,
        Words(heading),
        Words(f"{confidence(result)} interval"),
        Words("Verdict", "left"),
    ]
    against = first.against and wording.AGAINST[first.against]
    caption = (
        f"Allowed (shaded): {wording.allowed(first.limits, first.metric, first.measure)}"
        f"{f', against {against}' if compares else ''}. {metric.definition}"
    )
    fails = sum(finding.verdict == "fail" for finding in findings)
    alt = (
        f"{title(first)} by {part.name}. {fails:,} of {plural(len(findings), 'check')} fail. "
        f"{ordered[0].message}"
    )
    remark = cut_line(CHART_ROWS, len(findings), "checks") if cut else ""
    if any(map(_only_just, shown)):
        remark += (
            " An interval can lie outside the limits and still be chance, because so many checks were made."
        )
    return Chart(title(first), caption, DotChart(alt, columns, rows), remark, anchor)


def _only_just(finding: Finding) -> bool:
    inner, limit = (
        (finding.low, finding.limits.max) if finding.side > 0 else (finding.high, finding.limits.min)
    )
    if not finding.breach or finding.conclusive or inner is None or limit is None or finding.ignore_gap_below:
        return False
    return finding.side * (inner - limit) > 0


def _adverse_impact(findings: Sequence[Finding]) -> Table:
    rows = [
        [
            _label(f.group, f.class_),
            wording.value(f),
            figures.decimal(tests.z, 2, (-2, 2)),
            figures.p_value(tests.fisher_p),
            f"{tests.shortfall_to_reference:,}",
            f"{tests.shortfall_to_limit:,}",
        ]
        for f in wording.by_importance(findings)
        if (tests := f.adverse_impact)
    ]
    remark = (
        "Z (pooled, two-sample) and Fisher's exact p (two-sided) test for any difference from the reference, "
        "one group at "
        "a time, and not for a breach of the limit. "
        "A shortfall is the number of people whose outcome would have to change."
    )
    columns = [
        "Group",
        "Ratio",
        "Z",
        "Fisher's p",
        "Shortfall to the reference's rate",
        "Shortfall to the limit",
    ]
    return Table("Significance and shortfall", columns, rows, remark=remark)
