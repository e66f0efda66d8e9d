"""Page one: the findings that matter most, the grid of rules, and what changes the reading."""

from collections import Counter
from collections.abc import Iterator, Sequence

from audit import figures, wording
from audit.catalog import METRICS
from audit.figures import plural
from audit.records import Finding
from audit.report.views.blocks import (
    Block,
    Cell,
    Paragraph,
    Part,
    Statement,
    Statements,
    Table,
    in_even_runs,
    key,
)
from audit.result import Result

# The notes that change how the verdict reads, with a lead for each. The others go with the data.
READING = {
    "positive_not_seen": "No positives",
    "one_decision": "One decision for all",
    "no_better_than_baseline": "No better than guessing",
    "reference_hides_gap": "A hidden gap",
    "simpsons_paradox": "A reversal",
    "imbalanced_labels": "Imbalanced labels",
    "base_rates_differ": "Base rates differ",
    "rows_excluded": "Rows left out",
    "similar_groups": "Similar names",
    "waiver_expired": "An expired waiver",
    "history_damaged": "Damaged history",
}
_REASONS = {
    "too_small": "too few cases",
    "undefined": "no defined figure",
    "set_aside": "a group set aside",
    "missing_group": "no known group",
}
_ROOM = 1_250  # characters of findings that page one has room for
_GRID_COLUMNS = 5


def families(findings: Sequence[Finding]) -> list[tuple[Finding, list[Finding]]]:
    """Each finding of concern, with those of its subgroups that only repeat it."""
    concerns = wording.concerns(findings)
    singles = {
        (f.rule, f.measure, f.class_, f.side, f.verdict, key(f.group)): f
        for f in concerns
        if len(f.group) == 1 and f.breach
    }
    children: dict[str, list[Finding]] = {finding.id: [] for finding in concerns}
    for f in concerns:
        parents = (
            singles.get((f.rule, f.measure, f.class_, f.side, f.verdict, frozenset([item])))
            for item in f.group.items()
        )
        # A conclusive finding is never tucked under one that could be chance.
        parent = next((p for p in parents if p and (p.conclusive or not f.conclusive)), None)
        if parent and f.breach and len(f.group) > 1:
            children[parent.id].append(f)
            del children[f.id]
    return [(finding, children[finding.id]) for finding in concerns if finding.id in children]


def statement(finding: Finding, children: Sequence[Finding]) -> Statement:
    def name(child: Finding) -> str:
        return wording.group_name(
            {k: v for k, v in child.group.items() if k not in finding.group} or child.group
        )

    named = wording.some([f"{name(child)} ({wording.value(child)})" for child in children], 3)
    return Statement(finding.verdict, finding.message, named and f"It shows within this group too: {named}.")


def main_findings(result: Result) -> Statements:
    every = families(result.findings)
    # With nothing of concern, the passes that came nearest to their limits.
    every = every or [
        (f, [])
        for f in sorted(
            (f for f in result.findings if f.verdict == "pass"), key=lambda f: (bool(f.conclusive), -f.excess)
        )[:3]
    ]
    items = [statement(*family) for family in every[:5]]
    while len(items) > 3 and sum(len(item.text + item.more) for item in items) > _ROOM:
        items.pop()
    left = sum(1 + len(children) for _, children in every[len(items) :])
    return Statements(
        items, f"The sections below have {plural(left, 'more finding')} of concern." if left else ""
    )


def grids(result: Result, parts: Sequence[Part]) -> Iterator[Table]:
    """Rules by attribute. A cell has the worst verdict, and the worst figure that has that verdict."""
    config = result.config
    ruled = [
        part for part in parts if any(part.attributes in config.groupings_of(rule) for rule in config.rules)
    ]
    for chosen in in_even_runs(ruled, _GRID_COLUMNS):
        rows = []
        for number, rule in enumerate(config.rules):
            for measure in rule.limits:
                cells = [
                    _grid_cell(
                        [f for f in part.findings if (f.rule, f.measure) == (rule.title, measure)],
                        f"{part.anchor}-{number}-{measure}",
                    )
                    if part.attributes in config.groupings_of(rule)
                    and (part.attributes or measure == "value")
                    else Cell("", "no rule")
                    for part in chosen
                ]
                head = Cell(wording.rule_title(rule.title, rule.metric), wording.measure_terms(rule, measure))
                rows.append([head, *cells])
        yield Table(
            "",
            ["Rule", *(part.name if part.attributes else "Everyone" for part in chosen)],
            rows,
            len(chosen) + 1,
            "grid",
            whole=True,
        )


def _grid_cell(findings: Sequence[Finding], anchor: str) -> Cell:
    if not findings:
        return Cell(wording.VERDICTS["not_judged"], "nothing to compare", "not_judged")
    verdict = wording.by_importance(findings)[0].verdict
    alike = [finding for finding in findings if finding.verdict == verdict]
    worst = max(alike, key=lambda finding: finding.excess)
    unit = figures.unit(METRICS[worst.metric], worst.measure)
    detail = (
        "" if verdict == "not_judged" else f"worst {wording.value(worst)}{unit * (worst.figure is not None)}"
    )
    count = f"{len(alike):,} of {len(findings):,}" if len(findings) > 1 else ""
    return Cell(wording.VERDICTS[verdict], ", ".join(filter(None, (count, detail))), verdict, link=anchor)


def cautions(result: Result) -> Iterator[Block]:
    unjudged = [finding for finding in result.findings if finding.verdict == "not_judged"]
    if unjudged:
        reasons = ", ".join(
            f"{n:,} with {_REASONS[str(reason)]}" for reason, n in Counter(f.reason for f in unjudged).items()
        )
        names = dict.fromkeys(wording.group_name(f.group) for f in sorted(unjudged, key=lambda f: -f.n))
        checks = f"{len(unjudged):,} of {plural(len(result.findings), 'check')}"
        yield Paragraph(f"{checks}: {reasons}. Groups: {wording.some(list(names), 3)}.", "Not judged")
    if trend := wording.trend_summary(result.periods or (), result.config):
        yield Paragraph(trend, "Over time")
    for override in result.overrides:
        yield Paragraph(
            f"{override.key} was {override.before} ({override.source}), and is {override.after} "
            f"({override.by}).",
            "Overridden policy",
        )
    if result.changes is not None:
        yield Paragraph(wording.changes_summary(result.changes), "Since the earlier run")
    if result.subgroups and result.config.scan:
        yield Paragraph(
            wording.subgroup_message(result.subgroups[0], result.config.scan.metric), "Found by the scan"
        )
    for code, lead in READING.items():
        yield from (Paragraph(note.message, lead) for note in result.notes if note.code == code)
    for notice in result.config.report.notices.values():
        if notice.without_auditor and not result.config.report.auditor:
            yield Paragraph(notice.without_auditor, notice.title)
