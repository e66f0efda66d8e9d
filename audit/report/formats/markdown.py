"""Markdown, for a pull request, a job summary or a model card."""

import html
import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from audit.common.text import printable
from audit.config.schema import Config
from audit.result import Result
from audit.result.records import Change, Finding
from audit.words import cautions, figures, messages, numbers, sureness
from audit.words import changes as wording
from audit.words.cautions import Line
from audit.words.names import capital, full_label, sentences
from audit.words.story import Story
from audit.words.summary import Summary, summarise
from audit.words.voice import Voice, main_metrics

# A comment on GitHub holds 65,536 characters. Three tables and six lists of these sizes stay under that.
_TABLE = 8_000
_LIST = 4_000
_LONGEST_NAME = 200
_MOST_ROWS = 200  # more than a table has room for
_SYMBOLS = {"fail": "❌", "incomplete": "⚠️", "qualified": "⚠️", "pass": "✅", "none": "ℹ️"}


def text(value: str, most: int = 700) -> str:
    """Users' text as text: no markup, HTML, mathematics, emoji code, link, mention or issue number."""
    line = printable(value).strip()
    line = line if len(line) <= most else line[: most - 1] + "…"
    line = html.escape(re.sub(r"[\\`*_\[\]|~#]", r"\\\g<0>", line), quote=False)
    line = re.sub(r"^(\d+(?=[.)](?: |$))|(?=[-+](?:[- ]|$)))", r"\1\\", line)  # would start a list or a rule
    # GitHub finds these after it has undone escapes, so an invisible joiner goes in.
    line = re.sub(r"(?i)[@#](?=[\w\\.-])|:(?=//|[\w\\+-]+:)|www(?=\.)|\bGH(?=-\d)", "\\g<0>\u2060", line)
    return line.replace("$", "<span>$</span>")  # GitHub's way to keep a dollar sign out of mathematics


def summary(result: Result) -> str:
    story = Story(result)
    return _join(*_body(story), _since_earlier(story)) + "\n"


def card_block(result: Result, pdf: str | None) -> str:
    story, version = Story(result), result.config.model.version
    audited = f"Version {version}, audited" if version else "Audited"
    by = f" by {cautions.auditor(story)}" if result.config.report.auditor else ""
    name = "The public edition of the report" if result.suppression else "The full report"
    link = f" [{name} (PDF)]({quote(pdf)}) has the method and more figures." if pdf else ""
    return _join(*_body(story), text(f"{audited} on {result.created:%Y-%m-%d}{by}.") + link)


def changes(entries: Sequence[Change], config: Config) -> str:
    return _join(wording.changes_summary(entries), _changes_table(entries, Voice(config)))


def _body(story: Story) -> list[str]:
    """Whatever bears on the verdict stays in sight, and the rest is folded."""
    own = summarise(story)
    notes = [cautions.line_of(note) for note in story.result.notes if note.level == "info"]
    advice = _join(_list(map(text, own.reasons)), _list(f"**Next:** {text(step)}" for step in own.steps))
    return [
        f"## Bias audit: {text(own.title, _LONGEST_NAME)}",
        f"{_SYMBOLS[own.tone]} **{own.label}.** {text(own.headline)}",
        text(sentences(own.detail, f"Audited: {own.scope}"), 1_500),
        _lines([*(line._replace(label="Incomplete") for line in own.incomplete), *own.cautions]),
        _worse_off(own),
        _folded("Why, and what to do", advice),
        _folded(own.tally, _findings(story)) if story.ordered else _groups(story),
        _folded("Notes", _lines([*own.footnotes, *(line for line in notes if line not in own.cautions)])),
    ]


def _lines(lines: Sequence[Line]) -> str:
    def code(setting: str) -> str:
        return f"<br><code>{text(setting)}</code>"

    return _list(
        f"**{text(line.label)}:** {text(line.text)}{''.join(map(code, line.settings))}" for line in lines
    )


