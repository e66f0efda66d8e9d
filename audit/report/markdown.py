"""Markdown, for a pull request, a job summary or a model card."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from audit import figures, wording
from audit.catalog import METRICS
from audit.figures import plural
from audit.records import Change, Finding
from audit.result import Result, title
from audit.text import printable

# A comment on GitHub holds 65,536 characters. With these, every section together stays under that.
_SECTION = 12_000
_LONGEST_CELL = 1_000
_SYMBOLS = {"fail": "❌", "incomplete": "⚠️", "pass": "✅", "none": "ℹ️"}


def text(value: str) -> str:
    """Users' text as text: no markup, HTML, mathematics, emoji code, link, mention or issue number."""
    line = printable(value if len(value) <= _LONGEST_CELL else value[:_LONGEST_CELL] + "…")
    escaped = (
        re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", line)
        .replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
    )
    # GitHub finds these after it has undone escapes, so an invisible joiner goes in.
    return re.sub(r"[@#](?=\w)|:(?=//|[\w\\+-]+:)|www(?=\.)", "\\g<0>\u2060", escaped)


def summary(result: Result) -> str:
    parts = [*_opening(result), _findings(result)]
    if result.changes is not None:
        parts += ["### Changes", changes(result.changes)]
    if result.overrides:
        items = [
            f"- Changed by {text(o.by)}: {text(f'{o.key} was {o.before}, and is {o.after}')}"
            for o in result.overrides
        ]
        parts += ["### Overridden policy", _cut(items, _SECTION // 3)]
    if result.notes:
        parts += [
            "### Notes",
            _cut([f"- Note: {text(note.message)}" for note in result.notes], _SECTION // 2),
        ]
    return "\n\n".join(filter(None, parts)) + "\n"


def card_block(result: Result, pdf: str) -> str:
    link = f"[The full report (PDF)]({quote(pdf)}) has the method and every figure."
    return "\n\n".join(filter(None, [*_opening(result), _findings(result), link]))


def changes(entries: Sequence[Change]) -> str:
    rows = [
        (
            wording.CHANGES[change.change],
            f"{wording.subject(change.finding)}. {wording.change_remark(change)}".strip(),
            wording.value_and_interval(change.before),
            wording.value_and_interval(change.after),
        )
        for change in entries
    ]
    return "\n\n".join(
        filter(None, [wording.changes_summary(entries), _table(("Change", "Check", "Before", "After"), rows)])
    )


def _opening(result: Result) -> list[str]:
    data, verdict = result.data, wording.VERDICTS[result.verdict]
    return [
        f"## Bias audit: {text(title(result))}",
        f"{_SYMBOLS[result.verdict]} **{verdict}.** {wording.headline(result.verdict, result.findings)}",
        f"Audited on {result.created:%Y-%m-%d}, with {plural(data.rows_used, 'row')} of "
        f"{text(data.name)}{wording.dates(data)}.",
        _cut([f"- **Incomplete:** {text(reason)}" for reason in result.incomplete], _SECTION // 2),
    ]


def _findings(result: Result) -> str:
    ordered = wording.by_importance(result.findings)
    columns = (
        "Verdict",
        "Check",
        "Group",
        "Compared with",
        f"Figure ({result.config.confidence * 100:g}% interval)",
        "Allowed",
        "Evidence",
    )
    sentences = [
        f"- **{wording.VERDICTS[f.verdict]}:** {text(f.message)}" for f in wording.concerns(ordered)[:5]
    ]
    return "\n\n".join(
        filter(None, ["\n".join(sentences), _table(columns, list(map(_row, ordered))) or _groups(result)])
    )


def _row(finding: Finding) -> Sequence[str]:
    metric = METRICS[finding.metric]
    other = wording.group_name(finding.reference) if finding.reference else "everyone else"
    return (
        wording.VERDICTS[finding.verdict],
        wording.subject(finding),
        figures.figure(finding.group_value, metric),
        ""
        if finding.reference_value is None
        else f"{figures.figure(finding.reference_value, metric)} ({other})",
        wording.value_and_interval(finding),
        wording.allowed(finding.limits, finding.metric, finding.measure),
        "" if finding.breach is None else wording.certainty(finding),
    )


def _groups(result: Result) -> str:
    """With no findings, the groups' own figures are the summary."""
    metrics = wording.main_metrics(result.config, result.groups[0])
    rows = [
        (
            wording.where(g.group).removeprefix("where "),
            f"{g.n:,}",
            *(figures.figure(g.metrics[m.name].value, m) for m in metrics),
        )
        for g in result.groups
    ]
    return _table(("Group", "Rows", *(metric.title for metric in metrics)), rows)


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(map(text, row))} |" for row in rows]
    return f"| {' | '.join(columns)} |\n|{' --- |' * len(columns)}\n{_cut(lines, _SECTION)}" if rows else ""


def _cut(lines: Sequence[str], most: int) -> str:
    size = 0
    for kept, line in enumerate(lines):
        if (size := size + len(line) + 1) > most:
            return "\n".join([*lines[:kept], "", f"{len(lines) - kept:,} more are in audit.json."])
    return "\n".join(lines)
