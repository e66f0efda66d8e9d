"""Groups that are given as probabilities: how much those tell, and both estimates of each figure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from audit import words
from audit.report.blocks import Bar, Bars, Block, Cell, Folded, Paragraph, cut_line, grouped, status
from audit.report.charts.bars import Mark, Track
from audit.report.charts.scale import Scale
from audit.report.features.common import (
    check_of,
    is_outside,
    mark_tone,
    measure_track,
    measured,
    sentences,
    the_rule,
)
from audit.report.views.parts import Part
from audit.result.records import Finding, Membership
from audit.words import Story, figures
from audit.words.sureness import is_trouble

_PRINTED, _FOLDED, _ROWS, _ALL = 2, 6, 10, 6


def blocks(story: Story, _parts: Sequence[Part]) -> Iterator[Block]:
    for own in grouped(story.result.memberships or (), lambda one: one.attribute):
        yield Paragraph(
            f"The data does not record {own[0].attribute}. It gives each row a probability of being in each "
            "group, so every figure and count by group is an estimate, and only as good as those are."
        )
        yield _strength(story, own)
    both = [f for f in story.ordered if f.weighted and f.breach is not None and not story.voice.withholds(f)]
    if both:
        yield Paragraph(
            "The main estimate (linear) is right if what the probabilities come from, such as surname and "
            "place, has no bearing on the outcome except through the group. The second (weighted) is right "
            "if the group has no bearing except through them, and it usually shows a smaller gap. "
            "A finding is called clear only if it is so under both.",
            "Two estimates",
        )
    for place, findings in enumerate(grouped(both, check_of)[: _PRINTED + _FOLDED]):
        chart = _estimates(story, findings)
        printed = place == 0 or (place < _PRINTED and is_trouble(findings[0]))
        yield chart if printed else Folded(chart.title, replace(chart, title=""))


def _strength(story: Story, memberships: Sequence[Membership]) -> Bars:
    shown = sorted(memberships, key=lambda one: one.strength)[: 2 * _ROWS]
    texts = [figures.decimal(one.strength, 2, (1,)) for one in shown]
    rows = [Bar(one.group, Mark(one.strength), [text]) for one, text in zip(shown, texts, strict=True)]
    attribute = shown[0].attribute
    title = (
        f"The probabilities of {attribute} have a strength of {texts[0]} for {shown[0].group}"
        f"{', their weakest' * (len(shown) > 1 and not story.result.hidden)}, where 1 is certainty"
    )
    caption = (
        "At 0 they would tell nothing of who is in the group. The strength takes them at their word: "
        "it cannot show that they are wrong."
    )
    remark = cut_line(len(shown), len(memberships), "groups") if len(shown) < len(memberships) else ""
    track = Track(Scale(0, 1, lambda value: f"{value:g}"))
    return Bars(title, caption, [words.capital(attribute), "Strength"], rows, track, remark)


def _disagree(finding: Finding) -> bool:
    second = finding.weighted.value if finding.weighted else None
    if second is None or finding.figure is None:
        return False
    return is_outside(second, finding) != is_outside(finding.figure, finding)


def _estimates(story: Story, findings: Sequence[Finding]) -> Bars:
    voice, first = story.voice, findings[0]
    telling = [f for f in findings if is_trouble(f) or _disagree(f) or not (f.segment or f.stage)]
    shown, rows = (findings if len(findings) <= _ALL else telling or findings)[:_ROWS], []
    for f in shown:
        second = f.weighted.value if f.weighted else None
        mark = Mark(f.figure, f.low, f.high, mark_tone(f), None, before=second, remark="n/a")
        cells: list[Cell | str] = [
            voice.value(f),
            voice.number(second, f),
            status(f, "the two disagree" * _disagree(f)),
        ]
        rows.append(Bar(Cell(words.label(f.group), voice.scope(f)), mark, cells))
    n = sum(map(_disagree, findings))
    checks = figures.plural(len(findings), "check") + " shown" * bool(story.hidden.total())
    every = "all" if len(findings) > 1 else "the"
    title = f"In {measured(voice, first)}, " + (
        f"the two estimates fall on different sides of the limit in {n:,} of {checks}"
        if n
        else f"both estimates fall on the same side of the limit in {every} {checks}"
    )
    caption = sentences(
        the_rule(voice, first),
        "Filled dots: the main estimate. Hollow dots: the second. Lines span the intervals of both.",
        "Shaded: within the limit.",
    )
    ends = [end for row in rows if (m := row.mark) for end in (m.value, m.low, m.high, m.before)]
    remark = cut_line(len(shown), len(findings), "checks") if len(shown) < len(findings) else ""
    columns = ["Group", "Main", "Second", "How sure"]
    return Bars(title, caption, columns, rows, measure_track(voice, first, ends), remark, words=1)
