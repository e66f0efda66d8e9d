"""Annotations for GitHub Actions."""

from collections.abc import Iterable

from audit import words
from audit.common.text import printable
from audit.result import Result
from audit.result.records import Finding
from audit.words import cautions

_MOST = 10  # of each level, that GitHub shows for one step
_LONGEST = 4_000  # the runner cuts a message at 4,096 characters


def annotations(result: Result) -> str:
    story = words.Story(result)

    def entries(findings: Iterable[Finding]) -> list[tuple[str, str]]:
        better = {True: "Better off: ", False: ""}
        return [
            (better[bool(f.breach and f.standing == "better")] + story.voice.subject(f), f.message)
            for f in findings
        ]

    errors = [("Incomplete audit", reason) for reason in result.incomplete]
    errors += [("Withheld failures", cautions.edition(story))] if story.hidden["fail"] else []
    errors += entries(story.failures)
    warnings = [
        (f"Recent breach: {title}", text)
        for title, text in entries(f for f in story.recent if f.verdict != "fail")
    ]
    if story.hidden_recent:
        warnings.append(("Recent breach, withheld", cautions.edition(story)))
    warnings += [("Over time", words.trend_summary(story))] if story.slipping and not story.recent else []
    warnings += [(note.title, note.message) for note in cautions.beside_the_verdict(story)]
    if result.verdict == "none":  # the job is green all the same
        warnings.append(("No verdict", "No rule has severity fail, so this audit could not have failed."))
    warnings += entries(f for f in story.concerns if f.verdict != "fail" and not story.is_late(f))
    lead = f"{words.VERDICTS[result.verdict].upper()}: {result.headline} {cautions.context(story)}"
    lines = [_command("notice", f"bias-audit: {words.title(result)}", lead)]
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
