"""Other cut-offs and models: the gap against accuracy, and what each would change in people."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from audit import words
from audit.report.blocks import (
    SYMBOLS,
    Block,
    Cell,
    Chart,
    Folded,
    Paragraph,
    Rows,
    Table,
    axis_label,
    confidence,
    key,
    marked,
)
from audit.report.charts.panels import Curve, Dot, Panel, PanelChart
from audit.report.charts.scale import Scale
from audit.report.features.common import is_outside, limits, measure_scale, sentences
from audit.report.views.parts import Part
from audit.result.records import Alternative, Finding, Headcount, Search
from audit.words import Story, figures, remedies

_GROUPS, _GROUPS_FOLDED = 7, 12
_SHORT = {
    "gap": "gap not shown to narrow",
    "accuracy": "accuracy not shown to hold",
    "selection_rate": "selects too many or too few",
    "other_checks": "breaks another check",
    "incomplete": "audit incomplete",
}


class _Cost(NamedTuple):
    """What the gap is set against."""

    name: str
    axis: str
    of: Callable[[Alternative], float | None]
    floor: float | None = None


def blocks(story: Story, _parts: Sequence[Part]) -> Iterator[Block]:
    if not ((search := story.result.search) and (tried := story.result.alternatives)):
        return
    gap = next((finding for finding in story.ordered if finding.id == search.finding), None)
    view = _Search(story, search, tried, gap)
    chart = view.chart(gap, view.cost) if gap and view.cost else None
    yield from [chart] if chart else []
    yield view.table("" if chart else view.answer)
    yield from view.people()
    yield from view.incurable()


@dataclass(frozen=True)
class _Search:
    story: Story
    search: Search
    tried: Sequence[Alternative]
    gap: Finding | None

    @cached_property
    def best(self) -> Alternative | None:
        return next((one for one in self.tried if one.name == self.search.best), None)

    @cached_property
    def cost(self) -> _Cost | None:
        today, options = self.search.today, self.story.config.alternatives
        margin = options.max_accuracy_loss if options else 0
        if today.accuracy is not None:
            return _Cost(
                "Accuracy",
                "Accuracy (further right is better)",
                lambda one: one.accuracy,
                today.accuracy - margin,
            )
        if any(one.accuracy_change for one in self.tried):
            return _Cost(
                "Error shed",
                "Share of today's average error that is shed (further right is better)",
                lambda one: one.accuracy_change.value if one.accuracy_change else 0 if one is today else None,
                -margin,
            )
        if today.selection_rate is not None:
            name = f"Share {words.VERBS[self.story.config.positive_is][0]}"
            return _Cost(name, name, lambda one: one.selection_rate)
        return None

    def finding(self, one: Alternative) -> Finding | None:
        """None where the group has become the best off."""
        return next((f for f in one.findings if f.id == self.search.finding), None)

    def meets(self, one: Alternative) -> bool:
        if own := self.finding(one):
            return own.breach is False
        return self.gap is not None and one.gap.value is not None and not is_outside(one.gap.value, self.gap)

    def name(self, one: Alternative) -> str:
        if one is self.search.today:
            return "Today"
        return one.name if one.cutoff is None else f"Cut-off {one.cutoff:.6g}"

    @cached_property
    def answer(self) -> str:
        today, gap, voice = self.search.today, self.gap, self.story.voice
        if not gap:
            return "No alternative can be weighed: no gap between groups depends on what was changed"
        if best := self.best:
            before, after = (voice.number(one.gap.value, gap, unit=True) for one in (today, best))
            cost = ""
            if self.cost and (best.accuracy is not None or not best.accuracy_change):
                was, now = (figures.percent(self.cost.of(one)) for one in (today, best))
                cost = f", and {self.cost.name.lower()} from {was} to {now}"
            still = "" if self.meets(best) else ", though still outside the limit"
            return (
                f"{words.capital(remedies.alternative_name(best))} is better{still}: the "
                f"{words.measure_name(gap.measure)} goes from {before} to {after}{cost}"
            )
        if not gap.breach:
            return (
                "No alternative tried is shown to be better than today's model, whose gap is within the limit"
            )
        if not (meeting := [one for one in self.tried if self.meets(one)]):
            return "No alternative tried helps: none meets the limit, or is shown to be better"
        if len(meeting) == 1:
            name = remedies.alternative_name(meeting[0])
            return f"No alternative tried is shown to be better, though {name} meets the limit"
        return f"No alternative tried is shown to be better, though {len(meeting):,} meet the limit"

    @cached_property
    def featured(self) -> list[Alternative]:
        """Those that a reader would be tempted by: the best, then what meets the limit, then the nearest."""

        def rank(one: Alternative) -> tuple[object, ...]:
            own = self.finding(one)
            beyond = 0 if self.meets(one) else own.excess if own and own.breach else float("inf")
            return one is not self.best, not one.less_discriminatory, beyond, -(one.accuracy or 0)

        return sorted(self.tried, key=rank)

    def chart(self, gap: Finding, cost: _Cost) -> Chart | None:
        today, voice = self.search.today, self.story.voice
        placed = [
            (one, at, value)
            for one in (today, *self.featured)
            if (at := cost.of(one)) is not None and (value := one.gap.value) is not None
        ]
        if len(placed) < 2:
            return None
        dots = []
        for one, at, value in placed:
            style = "reference" if one is today else "pass" if one.less_discriminatory else "muted"
            ends = (one.gap.low, one.gap.high) if one is today or one is self.best else (None, None)
            dots.append((at, Dot(value, *ends, style)))
        cut = sorted(
            (entry for entry in placed if entry[0].cutoff is not None), key=lambda e: e[0].cutoff or 0
        )
        curves = [Curve(0, [(at, value) for _, at, value in cut])] if len(cut) > 1 else []
        labels = [
            (at, value, self.name(one) if one is today or one.cutoff is None else f"{one.cutoff:.3g}")
            for one, at, value in sorted(
                placed, key=lambda e: (e[0] is not today, e[0] is not self.best, e[0].cutoff is not None)
            )
        ]
        x = Scale.around([cost.floor, *(at for at, _ in dots)], axis_label(voice.metric("accuracy")))
        y = measure_scale(voice, gap, [end for _, dot in dots for end in (dot.value, dot.low, dot.high)])
        against = words.AGAINST["best"] if gap.against == "best" else voice.reference(gap)
        measure = voice.measure_title(gap.metric, gap.measure) + (
            f" of class {gap.class_}" if gap.class_ else ""
        )
        heading = sentences(
            f"{words.capital(measure)}: {words.label(gap.group)} against {against}", voice.scope(gap)
        )
        parity = words.PARITY.get(gap.measure)
        panel = Panel(
            heading,
            cost.axis,
            x,
            y,
            curves,
            dots,
            limits(gap),
            upright=cost.floor,
            parity=parity,
            labels=labels,
        )
        missing = [
            self.name(one) for one in (today, *self.tried) if all(one is not own for own, _, _ in placed)
        ]
        caption = sentences(
            "Shaded: within the limit. The diamond is today's model.",
            curves
            and "The line joins the cut-offs, which the numbers name. Each is the same for every group.",
            self.best and "A filled dot is shown to be better, and a hollow one is not.",
            cost.floor is not None and "Left of the dashed line, too much accuracy is lost.",
            any(dot.low is not None for _, dot in dots)
            and f"Upright lines are {confidence(self.story.result)} intervals.",
        )
        remark = f"Not drawn, for want of a figure: {words.series(missing)}." if missing else ""
        alt = f"{heading}, set against {cost.name.lower()}. {self.answer}. The table below has its figures."
        return Chart(self.answer, caption, PanelChart(alt, [panel], height=150), remark)

    def _gap_cell(self, one: Alternative, gap: Finding) -> Cell:
        voice = self.story.voice
        if not (own := self.finding(one)):
            return Cell(voice.number(one.gap.value, gap), "now the best off" * (one.gap.value is not None))
        if own.breach is False:
            return Cell(voice.value(own), voice.interval(own), "pass", symbol="✓")
        return marked(voice.value(own), own, voice.interval(own) if own.breach else "not judged")

    def _cost_cell(self, one: Alternative, cost: _Cost) -> Cell:
        change, small = one.accuracy_change, ""
        if change and change.low is not None:
            low, high = (
                figures.figure(end, self.story.voice.metric("accuracy"), "difference")
                for end in (change.low, change.high)
            )
            small = f"{low} to {high}"
        return Cell(figures.percent(cost.of(one)), small)

    def _better(self, one: Alternative) -> Cell:
        if one is self.search.today:
            return Cell("")
        if one.less_discriminatory:
            return Cell("Yes", "the surest gain" * (one is self.best), "pass", symbol="✓")
        return Cell("No", "; ".join(_SHORT.get(code, code.replace("_", " ")) for code in one.falls_short))

    @cached_property
    def counts(self) -> dict[str, Callable[[Headcount], int | None]]:
        verb = words.VERBS[self.story.config.positive_is][0]
        every: dict[str, Callable[[Headcount], int | None]] = {
            words.capital(verb): lambda heads: heads.selected,
            f"Rightly {verb}": lambda heads: heads.found,
            f"Wrongly {verb}": lambda heads: heads.wrongly_flagged,
        }
        today = self.search.today.headcounts
        return {name: of for name, of in every.items() if today and of(today[0]) is not None}

    def _place(self, one: Alternative) -> tuple[bool, ...]:
        """So that a table which is cut keeps what is better."""
        return one is not self.best, not one.less_discriminatory, one.cutoff is not None

    def _margin(self) -> str:
        """What an alternative must keep, as a clause."""
        options = self.story.config.alternatives
        if not self.cost:
            return ""
        if self.cost.floor is None or not options:
            return "the share selected stays within a tenth of today's, "
        if self.search.today.accuracy is None:
            return f"the error is shown to grow by less than {options.max_accuracy_loss * 100:g}%, "
        margin = self.story.voice.gap(options.max_accuracy_loss, "accuracy")
        return f"accuracy is shown to fall by less than {margin}, "

    def table(self, title: str) -> Table:
        today, gap, cost = self.search.today, self.gap, self.cost
        counts = dict(list(self.counts.items())[-2:])
        now = "" if today.cutoff is None else f"cut-off {today.cutoff:.6g}"
        rows: Rows = [
            [
                Cell(self.name(one), now * (one is today), "plain" * (one is today or one is self.best)),
                *([self._gap_cell(one, gap)] if gap else []),
                *([self._cost_cell(one, cost)] if cost else []),
                *(_count(of(one.headcounts[0]) if one.headcounts else None) for of in counts.values()),
                f"{SYMBOLS.get(one.verdict, '')}\u00a0{words.VERDICTS.get(one.verdict, one.verdict)}",
                self._better(one),
            ]
            for one in (today, *sorted(self.tried, key=self._place))
        ]
        columns = [
            "Alternative",
            *([words.capital(words.measure_name(gap.measure))] if gap else []),
            *([cost.name] if cost else []),
            *counts,
            "Whole audit",
            "Shown to be better?",
        ]
        remark = sentences(
            f"Better means that the gap is shown to narrow, {self._margin()}and no check that passes "
            "today is breached.",
            today.accuracy is not None
            and "Under accuracy is the range of its change in points, allowing for everything tried.",
            "The best of many tries flatters itself, so confirm it on fresh data."
            if self.best
            else "Finding none does not show that there is none.",
            "Alternatives never change the verdict.",
        )
        last = len(columns) - 1
        return Table(title, columns, rows, (0, last - 1, last), "tried", remark=remark, on_paper=30)

    def people(self) -> Iterator[Block]:
        today = self.search.today
        if not self.counts or len(today.headcounts) < 2:
            return
        chosen = self.featured[0]
        table = self._people(chosen, _GROUPS)
        if self.gap and self.gap.breach and not chosen.less_discriminatory and len(self.tried) > 1:
            why = "meets the limit" if self.meets(chosen) else "comes nearest to the limit"
            table = replace(table, remark=f"This one is shown because it {why}. {table.remark}")
        yield table
        for one in self.tried:
            if one is not chosen:
                table = self._people(one, _GROUPS_FOLDED)
                yield Folded(table.caption, replace(table, caption=""))

    def _people(self, one: Alternative, most: int) -> Table:
        voice, gap = self.story.voice, self.gap
        now = {key(heads.group): heads for heads in self.search.today.headcounts}
        pair = [gap.group, gap.reference] if gap else []
        groups = [heads for heads in one.headcounts if key(heads.group) in now]
        groups.sort(key=lambda h: (bool(h.group), pair.index(h.group) if h.group in pair else 2, -h.n))
        rows: Rows = [
            [
                Cell(words.label(heads.group)),
                f"{heads.n:,}",
                *(
                    f"{_count(of(now[key(heads.group)]))} → {_count(of(heads))}"
                    for of in self.counts.values()
                ),
            ]
            for heads in groups[:most]
        ]
        whole, before = groups[0], now[key(groups[0].group)]
        changes = [
            f"{_count(of(whole))} {name.lower()} instead of {_count(of(before))}"
            for name, of in list(self.counts.items())[-2:]
        ]
        name = remedies.alternative_name(one)
        remark = sentences(
            f"Before each arrow is today's count, and after it the count with {name}.",
            whole.positives is not None
            and f"Rightly: of the {whole.positives:,} {voice.noun} {voice.labelled(True).among}. "
            f"Wrongly: of those {voice.labelled(False).among}.",
            gap and gap.segment and "These counts are of all segments together.",
            gap and gap.stage and "They count those who got through every step.",
            gap and voice.is_estimated(gap) and "The groups' counts are estimated from probabilities.",
            len(groups) > most
            and f"{most - 1:,} of {len(groups) - 1:,} groups are shown. audit.json has them all.",
        )
        title = f"{words.capital(name)} would mean {', and '.join(changes)}"
        return Table(
            title,
            ["Group", words.capital(voice.noun), *self.counts],
            rows,
            style="metrics people",
            remark=remark,
        )

    def incurable(self) -> Iterator[Block]:
        voice, ids = self.story.voice, set(self.search.incurable)
        if not (stuck := [finding for finding in self.story.ordered if finding.id in ids]):
            return
        names = [f"{voice.explained(f.metric)} for {voice.within(f)}" for f in stuck]
        cures = [
            remedies.alternative_name(one)
            for one in self.tried
            if one.cutoff is None and ids <= {f.id for f in one.findings if f.breach is False}
        ]
        it = "it" if len(stuck) == 1 else "them"
        yield Paragraph(
            sentences(
                f"{words.capital(words.some(names, 4))}.",
                "This figure does" if len(stuck) == 1 else "These figures do",
                f"not depend on the cut-off, so moving that cannot cure {it}.",
                cures and f"{words.capital(words.series(cures))} would bring {it} within the limit.",
            ),
            "What no cut-off can cure",
        )


def _count(n: int | None) -> str:
    return figures.UNDEFINED if n is None else f"{n:,}"
