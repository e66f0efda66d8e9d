"""Every check, with its counts, its interval and its tests."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from audit.report import drawing
from audit.report.blocks import (
    MOST_ROWS,
    Block,
    Cell,
    Folded,
    Narrowing,
    Paragraph,
    Rows,
    Table,
)
from audit.result.index import grouped, limit_of
from audit.result.ranking import is_recent
from audit.result.records import (
    Cases,
    Finding,
)
from audit.words import figures, messages, numbers, sureness
from audit.words.names import (
    VERDICTS,
    capital,
    label,
    sentences,
)
from audit.words.story import Story

TITLE = "Checks"
_ALL_ON_PAPER = 20  # of more checks than this, the PDF has those of concern


def blocks(story: Story) -> Iterator[Block]:
    if not story.ordered:
        return
    if len(story.ordered) > 8 and story.failures:
        yield Narrowing()
    for findings in grouped(story.ordered, limit_of):
        table = _table(story, findings)
        yield table if table.on_paper else Folded(table.title, [replace(table, title="")])
    levels = dict.fromkeys(sureness.level(finding) for finding in story.ordered)
    meanings = [f"{level.name}: {level.meaning}." for level in levels if level.meaning]
    yield Paragraph(" ".join(meanings), style="remark")
    if any(finding.adverse_impact for finding in story.ordered):
        yield Paragraph(
            "Z and p test for any gap at all. Shortfalls are to the reference's rate, then to the limit.",
            style="remark",
        )
    rows: Rows = [[messages.verdict_label(finding), finding.message] for finding in story.ordered]
    yield Folded("Each check in words", [Table("", ["Verdict", "Finding"], rows, (0, 1))])


def _table(story: Story, findings: Sequence[Finding]) -> Table:
    voice, first = story.voice, findings[0]
    has_tests = any(finding.adverse_impact for finding in findings)
    columns = [
        "Group",
        "Figure",
        *(
            ["Reference", capital(numbers.MEASURES[first.measure])]
            if first.measure != "value"
            else ["Interval"]
        ),
    ]
    columns += [*(["Z, p", "Shortfall"] if has_tests else []), "Result"]
    of_concern = sum(1 for finding in findings if sureness.sign(story, finding))
    return Table(
        sentences(f"{messages.check(first, voice)}: {numbers.allowed(voice, first)}", voice.allowing(first)),
        columns,
        [_row(story, finding, has_tests) for finding in findings],
        (0, len(columns) - 1),
        style="checks",
        on_paper=len(findings) if len(story.ordered) <= _ALL_ON_PAPER else min(of_concern, MOST_ROWS["pdf"]),
        clear={place for place, finding in enumerate(findings) if story.is_clear_failure(finding)},
    )


def _row(story: Story, finding: Finding, has_tests: bool) -> list[Cell | str]:
    voice = story.voice
    name = Cell(
        label(finding.group), voice.place(finding), anchor=f"check-{finding.id}", link=f"score-{finding.id}"
    )
    row: list[Cell | str] = [name, _side(story, finding, finding.pair[0], finding.group_value, finding.cases)]
    comparison = drawing.value_cell(story, finding)
    if finding.measure != "value":
        whom = voice.reference(finding) if finding.against == "best" else ""
        other = finding.pair[1], finding.reference_value, finding.reference_cases
        row += [_side(story, finding, *other, whom), comparison]
    else:
        row.append(Cell(comparison.small, sign=comparison.sign))
    tests = None if numbers.is_excluded(voice, finding) else finding.adverse_impact
    if tests:
        p = tests.p_value if tests.fisher_p is None else tests.fisher_p
        row += [
            Cell(figures.decimal(tests.z, 2, (-2, 2)), figures.p_value(p)),
            Cell(f"{tests.shortfall_to_reference:,}", f"{tests.shortfall_to_limit:,}"),
        ]
    elif has_tests:
        row += ["", ""]
    return [*row, _result(story, finding)]


def _side(
    story: Story,
    finding: Finding,
    compared: float | None,
    raw: float | None,
    cases: Cases | None,
    whom: str = "",
) -> Cell:
    """The figure that is compared, over its counts. The raw one stands with them, where it is another."""
    figure = numbers.figure(story.voice, finding, raw if compared is None else compared)
    unadjusted = numbers.figure(story.voice, finding, raw)
    small = (f"raw {unadjusted}" * (unadjusted != figure), numbers.counted(story.voice, finding, cases), whom)
    return Cell(figure, ", ".join(filter(None, small)))


def _result(story: Story, finding: Finding) -> Cell:
    level = sureness.level(finding)
    if finding.verdict in ("pass", "not_judged") and not is_recent(finding):
        return Cell(level.name)
    bound = ""
    if finding.bound is not None and level in (sureness.BEYOND, sureness.REAL, sureness.UNCONFIRMED):
        rival = f" against {label(finding.bound_reference)}" if finding.bound_reference else ""
        bound = f", at best {numbers.compared(story.voice, finding, finding.bound, unit=False)}{rival}"
    return Cell(VERDICTS[finding.verdict], f"{level.name.lower()}{bound}")
