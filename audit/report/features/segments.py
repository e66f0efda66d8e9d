"""The grid of segments by group."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from audit import words
from audit.report.blocks import Block, Cell, Paragraph, Rows, Table, cut_line, figure_cell, grouped, key
from audit.report.features.common import check_of, segment_label
from audit.report.features.grid import COLUMNS, ROWS, Grid, Side, uncompared
from audit.report.views.parts import Part, part_of
from audit.result.records import Finding, Segment
from audit.words import Story
from audit.words.figures import plural
from audit.words.sureness import is_trouble

_PRINTED, _FOLDED = 3, 9
WHOLE = key({})


def blocks(story: Story, parts: Sequence[Part]) -> Iterator[Block]:
    if not (segments := story.result.segments):
        return
    columns = words.series([" × ".join(names) for names in story.config.segmentations])
    yield Paragraph(
        f"The audit is repeated within each {columns}: {plural(len(segments), 'segment')} in all. "
        "A gap in one of them counts even where the whole is within the limit."
    )
    checks = grouped(story.ordered, lambda finding: (*check_of(finding), frozenset(finding.group)))
    checks = [own for own in checks if any(finding.segment for finding in own)]
    checks.sort(key=lambda own: not _troubled(own))
    groups = {key(s.segment): {key(g.group): g for g in s.groups} for s in segments}
    groups[WHOLE] = {key(group.group): group for group in story.result.groups}
    for place, own in enumerate(checks[: _PRINTED + _FOLDED]):
        printed = place == 0 or (place < _PRINTED and bool(_troubled(own)))
        yield from _grid(story, own, part_of(own[0], list(parts)), groups).blocks(printed)
    if others := checks[max(1, min(_PRINTED, sum(1 for own in checks if _troubled(own)))) :]:
        n = sum(1 for own in others if _troubled(own))
        found = f"{n:,} {'is' if n == 1 else 'are'}" if n else "none is"
        among = " that is shown" if story.result.suppression and not n else ""
        yield Paragraph(
            f"Of the other comparisons ({len(others):,}), {found} outside the limit in any segment{among}. "
            "The table of findings has them.",
            style="remark",
        )
    if not checks:
        yield from _described(story, segments, parts)


def side(story: Story) -> Side:
    """The whole, then each segment."""
    names = {WHOLE: Cell("All together")}
    several = len(story.config.segmentations) > 1
    for one in story.result.segments or ():
        names[key(one.segment)] = Cell(segment_label(one.segment), words.grouping_name(one.segment) * several)
    return Side("segments", names, lambda finding: key(finding.segment or {}), WHOLE)


def corner(story: Story) -> str:
    first, *others = story.config.segmentations
    return "Segment" if others else words.capital(words.grouping_name(first))


def _troubled(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.segment and is_trouble(finding)]


def _grid(
    story: Story, findings: Sequence[Finding], part: Part, groups: Mapping[Any, Mapping[Any, Any]]
) -> Grid:
    first, down = findings[0], side(story)
    references = {(down.of(f), key(f.reference)) for f in findings if f.reference}
    used = {key(f.group): f.group for f in findings} | {
        key(f.reference): f.reference for f in findings if f.reference
    }
    # Rows of unknown group are never judged, so a column of them would be all blanks.
    judged = {key(f.group) for f in findings if f.breach is not None}
    names = {
        at: Cell(words.label(used[at]))
        for at in dict.fromkeys([*(key(group.group) for group in part.groups), *used])
        if at in used and (at in judged or None not in used[at].values() or len(used) == 1)
    }
    across = Side("groups", names, lambda finding: key(finding.group))

    def blank(segment: Any, group: Any) -> Cell:
        return uncompared(story, first, groups[segment].get(group), (segment, group) in references)

    names_step = any(finding.stage for finding in findings)
    return Grid(story, _title(story, findings), corner(story), findings, down, across, blank, names_step)


def _title(story: Story, findings: Sequence[Finding]) -> str:
    voice, first, troubled = story.voice, findings[0], _troubled(findings)
    what = (
        words.capital(voice.named(first.metric)) if first.rule == first.metric else words.capital(first.rule)
    )
    what += f" of class {first.class_}" if first.class_ else ""
    what += f" by {words.grouping_name(first.group)}" if first.group else ""
    what += ", against the champion," if first.measure == "change" else ""
    total = len(story.result.segments or ())
    if not troubled:
        judged = len({key(f.segment) for f in findings if f.segment and f.breach is not None})
        if not judged:
            return f"{what} could not be judged in any segment"
        if story.result.suppression:
            return f"{what} is within the limit wherever this edition shows it for a segment"
        if any(f.breach is None and None not in f.group.values() for f in findings if f.segment):
            some = f"{judged:,} of {plural(total, 'segment')}"
            return f"{what} is within the limit wherever it could be judged: in {some}"
        return f"{what} is within the limit in " + (
            "every segment"
            if judged == total
            else f"the {judged:,} of {total:,} segments that could be judged"
        )
    worst, n = troubled[0], len({key(finding.segment or {}) for finding in troubled})
    least = "at least " if story.hidden.total() and n < total else ""
    whom = f"for {words.label(worst.group)} " if worst.group else ""
    where = f"{whom}{words.where_segment(worst.segment or {})}"
    where += ", in their favour" if worst.standing == "better" and worst.breach else ""
    lead = ":" if len({(key(f.group), key(f.segment or {})) for f in troubled}) == 1 else ", most clearly"
    return f"{what} is outside the limit in {least}{n:,} of {plural(total, 'segment')}{lead} {where}"


def _described(story: Story, segments: Sequence[Segment], parts: Sequence[Part]) -> Iterator[Block]:
    """With no finding to show, each group's main figure."""
    for part in [part for part in parts if len(part.attributes) == 1 and part.groups][:_PRINTED]:
        metric = next(iter(words.main_metrics(story.config, part.groups[0])), story.voice.metric("share"))
        columns, remark = part.some(COLUMNS)
        shown = sorted(segments, key=lambda one: -max((g.n for g in one.groups), default=0))[:ROWS]
        names, rows = side(story).names, Rows()
        for one in segments if len(segments) <= ROWS else shown:
            own = {key(group.group): group.metrics.get(metric.name) for group in one.groups}
            rows.append(
                [names[key(one.segment)], *(figure_cell(own.get(key(g.group)), metric) for g in columns)]
            )
        if len(segments) > ROWS:
            remark += " " + cut_line(ROWS, len(segments), "segments", "the largest first")
        title = f"{words.capital(metric.title)} by {part.name}, with no check to show"
        heads = [corner(story), *(words.label(group.group) for group in columns)]
        yield Table(title, heads, rows, style="heat verdicts", remark=remark)
