"""The rules, the methods, and what an audit cannot show."""

from collections.abc import Iterator

from audit.catalog.metrics import Formula, Mean, Quantile, RatioOfSums
from audit.report.blocks import Block, Cell, Facts, Folded, Paragraph, Rows, Table
from audit.words import numbers
from audit.words.names import (
    capital,
    sentences,
)
from audit.words.story import Story
from audit.words.voice import main_metrics

TITLE = "Method"
_GATES = {
    "breach": "any breach",
    "real_gap": "a breach whose gap is real",
    "conclusive_breach": "what is clearly beyond the limit",
    "not_proven": "all that is not clearly within the limit",
}


def blocks(story: Story) -> Iterator[Block]:
    config = story.config
    if config.rules:
        yield _rules(story)
    yield Paragraph(sentences(*_reading(story)))
    yield Paragraph(
        "An audit cannot show what causes a gap, whether the labels are right, how those absent from the "
        "data fare, or whether any legal duty is met."
    )
    for notice in config.report.notices.values():
        yield Paragraph(
            f"{notice.text} ({notice.citation}.)" if notice.citation else notice.text, notice.title
        )
    names = story.result.groups[0].metrics if story.result.groups else ()
    yield Folded(
        "What each metric is",
        [Facts([(capital(m.title), m.definition) for m in map(story.voice.metric, names)])],
    )


def _rules(story: Story) -> Table:
    config, voice, rows = story.config, story.voice, Rows()
    for rule in config.rules:
        terms = "; ".join(numbers.terms(voice, rule, measure) for measure in config.limits(rule))
        own_gate = (
            f"fails {_GATES[config.fail_on(rule)]}" if config.fail_on(rule) != config.gate.fail_on else ""
        )
        name = Cell(
            voice.rule_title(rule.title, rule.metric),
            "" if rule.title == rule.metric else voice.named(rule.metric),
        )
        rows.append(
            [name, Cell(terms, "only warns" if rule.severity == "warn" else own_gate), rule.rationale or ""]
        )
    return Table("", ["Rule", "Limits", "Rationale"], rows, range(3), style="rules", on_paper=None)


def _reading(story: Story) -> Iterator[str]:
    config = story.config
    if any(rule.severity == "fail" for rule in config.rules):
        yield f"The gate fails {_GATES[config.gate.fail_on]}."
    if config.rules and (config.min_group_size > 1 or config.min_denominator > 1):
        yield (
            f"Under {config.min_group_size:,} rows or {config.min_denominator:,} cases, only a significant "
            "gap is judged."
        )
    if config.min_group_share:
        yield f"Groups under {config.min_group_share * 100:g}% of the rows are set aside."
    designs = {"clusters": config.data.cluster, "lists": config.ranking, "pairs": config.data.pair}
    units = next((name for name, is_used in designs.items() if is_used), "rows")
    methods = [name for name, is_used in _methods(story).items() if is_used]
    yield f"Intervals assume independent {units}{': ' if methods else ''}{'; '.join(methods)}."
    if story.ordered:
        yield f"Tests of a limit are one-sided at {(1 - config.confidence) * 50:g}%, with Holm's correction."
    if story.result.beta and any(rule.metric == "f_beta" for rule in config.rules):
        yield f"β is {story.result.beta:.4g}."


def _methods(story: Story) -> dict[str, object]:
    result, config = story.result, story.config
    metrics = [story.voice.metric(rule.metric) for rule in config.rules]
    metrics += main_metrics(config, result.groups[0].metrics if result.groups else ())
    compared = [story.voice.metric(rule.metric) for rule in config.rules if rule.compares_groups]
    fits = {finding.regression.model for finding in result.findings if finding.regression}
    return {
        "Wilson for rates": any(metric.is_rate for metric in metrics),
        "Miettinen-Nurminen for their gaps": any(metric.is_rate for metric in compared),
        "Mantel-Haenszel within strata": any(rule.controls for rule in config.rules) or config.explain,
        "least squares with HC3 errors for adjusted amounts": "linear" in fits or "log_linear" in fits,
        "logistic regression for adjusted rates": "logistic" in fits,
        "binomial ranks for quantiles": any(isinstance(m.estimator, Quantile) for m in metrics),
        "DeLong for AUC": any(metric.name.endswith("auc") for metric in metrics),
        "Student and Welch for means, widened for skew": any(
            isinstance(metric.estimator, Mean) for metric in metrics
        ),
        "the jackknife": config.data.cluster or any(isinstance(m.estimator, RatioOfSums) for m in metrics),
        "seeded redraws for composite figures": any(isinstance(m.estimator, Formula) for m in metrics),
        "Tango for paired decisions": config.champion or config.alternatives or config.data.pair,
        "Mantel-Haenszel weights and the jackknife over lists": any(
            f.within == "list" for f in result.findings
        ),
        "Shapley parts for explanations": config.explain,
        "effective sizes for weights": config.data.weight,
    }
