"""A result in a notebook: its summary, and its scorecard."""

from html import escape

from audit.common.text import printable
from audit.report.blocks import Cell, Scorecard
from audit.report.sections.scorecard import scorecards
from audit.result import Result
from audit.words import sureness
from audit.words.figures import plural
from audit.words.names import sentences
from audit.words.story import Story
from audit.words.summary import summarise

_LEFT = ' style="text-align: left"'
_COLOURS = {
    "harm": "#d93025",
    "doubt": "#b87700",
    "favour": "#3c7fd0",
}  # they suit a light theme and a dark one


def notebook_view(result: Result) -> str:
    story = Story(result)
    summary, cards = summarise(story), scorecards(story)
    used = {
        score.cell.sign for card in cards for part in card.parts for row in part.rows for score in row.scores
    }
    key = (f"{sign.symbol} {sign.meaning}" for sign in sureness.SIGNS if sign in used)
    lines = [
        (line.label, sentences(line.text, *line.settings))
        for line in (*summary.incomplete, *summary.cautions)
    ]
    lines += [("Next", step) for step in summary.steps]
    items = "".join(f"<li><b>{_text(label)}:</b> {_text(text)}</li>" for label, text in lines)
    verdict = f"{summary.symbol} {summary.label.upper()}"
    # The classes keep a notebook from reading $25k_$50k as mathematics.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p>{_text(summary.title)} · {_text(summary.scope)}</p>"
        f'<p style="font-size: 1.2em"><b>{verdict}:</b> {_text(summary.headline)}</p>'
        f"<p>{_text(summary.detail)}</p>{''.join(map(_table, cards))}"
        f"<p>{sentences(summary.tally, *key)}</p><ul>{items}</ul></div>"
    )


def _table(card: Scorecard) -> str:
    titles = [
        *map(_text, card.facts),
        *(f"{_text(one.title)}<br><small>{_text(', '.join(one.remarks))}</small>" for one in card.columns),
    ]
    lines = [
        f'<tr><th scope="col"{_LEFT}>Group</th>'
        + "".join(f'<th scope="col">{title}</th>' for title in titles)
        + "</tr>"
    ]
    for part in card.shown("pdf"):
        heading = f"{_text(part.title)} <small>{_text(part.remark)}</small>"
        lines.append(f'<tr><th colspan="{len(titles) + 1}"{_LEFT}>{heading}</th></tr>')
        for row in part.rows:
            cells = [*map(_text, row.facts), *(_cell(score.cell) for score in row.scores)]
            lines.append(
                f"<tr><td{_LEFT}>{_text(row.name)}</td>"
                + "".join(f"<td>{cell}</td>" for cell in cells)
                + "</tr>"
            )
    left = sum(not row.on_paper for part in card.parts for row in part.rows)
    more = f"<p>{plural(left, 'more group')}: see <code>metrics_frame()</code>.</p>" if left else ""
    return f"<table>{''.join(lines)}</table>{more}"


def _cell(cell: Cell) -> str:
    text = _text(sentences(cell.text, cell.small))
    return (
        f'<b style="color: {_COLOURS.get(cell.sign.tone, "inherit")}">{cell.sign.symbol} {text}</b>'
        if cell.sign
        else text
    )


def _text(text: str) -> str:
    return escape(printable(text))
