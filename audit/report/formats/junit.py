"""JUnit XML: one case per finding, and an error for each reason that the audit is incomplete."""

import re
import xml.etree.ElementTree as ET
from collections import Counter
from collections.abc import Iterator

from audit.common.text import printable
from audit.result import Result
from audit.words import cautions, messages
from audit.words.names import VERDICTS, sentences
from audit.words.story import Story
from audit.words.summary import summarise

# Only a pass is green. GitLab shows no text for a green case, so a warning there would go unseen.
_TAGS = {"fail": "failure", "warn": "skipped", "waived": "skipped", "not_judged": "skipped"}
# GitLab refuses a whole file of 30 MB, and some releases one of over 250,000 XML objects.
_MOST_BYTES = 25_000_000
_MOST_CASES = 20_000


def document(result: Result) -> str:
    story = Story(result)
    summary = summarise(story)
    suite_name = f"bias-audit.{result.config.name}"
    root = ET.Element("testsuites", name="bias-audit")
    suite = ET.SubElement(root, "testsuite", name=suite_name, timestamp=f"{result.created:%Y-%m-%dT%H:%M:%S}")
    named: Counter[tuple[str, str]] = Counter()

    def add(owner: str, name: str, tag: str | None, message: str) -> ET.Element:
        # Jenkins takes what follows the last dot for the class.
        owner = f"{suite_name}.{_text(owner, 200).replace('.', '_')}"
        name, message = _text(name, 500), _text(message, 4_000)
        while seen := named[owner, name]:  # GitLab keeps only the first of two cases with one name
            named[owner, name] += 1
            name += f" ({seen + 1})"
        named[owner, name] += 1
        case = ET.SubElement(suite, "testcase", classname=owner, name=name, time="0")
        # Jenkins shows the attribute as the summary, and GitLab only the text.
        ET.SubElement(case, tag or "system-out", {"message": message} if tag else {}).text = message
        return case

    cases, size = list(_cases(story, summary.headline)), 0
    for place, case in enumerate(cases):
        if size > _MOST_BYTES or place == _MOST_CASES:
            # The gravest come first, so this one's outcome is the worst of those left out.
            add("more", "Further findings", case[2], f"{len(cases) - place:,} more are in audit.json.")
            break
        size += len(ET.tostring(add(*case), encoding="utf-8"))
    lines = [f"{summary.label}: {sentences(summary.headline, summary.detail)} Audited: {summary.scope}"]
    lines += [sentences(f"{line.label}:", line.text, *line.settings) for line in summary.cautions]
    ET.SubElement(suite, "system-out").text = "\n".join(_text(line, 4_000) for line in lines)
    for element in (root, suite):
        element.set("tests", str(len(suite.findall("testcase"))))
        for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            element.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
        element.set("time", "0")
    ET.indent(root)
    # The same XML, but printed to a CI log it holds no ##[command].
    body = re.sub(r"##(vso)?\[", r"##\1&#91;", ET.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _cases(story: Story, headline: str) -> Iterator[tuple[str, str, str | None, str]]:
    result = story.result
    for reason in result.incomplete:
        yield "completeness", "The data can answer the question", "error", f"Incomplete: {reason}"
    for verdict in filter(story.hidden.get, VERDICTS):
        name = f"Findings withheld from the public edition: {VERDICTS[verdict].lower()}"
        yield (
            "withheld",
            name,
            _TAGS.get(verdict),
            f"{story.hidden[verdict]:,} of these. {cautions.edition(story)}",
        )
    if story.hidden_recent:
        yield (
            "withheld",
            "Recent breaches withheld from the public edition",
            "skipped",
            cautions.edition(story),
        )
    for f in sorted(story.ordered, key=lambda f: f.verdict == "pass" and not story.is_late(f)):
        tag, message = _TAGS.get(f.verdict), f"{messages.verdict_label(f)}: {f.message}"
        if f.verdict == "pass" and story.is_late(f):
            tag, message = (
                "skipped",
                f"Pass over the whole period only: {f.message}",
            )
        yield f.rule, messages.subject(f, story.voice), tag, message
    if not (result.incomplete or story.counts.total()):  # Jenkins fails a build whose report has no case
        yield "verdict", "The audit has a rule", "skipped", headline


def _text(value: str, most: int) -> str:
    # GitLab and Jenkins read [[ATTACHMENT|path]] as the name of a file to show.
    line = printable(value).replace("[[ATTACHMENT|", "[ [ATTACHMENT|")
    return line if len(line) <= most else line[: most - 1] + "…"
