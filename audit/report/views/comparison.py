"""The chart of one check across its groups, in the metric's own units."""

from collections.abc import Sequence
from dataclasses import replace

from audit import words
from audit.report import blocks
from audit.report.blocks import Bar, Bars, Cell, axis_label, cut_line, grouped, key
from audit.report.charts.bars import Mark, Track
from audit.report.charts.scale import Scale
from audit.report.views.findings import status
from audit.report.views.parts import in_natural_order
from audit.result.records import Cases, Finding
from audit.words import Story, Voice, figures, sureness
from audit.words.figures import plural

Band = tuple[float | None, float | None]


def chart(story: Story, findings: Sequence[Finding], most: int, in_full: bool, anchor: str = "") -> Bars:
    """`in_full` adds each comparison and how sure it is, for the second reader."""
    voice, ordered = story.voice, words.by_importance(findings)
    first = story.lead if not in_full and story.lead else ordered[0]
    chosen = ordered if in_full else [f for f in ordered if f.breach is not None or f is first]
    kept = {f.id for f in (first, *[f for f in chosen if f is not first][: most - 1])}
    shown = [finding for finding in findings if finding.id in kept]
    # A result of the first release has no adjusted figures, so there the comparison itself is drawn.
    bare = any(f.control and not f.adjusted and f.value is not None for f in shown)
    rows: list[Bar] = []
    for same_class in grouped(shown, lambda finding: finding.class_):
        if len(same_class) < len(shown):
            rows.append(Bar(f"Class {same_class[0].class_}", None))
        rows += _rows(story, same_class, in_full, bare)
    metric, compares = voice.metric(first.metric), first.measure != "value"
    columns = [words.capital(words.grouping_name(first.group)) if first.group else "Group"]
    columns.append("Adjusted" if first.control and not bare else "Share" if metric.is_rate else "Figure")
    if in_full:
        columns += ([_heading(first)] if compares else []) + ["How sure"]
    else:
        columns.append("Count")
    left = [f for f in ordered if f.id not in kept]
    remark = cut_line(len(shown), len(findings), "checks") if left and in_full else ""
    if not in_full:
        if unjudged := [words.label(f.group) for f in left if f.breach is None]:
            few = len(unjudged) <= 2
            remark = (
                "Not judged, and not drawn: "
                f"{words.series(unjudged) if few else plural(len(unjudged), 'group')}."
            )
        remark += (
            f" The section on {words.grouping_name(first.group)} has "
            f"{plural(len(left) - len(unjudged), 'more group')}."
            if len(left) > len(unjudged)
            else ""
        )
    track = _track(story, first, rows, bare)
    return Bars(
        title(story, ordered, first),
        _caption(story, first, shown, rows, in_full),
        columns,
        rows,
        track,
        remark,
        anchor,
        int(in_full),
    )


def _heading(finding: Finding) -> str:
    short = {"difference": "Gap", "smd": "Gap, in s.d."}.get(finding.measure) or words.measure_name(
        finding.measure
    )
    return words.capital(f"adjusted {short.lower()}" if finding.control else short)


def measured(voice: Voice, finding: Finding) -> str:
    scope = ", ".join(
        filter(None, (voice.scope(finding), finding.control and f"compared within {finding.control}"))
    )
    what = f"the {voice.named(finding.metric)}" + (f" of class {finding.class_}" if finding.class_ else "")
    if clauses := voice.of(finding):
        what = voice.share(clauses)
    return words.capital(f"{scope}, {what}" if scope else what)


