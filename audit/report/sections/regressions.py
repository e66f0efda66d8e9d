"""The coefficients behind the adjusted findings."""

from collections.abc import Iterator

from audit.report.blocks import Block, Cell, Folded, Rows, Table
from audit.result.index import grouped
from audit.result.records import Coefficient, Finding
from audit.words import figures, messages
from audit.words.names import label, readable, sentences
from audit.words.story import Story

TITLE = "Regressions"
_PRINTED, _FOLDED = 2, 20
_SCALES = {
    "linear": "Least squares.",
    "log_linear": "Least squares on logarithms: 0.05 is about 5% more.",
    "logistic": "Logistic regression, in log odds.",
}


def blocks(story: Story) -> Iterator[Block]:
    fitted = [f for f in story.ordered if f.regression and f.regression.coefficients and not f.segment]
    fits = grouped(fitted, lambda finding: finding.regression and finding.regression.coefficients)
    for place, findings in enumerate(fits[: _PRINTED + _FOLDED]):
        table = _table(story, findings)
        yield table if place < _PRINTED else Folded(table.title, [table])


def _table(story: Story, findings: list[Finding]) -> Table:
    fit = findings[0].regression
    assert fit
    rows: Rows = [
        [_term(one), figures.amount(one.value), _interval(one.low, one.high)] for one in fit.coefficients
    ]
    odds = [
        f"Odds ratio of {label(f.group)}: {figures.amount(ratio.value)} ({_interval(ratio.low, ratio.high)})."
        for f in findings
        if f.regression and (ratio := f.regression.odds_ratio)
    ]
    kind = "McFadden's R²" if fit.model == "logistic" else "R²"
    remark = sentences(
        _SCALES[fit.model], f"{fit.rows:,} rows. {kind} is {figures.decimal(fit.r2, 2)}.", *odds
    )
    title = sentences(messages.check(findings[0], story.voice), story.voice.place(findings[0]))
    return Table(title, ["Column", "Coefficient", "Interval"], rows, remark=remark, style="narrow")


def _term(coefficient: Coefficient) -> Cell:
    if not coefficient.levels:
        return Cell(coefficient.column)
    level, baseline = (readable(name) if name else "empty" for name in coefficient.levels)
    return Cell(f"{coefficient.column}: {level} against {baseline}")


def _interval(low: float | None, high: float | None) -> str:
    return figures.UNDEFINED if low is None else f"{figures.amount(low)} to {figures.amount(high)}"
