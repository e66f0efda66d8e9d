"""Every group against every rule, with its size and prevalence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from audit.catalog.metrics import METRICS
from audit.report import drawing
from audit.report.blocks import (
    MOST_ROWS,
    Block,
    Cell,
    Legend,
    Narrowing,
    Paragraph,
    Score,
    Scorecard,
    ScoreColumn,
    ScorePart,
    ScoreRow,
    in_even_runs,
)
from audit.report.charts.bars import Mark
from audit.result.index import Key, figure_of, grouped, key, limit_of
from audit.result.names import Names, grouping_name
from audit.result.ranges import allowed_range
from audit.result.ranking import by_importance, is_recent
from audit.result.records import (
    Finding,
    GroupName,
)
from audit.words import figures, headline, numbers, sureness
from audit.words.figures import plural
from audit.words.names import (
    AGAINST,
    capital,
    label,
    sentences,
    series,
    where_segment,
)
from audit.words.story import Story
from audit.words.voice import main_metrics

TITLE = "Scorecard"
_GROUPS_ON_PAPER, _SEGMENTS_ON_PAPER = 24, 6


class _Column(NamedTuple):
    """One limit at one step or, in an audit without rules, one metric."""

    metric: str
    class_: str | None = None
    stage: str | None = None
    findings: Sequence[Finding] = ()


def blocks(story: Story) -> Iterator[Block]:
    cards = scorecards(story)
    if not cards:
        return
    if tally := headline.tally(story):
        yield Paragraph(tally)
    if len(story.ordered) > 8 and story.failures:
        yield Narrowing()
    yield from cards
    rows = [row for card in cards for part in card.parts for row in part.rows]
    signs = {score.cell.sign for row in rows for score in row.scores}
    marks = [score.mark for row in rows for score in row.scores if score.mark]
    key_ = sentences(
        drawing.KEY if story.ordered else "A line shows where the true figure may lie.",
        "A diamond is the reference." if any(mark.tone == "reference" for mark in marks) else "",
        "A hollow dot is the current model." if any(mark.before is not None for mark in marks) else "",
    )
    yield Legend([sign for sign in sureness.SIGNS if sign in signs], key_)
    if left := sum(not row.on_paper for row in rows):
        yield Paragraph(
            f"The HTML report has {plural(left, 'more line')}, of less concern.", style="remark", medium="pdf"
        )
    if withheld := [label(group) for group in story.result.hidden or () if group]:
        yield Paragraph(f"{series(withheld, 20)}.", "Withheld from this edition")


def scorecards(story: Story) -> list[Scorecard]:
    """As many as it takes for the rules to fit across a page."""
    if not (story.result.groups and story.result.data.rows_used):
        return []
    has_prevalence = "prevalence" in story.result.groups[0].metrics
    runs = in_even_runs(_columns(story), 3 if has_prevalence else 4)
    return [_scorecard(story, columns, has_prevalence) for columns in runs]


def _columns(story: Story) -> list[_Column]:
    if not story.ordered:
        metrics = main_metrics(story.config, story.result.groups[0].metrics) or [METRICS["share"]]
        return [_Column(metric.name) for metric in metrics[:3]]
    limits = [limit_of(own[0]) for own in grouped(story.result.findings, limit_of)]
    rules, steps = (
        [rule.title for rule in story.config.rules],
        [*(story.config.stages.names if story.config.stages else ()), None],
    )
    checks = grouped(story.result.findings, lambda finding: (limit_of(finding), finding.stage))
    checks.sort(
        key=lambda own: (rules.index(own[0].rule), limits.index(limit_of(own[0])), steps.index(own[0].stage))
    )
    return [_Column(own[0].metric, own[0].class_, own[0].stage, own) for own in checks]


def _scorecard(story: Story, columns: Sequence[_Column], has_prevalence: bool) -> Scorecard:
    facts = [capital(story.voice.noun), *([story.voice.heading("prevalence")[0]] if has_prevalence else [])]
    parts, room = [], MOST_ROWS["html"]
    for segment, attributes, findings, on_paper in _tables(story, columns):
        if room > 0:
            parts.append(_part(story, columns, segment, attributes, findings, on_paper, has_prevalence))
            room -= len(parts[-1].rows)
    headings = [
        _heading(story, column, (row.scores[place].mark for part in parts for row in part.rows))
        for place, column in enumerate(columns)
    ]
    return Scorecard(facts, headings, parts)


def _tables(
    story: Story, columns: Sequence[_Column]
) -> Iterator[tuple[GroupName | None, tuple[str, ...], list[Finding], bool]]:
    """Each attribute in the whole, then in the segments, the worst first. With each, whether it is
    on paper."""
    findings = by_importance(finding for column in columns for finding in column.findings)
    tables = grouped(findings, lambda finding: (key(finding.segment), frozenset(finding.group)))
    whole = {frozenset(own[0].group): own for own in tables if not own[0].segment}
    for attributes in [(), *story.config.groupings]:
        if frozenset(attributes) in whole or not findings:
            yield None, attributes, whole.get(frozenset(attributes), []), True
    segments = [own for own in tables if own[0].segment]
    for place, own in enumerate(segments):
        is_news = any(sureness.sign(story, finding) for finding in own) or len(segments) <= 3
        yield own[0].segment, tuple(own[0].group), own, is_news and place < _SEGMENTS_ON_PAPER


def _part(
    story: Story,
    columns: Sequence[_Column],
    segment: GroupName | None,
    attributes: tuple[str, ...],
    findings: Sequence[Finding],
    on_paper: bool,
    has_prevalence: bool,
) -> ScorePart:
    groups = drawing.in_order(story.index.groups_by(attributes, segment))
    named = [
        *(key(names) for f in findings for names in (f.group, f.reference)),
        *(key(g.group) for g in groups),
    ]
    ranks = {name: place for place, name in enumerate(dict.fromkeys(named))}
    if len(groups) > _GROUPS_ON_PAPER:
        groups.sort(key=lambda group: ranks[key(group.group)])
    cells = [
        {
            key(f.group): f
            for f in findings
            if (limit_of(f), f.stage) == (limit_of(column.findings[0]), column.stage)
        }
        if column.findings
        else {}
        for column in columns
    ]
    rows = []
    for place, group in enumerate(groups[: MOST_ROWS["html"]]):
        own = [cell[key(group.group)] for cell in cells if key(group.group) in cell]
        facts = [f"{group.n:,}", *([figures.percent(group.value_of("prevalence"))] if has_prevalence else [])]
        scores = [
            _score(story, column, cell, group.group, segment)
            for column, cell in zip(columns, cells, strict=True)
        ]
        is_kept = any(story.is_clear_failure(finding) for finding in own)
        rows.append(
            ScoreRow(label(group.group), facts, scores, on_paper and place < _GROUPS_ON_PAPER, is_kept)
        )
    title = capital(grouping_name(attributes)) if attributes else "Overall"
    return ScorePart(
        f"{title}, {where_segment(segment)}" if segment else title, _compared_with(findings), rows
    )


def _compared_with(findings: Sequence[Finding]) -> str:
    between = [finding for finding in findings if finding.against not in (None, "champion")]
    names = {
        label(f.reference) if f.against == "reference" and f.reference else AGAINST[str(f.against)]
        for f in between
    }
    return f"compared with {' or '.join(sorted(names))}" if names else ""


def _score(
    story: Story, column: _Column, findings: dict[Key, Finding], names: Names, segment: GroupName | None
) -> Score:
    if finding := findings.get(key(names)):
        return _judged(story, finding)
    if column.findings and not findings:  # the rule is not about this attribute
        return Score(Cell(""))
    compared = next((f for f in findings.values() if f.reference and key(f.reference) == key(names)), None)
    if compared and (compared.is_adjusted or compared.measure == "value"):  # it has no one figure
        return Score(Cell("", "reference"))
    figure = figure_of(story.index.group(names, segment, column.stage), column.metric, column.class_)
    if figure is None or figure.value is None:
        return Score(Cell("", "no figure"))
    text = figures.with_unit(figure.value, story.voice.metric(column.metric))
    if compared:
        return Score(
            Cell(text), Mark(figure.value, tone="reference", start=None, band=allowed_range(compared))
        )
    return Score(Cell(text), Mark(figure.value, figure.low, figure.high, start=None))


def _judged(story: Story, finding: Finding) -> Score:
    links = {"anchor": f"score-{finding.id}", "link": f"check-{finding.id}"}
    if finding.breach is None or finding.pair[0] is None:
        sign = sureness.sign(story, finding)
        return Score(
            Cell(
                "",
                sureness.unjudged(finding) if finding.breach is None else "see appendix",
                sign,
                None,
                **links,
            )
        )
    other = numbers.pair(story.voice, finding)[1]
    if is_recent(finding):
        small = "lately"
    elif finding.measure == "change":
        small = f"was {other}"
    else:
        small = f"vs {other}" if finding.is_adjusted else ""
    mark = drawing.mark_of(story, finding, with_reference=finding.is_adjusted or finding.against == "rest")
    return Score(
        replace(drawing.own_cell(story, finding, small), anchor=links["anchor"], link=links["link"]), mark
    )


def _heading(story: Story, column: _Column, marks: Iterable[Mark | None]) -> ScoreColumn:
    voice, first = story.voice, column.findings[0] if column.findings else None
    title, among = voice.heading(column.metric, column.class_, column.stage)
    remarks = [among, f"at {column.stage}" if column.stage else ""]
    if first:
        remarks += [
            voice.allowing(first),
            _limit(story, first),
            "only warns" if first.severity == "warn" else "",
        ]
    return ScoreColumn(
        title, list(filter(None, remarks)), drawing.track_for(voice.metric(column.metric), marks)
    )


def _limit(story: Story, finding: Finding) -> str:
    if finding.measure == "smd":  # which differs in its units from place to place
        return ""
    kind = {"ratio": "ratio ", "difference": "gap "}.get(finding.measure, "")
    return kind + numbers.allowed(story.voice, finding)