def title(story: Story, ordered: Sequence[Finding], first: Finding) -> str:
    """The chart's conclusion."""
    voice = story.voice
    what, own = measured(voice, first), [f for f in ordered if f.class_ == first.class_]
    if not (breaches := [f for f in own if f.breach]):
        if len({f.class_ for f in ordered}) > 1 and not any(f.breach for f in ordered):
            what = f"In each class, the {voice.named(first.metric)}"
        if all(f.breach is None for f in own):
            return f"{what} could not be judged"
        whom = (
            " for each group" + (" judged" if any(f.breach is None for f in ordered) else "")
            if first.group
            else ""
        )
        if late := [words.label(f.group) for f in own if sureness.is_recent(f)]:
            lately = f" for {words.series(late)}" if first.group else ""
            return f"{what} is within the limit over the whole span, but lately beyond it{lately}"
        if story.hidden.total():
            whom = " for each group shown" if first.group else ""
        return f"{what} is within the limit{whom}"
    lead = first if first.breach else breaches[0]
    names = [words.label(f.group) for f in breaches if f.side == lead.side]
    whom = f" for {words.series(names)}"
    if len(names) == 1:
        whom = f" for {voice.people(lead.group, again=bool(voice.of(lead)))}" if lead.group else ""
    elif len(names) > 3 or len(lead.group) > 1:
        whom = f" for {words.label(lead.group)} and {plural(len(names) - 1, 'more group')}"
    favour = ", in their favour" if lead.standing == "better" else ""
    if (
        len(names) == 1
        and (clauses := voice.of(lead))
        and clauses.is_decision
        and not clauses.is_negative
        and lead.measure != "change"
    ):
        within = f"compared within {lead.control}" if lead.control else ""
        start = "".join(f"{part}, " for part in (voice.scope(lead), within) if part)
        often = f"{'more' if lead.side > 0 else 'less'} often than the limit allows"
        return words.capital(
            f"{start}{''.join(voice.subject_of(lead.group, clauses.among))} {clauses.event} {often}{favour}"
        )
    if lead.measure == "change":
        return f"{what} {'rises' if lead.side > 0 else 'falls'} by more than the limit allows{whom}"
    if lead.metric == "mean_error" and lead.measure == "value":
        value = voice.config.words.value or "prediction"
        return words.capital(
            f"{voice.scope(lead)} the {value} runs too {'high' if lead.side > 0 else 'low'}{whom}".strip()
        )
    return f"{what} is {'above' if lead.side > 0 else 'below'} the limit{whom}{favour}"


def _caption(
    story: Story, first: Finding, shown: Sequence[Finding], rows: Sequence[Bar], in_full: bool
) -> str:
    voice, marks = story.voice, [row.mark for row in rows if row.mark]
    parts = []
    if in_full:
        against = f", against {words.AGAINST.get(first.against, first.against)}" if first.against else ""
        parts.append(f"{words.capital(voice.check(first))}: it should be {voice.limit(first)}{against}.")
    if any(mark.band for mark in marks):
        parts.append("Shaded: within the limit.")
    if any(mark.low is not None for mark in marks):
        parts.append(f"Lines: where the true figure lies, with {blocks.confidence(story.result)} confidence.")
    if first.against and sureness.level(first) is sureness.REAL:
        parts.append("The shading is uncertain too, as it rests on the reference.")
    if any(mark.tick is not None for mark in marks):
        names = dict.fromkeys(voice.reference(f) for f in shown if f.reference_value is not None)
        whom = (
            next(iter(names)) if len(names) == 1 else f"each group's reference ({words.series(list(names))})"
        )
        parts.append(f"Upright marks: {whom}{', adjusted alike' if first.control else ''}.")
    return " ".join(parts)


