"""Tables of selection rates and impact ratios, as Local Law 144 lays them out."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from audit.common.text import natural_order
from audit.config.sections import Rule
from audit.report.blocks import (
    Block,
    Cell,
    Facts,
    Paragraph,
    Table,
)
from audit.result.index import key
from audit.result.names import Names, group_name, grouping_name
from audit.result.records import (
    Group,
    GroupName,
)
from audit.words import cautions, figures, numbers, sureness
from audit.words.names import (
    capital,
    exclusions,
    readable,
    sentences,
    where_segment,
)
from audit.words.story import Story

TITLE = "Selection rates and impact ratios"
_NOT_GIVEN = "Not stated."
_WITHHELD = "withheld"
_MOST_CATEGORIES = 200  # beyond this, empty combinations are left out


def blocks(story: Story) -> Iterator[Block]:
    yield from tables(story, with_signs=True)
    if story.config.report.impact_tables and (keys := not_given(story)):
        yield Paragraph("The published summary needs these, and the config lacks them.", "To do", keys)


def not_given(story: Story) -> list[str]:
    config = story.config
    is_aside = any(finding.not_judged == "set_aside" for finding in story.result.findings)
    given = {
        "data.description": config.data.description,
        "model.in_use_since": config.model.in_use_since,
        "report.exclusion_reason": config.report.exclusion_reason or not is_aside,
    }
    return [name for name, value in given.items() if not value]


def tables(story: Story, with_signs: bool) -> Iterator[Block]:
    """All that the summary must hold. The signs of a breach are the audit's own addition."""
    result, config = story.result, story.config
    if not config.report.impact_tables or not (rule := _rule(story)):
        return
    yield Facts(list(_facts(story)))
    classes: list[str | None] = (
        [rule.class_] if rule.class_ else [*next((g.classes for g in result.groups if g.classes), ())]
    )
    scopes = [({}, result.groups), *((one.segment, one.groups) for one in result.segments or ())]
    for segment, groups in scopes:
        if len(scopes) > 1:
            yield Paragraph(
                capital(where_segment(segment)) if segment else "All segments together", style="title"
            )
        yield from [
            _table(story, rule, attributes, segment, groups, class_, with_signs)
            for class_ in classes or [None]
            for attributes in config.groupings_of(rule)
            if attributes and not set(attributes) & set(segment)
        ]
    if any(finding.not_judged == "set_aside" for finding in result.findings):
        reason = config.report.exclusion_reason or _NOT_GIVEN
        lead = (
            f"A category under {config.min_group_share * 100:g}% of the data is left out of the "
            "impact ratios only."
        )
        yield Paragraph(f"{lead} The justification: {reason}", "Excluded categories")
    if result.suppression:
        yield Paragraph(cautions.edition(story), "Withheld figures")


def _rule(story: Story) -> Rule | None:
    """The law's ratios are never adjusted, and are against the highest rate."""
    config = story.config
    fitting = [
        rule
        for rule in config.rules
        if rule.metric in ("favorable_rate", "selection_rate")
        and "ratio" in rule.limits
        and not config.held_fixed(rule)
    ]
    return max(
        fitting,
        key=lambda rule: sum(config.against(rule, g) == "best" for g in config.groupings_of(rule) if g),
        default=None,
    )


def _facts(story: Story) -> Iterator[tuple[str, str]]:
    result, config = story.result, story.config
    yield "Date of the audit", f"{result.created:%Y-%m-%d}"
    yield "Auditor", cautions.auditor(story) or "Not named."
    yield "Source of the data", cautions.scope(story)
    yield "Explanation of the data", config.data.description or _NOT_GIVEN
    if test := config.data.test_data:
        yield "Why test data was used", test.reason
        yield "How the test data was made", test.method
    yield (
        "The tool has been in use since",
        config.model.in_use_since or _NOT_GIVEN,
    )
    left_out = f" (left out: {exclusions(result.data.excluded)})" if result.data.excluded else ""
    yield f"{capital(story.voice.noun)} assessed", f"{result.data.rows_used:,}{left_out}"


