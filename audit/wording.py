"""The sentences that all outputs share."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

from audit import figures, records
from audit.catalog import METRICS, Metric
from audit.config.schema import Config, Measure, Rule
from audit.figures import plural
from audit.records import (
    Cases,
    Change,
    DataFacts,
    EarlierRun,
    Finding,
    Limits,
    Period,
    Reason,
    Subgroup,
    Verdict,
)

MISSING = "(missing)"
VERDICTS = {
    "fail": "Fail",
    "incomplete": "Incomplete",
    "warn": "Warning",
    "waived": "Waived",
    "pass": "Pass",
    "not_judged": "Not judged",
    "none": "No verdict",
}
AGAINST = {"reference": "the named reference", "best": "the best-off group", "rest": "everyone else"}
CHANGES = {"new": "New", "resolved": "Resolved", "continuing": "Continuing", "not_judged": "No longer judged"}
# What the model does to a case with a positive, and with a negative, prediction.
VERBS = {
    "favorable": ("selected", "rejected"),
    "adverse": ("flagged", "cleared"),
    None: ("marked as positive", "marked as negative"),
}
_NEUTRAL = {
    "{selected} {count} of {total} actual positives": "found {count} of {total} actual positives",
    "wrongly {rejected} {count} of {total} actual positives": "missed {count} of {total} actual positives",
}
_RANK = ("fail", "warn", "waived", "pass", "not_judged")
_USUAL = (
    *("selection_rate", "recall", "false_positive_rate", "precision", "auc", "accuracy", "f1", "macro_f1"),
    *("average_precision", "mean_score", "mae", "rmse", "r2", "mean_error", "mean_prediction", "mean_label"),
)
Group = Mapping[str, str | None]


def group_name(group: Group) -> str:
    if None in group.values():
        return MISSING
    return ", ".join(map(str, group.values())) or "Everyone"


def grouping_name(attributes: Iterable[str]) -> str:
    return " × ".join(attributes) or "the whole data set"


def where(group: Group) -> str:
    if None in group.values():
        return f"where {' or '.join(group)} is missing"
    return (
        "where " + " and ".join(f"{name} is {value}" for name, value in group.items()) if group else "overall"
    )


def rule_title(name: str, metric: str) -> str:
    return METRICS[metric].title if name == metric else name


def measure_title(metric: str, measure: str) -> str:
    return METRICS[metric].title + ("" if measure == "value" else f" {measure}")


def some(parts: Sequence[str], most: int) -> str:
    return "; ".join(parts[:most]) + (f"; and {len(parts) - most:,} more" if len(parts) > most else "")


def subject(finding: Finding) -> str:
    """What a finding is about, in a few words."""
    title = measure_title(finding.metric, finding.measure)
    title = title if finding.rule == finding.metric else f"{finding.rule} ({_lower(title)})"
    return f"{title}{f' of class {finding.class_}' if finding.class_ else ''} {where(finding.group)}"


def value(finding: Finding) -> str:
    return figures.figure(
        finding.figure, METRICS[finding.metric], finding.measure, (finding.limits.min, finding.limits.max)
    )


def interval(finding: Finding) -> str:
    if finding.low is None:
        return figures.UNDEFINED
    ends = (finding.low, float("inf") if finding.high is None else finding.high)
    limits = (finding.limits.min, finding.limits.max)
    return " to ".join(figures.figure(end, METRICS[finding.metric], finding.measure, limits) for end in ends)


def value_and_interval(finding: Finding | None) -> str:
    if finding is None:
        return "no finding"
    text = value(finding) + figures.unit(METRICS[finding.metric], finding.measure) * (
        finding.figure is not None
    )
    return text if finding.low is None else f"{text} ({interval(finding)})"


def allowed(limits: Limits, metric: str, measure: str) -> str:
    low, high = (
        end if end is None else figures.limit(end, METRICS[metric], measure)
        for end in (limits.min, limits.max)
    )
    unit = figures.unit(METRICS[metric], measure).removesuffix("s" * ((high or low) == "1"))
    if measure == "difference":
        return f"within ±{high}{unit}"
    return (f"{low} to {high}" if low and high else f"at least {low}" if low else f"at most {high}") + unit


def measure_terms(rule: Rule, measure: Measure) -> str:
    low, high = rule.limits[measure]
    terms = allowed(Limits(min=low, max=high), rule.metric, measure)
    if measure == "value":
        return terms
    terms = f"{measure} {terms}" + (f", within {rule.control}" if rule.control else "")
    if measure == "ratio" and rule.ignore_gap_below:
        terms += f", unless the gap is under {_gap(rule.ignore_gap_below, rule.metric)}"
    return terms


def certainty(finding: Finding) -> str:
    if finding.conclusive:
        return "conclusive"
    settle = f": about {finding.rows_needed:,} rows would settle it" if finding.rows_needed else ""
    return f"could be chance{settle}"


def message(finding: Finding, config: Config, not_judged: Reason | None) -> str:
    """The finding as sentences: its counts, its figure against the limit, and how sure that is."""
    sentences = [_counts(finding, config)]
    metric, limits = METRICS[finding.metric], finding.limits
    if finding.figure is not None:
        terms = allowed(limits, finding.metric, finding.measure)
        within = f" within {finding.control}" if finding.control else ""
        shown = (
            "unbounded" if finding.value is None else value(finding) + figures.unit(metric, finding.measure)
        )
        stated = f"{measure_title(finding.metric, finding.measure)}{within} is {shown}; it"
        sentences.append(f"{'It' if finding.measure == 'value' else stated} should be {terms}.")
    if not_judged:
        sentences.append(f"Not judged: {_why_not_judged(finding, config, not_judged)}.")
    else:
        if finding.ignore_gap_below and not finding.breach and finding.excess > 1e-12:
            sentences.append(
                f"The gap is under {_gap(finding.ignore_gap_below, finding.metric)}, so it is no breach."
            )
        if finding.conclusive:
            sentences.append(f"This {'breach' if finding.breach else 'pass'} is conclusive.")
        else:
            passes = "This pass" if finding.verdict == "pass" else "It is within the limits, but that"
            sentences.append(f"{'This breach' if finding.breach else passes} {certainty(finding)}.")
    sentences.append(_consequence(finding, config))
    return " ".join(filter(None, sentences))


def headline(verdict: Verdict, findings: Sequence[Finding]) -> str:
    """One or two sentences of why."""
    count = Counter[str](finding.verdict for finding in findings)
    total, fails = plural(len(findings), "check"), count["fail"]
    others = {"warn": "with a warning", "waived": "waived", "not_judged": "not judged"}
    rest = ", ".join(f"{count[kind]:,} {words}" for kind, words in others.items() if count[kind])
    if verdict == "fail":
        sure = sum(1 for finding in findings if finding.verdict == "fail" and finding.conclusive)
        if fails <= 2 and sure in (0, fails):
            certain = {(1, 0): "It is not", (1, 1): "It is", (2, 0): "Neither is", (2, 2): "Both are"}[
                fails, sure
            ]
        else:
            certain = (
                "Not one is"
                if not sure
                else "All are"
                if sure == fails
                else f"{sure:,} of them {'is' if sure == 1 else 'are'}"
            )
        return f"{fails:,} of {total} {'fails' if fails == 1 else 'fail'}. {certain} conclusive."
    if verdict == "incomplete":
        return "The data could not answer the question, so this is not a pass."
    tally = (
        f"{count['pass']:,} of {total} "
        f"{'passes' if count['pass'] == 1 else 'pass'}{f' ({rest})' if rest else ''}."
    )
    if verdict == "none":
        return f"No rule can fail this audit. {tally if findings else 'It only describes the groups.'}"
    unsure = sum(1 for finding in findings if finding.verdict == "pass" and not finding.conclusive)
    if not count["pass"]:
        return tally
    if count["pass"] == 1:
        return f"{tally} The pass {'could be chance' if unsure else 'is conclusive'}."
    some = "Each pass" if unsure == count["pass"] else f"{unsure:,} of the passes"
    return f"{tally} {some} could be chance." if unsure else f"{tally} Every pass is conclusive."


def by_importance(findings: Iterable[Finding]) -> list[Finding]:
    """Failures first. Among them the conclusive ones, then by the cases affected."""
    return sorted(
        findings,
        key=lambda f: (_RANK.index(f.verdict), not (f.breach and f.conclusive), -f.affected, -f.excess),
    )


def concerns(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in by_importance(findings) if finding.verdict in ("fail", "warn", "waived")]


def dates(data: DataFacts | EarlierRun) -> str:
    """The window or, with none, the span of the data, as a clause. Both days are included."""
    first, last = data.since, data.until and data.until - timedelta(days=1)
    if isinstance(data, DataFacts) and not (first or last):
        first, last = data.first_date, data.last_date
    return (f" from {first}" if first else "") + (f" through {last}" if last else "")


def main_metrics(config: Config, whole: records.Group) -> list[Metric]:
    """The metrics of a group's table: those that the config chose, or the rules' own and the usual ones."""
    ruled = [rule.metric for rule in config.rules if not METRICS[rule.metric].is_share]
    names = [
        name for name in dict.fromkeys(config.report.metrics or (*ruled, *_USUAL)) if name in whole.metrics
    ]
    if config.report.metrics:
        return [METRICS[name] for name in names]
    # Two names for one rate, such as recall and opportunity_rate, would be one column twice.
    unique = {METRICS[name].rate(config.positive_is) or name: name for name in reversed(names)}
    names = [name for name in names if name in ruled or name in unique.values()]
    return [METRICS[name] for name in names[: max(6, len(set(ruled)))]]


def exclusions(excluded: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} with no {why.removeprefix('missing_')}" for why, n in excluded.items())


def change_remark(change: Change) -> str:
    """What a reader could not tell from the two figures."""
    if change.before and change.after and change.before.limits != change.after.limits:
        return "The limits changed."
    if change.after is None:
        return (
            "It is now the best-off group." if change.change == "resolved" else "Its group or rule is gone."
        )
    return ""


def changes_summary(changes: Sequence[Change]) -> str:
    count = Counter[str](change.change for change in changes)
    parts = [f"{count[kind]:,} {words.lower()}" for kind, words in CHANGES.items() if count[kind]]
    return f"Breaches: {', '.join(parts)}." if parts else "Neither run has a breach."


def trend_summary(periods: Sequence[Period], config: Config) -> str:
    """A pass over the whole span can hide a gap that is opening."""
    if not (breached := [period.period for period in periods if any(f.breach for f in period.findings)]):
        return ""
    sure = sum(any(f.breach and f.conclusive for f in period.findings) for period in periods)
    return (
        f"There is a breach in {len(breached):,} of {plural(len(periods), config.trend or 'period')} "
        f"({'the latest: ' * (len(breached) > 6)}{', '.join(breached[-6:])}), "
        f"{f'conclusive in {sure:,}' if sure else 'and each could be chance'}. "
        "Periods do not affect the verdict."
    )


def subgroup_message(subgroup: Subgroup, metric: str) -> str:
    return (
        f"{METRICS[metric].title} is {figures.percent(subgroup.value)} {where(subgroup.group)} "
        f"({subgroup.cases.count:,} of {subgroup.cases.total:,}), against "
        f"{figures.percent(subgroup.rest_value)} for everyone else."
    )


def _lower(title: str) -> str:
    return (
        title[0].lower() + title[1:]
        if title[1].islower() and not title.startswith(("Matthews", "Brier"))
        else title
    )


def _gap(size: float, metric: str) -> str:
    return allowed(Limits(min=None, max=size), metric, "difference").removeprefix("within ±")


def _counts(finding: Finding, config: Config) -> str:
    metric, rate = METRICS[finding.metric], METRICS[finding.metric].rate(config.positive_is)
    near = (finding.limits.min, finding.limits.max) if finding.measure == "value" else ()

    def shown(number: float | None) -> str:
        unit = figures.unit(metric, "value") + " weighted" * bool(config.data.weight)
        return figures.figure(number, metric, "value", near) + unit

    def counted(number: float, cases: Cases) -> str:
        return (
            shown(number)
            if cases.count is None or metric.is_share
            else f"{cases.count:,} of {cases.total:,} ({shown(number)})"
        )

    start = where(finding.group)
    start = f"For class {finding.class_}, {start}" if finding.class_ else start[0].upper() + start[1:]
    if finding.group_value is None:
        return (
            f"{start}, {_lower(metric.title)} is undefined ({metric.undefined if finding.n else 'no rows'})."
        )
    if rate:
        words, (selected, rejected) = rate.words, VERBS[config.positive_is]
        for general, plain in _NEUTRAL.items() if config.positive_is is None else ():
            words = words.replace(general, plain)
        counts = {"count": f"{finding.cases.count:,}", "total": f"{finding.cases.total:,}"}
        own = f"{words.format(selected=selected, rejected=rejected, **counts)} ({shown(finding.group_value)})"
    else:
        basis = (
            f"{finding.n:,} of {plural(finding.cases.total, 'row')}"
            if metric.is_share
            else plural(finding.n, "row")
        )
        own = f"{_lower(metric.title)} is {shown(finding.group_value)} ({basis})"
    if finding.reference_value is None or finding.reference_cases is None:
        return f"{start}, {own}."
    other = group_name(finding.reference) if finding.reference else "everyone else"
    return f"{start}, {own}, against {counted(finding.reference_value, finding.reference_cases)} for {other}."


def _why_not_judged(finding: Finding, config: Config, reason: Reason) -> str:
    if reason == "set_aside":
        return f"the group is under {config.min_group_share * 100:g}% of the rows, and is set aside"
    if reason == "missing_group":
        return "rows with no known group are only shown"
    if reason == "too_small":
        if finding.n < config.min_group_size:
            return f"the group has {plural(finding.n, 'row')}, and the floor is {config.min_group_size:,}"
        if finding.cases.total < config.min_denominator:
            return (
                f"the figure rests on {plural(finding.cases.total, 'case')}, and the floor is "
                f"{config.min_denominator:,}"
            )
        return (
            "no group is large enough to compare it with"
            if finding.against == "best"
            else "the reference is too small"
        )
    if finding.group_value is None:
        return "there is no figure"
    if finding.reference_value is None:
        return "there is no figure to compare it with"
    if finding.control:
        return f"within {finding.control} there is nothing to compare"
    return (
        "the ratio of a negative figure means nothing"
        if min(finding.group_value, finding.reference_value) < 0
        else "both figures are zero"
    )


def _consequence(finding: Finding, config: Config) -> str:
    if finding.waiver is not None:
        waiver = config.waivers[finding.waiver]
        return f"Waived until {waiver.expires} by {waiver.approved_by}: {waiver.reason.strip().rstrip('.')}."
    if finding.verdict == "fail":
        return "" if finding.breach else "The gate accepts only a conclusive pass."
    warnings: dict[Reason | None, str] = {
        "missing_group": "The missing group can only warn.",
        "severity": "This rule only warns.",
        "not_conclusive": "The gate fails only a conclusive breach.",
        "baseline": "The baseline has this breach too, and it is no worse than allowed.",
    }
    return warnings[finding.reason] if finding.verdict == "warn" else ""