def _worse_off(own: Summary) -> str:
    rows = [
        (
            sentences(row.sign.symbol, row.group, row.place),
            row.metric,
            row.own,
            row.reference and f"{row.other} ({row.reference})",
            row.gap,
            row.limit,
            "clear" if row.is_clear else "not certain",
        )
        for row in own.rows
    ]
    return _join(
        _table((own.rows_heading, "Rule", "Group", "Reference", own.gap_heading, "Limit", "How sure"), rows),
        own.more_rows,
    )


def _findings(story: Story) -> str:
    interval = f"Figure ({story.config.confidence * 100:g}% interval)"
    columns = ("Verdict", "Group", "Check", "Group vs reference", interval, "Allowed", "How sure")
    rows = [_row(finding, story.voice) for finding in story.ordered[:_MOST_ROWS]]
    return _table(columns, rows, len(story.ordered) - len(rows))


def _row(finding: Finding, voice: Voice) -> Sequence[str]:
    own, other = numbers.pair(voice, finding)
    return (
        messages.verdict_label(finding),
        _group(finding, voice),
        sentences(messages.check(finding, voice), voice.allowing(finding)),
        f"{own} vs {other} ({voice.reference(finding)})" if finding.against else "",
        numbers.value_and_interval(voice, finding),
        numbers.allowed(voice, finding),
        ". ".join(filter(None, (sureness.level(finding).name, messages.significance(finding, voice)))),
    )


def _group(finding: Finding, voice: Voice) -> str:
    return ", ".join(filter(None, (full_label(finding.group), voice.place(finding))))


def _groups(story: Story) -> str:
    """With no findings, the groups' own figures are the summary."""
    groups = story.result.groups
    if not (groups and story.result.data.rows_used):
        return ""
    metrics = main_metrics(story.config, groups[0].metrics)
    rows = [
        (full_label(g.group), f"{g.n:,}", *(figures.with_unit(g.value_of(m.name), m) for m in metrics))
        for g in groups
    ]
    return _table(("Group", capital(story.voice.noun), *(metric.title for metric in metrics)), rows)


def _since_earlier(story: Story) -> str:
    result = story.result
    if result.changes is None or not (earlier := result.compared_with):
        return ""
    run = "the baseline" if earlier.kind == "baseline" else "the run"
    return _folded(
        f"Against {run} of {earlier.created:%Y-%m-%d} ({earlier.verdict})",
        _changes_table(result.changes, story.voice),
    )


def _changes_table(entries: Sequence[Change], voice: Voice) -> str:
    rows = [
        (
            wording.CHANGES[change.change],
            messages.check(change.finding, voice),
            _group(change.finding, voice),
            numbers.value_and_interval(voice, change.before),
            numbers.value_and_interval(voice, change.after),
            wording.own_figures(change, voice),
            wording.change_remark(change),
        )
        for change in entries
    ]
    return _table(("Change", "Check", "Group", "Before", "After", "The group's own figure", "Remark"), rows)


def _join(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _folded(heading: str, content: str) -> str:
    """The heading is HTML, so it must hold none of the users' text."""
    return content and f"<details><summary>{heading}</summary>\n\n{content}\n\n</details>"


def _list(items: Iterable[str]) -> str:
    """The items are Markdown already."""
    return _cut([f"- {item}" for item in items], _LIST)


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]], more: int = 0) -> str:
    """A column with nothing in it is left out."""
    if not (kept := [index for index in range(len(columns)) if any(row[index] for row in rows)]):
        return ""
    head, *lines = (
        f"| {' | '.join(text(row[index], _LONGEST_NAME) for index in kept)} |" for row in (columns, *rows)
    )
    return f"{head}\n|{' --- |' * len(kept)}\n{_cut(lines, _TABLE, more)}"


def _cut(lines: Sequence[str], most: int, more: int = 0) -> str:
    size = 0
    for kept, line in enumerate(lines):
        if (size := size + len(line) + 1) > most:
            return "\n".join([*lines[:kept], "", f"{len(lines) - kept + more:,} more are in audit.json."])
    return "\n".join(lines)