def _categories(story: Story, attributes: tuple[str, ...], present: Sequence[Names]) -> list[GroupName]:
    """Every category, with the empty ones, in an order that tells nothing of their sizes."""
    every = [*(group.group for group in story.result.groups), *(story.result.hidden or ())]
    lists = []
    for name in attributes:
        options = story.config.options_of(name)
        seen = sorted({value for group in every if (value := group.get(name))}, key=natural_order)
        lists.append(list(dict.fromkeys([*options.values, *options.bin_names, *seen])))
    if prod(map(len, lists)) > _MOST_CATEGORIES:
        known = [
            {name: group[name] for name in attributes} for group in present if None not in group.values()
        ]
        return sorted(known, key=lambda group: natural_order(group_name(group)))
    return [dict(zip(attributes, names, strict=True)) for names in product(*lists)]


def _table(
    story: Story,
    rule: Rule,
    attributes: tuple[str, ...],
    segment: Names,
    every: Sequence[Group],
    class_: str | None,
    with_signs: bool,
) -> Table:
    result, config, voice = story.result, story.config, story.voice
    findings = {
        key(f.group): f
        for f in result.findings
        if (f.rule, f.measure, f.stage, f.segment or {}) == (rule.title, "ratio", None, segment)
        and set(f.group) == set(attributes)
        and (rule.class_ or f.class_ == class_)
    }
    groups = {key(group.group): group for group in every if set(group.group) == set(attributes)}
    hidden = [
        {name: group[name] for name in attributes}
        for group in result.hidden or ()
        if set(group) == {*attributes, *segment} and segment.items() <= group.items()
    ]
    references = {key(f.reference): f for f in findings.values() if f.reference}

    signs = {f.id: sureness.sign(story, f) for f in findings.values() if with_signs}

    def cells(name: Names) -> list[Cell | str]:
        if name in hidden:
            return [_WITHHELD] * 4
        if not ((group := groups.get(key(name))) and group.n):
            return ["0", "0", figures.UNDEFINED, figures.UNDEFINED]
        ratio: Cell | str
        if finding := findings.get(key(name)):
            count, rate, ratio = (
                finding.cases.count,
                finding.group_value,
                Cell(numbers.value(voice, finding), sign=signs.get(finding.id)),
            )
        elif (other := references.get(key(name))) and other.reference_cases:
            count, rate, ratio = other.reference_cases.count, other.reference_value, "1.00"
        else:  # the only category, or one whose reference is withheld
            (count, rate), ratio = (
                _own(story, rule, group, class_),
                _WITHHELD if hidden else figures.UNDEFINED,
            )
        return [
            f"{group.with_decision:,}",
            figures.UNDEFINED if count is None else f"{count:,}",
            figures.percent(rate),
            ratio,
        ]

    scored = bool(config.score and config.score.threshold == "median")
    columns = [*map(capital, attributes), capital(voice.noun)]
    columns += [
        *(("Above the median", "Scoring rate") if scored else ("Selected", "Selection rate")),
        "Impact ratio",
    ]
    categories = _categories(story, attributes, [*(group.group for group in groups.values()), *hidden])
    rows = [[*(readable(str(value)) for value in name.values()), *cells(name)] for name in categories]
    unknown = f"{sum(group.n for group in groups.values() if None in group.group.values()):,}"
    if any(None in group.values() for group in hidden):
        sizes = result.suppression.unknown_rows if result.suppression and not segment else None
        stated = (sizes or {}).get(grouping_name(attributes))
        unknown = _WITHHELD if stated is None else f"{stated:,}"
    remark = (
        f"{capital(voice.noun)} whose {' or '.join(attributes)} is unknown, "
        f"and {voice.who} are not in this table: {unknown}."
    )
    remark = sentences(
        remark,
        *(f"{sign.symbol} {capital(sign.meaning)}." for sign in sureness.SIGNS if sign in signs.values()),
    )
    title = capital(f"{' and '.join(attributes)} categories" + (f", class {class_}" if class_ else ""))
    return Table(title, columns, rows, range(len(attributes)), remark, "impact", on_paper=None)


def _own(story: Story, rule: Rule, group: Group, class_: str | None) -> tuple[int | None, float | None]:
    """A group's count and rate, where no finding holds them."""
    one = (group.classes or {}).get(class_ or "") or group
    count = None if class_ else group.selected
    if count is None and one.counts and group.labelled == group.n:
        count = one.counts.tp + one.counts.fp
    figure = one.metrics.get(rule.metric)
    rate = figure.value if figure else None
    if count is None:
        return None if rate is None or story.config.data.weight else round(rate * group.with_decision), rate
    flipped = rule.metric == "favorable_rate" and story.config.positive_is == "adverse"
    return group.with_decision - count if flipped else count, rate
