"""The starter rules: one for each way in which a group can be harmed."""

from collections.abc import Iterator

import numpy as np

from audit.starter import names
from audit.starter.draft import Draft
from audit.starter.profile import Numbers, Profile, paired
from audit.starter.spelling import items

_FLOOR = 30
# A ratio of 0.8 would allow a fifth less pay, or a loan at 7.5% beside one at 6%.
_AMOUNT_LIMITS = {"pay": "min_ratio: 0.95", "price": "max_smd: 0.3, side: worse"}
_EITHER_WAY = "min_ratio: 0.8, max_ratio: 1.25, against: rest"


def starter_rules(draft: Draft) -> Iterator[tuple[str, str]]:
    """What goes between each rule's braces, and a word on it."""
    labelled, decides = bool(draft.label), draft.decides
    if draft.outcome:
        name = draft.outcome[0]
        yield (
            f"metric: {name}, {_AMOUNT_LIMITS.get(name, 'max_ratio: 1.25')}",
            "no group fares much worse than the best",
        )
    elif draft.task == "regression" and labelled and decides:
        yield "metric: mae, max_ratio: 1.25", "errors are about as large in every group"
    elif draft.task == "regression":
        yield (
            f"metric: mean_{'prediction' if decides else 'label'}, {_EITHER_WAY}",
            "groups get about as much",
        )
    elif draft.task == "multiclass" and labelled and decides:
        yield "metric: accuracy, min_ratio: 0.8", "the model is right about as often in every group"
    elif not decides:
        yield _prevalence(draft), "positives are about as common in every group"
    elif draft.task == "multiclass":
        yield (
            f"metric: selection_rate, {_EITHER_WAY}, ignore_gap_below: 0.02",
            "each class is given about as often",
        )
    else:
        yield from _binary(draft)


def _prevalence(draft: Draft) -> str:
    limits = {"favorable": "min_ratio: 0.8", "adverse": "max_ratio: 1.25"}
    positive_is = draft.positive_is if draft.task == "binary" else None
    return f"metric: prevalence, {limits.get(positive_is or '', _EITHER_WAY)}"


def _binary(draft: Draft) -> Iterator[tuple[str, str]]:
    positive_is = draft.positive_is
    # Where the direction is known, only the mistake that harms the person is a finding.
    if draft.label and positive_is != "adverse":
        yield "metric: recall, min_ratio: 0.8", "actual positives are found about as often in every group"
    if draft.label and positive_is != "favorable":
        gap = _gap_that_matters(draft)
        yield (
            f"metric: false_positive_rate, max_ratio: 1.25, ignore_gap_below: {gap}",
            "false alarms are about as rare",
        )
    is_decision = bool(draft.prediction and draft.prediction.named(names.DECISION))
    if positive_is:
        yield "metric: favorable_rate, min_ratio: 0.8", "the four-fifths rule"
        if positive_is == "adverse" and not draft.label:
            # Where 2% of one group is flagged and 10% of another, both are nearly always cleared.
            yield (
                "metric: selection_rate, max_ratio: 1.25, ignore_gap_below: 0.01",
                "and no group is flagged more",
            )
    elif not draft.label or draft.label_is_doubtful or is_decision:
        yield f"metric: selection_rate, {_EITHER_WAY}", "positives are about as common in every group"
        if masked := masked_gaps(draft):
            rule = f"name: against the highest, metric: selection_rate, min_ratio: 0.8, by: {items(masked)}"
            yield rule, "the reference is the group with most positives"
    if draft.score and draft.label:
        yield (
            "metric: auc, max_difference: 0.05",
            "the score ranks about as well in every group",
        )


def _gap_that_matters(draft: Draft) -> float:
    """A quarter of the overall false positive rate, from one point to five."""
    if "prediction" not in draft.answers:
        return 0.02
    truth, decided = paired(draft.answers["label"].values, draft.answers["prediction"].values)
    rate = decided[truth == 0].sum() / max((truth == 0).sum(), 1)
    return round(min(0.05, max(0.01, float(rate) / 4)), 2)


def _tallies(draft: Draft, groups: Profile, answers: Numbers) -> tuple[Numbers, Numbers]:
    """Each group's positives and rows, scaled from the sample to the file."""
    known = (groups.codes >= 0) & ~np.isnan(answers)
    scale = draft.total / len(answers)
    codes = groups.codes[known]
    positives, rows = (np.bincount(codes, each, len(groups)) * scale for each in (answers[known], None))
    return positives.astype(np.float64), rows.astype(np.float64)


def masked_gaps(draft: Draft) -> dict[str, str]:
    """The highest group of each attribute with a gap that `against: rest` would miss.

    With no `positive_is` there is no best group, and two groups that are both low are in each other's rest.
    """
    prediction = draft.answers.get("prediction")
    if not prediction or draft.label or draft.positive_is:
        return {}
    masked = {}
    for name, groups in draft.groups.items():
        positives, rows = _tallies(draft, groups, prediction.values)
        judged = np.flatnonzero(rows >= _FLOOR)
        if len(judged) > 2:
            rates = positives[judged] / rows[judged]
            rests = (positives.sum() - positives[judged]) / (rows.sum() - rows[judged])
            if rates.min() < 0.8 * rates.max() and (rates >= 0.8 * rests).all():
                masked[name] = list(groups.spelled.values())[judged[rates.argmax()]]
    return masked