def _rows(story: Story, findings: Sequence[Finding], in_full: bool, bare: bool) -> list[Bar]:
    voice, first = story.voice, findings[0]
    start = 0 if _from_zero(voice, first) and not bare else None
    entries: list[tuple[words.Group, Bar]] = []
    shared = next((f for f in findings if f.reference and f.reference_value is not None), None)
    references = {key(f.reference) for f in findings if f.reference}
    # Each pair is adjusted to its own strata, and may have a rival of its own.
    if len(references) > 1 or (shared and shared.control and len(findings) > 1):
        shared = None
    for f in findings:
        own, other = voice.pair(f)
        low, high = (None, None) if f.control else _own_interval(story, f, f.group)
        tone = blocks.tone(f) if f.breach else "faint" if f.breach is None else "neutral"
        mark = Mark(
            own,
            low,
            high,
            tone,
            start,
            tick=None if shared else other,
            band=_band(f, own, other),
            remark="n/a",
        )
        if bare:
            mark = Mark(f.figure, f.low, f.high, tone, None, band=(f.limits.min, f.limits.max), remark="n/a")
        figure, count = voice.figure(f.group_value if bare else own, f), _count(story, f, f.group, f.cases)
        cells: list[Cell | str] = [blocks.marked(figure, f), Cell(count, tone="muted")]
        if in_full:
            cells = [Cell(figure, "not adjusted" if bare else count)]
            cells += ([Cell(voice.value(f), voice.interval(f))] if f.measure != "value" else []) + [
                status(f, voice, f"compared with {voice.reference(f)}" if len(references) > 1 else "")
            ]
        entries.append((f.group, Bar(words.label(f.group), mark, cells)))
    if shared and shared.reference and not bare:
        own, other = voice.pair(shared)
        low, high = (None, None) if shared.control else _own_interval(story, shared, shared.reference)
        figure, count = (
            voice.figure(other, shared),
            _count(story, shared, shared.reference, shared.reference_cases),
        )
        mark = Mark(other, low, high, "reference", start, band=_band(shared, own, other))
        name = words.label(shared.reference)
        row = Bar(name, mark, [Cell(figure, count), "", Cell("Reference", tone="muted", symbol="◆")])
        entries.append(
            (
                shared.reference,
                row if in_full else Bar(f"{name} (reference)", mark, [figure, Cell(count, tone="muted")]),
            )
        )
    if places := in_natural_order([group for group, _ in entries]):
        return [entries[place][1] for place in places]
    side = words.by_importance(findings)[0].side
    rows = [row for _, row in entries]
    return sorted(
        rows,
        key=lambda row: (row.mark.tone == "faint", -side * (row.mark.value or 0)) if row.mark else (True, 0),
    )


def _from_zero(voice: Voice, finding: Finding) -> bool:
    metric = voice.metric(finding.metric)
    return metric.is_percentage or finding.metric in (
        "mae",
        "rmse",
        "mean_error",
        "representation",
        "calibration_error",
        "brier",
    )


def _count(story: Story, finding: Finding, name: words.Group, cases: Cases | None) -> str:
    voice, metric = story.voice, story.voice.metric(finding.metric)
    if cases is None:
        return ""
    if voice.of(finding) and cases.count is not None and not (finding.control or voice.is_estimated(finding)):
        return f"{cases.count:,} of {cases.total:,}"
    rows = cases.total
    if not (metric.is_rate or metric.is_mean or metric.is_outcome):
        rows = next((g.n for g in story.groups_of(finding) if key(g.group) == key(name)), rows)
    return f"of about {rows:,}" if voice.is_estimated(finding) else f"{rows:,} in all"


def _own_interval(story: Story, finding: Finding, name: words.Group) -> tuple[float | None, float | None]:
    if name == finding.group and finding.group_low is not None:
        return finding.group_low, finding.group_high
    group = next((g for g in story.groups_of(finding) if key(g.group) == key(name)), None)
    one = group and ((group.classes or {}).get(finding.class_) if finding.class_ else group)
    figure = one.metrics.get(finding.metric) if one else None
    return (figure.low, figure.high) if figure else (None, None)


def _band(finding: Finding, own: float | None, other: float | None) -> Band | None:
    """The limits, laid on the metric's own axis."""
    limits, gap = (finding.limits.min, finding.limits.max), finding.ignore_gap_below or 0
    if finding.measure == "value":
        return limits
    if other is None:
        return None
    if finding.measure == "ratio":
        low, high = (None if end is None else end * other for end in limits)
        return None if low is None else min(low, other - gap), None if high is None else max(
            high, other + gap
        )
    if finding.measure == "smd" and own is not None and finding.value:
        step = (own - other) / finding.value
    elif finding.measure in ("difference", "change"):
        step = 1
    else:
        return None
    low, high = (None if end is None else other + end * step for end in limits)
    return low, high


