"""Tables of selection rates and impact ratios, as Local Law 144 lays them out."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from audit import figures, wording
from audit.config.schema import Rule
from audit.records import Group
from audit.report.views.blocks import Block, Cell, Facts, Paragraph, Part, Section, Table, key
from audit.result import Result

_NOT_GIVEN = "Not given: set {} in the config."
_MOST_CATEGORIES = 200  # beyond this, empty combinations are left out


def sections(result: Result, parts: Sequence[Part]) -> Iterator[Section]:
    config = result.config
    if not config.report.impact_tables:
        return
    rule = next(
        r for r in config.rules if r.metric in ("favorable_rate", "selection_rate") and "ratio" in r.limits
    )
    facts = [
        ("Date of the audit", f"{result.created:%Y-%m-%d}"),
        ("Auditor", config.report.auditor or "Not named."),
        ("Source of the data", f"{result.data.name}{wording.dates(result.data)}"),
        ("Explanation of the data", config.data.description or _NOT_GIVEN.format("data.description")),
        (
            "The tool has been in use since",
            config.model.in_use_since or _NOT_GIVEN.format("model.in_use_since"),
        ),
        ("People assessed", f"{result.data.rows_used:,}"),
    ]
    blocks: list[Block] = [Facts(facts)]
    classes: list[str | None] = [rule.class_] if rule.class_ else [*(result.groups[0].classes or ())]
    for class_ in classes or [None]:
        blocks += [
            _table(result, rule, part, parts, class_)
            for part in parts
            if part.attributes and part.attributes in config.groupings_of(rule)
        ]
    if any(finding.reason == "set_aside" for finding in result.findings):
        reason = config.report.exclusion_reason or _NOT_GIVEN.format("report.exclusion_reason")
        lead = (
            f"A category under {config.min_group_share * 100:g}% of the data is left out of the impact "
            "ratios only."
        )
        blocks.append(Paragraph(f"{lead} The justification: {reason}", "Excluded categories"))
    yield Section("impact", "Selection rates and impact ratios", blocks)


def _categories(result: Result, part: Part, parts: Sequence[Part]) -> list[dict[str, str | None]]:
    """Every category, with the empty ones."""
    lists = []
    for name in part.attributes:
        options, own = result.config.options_of(name), next(p for p in parts if p.attributes == (name,))
        lists.append(
            list(options.values)
            or options.bin_names
            or [value for g in own.groups if (value := g.group[name])]
        )
    if prod(map(len, lists)) > _MOST_CATEGORIES:
        return [group.group for group in part.groups if None not in group.group.values()]
    return [dict(zip(part.attributes, names, strict=True)) for names in product(*lists)]


def _table(result: Result, rule: Rule, part: Part, parts: Sequence[Part], class_: str | None) -> Table:
    config = result.config
    findings = [
        f
        for f in part.findings
        if (f.rule, f.measure) == (rule.title, "ratio") and (rule.class_ or f.class_ == class_)
    ]
    by_group, groups = {key(f.group): f for f in findings}, {key(g.group): g for g in part.groups}
    lead = next((finding for finding in findings if finding.reference), None)

    def cells(group: Group | None) -> list[Cell | str]:
        if not (group and group.n):
            return ["0", "0", figures.UNDEFINED, figures.UNDEFINED]
        if finding := by_group.get(key(group.group)):
            ratio = "Excluded" if finding.reason == "set_aside" else wording.value(finding)
            flagged = finding.verdict if finding.breach else ""
            return [
                f"{group.n:,}",
                f"{finding.cases.count:,}",
                figures.percent(finding.group_value),
                Cell(ratio, verdict=flagged),
            ]
        if lead and lead.reference_cases:
            return [
                f"{group.n:,}",
                f"{lead.reference_cases.count:,}",
                figures.percent(lead.reference_value),
                "1.00",
            ]
        # The only category: there is nothing to compare it with.
        own = group.metrics.get(rule.metric)
        return [
            f"{group.n:,}",
            figures.UNDEFINED,
            figures.percent(own.value if own else None),
            figures.UNDEFINED,
        ]

    scored = bool(config.score and config.score.threshold == "median")
    columns = [name[:1].upper() + name[1:] for name in part.attributes]
    columns += [
        "Applicants",
        *(("Above the median", "Scoring rate") if scored else ("Selected", "Selection rate")),
        "Impact ratio",
    ]
    rows = [
        [*map(str, names.values()), *cells(groups.get(key(names)))]
        for names in _categories(result, part, parts)
    ]
    unknown = sum(group.n for group in part.groups if None in group.group.values())
    remark = (
        f"People whose {' or '.join(part.attributes)} is unknown, and who are not in this table: {unknown:,}."
    )
    title = f"{' and '.join(part.attributes)} categories" + (f", class {class_}" if class_ else "")
    return Table(
        title[:1].upper() + title[1:], columns, rows, len(part.attributes), remark=remark, whole=True
    )
