"""Annotations for GitHub Actions."""

from collections.abc import Iterable

from audit.common.text import printable
from audit.result import Result
from audit.result.records import Finding
from audit.words import messages
from audit.words.cautions import Line
from audit.words.names import sentences
from audit.words.story import Story
from audit.words.summary import summarise

_MOST = 10  # of each level, that GitHub shows for one step
_LONGEST = 4_000  # the runner cuts a message at 4,096 characters


def annotations(result: Result) -> str:
    story = Story(result)
    summary = summarise(story)

    def entries(findings: Iterable[Finding]) -> list[tuple[str, str]]:
        return [
            (f"{messages.verdict_label(f)}: {messages.subject(f, story.voice)}", f.message) for f in findings
        ]

    def told(line: Line) -> tuple[str, str]:
        return line.label, sentences(line.text, *line.settings)

    errors = [("Incomplete audit", reason) for reason in result.incomplete]
    errors += [("Withheld failures", summary.headline)] if story.hidden["fail"] and not story.failures else []
    errors += entries(story.failures)
    warnings = list(map(told, summary.cautions))
    if summary.tone == "qualified" and not story.concerns:
        warnings.insert(0, (summary.label, summary.headline))
    if result.verdict == "none":  # the job is green all the same
        warnings.append(("No verdict", "No rule has severity fail, so this audit could not have failed."))
    warnings += entries(f for f in story.concerns if f.verdict != "fail")

    lead = f"{summary.label.upper()}: {sentences(summary.headline, summary.detail)} Audited: {summary.scope}"
    lines = [_command("notice", f"bias-audit: {summary.title}", lead)]
    for level, found in (("error", errors), ("warning", warnings)):
        if len(found) > _MOST:
            found = [
                *found[: _MOST - 1],
                ("More findings", f"{len(found) - _MOST + 1:,} more are in the report."),
            ]
        lines += [_command(level, *entry) for entry in found]
    return "\n".join(lines) + "\n"


def _command(level: str, title: str, message: str) -> str:
    title, message = _escaped(title, 250), _escaped(message, _LONGEST)
    return f"::{level} title={title.replace(':', '%3A').replace(',', '%2C')}::{message}"


def _escaped(text: str, most: int) -> str:
    line = printable(text)
    return (line if len(line) <= most else line[: most - 1] + "…").replace("%", "%25")
