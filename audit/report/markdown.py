"""Markdown, for a pull request, a job summary or a model card."""

import html
import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import quote

from audit import figures, wording
from audit.catalog import METRICS
from audit.figures import plural
from audit.records import Change, Finding
from audit.result import Result, title
from audit.text import printable

# A comment on GitHub holds 65,536 characters. Three tables and five lists of these sizes stay under that.
_TABLE = 11_000
_LIST = 4_000
_LONGEST_NAME = 200
_OPEN_ROWS = 10  # the rest are folded away
_SYMBOLS = {"fail": "❌", "incomplete": "⚠️", "pass": "✅", "none": "ℹ️"}
_REASONS = {
    "undefined": "undefined",
    "too_small": "too small",
    "set_aside": "set aside",
    "missing_group": "missing group",
    "severity": "rule only warns",
    "not_conclusive": "not conclusive",
    "baseline": "in the baseline",
}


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
    return _join(*_body(result), _since_earlier(result), _notes(result)) + "\n"


def card_block(result: Result, pdf: str) -> str:
    link = f"[The full report (PDF)]({quote(pdf)}) has the method and every figure."
    return _join(*_body(result), _notes(result), link)


def changes(entries: Sequence[Change]) -> str:
    return _join(wording.changes_summary(entries), _changes_table(entries))


def _body(result: Result) -> list[str]:
    """Whatever bears on the verdict stays in sight: why it is incomplete, waivers and overrides."""
    data, verdict, version = result.data, wording.VERDICTS[result.verdict], result.config.model.version
    ordered = wording.by_importance(result.findings)
    trend = wording.trend_summary(result.periods or (), result.config)
    overrides = [f"{o.key} was {o.before}, and is {o.after} ({o.by})." for o in result.overrides]
    return [
        f"## Bias audit: {text(title(result), _LONGEST_NAME)}",
        f"{_SYMBOLS[result.verdict]} **{verdict}.** {wording.headline(result.verdict, result.findings)}",
        _list(
            "Why it is incomplete" if result.verdict == "incomplete" else "Also incomplete", result.incomplete
        ),
        *(f"> {text(finding.message)}" for finding in ordered[:1] if finding.verdict == "fail"),
        _findings(result, ordered) if ordered else _groups(result),
        trend and f"**Over time:** {text(trend)}",
        _list("Worse-off subgroups, which do not affect the verdict", _subgroups(result)),
        _list("Waivers", _waivers(result)),
        _list("Overridden settings", overrides),
        f"{f'Version {text(version, _LONGEST_NAME)}, audited' if version else 'Audited'} "
        f"on {result.created:%Y-%m-%d} with {plural(data.rows_used, 'row')} of "
        f"{text(data.name, _LONGEST_NAME)}{wording.dates(data)}.",
    ]


def _findings(result: Result, ordered: Sequence[Finding]) -> str:
    interval = f"Figure ({result.config.confidence * 100:g}% interval)"
    columns = ("Verdict", "Check", "Group", "Group vs reference", interval, "Allowed", "Evidence")
    shown = len(ordered) if len(ordered) <= _OPEN_ROWS + 2 else _OPEN_ROWS
    rest = Counter(wording.VERDICTS[finding.verdict].lower() for finding in ordered[shown:])
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in rest.items())
    return _join(
        _table(columns, list(map(_row, ordered[:shown]))),
        _folded(f"{rest.total():,} more checks: {kinds}", _table(columns, list(map(_row, ordered[shown:])))),
    )


def _row(finding: Finding) -> Sequence[str]:
    metric, reason = METRICS[finding.metric], _REASONS.get(finding.reason or "")
    if finding.verdict == "fail" and not finding.breach:
        reason = "not proven"
    both = ""
    if finding.measure != "value":
        both = figures.figure(finding.group_value, metric)
    if finding.reference_value is not None:
        other = wording.group_name(finding.reference) if finding.reference else "everyone else"
        both += f" vs {figures.figure(finding.reference_value, metric)} ({other})"
    allowed = wording.allowed(finding.limits, finding.metric, finding.measure)
    if finding.ignore_gap_below:
        gap = figures.limit(finding.ignore_gap_below, metric, "difference")
        unit = figures.unit(metric, "difference")
        allowed += f", or a gap under {gap}{unit.removesuffix('s') if gap == '1' else unit}"
    return (
        wording.VERDICTS[finding.verdict] + (f" ({reason})" if reason else ""),
        _check(finding),
        _group(finding.group),
        both,
        wording.value_and_interval(finding),
        allowed,
        "" if finding.breach is None else wording.certainty(finding),
    )


