"""Markdown, for a pull request, a job summary or a model card."""

import html
import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import quote

from audit import words
from audit.common.text import printable
from audit.config.schema import Config
from audit.result import Result
from audit.result.records import Change, Finding
from audit.words import Story, Voice, cautions, figures, messages, reasons, replacement, standing
from audit.words.figures import plural

# A comment on GitHub holds 65,536 characters. Five tables and eight lists of these sizes stay under that.
_TABLE = 8_000
_LIST = 2_000
_LONGEST_NAME = 200
_OPEN_ROWS = 8  # the rest are folded away
_MOST_ROWS = 200  # more than a table has room for
_SYMBOLS = {"fail": "❌", "incomplete": "⚠️", "pass": "✅", "none": "ℹ️"}
_REASONS = {
    "missing_group": "missing group",
    "severity": "rule only warns",
    "not_conclusive": "not sure",
    "chance": "gap not shown",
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
    story = Story(result)
    warning = cautions.identifies(story)
    warning = (
        warning
        and f"**Not for publication:** {text(warning.removesuffix(cautions.PUBLISH))} `{cautions.PUBLISH}`"
    )
    return _join(*_body(story), _since_earlier(story), _notes(story), warning) + "\n"


def card_block(result: Result, pdf: str) -> str:
    story = Story(result)
    link = f"[The full report (PDF)]({quote(pdf)}) has the method and every figure."
    if result.suppression:
        link = f"[The public edition of the report (PDF)]({quote(pdf)}) has the method and more figures."
    return _join(*_body(story), _notes(story), link)


def changes(entries: Sequence[Change], config: Config) -> str:
    return _join(words.changes_summary(entries), _changes_table(entries, Voice(config)))


def _body(story: Story) -> list[str]:
    """Whatever bears on the verdict stays in sight: its scope, what is missing, waivers and overrides."""
    result, config = story.result, story.config
    qualified = standing.qualification(story)
    verdict = words.VERDICTS[result.verdict] + (qualified and f", {qualified}")
    overrides = [f"{o.key} was {o.before}, and is {o.after} ({o.by})." for o in result.overrides]
    version = config.model.version
    audited = f"Version {version}, audited" if version else "Audited"
    audited += (
        f" on {result.created:%Y-%m-%d}{f' by {config.report.auditor}' if config.report.auditor else ''}"
    )
    steps = [*words.next_steps(story), *standing.actions(story)]
    leads = [
        ("Public edition", cautions.edition(story)),
        *replacement.champion(story),
    ]
    context = [
        ("Estimated groups", cautions.probabilities(story)),
        ("Unknown groups", cautions.unknowns(story)),
        ("Over time", words.trend_summary(story)),
        ("Known limitations", config.model.limitations or ""),
    ]
    return [
        f"## Bias audit: {text(words.title(result), _LONGEST_NAME)}",
        f"{_SYMBOLS['incomplete' if qualified else result.verdict]} **{verdict}.** {text(result.headline)}",
        text(words.detail(story)),
        text(f"{audited}: {cautions.scope(story)} {words.tally(story)}", 1_500),
        _list(
            "Why it is incomplete" if result.verdict == "incomplete" else "Also incomplete", result.incomplete
        ),
        _list("Cautions", [note.message for note in cautions.beside_the_verdict(story)]),
        *(f"**{lead}:** {text(line)}" for lead, line in leads if line),
        _before_and_after(story),
        _findings(story) if story.ordered else _groups(result),
        _list("What goes with the gap", reasons.reasons(story)),
        _list("What to do next", steps),
        *(f"**{lead}:** {text(line)}" for lead, line in context if line),
        _list("Worse-off subgroups, which do not affect the verdict", _subgroups(story)),
        _list("Waivers", _waivers(result)),
        _list("Overridden settings", overrides),
    ]


def _before_and_after(story: Story) -> str:
    """What the reviewer of a new model wants first: each group's figure under both."""
    voice, changes = story.voice, [f for f in story.ordered if f.measure == "change"]
    interval = f"Change ({story.config.confidence * 100:g}% interval)"
    columns = ("Verdict", "Group", "Measured", "Champion", "New model", interval, "Allowed", "How sure")
    rows = [
        (
            _verdict(f),
            _group(f, voice),
            words.capital(voice.named(f.metric))
            + (f" of class {f.class_}" if f.class_ else "")
            + _meaning(f, voice),
            voice.figure(f.reference_value, f),
            voice.figure(f.group_value, f),
            voice.value_and_interval(f),
            voice.limit(f),
            words.level(f).label,
        )
        for f in changes[:_MOST_ROWS]
    ]
    return _open_and_folded(columns, rows, changes)


def _findings(story: Story) -> str:
    findings = [finding for finding in story.ordered if finding.measure != "change"]
    interval = f"Figure ({story.config.confidence * 100:g}% interval)"
    columns = ("Verdict", "Group", "Check", "Group vs reference", interval, "Allowed", "How sure")
    table = _open_and_folded(columns, [_row(f, story.voice) for f in findings[:_MOST_ROWS]], findings)
    is_second = table and len(findings) < len(story.ordered)
    return _join("**The new model on its own**" if is_second else "", table)


def _open_and_folded(
    columns: Sequence[str], rows: Sequence[Sequence[str]], findings: Sequence[Finding]
) -> str:
    shown = len(findings) if len(findings) <= _OPEN_ROWS + 2 else _OPEN_ROWS
    rest = Counter(words.VERDICTS[finding.verdict].lower() for finding in findings[shown:])
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in rest.items())
    more = _table(columns, rows[shown:], len(findings) - len(rows))
    return _join(_table(columns, rows[:shown]), _folded(f"{rest.total():,} more checks: {kinds}", more))


