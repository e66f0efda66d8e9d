"""Notes: what a reader should know before trusting the figures."""

from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np

from audit import wording
from audit.config.schema import Config
from audit.figures import percent, plural
from audit.gate.checks import Check
from audit.gate.findings import Outcome
from audit.records import Group, Note
from audit.tally.sums import Tally
from audit.text import listing, quoted, skeleton

Notes = Iterator[tuple[str, str]]
_RARE_CLASS = 0.1


def find_notes(
    config: Config, tally: Tally, groups: Sequence[Group], outcomes: Sequence[Outcome], today: date
) -> list[Note]:
    found = [*_rows(config, tally, groups[0]), *_names(config, tally), *_labels(config, tally, groups)]
    found += [*_sizes(config, tally, outcomes), *_comparisons(outcomes), *_waivers(config, outcomes, today)]
    return [Note(code=code, message=message) for code, message in dict.fromkeys(found)]


def _rows(config: Config, tally: Tally, whole: Group) -> Notes:
    if tally.excluded:
        reasons = wording.exclusions(tally.excluded)
        (name, group), (lost, of) = max(
            tally.excluded_from.items(), key=lambda item: item[1][0] / item[1][1], default=(("", ""), (0, 1))
        )
        worst = f" The largest loss is where {name} is {group}: {lost:,} of {of:,}." if lost else ""
        yield (
            "rows_excluded",
            f"{tally.rows - tally.rows_used:,} of {plural(tally.rows, 'row')} could not be used: "
            f"{reasons}.{worst}",
        )
    if config.label and whole.labelled < whole.n:
        yield (
            "unlabelled_rows",
            (
                f"{whole.n - whole.labelled:,} of {plural(whole.n, 'row')} had no label. "
                "They count toward the metrics that "
                "need none. "
                "The other metrics describe the labelled rows only, which may differ from the rest."
            ),
        )
    for name in config.attributes:
        grouping = tally.groupings[name,]
        if n := int(grouping.n[~grouping.known].sum()):
            yield (
                "missing_attribute",
                f"{name} is missing for {plural(n, 'row')} ({percent(n / whole.n)}), shown as "
                f"{wording.MISSING}.",
            )
    selected = whole.metrics["selection_rate"].value if "selection_rate" in whole.metrics else None
    if selected in (0, 1):
        yield (
            "one_decision",
            f"Every row is predicted {'positive' if selected else 'negative'}, so no group can be selected "
            "more often than another.",
        )
    for column in tally.never_positive if tally.rows else ():
        yield (
            "positive_not_seen",
            f"No row of {quoted(column)} has the value that is named as positive. Check its spelling.",
        )
    if tally.skipped_files:
        yield (
            "files_skipped",
            "These files in the folder are not data files, and were not read: "
            f"{listing(tally.skipped_files)}.",
        )


def _names(config: Config, tally: Tally) -> Notes:
    for name, groups in tally.dimensions.items():
        if groups.merged:
            merges = [f"{listing(texts, 4)} as {quoted(group)}" for group, texts in groups.merged.items()]
            yield "spellings_merged", f"Spellings of {name} were counted together: {wording.some(merges, 5)}."
        alike: dict[str, list[str]] = {}
        for group in groups.names if not config.options_of(name).bins else ():
            # In a number, a point or a minus sign is no slip.
            alike.setdefault(group if skeleton(group).isdecimal() else skeleton(group), []).append(group)
        if similar := [listing(names, 4) for names in alike.values() if len(names) > 1]:
            yield (
                "similar_groups",
                (
                    f"These groups of {name} differ only in punctuation, spaces or accents: "
                    f"{wording.some(similar, 5)}. "
                    "If they are one group, merge them in the attribute's values."
                ),
            )


def _labels(config: Config, tally: Tally, groups: Sequence[Group]) -> Notes:
    whole = groups[0]
    if config.task == "regression" or whole.baseline_accuracy is None:
        return
    labels = tally.groupings[()].sums.counts.weight[0, :-1].sum(axis=1)
    names = [f"labelled {quoted(name)}" for name in tally.classes] or ["actual negatives", "actual positives"]
    share, rarest = min(zip((labels / labels.sum()).tolist(), names, strict=False))
    if share < _RARE_CLASS:
        yield (
            "imbalanced_labels",
            (
                f"Only {percent(share)} of the labelled rows are {rarest}. "
                "Always guessing the commonest label is right "
                f"{percent(whole.baseline_accuracy)} of the time. "
                "Accuracy can hide how a rare class fares, so read recall and precision."
            ),
        )
    accuracy = whole.metrics["accuracy"].value if "accuracy" in whole.metrics else None
    if accuracy is not None and accuracy <= whole.baseline_accuracy + 1e-12:
        yield (
            "no_better_than_baseline",
            (
                f"The model's accuracy, {percent(accuracy)}, is no better than the baseline of always "
                "guessing the "
                f"commonest label, {percent(whole.baseline_accuracy)}."
            ),
        )
    gaps = []
    for attributes in config.groupings:
        known = [
            g for g in groups if tuple(g.group) == attributes and None not in g.group.values() and g.labelled
        ]
        for class_ in tally.classes or [None]:
            rates = [(g.classes[class_] if g.classes and class_ else g).metrics["prevalence"] for g in known]
            defined = [(rate, g) for rate, g in zip(rates, known, strict=True) if rate.value is not None]
            high = max(defined, key=lambda pair: pair[0].low or 0, default=None)
            low = min(defined, key=lambda pair: pair[0].high or 0, default=None)
            if high and low and (high[0].low or 0) > (low[0].high or 0):
                ends = [f"{percent(rate.value)} {wording.where(g.group)}" for rate, g in (high, low)]
                gaps.append(
                    f"Prevalence{f' of {quoted(class_)}' if class_ else ''} is {ends[0]}, and {ends[1]}."
                )
    if gaps:
        yield (
            "base_rates_differ",
            (
                f"{gaps[0]} Where prevalence differs, a model that errs cannot have both equal error rates "
                "and equal "
                "precision, so choose the metric that matches the harm."
            ),
        )


