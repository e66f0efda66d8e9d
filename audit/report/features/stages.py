"""The funnel, and each step's findings by group and by segment."""

from collections.abc import Iterator, Sequence
from typing import Any

from audit import words
from audit.report.blocks import Bar, Bars, Block, Cell, Paragraph, axis_label, grouped, key, status
from audit.report.charts.bars import Mark, Track
from audit.report.charts.scale import Scale
from audit.report.features import segments
from audit.report.features.common import check_of, mark_tone, people_short, sentences
from audit.report.features.grid import Grid, Side, uncompared
from audit.report.views.parts import Part, part_of
from audit.result.records import Finding, Group, Stage
from audit.words import Story, figures, reasons
from audit.words.sureness import is_trouble

_PRINTED, _FOLDED = 2, 6
_END_TO_END = "Start to end"
_KEY = "Bars: those still in after each step, of all who entered. Got through: of those who reached the step."


def blocks(story: Story, parts: Sequence[Part]) -> Iterator[Block]:
    if not (stages := story.result.stages):
        return
    yield Paragraph(
        f"Each step is judged on the {story.voice.noun} {story.voice.who} passed the one before. "
        "A pass from start to end does not excuse a step."
    )
    staged = {check_of(finding) for finding in story.ordered if finding.stage}
    findings = [finding for finding in story.ordered if check_of(finding) in staged]
    focus = next((f for f in (story.lead, *findings) if f and check_of(f) in staged and f.group), None)
    if not focus:
        yield _funnel_of_everyone(story, stages)
        return
    yield _funnel(story, focus)
    same = [f for f in findings if check_of(f) == check_of(focus) and f.group == focus.group]
    if any(finding.segment for finding in same):
        yield from _by_segment(story, same, findings).blocks(any(f.segment and is_trouble(f) for f in same))
    pooled = grouped((f for f in findings if not f.segment), lambda f: (*check_of(f), frozenset(f.group)))
    for place, own in enumerate(pooled[: _PRINTED + _FOLDED]):
        # The funnel has told of the one group.
        news = any(is_trouble(f) and (f.group != focus.group or check_of(f) != check_of(focus)) for f in own)
        yield from _by_group(story, own, part_of(own[0], list(parts))).blocks(news and place < _PRINTED)


def _stages_of(story: Story, segment: words.Group | None) -> Sequence[Stage]:
    if not segment:
        return story.result.stages or ()
    return next((one.stages or () for one in story.result.segments or () if one.segment == segment), ())


def _group(groups: Sequence[Group], name: words.Group) -> Group | None:
    return next((group for group in groups if group.group == name), None)


def _bars(story: Story, stages: Sequence[Stage], name: words.Group) -> list[tuple[float | None, list[Cell]]]:
    """For each step: its bar's length, how many of the group's pool are left, and the group's rate at it."""
    about = "about " * any(story.config.options_of(attribute).probabilities for attribute in name)
    groups = [_group(stage.groups, name) for stage in stages]
    pool, bars = groups[0].n if groups and groups[0] else 0, list[tuple[float | None, list[Cell]]]()
    for own in groups:
        if own is None or "selection_rate" not in own.metrics:
            bars.append((None, [Cell(""), Cell("")]))
            continue
        rate = Cell(figures.percent(own.metrics["selection_rate"].value), f"of {about}{own.n:,}")
        if own.selected is None or not pool:
            bars.append((None, [Cell(""), rate]))
        else:
            bars.append((own.selected / pool, [Cell(f"{about}{own.selected:,}", f"of {pool:,}"), rate]))
    return bars


def _track(story: Story) -> Track:
    return Track(Scale(0, 1.06, axis_label(story.voice.metric("selection_rate"))))


def _funnel_of_everyone(story: Story, stages: Sequence[Stage]) -> Bars:
    bars = _bars(story, stages, {})
    rows = [
        Bar(stage.stage, Mark(length, remark="n/a"), cells)
        for stage, (length, cells) in zip(stages, bars, strict=True)
    ]
    title = "The funnel, with no group's check to show"
    if bars and bars[-1][0] is not None:
        left = bars[-1][1][0]
        title = f"In all, {left.text} {left.small} {story.voice.noun} got through every step"
    return Bars(title, _KEY, ["Step", "Still in", "Got through"], rows, _track(story))


