"""Confusion matrices, side by side with the overall one."""

from collections.abc import Iterator, Sequence

from audit import wording
from audit.records import Group
from audit.report.views.blocks import Block, Cell, Matrices, Part, Table, cut_line
from audit.result import Result

_CLASSES = 10
_ERRORS = {
    "favorable": "A false negative was rejected in error. A false positive was selected in error.",
    "adverse": "A false positive was flagged in error. A false negative was cleared in error.",
    None: "A false negative is an actual positive that the model missed. A false positive is a false alarm.",
}


def blocks(result: Result, part: Part) -> Iterator[Block]:
    whole = result.groups[0]
    if whole.counts:
        groups, remark = part.some(7 if len(part.attributes) > 1 else 11)
        caption = f"Labels in rows, predictions in columns. {_ERRORS[result.config.positive_is]}"
        tables = [_binary(result, group) for group in (whole, *groups)]
        yield Matrices("Confusion matrices", caption, tables, _abreast(whole, 2), remark)
    elif whole.confusion and whole.classes:
        classes = list(whole.classes)
        commonest = sorted(range(len(classes)), key=lambda index: -sum((whole.confusion or ())[index]))
        shown = sorted(commonest[:_CLASSES])
        abreast = _abreast(whole, len(shown))
        groups, remark = part.some(max(3 * abreast - 1, 3))
        if len(shown) < len(classes):
            remark += " " + cut_line(len(shown), len(classes), "classes", "the commonest")
        tables = [_multiclass(group, classes, shown) for group in (whole, *groups)]
        caption = "Labels in rows, predictions in columns. Right predictions lie on the diagonal."
        yield Matrices("Confusion matrices", caption, tables, abreast, remark)


def _abreast(whole: Group, classes: int) -> int:
    """As many as leave each count its room, on a page that is about a hundred digits wide."""
    return min(max(100 // ((classes + 1) * max(len(f"{whole.n:,}") + 1, 8)), 1), 4)


def _row(head: str, counts: Sequence[int], words: Sequence[str], total: int) -> list[Cell | str]:
    return [
        head,
        *(
            Cell(f"{n:,}", small, shade=n / total if total else None)
            for n, small in zip(counts, words, strict=True)
        ),
    ]


def _binary(result: Result, group: Group) -> Table:
    assert group.counts
    c, positive_is = group.counts, result.config.positive_is
    columns = (
        [verb.capitalize() for verb in wording.VERBS[positive_is]]
        if positive_is
        else ["Pred. pos.", "Pred. neg."]
    )
    rows = [
        _row("Positive", (c.tp, c.fn), ("right", "false neg."), c.tp + c.fn),
        _row("Negative", (c.fp, c.tn), ("false pos.", "right"), c.fp + c.tn),
    ]
    return Table(wording.group_name(group.group), ["Actual", *columns], rows, style="matrix")


def _multiclass(group: Group, classes: Sequence[str], shown: Sequence[int]) -> Table:
    assert group.confusion
    rows = [
        _row(classes[i], [group.confusion[i][j] for j in shown], [""] * len(shown), sum(group.confusion[i]))
        for i in shown
    ]
    return Table(
        wording.group_name(group.group), ["Actual", *(classes[j] for j in shown)], rows, style="matrix"
    )
