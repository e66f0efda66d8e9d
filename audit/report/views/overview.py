"""Page one: who is worse off, by how much, how surely, why, and what to do."""

from collections.abc import Iterator
from typing import NamedTuple

from audit import words
from audit.report import blocks
from audit.report.blocks import Block, Cell, Paragraph, Rows, Steps, Table
from audit.report.views import comparison, findings, people, trend
from audit.report.views.parts import Part, link
from audit.words import Story, cautions, reasons, replacement, standing
from audit.words.story import is_useless

_CHART_ROWS = 5
_TABLE_ROWS = 4
_DESCRIPTION = 140  # characters. A longer one waits for the section on the data


class FirstPage(NamedTuple):
    verdict: str  # the class that colours it
    label: str
    scope: str
    detail: str
    missing: list[str]
    tally: str
    parts: list[tuple[str, list[Block]]]  # each with its heading


def first_page(story: Story, parts: list[Part]) -> FirstPage:
    result = story.result
    qualified = standing.qualification(story)
    label = (
        f"{blocks.SYMBOLS[result.verdict]} {words.VERDICTS[result.verdict]}"
        f"{f', {qualified}' if qualified else ''}"
    )
    steps = [*words.next_steps(story), *standing.actions(story)]
    is_harm = any(f.standing == "worse" or f in story.recent for f in story.worse_off)
    every: list[tuple[str, list[Block]]] = [
        ("", list(_chart(story))),
        ("Against the champion", [Paragraph(text, lead) for lead, text in replacement.champion(story)]),
        ("Who is worse off" if is_harm else "Who is outside a limit", list(_worse_off(story, parts))),
        ("What was checked", [] if story.concerns or story.recent else _checked(story)),
        ("What goes with the gap", [Paragraph(text, style="note") for text in reasons.reasons(story)]),
        ("What to do next", [Steps(steps)] if steps else []),
        ("Bear in mind", [_caution(lead, text) for lead, text in cautions.cautions(story) if text]),
    ]
    missing = list(result.incomplete)
    if len(missing) > people.MOST_MISSING:
        missing[1:] = [f"{len(missing) - 1:,} more reasons are under Who is in the data."]
    kept = [(heading, content) for heading, content in every if content]
    tone = "qualified" if qualified and result.verdict == "pass" else result.verdict
    about = story.config.data.description or ""
    scope = f"{cautions.scope(story)} {about if len(about) <= _DESCRIPTION else ''}".strip()
    return FirstPage(tone, label, scope, words.detail(story), missing, words.tally(story), kept)


def _caution(lead: str, text: str) -> Paragraph:
    command = cautions.PUBLISH if text.endswith(cautions.PUBLISH) else ""
    return Paragraph(text.removesuffix(command), lead, command=command)


def _chart(story: Story) -> Iterator[Block]:
    if not (lead := story.lead) or lead.group_value is None:
        return
    if story.is_late(lead) and (chart := trend.lead_chart(story, lead)):
        yield chart
    elif (
        story.breaching_stratum
        and not lead.breach
        and (strata := comparison.strata(story, lead, _CHART_ROWS + 1))
    ):
        yield strata
    elif is_useless(lead) and (by_label := comparison.by_label(story, lead)):
        yield by_label
    else:
        yield comparison.chart(story, story.siblings(lead), _CHART_ROWS, in_full=False)


def _checked(story: Story) -> list[Block]:
    lines = standing.checked(story)
    if len(lines) > _TABLE_ROWS + 1:
        lines[_TABLE_ROWS:] = [f"{len(lines) - _TABLE_ROWS:,} more rules are listed under Method."]
    return [Paragraph(line, style="note") for line in lines]


def _worse_off(story: Story, parts: list[Part]) -> Iterator[Block]:
    voice, shown = story.voice, story.worse_off[:_TABLE_ROWS]
    remark = standing.other_breaches(story, len(shown))
    if not any(finding.group or finding is not story.lead for finding in shown):  # the headline says it all
        yield from ([Paragraph(remark)] if remark else [])
        return
    rows, counted = Rows(), any(words.affected(finding, voice) for finding in shown)
    for finding in shown:
        period, then = (story.latest(finding) if story.is_late(finding) else None) or ("", finding)
        n = words.affected(then, voice)
        own = (
            Cell(findings.own_cell(then, voice).text, words.period_name(period))
            if period
            else findings.own_cell(then, voice)
        )
        rows.append(
            [
                findings.name_cell(finding, voice, link(finding, parts, story.result)),
                Cell(*voice.happens(finding)),
                own,
                findings.other_cell(then, voice),
                *([f"{n:,}" if n else ""] if counted else []),
                blocks.status(finding),
            ]
        )
    columns = [
        "Group",
        "What happens",
        "They",
        "Compared with",
        *(["Affected"] if counted else []),
        "How sure",
    ]
    fare = "better" if all(finding.standing == "worse" for finding in shown) else "otherwise"
    key = f"Affected: about how many {voice.noun} would fare {fare} without the gap. " if counted else ""
    if any(f.breach and f.group == one.group and f not in shown for f in story.concerns for one in shown):
        key += "A group's other breaches are under All findings. "
    yield Table(
        "",
        columns,
        rows,
        (0, 1, len(columns) - 1),
        "worse" + " counted" * counted + findings.widths(shown),
        remark=key + remark,
        whole=True,
    )