def _verdict(finding: Finding) -> str:
    reason = _REASONS.get(finding.reason or "") if finding.verdict != "not_judged" else None
    if finding.verdict == "fail" and not finding.breach and not (finding.recent and finding.recent.breach):
        reason = "not proven"
    return words.verdict_label(finding) + (f" ({reason})" if reason else "")


def _meaning(finding: Finding, voice: Voice) -> str:
    clauses = voice.of(finding)
    return f": {clauses.event}{clauses.among and f', of those {clauses.among}'}" if clauses else ""


def _row(finding: Finding, voice: Voice) -> Sequence[str]:
    own, other = voice.pair(finding)
    remark = ", adjusted" if finding.control else ", estimated" if voice.is_estimated(finding) else ""
    if finding.control and own is None:
        own, other, remark = finding.group_value, finding.reference_value, ", not adjusted"
    both = voice.figure(own, finding) if finding.measure != "value" else ""
    if other is not None:
        both += f" vs {voice.figure(other, finding)} ({voice.reference(finding)}){remark}"
    allowed = voice.limit(finding)
    if finding.ignore_gap_below:
        allowed += f", or a gap under {voice.gap(finding.ignore_gap_below, finding.metric)}"
    rival = f", against {name}" if (name := words.rival(finding)) else ""
    return (
        _verdict(finding),
        _group(finding, voice),
        _check(finding, voice) + _meaning(finding, voice),
        both,
        "; ".join(filter(None, (voice.value_and_interval(finding), messages.recent_figure(finding, voice)))),
        allowed,
        words.level(finding).label + rival,
    )


def _check(finding: Finding, voice: Voice) -> str:
    return voice.check(finding) + (f" within {finding.control}" if finding.control else "")


def _group(finding: Finding, voice: Voice) -> str:
    return ", ".join(filter(None, (words.full_label(finding.group), voice.scope(finding))))


def _groups(result: Result) -> str:
    """With no findings, the groups' own figures are the summary."""
    if not (result.groups and result.data.rows_used):
        return ""
    metrics = words.main_metrics(result.config, result.groups[0])
    rows = [
        (
            words.full_label(g.group),
            f"{g.n:,}",
            *(figures.figure(g.value_of(m.name), m) for m in metrics),
        )
        for g in result.groups
    ]
    return _table(("Group", "Rows", *(metric.title for metric in metrics)), rows)


def _subgroups(story: Story) -> list[str]:
    told = reasons.reasons(story)
    found = (
        reasons.subgroup_message(s, story.voice)
        for s in (story.result.subgroups or ())[:3]
        if story.config.scan
    )
    return [line for line in found if line not in told]


def _waivers(result: Result) -> list[str]:
    used = Counter(finding.waiver for finding in result.findings)
    return [
        f"{waiver.rule}{f' {words.where(waiver.group)}' if waiver.group else ''}"
        f"{f', {words.where_segment(waiver.segment)}' if waiver.segment else ''}"
        f"{f', at the step {waiver.stage}' if waiver.stage else ''}"
        f"{'' if waiver.up_to is None else f', up to {waiver.up_to:,.12g}'}: {plural(used[index], 'check')} "
        f"waived through {waiver.expires} by {waiver.approved_by}. {' '.join(waiver.reason.split())}"
        for index, waiver in enumerate(result.config.waivers)
        if used[index]
    ]


def _since_earlier(story: Story) -> str:
    result = story.result
    if result.changes is None or not (earlier := result.compared_with):
        return ""
    run = "the baseline" if earlier.kind == "baseline" else "the run"
    days = words.dates(earlier)
    facts = words.VERDICTS[earlier.verdict].lower() + (f", on data{days}" if days else "")
    heading = (
        f"Against {run} of {earlier.created:%Y-%m-%d} ({facts}). "
        f"{html.escape(words.changes_summary(result.changes))}"
    )
    return _folded(heading, _changes_table(result.changes, story.voice)) or heading


def _changes_table(entries: Sequence[Change], voice: Voice) -> str:
    rows = [
        (
            words.change_name(change.change),
            _check(change.finding, voice),
            _group(change.finding, voice),
            voice.value_and_interval(change.before),
            voice.value_and_interval(change.after),
            words.own_figures(change, voice),
            words.change_remark(change),
        )
        for change in entries
    ]
    return _table(("Change", "Check", "Group", "Before", "After", "The group's own figure", "Remark"), rows)


def _notes(story: Story) -> str:
    return _list("Notes", [note.message for note in story.result.notes if note.level == "info"])


def _join(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _folded(heading: str, content: str) -> str:
    """The heading is HTML, so it must hold none of the users' text."""
    return content and f"<details><summary>{heading}</summary>\n\n{content}\n\n</details>"


def _list(heading: str, items: Sequence[str]) -> str:
    return f"**{heading}**\n\n{_cut([f'- {text(item)}' for item in items], _LIST)}" if items else ""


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