def _sizes(config: Config, tally: Tally, outcomes: Sequence[Outcome]) -> Notes:
    small = {
        g.attributes: g.known & (g.n > 0) & (g.n < config.min_group_size)
        for g in tally.groupings.values()
        if g.attributes
    }
    for check in (outcome.check for outcome in outcomes if outcome.check.grouping.attributes):
        small[check.grouping.attributes] |= (
            ~check.own.meets_floors & check.grouping.known & (check.grouping.n > 0)
        )
    names = [
        f"{wording.group_name(tally.groupings[attributes].group(index))} "
        f"({plural(int(tally.groupings[attributes].n[index]), 'row')})"
        for attributes, mask in small.items()
        for index in np.flatnonzero(mask).tolist()
    ]
    if names:
        yield (
            "small_groups",
            (
                f"{plural(len(names), 'group')} under the size floors "
                f"({plural(config.min_group_size, 'row')}, and "
                f"{plural(config.min_denominator, 'case')} behind a figure) can be judged only on a "
                f"conclusive breach: {wording.some(names, 5)}."
            ),
        )


def _comparisons(outcomes: Sequence[Outcome]) -> Notes:
    breached = {
        (o.check.rule.title, o.check.grouping.attributes)
        for o in outcomes
        if any(f.breach for f in o.findings if None not in f.group.values())
    }
    for outcome in outcomes:
        check = outcome.check
        rule, grouping, direction = check.rule, check.grouping, check.direction
        if check.against in ("reference", "rest") and (rule.title, grouping.attributes) not in breached:
            # With no known better side, the side that the rule limits is taken to be the worse one.
            for better in (direction,) if direction else [-side for side in check.limits]:
                best = Check(rule.model_copy(update={"against": "best"}), check.measure, check.sample, better)
                if (
                    len(hidden := np.flatnonzero((best.breached_side != 0) & best.eligible))
                    and best.reference is not None
                ):
                    worst = hidden[np.argmin(better * best.value[hidden])]
                    names = [wording.group_name(grouping.group(index)) for index in (worst, best.reference)]
                    yield (
                        "reference_hides_gap",
                        (
                            f"The rule {quoted(wording.rule_title(rule.title, rule.metric))} passes "
                            f"{wording.grouping_name(grouping.attributes)} against "
                            f"{'its named reference' if check.against == 'reference' else 'the rest'}, but "
                            f"{names[0]} would "
                            f"breach it against {names[1]}. Consider comparing with the best-off group."
                        ),
                    )
                    break
        if check.own.control and check.theirs is not None:
            crude = check.own.figures.value - check.other.figures.value[check.theirs]
            for index in np.flatnonzero(outcome.evidence.judged & (crude * check.difference.value < -1e-18))[
                :3
            ].tolist():
                first, second = ("lower", "higher") if crude[index] < 0 else ("higher", "lower")
                yield (
                    "simpsons_paradox",
                    (
                        f"{check.metric.title} is {first} {wording.where(grouping.group(index))} overall, "
                        f"but {second} within "
                        f"{check.own.control} (Simpson's paradox). "
                        f"The groups are spread differently over {check.own.control}, "
                        "which may itself deserve a look."
                    ),
                )


def _waivers(config: Config, outcomes: Sequence[Outcome], today: date) -> Notes:
    used = {finding.waiver for outcome in outcomes for finding in outcome.findings}
    for index, waiver in enumerate(config.waivers):
        subject = f"The waiver of {quoted(waiver.rule)}" + (
            f" for {wording.group_name(waiver.group)}" if waiver.group else ""
        )
        if waiver.expires < today:
            yield "waiver_expired", f"{subject} expired after {waiver.expires}. Renew it or remove it."
        elif index not in used:
            yield (
                "waiver_unused",
                f"{subject} covers no failing finding. Check its group and up_to, or remove it.",
            )
