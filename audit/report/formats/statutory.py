"""The page that a law has you file or publish, with nothing else of the audit on it or attached to it."""

import warnings
from collections.abc import Iterator

from audit.report.blocks import Block, Facts, Paragraph
from audit.report.formats.pages import Page, branding
from audit.report.formats.pdf import Printer
from audit.report.sections import pay_gaps, provenance, statutory
from audit.result import Result
from audit.words import cautions
from audit.words.names import series, title
from audit.words.story import Story


def render(result: Result) -> dict[str, bytes]:
    printer, story, config = Printer(), Story(result), result.config
    if not config.reports_pay and (keys := statutory.not_given(story)):
        warnings.warn(f"The statutory page is not ready to publish. Set {series(keys)}.", stacklevel=2)
    view = branding(result) | {
        "title": title(config),
        "kicker": config.report.notices[str(config.statute)].title,
        "content": list(_blocks(story)),
    }
    pdf = Page(printer.unprintable(result)).fill("statutory.html", view, "pdf")
    return {
        "statutory.html": Page().fill("statutory.html", view, "html").encode(),
        "statutory.pdf": printer.write(pdf, pdf_variant="pdf/a-3a"),
    }


def _blocks(story: Story) -> Iterator[Block]:
    config, result = story.config, story.result
    notice = config.report.notices[str(config.statute)]
    if notice.without_auditor and (not config.report.auditor or config.report.independent is False):
        yield Paragraph(notice.without_auditor)
    if faults := [note.title for note in result.notes if note.level == "blocks"]:
        yield Paragraph(f"{'. '.join(faults)}.", "These figures are incomplete")
    if config.reports_pay:
        yield Facts(list(_of_pay(story)))
        yield from pay_gaps.blocks(story)
        yield from [Paragraph(cautions.edition(story))] if result.suppression else ()
    else:
        yield from statutory.tables(story, with_signs=False)
    yield Paragraph(f"{notice.text} ({notice.citation}.)" if notice.citation else notice.text, style="remark")
    if config.report.sign_off:
        yield provenance.sign_off(story)


def _of_pay(story: Story) -> Iterator[tuple[str, str]]:
    yield "Date", f"{story.result.created:%Y-%m-%d}"
    yield "Covers", cautions.scope(story)
    if description := story.config.data.description:
        yield "About the data", description
    if unknown := story.index.group({"sex": None}):
        yield "Sex not known", f"{story.voice.count(unknown.n)}, who count only in the quarters."