def _check(finding: Finding) -> str:
    check = wording.subject(finding).removesuffix(f" {wording.where(finding.group)}")
    return f"{check} within {finding.control}" if finding.control else check


def _group(group: wording.Group) -> str:
    name = wording.group_name(group)
    return f"{wording.grouping_name(group)}: {name}" if group else name


def _groups(result: Result) -> str:
    """With no findings, the groups' own figures are the summary."""
    metrics = wording.main_metrics(result.config, result.groups[0])
    rows = [
        (_group(g.group), f"{g.n:,}", *(figures.figure(g.metrics[m.name].value, m) for m in metrics))
        for g in result.groups
        if result.data.rows_used
    ]
    return _table(("Group", "Rows", *(metric.title for metric in metrics)), rows)


def _subgroups(result: Result) -> list[str]:
    scan = result.config.scan
    return [wording.subgroup_message(found, scan.metric) for found in (result.subgroups or ())[:3] if scan]


def _waivers(result: Result) -> list[str]:
    used = Counter(finding.waiver for finding in result.findings)
    return [
        f"{waiver.rule}{f' {wording.where(waiver.group)}' if waiver.group else ''}"
        f"{'' if waiver.up_to is None else f', up to {waiver.up_to:.12g}'}: {plural(used[index], 'check')} "
        f"waived through {waiver.expires} by {waiver.approved_by}. {' '.join(waiver.reason.split())}"
        for index, waiver in enumerate(result.config.waivers)
        if used[index]
    ]


def _since_earlier(result: Result) -> str:
    if result.changes is None or not (earlier := result.compared_with):
        return ""
    run = "the baseline" if earlier.kind == "baseline" else "the run"
    days = wording.dates(earlier)
    facts = wording.VERDICTS[earlier.verdict].lower() + (f", on data{days}" if days else "")
    heading = (
        f"Against {run} of {earlier.created:%Y-%m-%d} ({facts}). {wording.changes_summary(result.changes)}"
    )
    return _folded(heading, _changes_table(result.changes)) or heading


def _changes_table(entries: Sequence[Change]) -> str:
    rows = [
        (
            wording.CHANGES[change.change],
            _check(change.finding),
            _group(change.finding.group),
            wording.value_and_interval(change.before),
            wording.value_and_interval(change.after),
            wording.change_remark(change),
        )
        for change in entries
    ]
    return _table(("Change", "Check", "Group", "Before", "After", "Remark"), rows)


def _notes(result: Result) -> str:
    return _list("Notes", [note.message for note in result.notes])


def _join(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _folded(heading: str, content: str) -> str:
    """The heading is HTML, so it must hold none of the users' text."""
    return content and f"<details><summary>{heading}</summary>\n\n{content}\n\n</details>"


def _list(heading: str, items: Sequence[str]) -> str:
    return f"**{heading}**\n\n{_cut([f'- {text(item)}' for item in items], _LIST)}" if items else ""


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A column with nothing in it is left out."""
    if not (kept := [index for index in range(len(columns)) if any(row[index] for row in rows)]):
        return ""
    head, *lines = (
        f"| {' | '.join(text(row[index], _LONGEST_NAME) for index in kept)} |" for row in (columns, *rows)
    )
    return f"{head}\n|{' --- |' * len(kept)}\n{_cut(lines, _TABLE)}"


def _cut(lines: Sequence[str], most: int) -> str:
    size = 0
    for kept, line in enumerate(lines):
        if (size := size + len(line) + 1) > most:
            return "\n".join([*lines[:kept], "", f"{len(lines) - kept:,} more are in audit.json."])
    return "\n".join(lines)
