"""Right and wrong predictions: the confusion matrices."""

from collections.abc import Iterator, Sequence

from audit.report.blocks import (
    Block,
    Cell,
    Folded,
    Matrices,
    Rows,
    Table,
)
from audit.result.records import (
    Group,
)
from audit.words.figures import plural
from audit.words.names import (
    label,
    sentences,
)
from audit.words.story import Story

TITLE = "Confusion matrices"
_CLASSES = 10


def blocks(story: Story) -> Iterator[Block]:
    singles = [group for group in story.result.groups if len(group.group) < 2 and group.n]
    crossed = [group for group in story.result.groups if len(group.group) > 1]
    if singles and singles[0].counts:
        yield _binary(singles)
        if crossed:
            yield Folded("Intersections", [_binary(crossed)])
    elif singles and singles[0].confusion:
        yield _multiclass(singles)


def _binary(groups: Sequence[Group]) -> Table:
    rows: Rows = [
        [label(g.group), *(f"{n:,}" for n in (c.tp, c.fn, c.fp, c.tn))] for g in groups if (c := g.counts)
    ]
    return Table(
        "", ["Group", "True positives", "False negatives", "False positives", "True negatives"], rows
    )


def _multiclass(groups: Sequence[Group]) -> Matrices:
    whole, classes = groups[0], list(groups[0].classes or ())
    commonest = sorted(range(len(classes)), key=lambda place: -sum((whole.confusion or ())[place]))
    shown = sorted(commonest[:_CLASSES])
    # As many as leave each count its room, on a page that is about a hundred digits wide.
    abreast = min(max(100 // ((len(shown) + 1) * max(len(f"{whole.n:,}") + 1, 8)), 1), 4)

    def matrix(group: Group) -> Table:
        lines = [(classes[i], (group.confusion or ())[i]) for i in shown]
        rows: Rows = [
            [name, *(Cell(f"{line[j]:,}", shade=line[j] / (sum(line) or 1)) for j in shown)]
            for name, line in lines
        ]
        return Table(label(group.group), ["Label", *(classes[j] for j in shown)], rows, style="matrix")

    most = max(3 * abreast, 4)
    remark = sentences(
        f"The {_CLASSES} commonest classes are shown." if len(classes) > _CLASSES else "",
        f"audit.json has {plural(len(groups) - most, 'more group')}." if len(groups) > most else "",
    )
    return Matrices(
        "Labels in rows, predictions in columns", [matrix(group) for group in groups[:most]], abreast, remark
    )
