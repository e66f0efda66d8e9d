"""A rule on a grouping: its chart, its findings as sentences, and its tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from audit import words
from audit.report import blocks as kinds
from audit.report.blocks import (
    CHART_ROWS,
    Block,
    Cell,
    Folded,
    Heading,
    Paragraph,
    Rows,
    Statement,
    Statements,
    Table,
    grouped,
)
from audit.report.views import comparison
from audit.report.views.parts import Part, check_anchor
from audit.result.records import Finding
from audit.words import Story, figures, sureness
from audit.words.figures import plural
from audit.words.story import nearness

_SENTENCES = 3


def blocks(story: Story, part: Part) -> Iterator[Block]:
    for findings in grouped(
        words.by_importance(part.findings), lambda finding: (finding.rule, finding.measure)
    ):
        first, anchor = findings[0], check_anchor(findings[0], part, story.result)
        in_order = [f for f in part.findings if (f.rule, f.measure) == (first.rule, first.measure)]
        chart = comparison.chart(story, in_order, CHART_ROWS, in_full=True, anchor=anchor)
        if has_news(story, findings):
            yield chart
            yield _statements(story, findings)
            yield from filter(None, [comparison.strata(story, first)])
        else:  # a check that found nothing new gets a line
            yield Paragraph(f"{chart.title}. {_in_short(story, findings)}", anchor=anchor)
            yield Folded("Its chart", replace(chart, anchor=""))
        if any(finding.adverse_impact for finding in findings):
            table = _adverse_impact(story, findings)
            yield table if words.concerns(findings) else Folded("Significance and shortfall", table)
        yield _in_words(findings)
    if part.scoped:
        places = " and ".join(
            (["segments"] if any(f.segment for f in part.scoped) else [])
            + (["steps"] if any(f.stage for f in part.scoped) else [])
        )
        n = len(words.concerns(part.scoped))
        yield Heading(
            f"Within {places}, {n:,} of {plural(len(part.scoped), 'check')} "
            f"{'is' if n < 2 else 'are'} of concern"
            if n
            else f"Within {places}, no check{' shown' if story.hidden.total() else ''} is of concern",
            f"{part.anchor}-scoped",
        )
        yield _statements(story, part.scoped, 2 * _SENTENCES)
        yield _in_words(part.scoped)


def has_news(story: Story, findings: Sequence[Finding]) -> bool:
    """Whether a check earns a chart on paper. An intersection needs harm that no wider group shows."""
    concerns = words.concerns(findings)
    if findings and len(findings[0].group) > 1 and story.lead not in concerns:
        return any(not f.breach or story.is_new_harm(f) for f in concerns)
    idle = [f for f in concerns if f.standing == "better" and words.level(f) is sureness.CHANCE]
    return len(concerns) > len(idle) or story.lead in concerns or any(f.control for f in findings)


def _in_short(story: Story, findings: Sequence[Finding]) -> str:
    voice, judged = story.voice, [finding for finding in findings if finding.breach is not None]
    if not judged:
        return findings[0].message
    if words.concerns(findings):
        if len(findings[0].group) < 2:
            return "That could be chance."
        return "Each breach repeats that of a wider group, or harms nobody. The table of findings has them."
    closest = max(judged, key=nearness)
    whom = (
        f"The closest call is {words.label(closest.group)}:"
        if len(judged) > 1
        else f"{words.capital(words.where(closest.group))},"
    )
    name = words.measure_name(closest.measure)
    return f"{whom} the {name} is {voice.value_and_interval(closest)}, and should be {voice.limit(closest)}."


def _statements(story: Story, findings: Sequence[Finding], most: int = _SENTENCES) -> Statements:
    concerns, remarks = words.concerns(findings), []
    shown = [f for f in concerns if story.is_new_harm(f) or f is story.lead][:most] or concerns[:1]
    if repeats := sum(1 for finding in concerns if story.parent(finding)):
        remarks.append(
            f"{repeats:,} of these breaches {'repeats' if repeats == 1 else 'repeat'} that of a wider group."
        )
    if concerns and all(map(words.is_lenient, concerns)):
        remarks.append(
            "This check counts only mistakes in the person's favour, so no group is called worse off."
        )
    items = [
        Statement(Cell(f"{words.verdict_label(f)}.", tone=kinds.tone(f), symbol=kinds.symbol(f)), f.message)
        for f in shown
    ]
    return Statements(items, " ".join(remarks))


def _in_words(findings: Sequence[Finding]) -> Folded:
    rows: Rows = [
        [Cell(words.verdict_label(f), tone=kinds.tone(f), symbol=kinds.symbol(f)), f.message]
        for f in words.by_importance(findings)
    ]
    return Folded(
        f"In words: {plural(len(findings), 'check')}", Table("", ["Verdict", "Finding"], rows, words=2)
    )


def _adverse_impact(story: Story, findings: Sequence[Finding]) -> Table:
    rows = [
        [
            words.label(f.group) + (f": class {f.class_}" if f.class_ else ""),
            story.voice.value(f),
            figures.decimal(tests.z, 2, (-2, 2)),
            figures.p_value(tests.p_value if tests.fisher_p is None else tests.fisher_p),
            f"{tests.shortfall_to_reference:,}",
            f"{tests.shortfall_to_limit:,}",
        ]
        for f in words.by_importance(findings)
        if (tests := f.adverse_impact) and not story.voice.withholds(f)
    ]
    exact = any(f.adverse_impact and f.adverse_impact.fisher_p is not None for f in findings)
    tests_used = "Z (pooled, two-sample) and Fisher's exact p" if exact else "Z and its p"
    tests_used = "Z (Cochran-Mantel-Haenszel) and its p" if findings[0].control else tests_used
    remark = (
        f"{tests_used} (two-sided) test for any difference from the reference, one group at a time, "
        "and not for "
        f"a breach of the limit. A shortfall is the number of {story.voice.noun} whose outcome would "
        "have to change."
    )
    ratio = "Adjusted ratio" if findings[0].control else "Ratio"
    columns = [
        "Group",
        ratio,
        "Z",
        "Fisher's p" if exact else "p",
        "Shortfall to the reference's rate",
        "Shortfall to the limit",
    ]
    return Table("Significance and shortfall", columns, rows, remark=remark)
