"""The summary of a result, as plain data. Page one, the terminal, Markdown, CI, the notebook and
the portfolio
only lay it out."""

from dataclasses import dataclass
from typing import NamedTuple

from audit.result import Result
from audit.result.ranking import is_clear
from audit.result.records import Finding
from audit.words import advice, cautions, headline, numbers, reasons, sureness
from audit.words.cautions import Line
from audit.words.figures import plural
from audit.words.names import VERDICTS, label, period_name, sentences, series, title
from audit.words.story import Story

SHOWN = 3  # groups
SYMBOLS = {"fail": "✗", "incomplete": "?", "qualified": "!", "pass": "✓", "none": "–"}


class Row(NamedTuple):
    """A group that is outside a limit."""

    finding: Finding
    sign: sureness.Sign
    group: str
    place: str  # its step, segment or period
    metric: str
    what: tuple[str, str]  # the metric in plain words, and among whom
    own: str
    other: str
    reference: str
    gap: str
    limit: str

    @property
    def is_clear(self) -> bool:
        return is_clear(self.finding)


@dataclass(frozen=True)
class Summary:
    title: str
    scope: str
    tone: str  # the verdict, or "qualified" for a pass that is no plain one
    label: str  # such as "Pass, with a waiver"
    headline: str
    detail: str
    incomplete: list[Line]
    rows_heading: str
    rows: list[Row]
    more_rows: str
    reasons: list[str]
    steps: list[str]
    cautions: list[Line]
    footnotes: list[Line]
    tally: str

    @property
    def symbol(self) -> str:
        return SYMBOLS[self.tone]

    @property
    def gap_heading(self) -> str:
        is_ratio = {row.finding.measure == "ratio" for row in self.rows if row.gap}
        return "Ratio or gap" if len(is_ratio) > 1 else "Ratio" if True in is_ratio else "Gap"


def summarise(story: Story) -> Summary:
    verdict, qualified = story.result.verdict, _qualification(story)
    rows = [_row(story, finding) for finding in story.worse_off[:SHOWN]]
    is_harm = all(story.standing(row.finding) == "worse" for row in rows)
    return Summary(
        title=title(story.config),
        scope=cautions.scope(story),
        tone="qualified" if qualified and verdict == "pass" else verdict,
        label=f"{VERDICTS[verdict]}, {qualified}" if qualified else VERDICTS[verdict],
        headline=headline.headline(story),
        detail=headline.detail(story),
        incomplete=cautions.reasons_incomplete(story),
        rows_heading="Worse off" if is_harm else "Outside a limit",
        rows=rows,
        more_rows=_more_rows(story),
        reasons=reasons.reasons(story),
        steps=advice.next_steps(story),
        cautions=cautions.cautions(story),
        footnotes=cautions.footnotes(story),
        tally=headline.tally(story),
    )


def _qualification(story: Story) -> str:
    """What a verdict must say in the same breath."""
    if story.result.verdict == "fail":
        is_sure = story.hidden["fail"] or any(is_clear(f) or not f.breach for f in story.failures)
        return "" if is_sure else "not certain"
    if story.result.verdict != "pass":
        return ""
    kinds = {
        "a late gap": story.recent or story.hidden_recent or story.slipping,
        "a gap that an average hides": story.breaching_stratum,
        "a waiver": story.counts["waived"],
        "a warning" if story.counts["warn"] == 1 else "warnings": story.counts["warn"],
    }
    found = [kind for kind, is_there in kinds.items() if is_there]
    return f"with {series(found)}" if found else ""


def _row(story: Story, finding: Finding) -> Row:
    voice, (period, then) = story.voice, story.as_told(finding)
    (own, other), (gap, limit) = numbers.pair(voice, then), numbers.plain_gap(voice, then)
    is_value, sign = finding.measure == "value", sureness.sign(story, finding)
    assert sign
    return Row(
        finding=finding,
        sign=sign,
        group=label(finding.group),
        place=sentences(
            voice.place(finding), voice.allowing(finding), period and f"in {period_name(period)}"
        ),
        metric=voice.named(finding.metric, finding.class_),
        what=voice.heading(finding.metric, finding.class_, finding.stage),
        own=own,
        other="" if is_value else other,
        reference="" if is_value else voice.reference(then),
        gap="" if is_value else gap,
        limit=limit,
    )


def _more_rows(story: Story) -> str:
    left = len(story.worse_off) - SHOWN
    return f"The scorecard has {plural(left, 'more group')}." if left > 0 else ""


def with_headline(result: Result) -> Result:
    return result.model_copy(update={"headline": headline.headline(Story(result))})
