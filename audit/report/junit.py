"""JUnit XML: one case per finding, and an error for each reason that the audit is incomplete."""

import xml.etree.ElementTree as ET
from collections import Counter

from audit import wording
from audit.result import Result
from audit.text import printable

_TAGS = {"fail": "failure", "not_judged": "skipped", "waived": "skipped"}


def document(result: Result) -> str:
    suite_name = f"bias-audit.{result.config.name}"
    root = ET.Element("testsuites", name="bias-audit")
    suite = ET.SubElement(root, "testsuite", name=suite_name, timestamp=f"{result.created:%Y-%m-%dT%H:%M:%S}")
    named: Counter[tuple[str, str]] = Counter()

    def case(owner: str, name: str, tag: str | None, message: str) -> None:
        # GitLab keeps only the first of two cases with one name.
        owner, name, message = printable(f"{suite_name}.{owner}"), printable(name), printable(message)
        named[owner, name] += 1
        name += f" ({named[owner, name]})" * (named[owner, name] > 1)
        element = ET.SubElement(suite, "testcase", classname=owner, name=name, time="0")
        if tag:
            ET.SubElement(element, tag, message=message).text = message
        else:
            ET.SubElement(element, "system-out").text = message

    for finding in result.findings:
        message = f"{wording.VERDICTS[finding.verdict]}: {finding.message}"
        case(finding.rule, wording.subject(finding), _TAGS.get(finding.verdict), message)
    for reason in result.incomplete:
        case("completeness", "The data can answer the question", "error", f"Incomplete: {reason}")
    for element in (root, suite):
        element.set("tests", str(len(suite)))
        for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            element.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
        element.set("time", "0")
    ET.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ET.tostring(root, encoding="unicode")}\n'
