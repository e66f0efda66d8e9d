"""A grid of findings, in which those outside a limit stand out."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from audit import words
from audit.report import blocks
from audit.report.blocks import Block, Cell, Folded, Rows, Table
from audit.report.features.common import sentences, the_rule
from audit.result.records import Finding, Group
from audit.words import Story
from audit.words.sureness import is_trouble

COLUMNS = 6
ROWS, _ROWS_FOLDED = 20, 200


@dataclass(frozen=True)
class Side:
    """The rows or the columns of a grid."""

    noun: str  # in the plural
    names: Mapping[Any, Cell]  # in their order
    of: Callable[[Finding], Hashable]
    whole: Hashable = None  # it is always shown, and not counted

    def chosen(self, findings: Sequence[Finding], most: int) -> list[Any]:
        """All in their order, or the worst."""
        whole = [self.whole] if self.whole in self.names else []
        if len(self.names) - len(whole) <= most:
            return list(self.names)
        troubled = (self.of(finding) for finding in findings if is_trouble(finding))
        order = dict.fromkeys([*whole, *troubled, *map(self.of, findings), *self.names])
        return [name for name in order if name in self.names][: most + len(whole)]

    def cut(self, kept: Sequence[Any], findings: Sequence[Finding]) -> str:
        if len(kept) == len(self.names):
            return ""
        whole = self.whole in self.names
        left = len({self.of(finding) for finding in findings if is_trouble(finding)} - set(kept))
        return (
            f"{len(kept) - whole:,} of {len(self.names) - whole:,} {self.noun} are shown, worst first."
            + f" Of the others, {left:,} {'has' if left == 1 else 'have'} a figure outside the limit."
            * bool(left)
        )


@dataclass(frozen=True)
class Grid:
    """The findings are of one check, strongest first. A cell that has several shows its worst."""

    story: Story
    title: str
    corner: str
    findings: Sequence[Finding]
    down: Side
    across: Side
    blank: Callable[[Any, Any], Cell]  # for a row and a column that have no finding
    names_step: bool = False

    def blocks(self, printed: bool = True) -> list[Block]:
        if not printed:
            return [Folded(self.title, self._table("", _ROWS_FOLDED))]
        if len(self.down.chosen(self.findings, ROWS)) == len(self.down.names):
            return [self._table(self.title, ROWS)]
        return [
            self._table(self.title, ROWS),
            Folded(f"More {self.down.noun}", self._table("", _ROWS_FOLDED)),
        ]

    def _table(self, title: str, most: int) -> Table:
        findings, down, across = self.findings, self.down, self.across
        cells = {
            (down.of(own[0]), across.of(own[0])): own
            for own in blocks.grouped(findings, lambda f: (down.of(f), across.of(f)))
        }
        heads, columns = down.chosen(findings, most), across.chosen(findings, COLUMNS)
        if down.whole is not None:  # segments have no order of their own, and a page may end among them
            troubled = {down.of(finding) for finding in findings if is_trouble(finding)}
            heads.sort(key=lambda head: (head != down.whole, head not in troubled))
        rows: Rows = [
            [
                down.names[head],
                *(
                    self._cell(cells[head, column]) if (head, column) in cells else self.blank(head, column)
                    for column in columns
                ),
            ]
            for head in heads
        ]
        shown = [
            _worst(cells[head, column]) for head in heads for column in columns if (head, column) in cells
        ]
        cuts = sentences(down.cut(heads, findings), across.cut(columns, findings))
        remark = sentences(
            the_rule(self.story.voice, findings[0]),
            self.names_step and "Each cell shows the group's worst step.",
            _key(shown),
            cuts and f"{cuts} audit.json has them all.",
        )
        names = [self.corner, *(across.names[column].text for column in columns)]
        return Table(title, names, rows, style="heat verdicts", remark=remark, whole=True)

    def _cell(self, findings: Sequence[Finding]) -> Cell:
        voice, finding = self.story.voice, _worst(findings)
        if finding.breach is None:
            return Cell("", words.level(finding).label.lower())
        own, other = voice.pair(finding)
        small = ""
        if finding.measure != "value" and own is not None:
            small = f"{voice.figure(own, finding)} against {voice.figure(other, finding)}"
            small += ", adjusted" if finding.control else ", estimated" * voice.is_estimated(finding)
        if self.names_step:
            small = ", ".join(filter(None, (finding.stage or "start to end", small)))
        if unjudged := sum(f.breach is None for f in findings):
            small += f"; {unjudged:,} not judged"
        text = voice.number(finding.figure, finding, unit=True).replace("standard deviations", "s.d.")
        return Cell(text, small, blocks.tone(finding), symbol=blocks.symbol(finding))


def _worst(findings: Sequence[Finding]) -> Finding:
    """The strongest breach, or else the pass that is nearest to its limit."""
    return next(filter(is_trouble, findings), None) or max(
        findings, key=lambda finding: (finding.breach is not None, finding.excess)
    )


def _key(shown: Sequence[Finding]) -> str:
    marks: dict[str, dict[str, None]] = {}
    for finding in words.by_importance(f for f in shown if f.breach is not None):
        label = words.lower(words.level(finding).label)
        if blocks.tone(finding) == "favour":
            label = "outside the limit in the group's favour"
        elif not is_trouble(finding):
            label = "within the limit"
        elif not finding.conclusive and finding.breach and finding.evidence != "real_gap":
            label = "outside the limit, but not surely"
        marks.setdefault(blocks.symbol(finding), {})[label] = None
    return sentences(*(f"{symbol}\u00a0{words.capital(', or '.join(own))}." for symbol, own in marks.items()))


def uncompared(story: Story, finding: Finding, group: Group | None, is_reference: bool) -> Cell:
    """The cell of a group that has no finding of its own there."""
    if group is None:
        return Cell("", "not shown" if story.result.suppression else "no rows")
    own = (group.classes or {}).get(finding.class_) if finding.class_ else group
    figure = own.metrics.get(finding.metric) if own else None
    small = story.voice.figure(figure.value, finding) if figure and not finding.control else ""
    if is_reference:
        return Cell("reference", small, "muted")
    return Cell("not shown" if story.result.suppression else "not compared", small, "muted")
