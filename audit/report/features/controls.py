"""Comparisons within a control's strata: what adjusting changes, and whether the strata agree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from audit import words
from audit.report.blocks import Block, Cell, Folded, Rows, Table, grouped, marked
from audit.report.features.common import people_short, scoped_label, sentences
from audit.report.views import comparison
from audit.report.views.parts import Part
from audit.result.records import Finding
from audit.words import Story, figures
from audit.words.sureness import is_trouble

_CHECKS, _ROWS, _PRINTED, _FOLDED = 6, 8, 2, 10


def blocks(story: Story, parts: Sequence[Part]) -> Iterator[Block]:
    findings = [f for f in story.ordered if f.adjusted and f.breach is not None]
    for own in grouped(findings, lambda finding: (finding.rule, finding.measure))[:_CHECKS]:
        yield _table(story, own)
    # An attribute's section has the strata of each rule's strongest finding on all the rows.
    drawn = {
        own[0].id
        for part in parts
        for own in grouped(words.by_importance(part.findings), lambda f: (f.rule, f.measure))
    }
    others = [f for f in findings if f.id not in drawn and (is_trouble(f) or story.strata_differ(f))]
    for place, finding in enumerate(others[: _PRINTED + _FOLDED]):
        if chart := comparison.strata(story, finding):
            about = sentences(
                story.voice.named(finding.metric),
                finding.class_ and f"of class {finding.class_}",
                story.voice.scope(finding),
            )
            title = f"{chart.title} ({about})"
            yield replace(chart, title=title) if place < _PRINTED else Folded(title, replace(chart, title=""))


def _shortfall(story: Story, finding: Finding) -> Cell:
    tests, small = finding.adverse_impact, ""
    if tests and tests.z is not None:
        small = f"Z {figures.decimal(tests.z, 2)}, p {figures.p_value(tests.p_value)}"
    n = people_short(finding, story.voice)
    return Cell(f"{n:,}" if n else "none", small)


def _table(story: Story, findings: Sequence[Finding]) -> Table:
    voice, first, rows = story.voice, findings[0], Rows()
    tested = any(finding.homogeneity_p is not None for finding in findings)
    counted = any(f.shortfall is not None or f.adverse_impact for f in findings)
    for f in findings:
        assert f.adjusted
        raw, adjusted = (
            Cell(voice.figure(own, f), f"{voice.reference(f)}: {voice.figure(other, f)}")
            for own, other in ((f.group_value, f.reference_value), voice.pair(f))
        )
        same = Cell("No" if story.strata_differ(f) else "May be", f"p {figures.p_value(f.homogeneity_p)}")
        rows.append(
            [
                Cell(
                    words.label(f.group),
                    sentences(scoped_label(voice, f), f.class_ and f"(class {f.class_})"),
                ),
                raw,
                adjusted,
                marked(voice.value(f), f, voice.interval(f)),
                *([_shortfall(story, f)] if counted else []),
                Cell(f"{f.adjusted.rows_compared:,}", f"of {f.n:,}"),
                *([same if f.homogeneity_p is not None else "Not tested"] * tested),
            ]
        )
    n, checks = sum(bool(finding.breach) for finding in findings), figures.plural(len(findings), "check")
    checks += " shown" if story.hidden.total() else " judged"
    whom = f"for {voice.within(first)}" if len(findings) == 1 else f"in all {checks}"
    if n and len(findings) > 1:
        whom = f"in {n:,} of {checks}"
    side = "outside the limit" if n else "within the limit on average"
    title = f"Compared within {first.control}, the {voice.named(first.metric)} is {side} {whom}"
    columns = ["Group", "As they are", "Adjusted", f"Adjusted {words.measure_name(first.measure)}"]
    columns += ["Shortfall"] * counted
    columns += [f"{words.capital(voice.noun)} compared", *["Same gap throughout?"] * tested]
    remark = sentences(
        f"Adjusted figures give both groups the same mix of {first.control}, and leave out {voice.noun} with "
        "nobody to be compared with.",
        f"The {words.measure_name(first.measure)} should be {voice.limit(first)}.",
        counted
        and f"Shortfall: about how many {voice.noun} would fare otherwise without the gap, summed over each "
        f"{first.control}.",
        any(f.adverse_impact for f in findings) and "Z and p are of the Cochran-Mantel-Haenszel test.",
        tested and "Where the gap is not the same throughout, its average can hide a breach.",
        f"Adjusting also removes any unfairness that works through {first.control}.",
    )
    return Table(title, columns, rows, 1, "metrics", remark=remark, on_paper=_ROWS)
