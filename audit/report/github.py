"""Annotations for GitHub Actions."""

from audit import wording
from audit.result import Result, summary
from audit.text import printable

_MOST = 10  # of each level, that GitHub shows for one step
_LONGEST = 4_000  # the runner cuts a message at 4,096 characters
# Notes that ask somebody to act. The others would stand on every pull request.
_UPKEEP = {"waiver_expired": "Expired waiver", "history_damaged": "Damaged history"}


def annotations(result: Result) -> str:
    concerns = wording.concerns(result.findings)
    errors = [("Incomplete audit", reason) for reason in result.incomplete]
    errors += [(wording.subject(f), f.message) for f in concerns if f.verdict == "fail"]
    warnings = [(_UPKEEP[note.code], note.message) for note in result.notes if note.code in _UPKEEP]
    if result.verdict == "none":  # the job is green all the same
        warnings.append(("No verdict", "No rule has severity fail, so this audit could not have failed."))
    warnings += [(wording.subject(f), f.message) for f in concerns if f.verdict != "fail"]
    lines = []
    for level, entries in (("error", errors), ("warning", warnings)):
        if len(entries) > _MOST:
            entries = [
                *entries[: _MOST - 1],
                ("More findings", f"{len(entries) - _MOST + 1:,} more are in the report."),
            ]
        lines += [_command(level, *entry) for entry in entries]
    return "\n".join([*lines, _command("notice", "bias-audit", ": ".join(summary(result)[0]))]) + "\n"


def _command(level: str, title: str, message: str) -> str:
    title, message = _escaped(title, 250), _escaped(message, _LONGEST)
    return f"::{level} title={title.replace(':', '%3A').replace(',', '%2C')}::{message}"


def _escaped(text: str, most: int) -> str:
    line = printable(text)
    return (line if len(line) <= most else line[: most - 1] + "…").replace("%", "%25")
