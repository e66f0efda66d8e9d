"""A result in a notebook: its headline, its main table, and what else the terminal would say."""

from html import escape

from audit import words
from audit.common.text import printable
from audit.result.model import Result
from audit.result.records import Group
from audit.words import figures

_MOST_GROUPS = 30
_MARKS = {"fail": "✕", "warn": "!", "waived": "○"}  # the gravest first
_LEFT = ' style="text-align: left"'


def notebook_view(result: Result) -> str:
    (verdict, headline), *rest = words.summary(result)
    items = "".join(f"<li><b>{_text(label)}:</b> {_text(text)}</li>" for label, text in rest)
    # The classes keep a notebook from reading $25k_$50k as mathematics. Colours are left to its theme.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{_text(words.title(result))}</p>'
        f'<p style="font-size: 1.2em"><b>{_text(verdict)}:</b> {_text(headline)}</p>{_table(result)}'
        + (f"<details open><summary>Details</summary><ul>{items}</ul></details>" if items else "")
        + "</div>"
    )


def _table(result: Result) -> str:
    if not result.groups:
        return ""
    metrics = words.main_metrics(result.config, result.groups[0])
    story = words.Story(result)
    # In rising gravity, so that the gravest finding of a group is the one that stays.
    marks = {tuple(f.group.items()): f for f in reversed(story.concerns)}

    def mark(group: Group) -> str:
        if not (f := marks.get(tuple(group.group.items()))):
            return ""
        return _text(f"{_MARKS[f.verdict]} {words.verdict_label(f)} {story.voice.scope(f)}".rstrip())

    def gravity(group: Group) -> int:
        finding = marks.get(tuple(group.group.items()))
        return list(_MARKS).index(finding.verdict) if finding else len(_MARKS)

    def row(group: Group) -> str:
        name = ", ".join(f"{key}: {words.group_name({key: value})}" for key, value in group.group.items())
        cells = [f"{group.n:,}"]
        for metric in metrics:
            value = group.value_of(metric.name)
            unit = "" if value is None else figures.unit(metric, "value")
            cells.append(figures.figure(value, metric) + unit)
        return (
            f'<tr><th scope="row"{_LEFT}>{_text(name or "Everyone")}</th>'
            + "".join(f"<td>{_text(cell)}</td>" for cell in cells)
            + (f"<td{_LEFT}>{mark(group)}</td></tr>" if marks else "</tr>")
        )

    places = sorted(
        range(len(result.groups)),
        key=lambda i: (bool(result.groups[i].group), gravity(result.groups[i])),
    )
    rows = "".join(row(result.groups[i]) for i in sorted(places[:_MOST_GROUPS]))
    titles = ["Rows", *(metric.title for metric in metrics), *["Findings"] * bool(marks)]
    head = f'<th scope="col"{_LEFT}>Group</th>' + "".join(f'<th scope="col">{_text(t)}</th>' for t in titles)
    more = len(places) - _MOST_GROUPS
    return f"<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>" + (
        f"<p><code>metrics_frame()</code> has {figures.plural(more, 'more group')}.</p>" if more > 0 else ""
    )


def _text(text: str) -> str:
    return escape(printable(text))