def _track(story: Story, first: Finding, rows: Sequence[Bar], bare: bool) -> Track:
    """A tiny group's vast interval does not squeeze the others."""
    metric, marks = story.voice.metric(first.metric), [row.mark for row in rows if row.mark]
    reach = [end for mark in marks for end in (mark.value, mark.start, mark.tick, *(mark.band or ()))]
    reach += [end for mark in marks if mark.tone != "faint" for end in (mark.low, mark.high)]
    if bare:
        parity = words.PARITY.get(first.measure)
        return Track(Scale.around([*reach, parity], axis_label(metric, first.measure)), line=parity)
    scale = Scale.around(reach, axis_label(metric), bounds=metric.bounds)
    return Track(scale, line=0 if scale.low < 0 < scale.high else None)


def by_label(story: Story, finding: Finding) -> Bars | None:
    """For a model that a fixed answer would match: how often it is right about each label."""
    if not (group := story.group(finding)) or not (c := group.counts):
        return None
    voice, rows = story.voice, []
    sides = [(True, "recall", c.tp, c.tp + c.fn), (False, "specificity", c.tn, c.tn + c.fp)]
    common, rare = sorted(sides, key=lambda side: -side[3])
    for (positive, metric, right, cases), tone in ((common, "neutral"), (rare, "harm")):
        own = group.metrics[metric]
        cells: list[Cell | str] = [figures.percent(own.value), Cell(f"{right:,} of {cases:,}", tone="muted")]
        name = words.capital(f"{voice.noun} {voice.labelled(positive).among}")
        rows.append(Bar(name, Mark(own.value, own.low, own.high, tone), cells))
    shares = [figures.percent(group.metrics[side[1]].value) for side in (common, rare)]
    heading = f"The model is right for {shares[0]} of the commoner label, and {shares[1]} of the rarer"
    caption = f"Lines: where the true figure lies, with {blocks.confidence(story.result)} confidence."
    track = Track(Scale(0, 1, axis_label(voice.metric("recall"))))
    return Bars(heading, caption, ["Label", "Right", "Count"], rows, track)


def strata(story: Story, finding: Finding, most: int = 12) -> Bars | None:
    """The figures that an adjusted one is made of."""
    if not (adjusted := finding.adjusted) or not adjusted.strata:
        return None
    voice, shown = story.voice, sorted(adjusted.strata[:most], key=lambda one: words.label(one.stratum))
    if places := in_natural_order([one.stratum for one in shown]):
        shown = [shown[place] for place in places]
    raw, start = finding.model_copy(update={"control": None}), 0 if _from_zero(voice, finding) else None

    def side(figure: float | None, cases: Cases) -> Cell:
        return Cell(voice.figure(figure, finding), _count(story, raw, finding.group, cases))

    rows = [
        Bar(
            words.label(one.stratum),
            Mark(
                one.group_value,
                tone="weak" if one.breach else "neutral",
                start=start,
                tick=one.reference_value,
            ),
            [
                side(one.group_value, one.cases),
                side(one.reference_value, one.reference_cases),
                Cell(voice.number(one.value, finding), tone="weak" if one.breach else "", symbol="!"),
            ],
        )
        for one in shown
    ]
    higher = sum((one.group_value or 0) > (one.reference_value or 0) for one in shown)
    lower = sum((one.group_value or 0) < (one.reference_value or 0) for one in shown)
    name, other = words.label(finding.group), voice.reference(finding)
    heading = (
        f"By {finding.control}, the figure for {name} is higher than for {other} in {higher:,} of "
        f"{len(shown):,}, and lower in {lower:,}"
    )
    if story.strata_differ(finding) and (beyond := [words.label(one.stratum) for one in shown if one.breach]):
        heading = f"By {finding.control}, the gap for {name} is outside the limit in {words.series(beyond)}"
    caption = (
        f"Not adjusted. Each row's {'dot' if start is None else 'bar'} is {name}, "
        f"and its upright mark is {other}."
    )
    if any(one.breach for one in shown):
        caption += " A ! marks a row that is outside the limit on its own."
    remark = (
        f"{len(shown):,} of {adjusted.strata_count:,} are shown."
        if len(shown) < adjusted.strata_count
        else ""
    )
    track = replace(_track(story, finding, rows, False), line=None)
    columns = [words.capital(finding.control or ""), name, words.capital(other), _heading(raw)]
    return Bars(heading, caption, columns, rows, track, remark)