def _funnel(story: Story, focus: Finding) -> Bars:
    voice, stages = story.voice, _stages_of(story, focus.segment)
    own = {
        f.stage: f
        for f in story.ordered
        if (check_of(f), f.group, f.segment) == (check_of(focus), focus.group, focus.segment)
    }
    costliest = reasons.costliest_step(story, focus)
    reference = (costliest or focus).reference
    bars, others = _bars(story, stages, focus.group), _bars(story, stages, reference) if reference else None
    rows = []
    for place, stage in enumerate(stages):
        finding, (length, rate) = own.get(stage.stage), bars[place]
        cells: list[Cell | str] = [
            "",
            Cell("Not shown" if story.result.suppression else "Not compared", tone="muted"),
        ]
        if finding:
            is_other = finding.measure != "value" and (not reference or finding.reference != reference)
            both = " against ".join(voice.figure(figure, finding) for figure in voice.pair(finding))
            about = (
                f"{both} for {voice.reference(finding)}" if is_other and finding.breach is not None else ""
            )
            n = people_short(finding, voice)
            cells = [
                Cell(f"{n:,}", tone="plain" * (finding is costliest)) if n else "",
                status(finding, about),
            ]
        elif any(
            f.stage == stage.stage and f.reference == focus.group
            for f in story.ordered
            if f.segment == focus.segment
        ):
            cells = ["", Cell("The reference at this step", tone="muted")]
        tone = mark_tone(finding) if finding else "neutral"
        rows += [Bar(f"{place + 1}. {stage.stage}", None)]
        rows += [Bar(words.label(focus.group), Mark(length, tone=tone, remark="n/a"), [*rate, *cells])]
        if reference and others:
            length, rate = others[place]
            rows += [
                Bar(words.label(reference), Mark(length, tone="reference", remark="n/a"), [*rate, "", ""])
            ]
    caption = sentences(
        _KEY,
        story.config.data.weight and "The bars count rows, and the rates are weighted.",
        f"Cost: about how many {voice.noun} would fare otherwise at that step without the gap"
        f"{f', compared within {focus.control}' if focus.control else ''}.",
        focus.metric not in ("selection_rate", "favorable_rate")
        and f"The cost and the mark are those of the {voice.named(focus.metric)}.",
    )
    columns = ["Step", "Still in", "Got through", "Cost", "How sure"]
    return Bars(_title(story, focus, costliest), caption, columns, rows, _track(story), words=1)


def _title(story: Story, focus: Finding, costliest: Finding | None) -> str:
    whom = sentences(story.voice.people(focus.group), focus.segment and words.where_segment(focus.segment))
    shown = " that is shown" if story.hidden.total() else ""
    if not costliest or costliest.breach is None:
        return f"No step{shown} that could be judged is found to cost {whom} anyone"
    n = people_short(costliest, story.voice)
    within = "" if is_trouble(costliest) else ", within the limit"
    cost = f": about {n:,} of them" if n else ""
    return f"The step{shown} that costs {whom} most is {costliest.stage}{cost}{within}"


def _steps(story: Story) -> Side:
    names: dict[Any, Cell] = {stage.stage: Cell(stage.stage) for stage in story.result.stages or ()}
    return Side("steps", names | {None: Cell(_END_TO_END)}, lambda finding: finding.stage, None)


def _at(
    story: Story, first: Finding, segment: words.Group, stage: str | None, name: words.Group
) -> Group | None:
    return _group(story.groups_of(first.model_copy(update={"segment": segment, "stage": stage})), name)


def _where(story: Story, findings: Sequence[Finding]) -> str:
    if not (troubled := [finding for finding in findings if is_trouble(finding)]):
        known = "is shown" if story.hidden.total() else "could be judged"
        return f"is within the limit at every step that {known}"
    steps = list(dict.fromkeys(finding.stage for finding in troubled if finding.stage))
    return "is outside the limit " + (f"at {words.series(steps, 3)}" if steps else "from start to end")


def _by_segment(story: Story, findings: Sequence[Finding], every: Sequence[Finding]) -> Grid:
    first = findings[0]
    references = {
        (key(f.segment or {}), f.stage)
        for f in every
        if f.reference == first.group and check_of(f) == check_of(first)
    }

    def blank(segment: Any, stage: Any) -> Cell:
        group = _at(story, first, dict(segment), stage, first.group)
        return uncompared(story, first, group, (segment, stage) in references)

    places = list(dict.fromkeys(key(f.segment) for f in findings if f.segment and is_trouble(f)))
    within = f", in {len(places):,} of {len(story.result.segments or ()):,} segments" if places else ""
    whom, what = story.voice.people(first.group), story.voice.named(first.metric)
    title = f"For {whom}, the {what} {_where(story, findings)}{within}"
    return Grid(story, title, segments.corner(story), findings, segments.side(story), _steps(story), blank)


def _by_group(story: Story, findings: Sequence[Finding], part: Part) -> Grid:
    first, references = findings[0], {(key(f.reference), f.stage) for f in findings if f.reference}
    every = [*(group.group for group in part.groups), *(finding.group for finding in findings)]
    down = Side("groups", {key(name): Cell(words.label(name)) for name in every}, lambda f: key(f.group))

    def blank(name: Any, stage: Any) -> Cell:
        return uncompared(story, first, _at(story, first, {}, stage, dict(name)), (name, stage) in references)

    pooled = "With all segments together, " if story.result.segments else ""
    by = f" by {part.name}" if first.group else ""
    title = words.capital(f"{pooled}the {story.voice.named(first.metric)}{by} {_where(story, findings)}")
    return Grid(story, title, words.capital(part.name), findings, down, _steps(story), blank)
