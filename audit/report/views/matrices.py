"""Confusion matrices, side by side with the overall one."""

from collections.abc import Iterator, Sequence

from audit import words
from audit.report.blocks import Block, Cell, Matrices, Table, cut_line
from audit.report.views.parts import Part
from audit.result.records import Group
from audit.words import Story

_CLASSES = 10


def blocks(story: Story, part: Part) -> Iterator[Block]:
    voice, overall = story.voice, [story.result.overall] if story.result.overall else []
    whole = [*overall, *part.groups][0]
    if whole.counts:
        groups, remark = part.some(7)
        caption = (
            f"Label yes: {voice.noun} {voice.labelled(True).among}. "
            f"Predicted yes: {voice.noun} {voice.who} {voice.predicted(True)}."
        )
        tables = [_binary(group) for group in (*overall, *groups) if group.counts]
        yield Matrices(
            "Right and wrong predictions (confusion matrices)", caption, tables, _abreast(whole, 2), remark
        )
    elif whole.confusion and whole.classes:
        classes = list(whole.classes)
        commonest = sorted(range(len(classes)), key=lambda index: -sum((whole.confusion or ())[index]))
        shown = sorted(commonest[:_CLASSES])
        abreast = _abreast(whole, len(shown))
        groups, remark = part.some(max(3 * abreast - 1, 3))
        if len(shown) < len(classes):
            remark += " " + cut_line(len(shown), len(classes), "classes", "the commonest")
        tables = [_multiclass(group, classes, shown) for group in (*overall, *groups) if group.confusion]
        caption = "Labels in rows, predictions in columns. Right predictions lie on the diagonal."
        yield Matrices("Right and wrong predictions (confusion matrices)", caption, tables, abreast, remark)


def _abreast(whole: Group, classes: int) -> int:
    """As many as leave each count its room, on a page that is about a hundred digits wide."""
    return min(max(100 // ((classes + 1) * max(len(f"{whole.n:,}") + 1, 8)), 1), 4)


def _row(head: str, counts: Sequence[int], remarks: Sequence[str], total: int) -> list[Cell | str]:
    return [
        head,
        *(
            Cell(f"{n:,}", small, shade=n / total if total else None)
            for n, small in zip(counts, remarks, strict=True)
        ),
    ]


def _binary(group: Group) -> Table:
    assert group.counts
    c = group.counts
    rows = [
        _row("Yes", (c.tp, c.fn), ("right", "wrong"), c.tp + c.fn),
        _row("No", (c.fp, c.tn), ("wrong", "right"), c.fp + c.tn),
    ]
    return Table(words.label(group.group), ["Label", "Pred. yes", "Pred. no"], rows, style="matrix")


def _multiclass(group: Group, classes: Sequence[str], shown: Sequence[int]) -> Table:
    assert group.confusion
    rows = [
        _row(classes[i], [group.confusion[i][j] for j in shown], [""] * len(shown), sum(group.confusion[i]))
        for i in shown
    ]
    return Table(words.label(group.group), ["Label", *(classes[j] for j in shown)], rows, style="matrix")
