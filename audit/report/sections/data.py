"""An account of every row, and the notes on them."""

from collections.abc import Iterator

from audit.report.blocks import Block, Paragraph
from audit.words import cautions
from audit.words.figures import plural
from audit.words.names import capital, exclusions, sentences, series
from audit.words.story import Story

TITLE = "The data"


def blocks(story: Story) -> Iterator[Block]:
    result, told = story.result, cautions.cautions(story)
    yield Paragraph(sentences(story.config.data.description, *_account(story)))
    if test := story.config.data.test_data:
        yield Paragraph(f"{test.reason} How it was made: {test.method}", "Test data")
    if result.suppression and result.suppression.omitted:
        yield Paragraph(f"{capital(series(result.suppression.omitted, 20))}.", "Left out of this edition")
    lines = [cautions.line_of(note) for note in result.notes if note.level == "info"]
    for line in (*told[cautions.IN_FULL :], *(line for line in lines if line not in told)):
        yield Paragraph(line.text, line.label, line.settings)


def _account(story: Story) -> Iterator[str]:
    data, whole, told = story.result.data, story.result.overall, dict[object, str]()
    if data.rows is None:
        yield f"{plural(data.rows_used, 'row')} were used, and a few could not be."
    elif data.excluded:
        yield (
            f"Of {plural(data.rows, 'row')}, {data.rows_used:,} were used. Left out: "
            f"{exclusions(data.excluded)}."
        )
    else:
        yield f"All {plural(data.rows, 'row')} were used." if data.rows else "No row is left."
    if data.partial:
        yield f"Left out of some figures: {exclusions(data.partial)}."
    if story.config.label and whole and whole.labelled < whole.n:
        yield f"With a label: {whole.labelled:,}."
    for name, rows in (whole.measured or {}).items() if whole else ():
        # A mean and a median of one column have the same rows.
        if (
            whole
            and rows < whole.n
            and told.setdefault((story.config.outcomes[name].column, rows), name) == name
        ):
            yield f"With {story.voice.metric(name).title}: {rows:,}."
    if story.config.data.weight:
        yield "Figures are weighted, and counts are of rows."
