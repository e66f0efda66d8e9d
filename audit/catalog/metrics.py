"""The table of metrics: name, formula, direction and plain words."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Literal, NamedTuple

# Rows with no label fall in `un` and `up`, by their prediction.
CELLS = ("tn", "fp", "fn", "tp", "un", "up")
_LABELLED = "tn fp fn tp"
_ALL = "tn fp fn tp un up"


class Rate(NamedTuple):
    """Some cells, over those and some more."""

    numerator: str
    denominator: str


class Confusion(NamedTuple):
    """What a formula sees. The cells are arrays: the observed ones, or posterior draws of them."""

    tn: Any
    fp: Any
    fn: Any
    tp: Any
    beta: float
    mostly_positive: Any  # as observed, also in a draw: a moving baseline gives 80% coverage


class Formula(NamedTuple):
    """Any other function of the confusion matrix."""

    of: Callable[[Confusion], Any]


class Mean(NamedTuple):
    """The mean of a variable of `audit.tally.variables`."""

    variable: str
    root: bool = False  # the square root of that mean
    unit_interval: bool = False  # the variable runs from 0 to 1, and is often near an end


class RatioOfSums(NamedTuple):
    """The sum of a variable's first term over the sum of its second."""

    variable: str


class Quantile(NamedTuple):
    """The value that a share of the rows lie below."""

    variable: str
    share: float


class Special(NamedTuple):
    """An estimator of its own in `audit.stats.groups`, with the variables that it needs."""

    name: str
    variables: tuple[str, ...] = ()


Estimator = Rate | Formula | Mean | RatioOfSums | Quantile | Special
TASKS = ("binary", "multiclass", "regression")


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    definition: str
    estimator: Estimator
    better: Literal["higher", "lower", "outcome", "neither"]
    needs: tuple[str, ...] = ("label", "decision")  # what the config must give
    tasks: tuple[str, ...] = ("binary",)
    aliases: tuple[str, ...] = ()
    undefined: str = "no labelled rows"
    bounds: tuple[float, float] = (0, 1)
    signed: bool = False  # negative in ordinary use, so a ratio of it means nothing
    when_adverse: Rate | None = None
    unit: str | None = None
    cap: float | None = None
    is_outcome: bool = False
    bands: int | None = None
    of_lists: Literal["items", "users"] | None = None  # whose groups a figure of a ranking is about
    when_ruled: bool = False  # given only for overlapping groups, or where a rule asks for it

    @property
    def variables(self) -> tuple[str, ...]:
        """The variables whose sums the tally must keep for it."""
        if isinstance(self.estimator, Mean | RatioOfSums | Quantile):
            return (self.estimator.variable,)
        return self.estimator.variables if isinstance(self.estimator, Special) else ()

    @property
    def outputs(self) -> tuple[str, ...]:
        """What it reads of a model's output: "decision", "score", or an outcome such as "outcome pay"."""
        if self.is_outcome:
            return self.variables
        return tuple(need for need in self.needs if need in ("decision", "score", "abstention"))

    @property
    def is_share(self) -> bool:
        return self.name in ("share", "representation")

    @property
    def is_rate(self) -> bool:
        return isinstance(self.estimator, Rate)

    @property
    def is_mean(self) -> bool:
        """A plain average over rows, which can be compared within strata."""
        return isinstance(self.estimator, Mean) and not self.estimator.root

    @property
    def is_amount(self) -> bool:
        """Whether it is in the unit of a regression's label."""
        return self.tasks == ("regression",) and isinstance(self.estimator, Mean)

    @property
    def is_jackknifed(self) -> bool:
        """A quotient of two sums, which has an interval where rows are clustered."""
        return isinstance(self.estimator, Rate | Mean | RatioOfSums)

    @property
    def reads_histograms(self) -> bool:
        """Whether it needs the histograms of the scores."""
        return self.name in ("auc", "average_precision", "bpsn_auc", "bnsp_auc")

    @property
    def is_per_class(self) -> bool:
        """Whether a multiclass audit has this metric for each class against the rest."""
        return isinstance(self.estimator, Rate | Formula) and "abstention" not in self.needs

    @property
    def is_percentage(self) -> bool:
        shares = ("share", "balanced_accuracy", "accuracy_gain", "flip_rate", "top_k_rate", "recall_at_k")
        return self.is_rate or self.name in shares

    def rate(self, positive_is: str | None) -> Rate | None:
        if self.when_adverse and positive_is == "adverse":
            return self.when_adverse
        return self.estimator if isinstance(self.estimator, Rate) else None


def _f_score(c: Confusion, beta: float) -> Any:
    return (1 + beta**2) * c.tp / ((1 + beta**2) * c.tp + beta**2 * c.fn + c.fp)


def _mcc(c: Confusion) -> Any:
    spread = ((c.tp + c.fp) * (c.tn + c.fn)) ** 0.5 * ((c.tp + c.fn) * (c.tn + c.fp)) ** 0.5
    return (c.tp * c.tn - c.fp * c.fn) / spread


def _accuracy_gain(c: Confusion) -> Any:
    gained = c.mostly_positive * (c.tn - c.fn) + ~c.mostly_positive * (c.tp - c.fp)
    return gained / (c.tn + c.fp + c.fn + c.tp)


_RECALL = Rate("tp", "tp fn")
_SPECIFICITY = Rate("tn", "tn fp")
_SELECTION = Rate("tp fp up", _ALL)
_NO_POSITIVES, _NO_NEGATIVES = "no actual positives", "no actual negatives"
_ONE_CLASS = "needs both actual positives and actual negatives"
_IRRELEVANT = "no list has a relevant item"
_ANY = (-inf, inf)

# fmt: off
_TABLE = (
    Metric("share", "Share of rows", "The group's part of the rows used.",
           Special("share"), "neither", needs=(), tasks=TASKS, undefined="no rows"),
    Metric("representation", "Representation",
           "The group's part of the rows whose group is known, over its part of the population. "
           "1 means in proportion.",
           Special("representation"), "neither", needs=("population",), tasks=TASKS,
           undefined="no population share is given", bounds=(0, inf)),
    Metric("prevalence", "Prevalence", "Of the labelled rows, the part that is actually positive.",
           Rate("tp fn", _LABELLED),
           "outcome", needs=("label",), aliases=("base_rate",)),
    Metric("selection_rate", "Selection rate", "Of all rows, the part that is predicted positive.",
           _SELECTION, "outcome", needs=("decision",), undefined="no rows"),
    Metric("favorable_rate", "Favorable rate", "Of all rows, the part that gets the favorable decision.",
           _SELECTION, "higher", needs=("decision", "positive_is"), undefined="no rows",
           when_adverse=Rate("tn fn un", _ALL)),
    Metric("opportunity_rate", "Opportunity rate",
           "Of those whose label merits the favorable decision, the part that gets it.",
           _RECALL, "higher", needs=("label", "decision", "positive_is"),
           undefined="nobody has the favorable label", when_adverse=_SPECIFICITY),
    Metric("recall", "Recall", "Of the actual positives, the part predicted positive: TP/(TP+FN).",
           _RECALL, "higher", aliases=("true_positive_rate", "tpr", "sensitivity", "hit_rate"),
           undefined=_NO_POSITIVES),
    Metric("false_negative_rate", "False negative rate",
           "Of the actual positives, the part predicted negative: FN/(TP+FN), the type II error.",
           Rate("fn", "tp fn"),
           "lower", aliases=("fnr",), undefined=_NO_POSITIVES),
    Metric("specificity", "Specificity", "Of the actual negatives, the part predicted negative: TN/(TN+FP).",
           _SPECIFICITY, "higher", aliases=("true_negative_rate", "tnr", "selectivity"),
           undefined=_NO_NEGATIVES),
    Metric("false_positive_rate", "False positive rate",
           "Of the actual negatives, the part predicted positive: FP/(TN+FP), the type I error.",
           Rate("fp", "tn fp"),
           "lower", aliases=("fpr",), undefined=_NO_NEGATIVES),
    Metric("precision", "Precision", "Of the positive predictions, the part that is right: TP/(TP+FP).",
           Rate("tp", "tp fp"),
           "higher", aliases=("ppv",), undefined="no positive predictions"),
    Metric("false_discovery_rate", "False discovery rate",
           "Of the positive predictions, the part that is wrong: FP/(TP+FP).",
           Rate("fp", "tp fp"),
           "lower", aliases=("fdr",), undefined="no positive predictions"),
    Metric("negative_predictive_value", "Negative predictive value",
           "Of the negative predictions, the part that is right: TN/(TN+FN).",
           Rate("tn", "tn fn"),
           "higher", aliases=("npv",), undefined="no negative predictions"),
    Metric("false_omission_rate", "False omission rate",
           "Of the negative predictions, the part that is wrong: FN/(TN+FN).",
           Rate("fn", "tn fn"),
           "lower", undefined="no negative predictions"),
    Metric("accuracy", "Accuracy", "Of the labelled rows, the part predicted rightly.",
           Rate("tp tn", _LABELLED),
           "higher", tasks=("binary", "multiclass")),
    Metric("error_rate", "Error rate", "Of the labelled rows, the part predicted wrongly.",
           Rate("fp fn", _LABELLED),
           "lower", tasks=("binary", "multiclass")),
    Metric("accuracy_gain", "Accuracy gain",
           "Accuracy minus the accuracy of always guessing the group's commoner label.",
           Formula(_accuracy_gain), "higher", bounds=(-1, 0.5), signed=True),
    Metric("balanced_accuracy", "Balanced accuracy", "The mean of recall and specificity.",
           Formula(lambda c: (c.tp / (c.tp + c.fn) + c.tn / (c.tn + c.fp)) / 2), "higher",
           undefined=_ONE_CLASS),
    Metric("mcc", "Matthews correlation", "The correlation of label and prediction, from −1 to 1.",
           Formula(_mcc), "higher", undefined="label or prediction never varies", bounds=(-1, 1),
           signed=True),
    Metric("f1", "F1 score", "The harmonic mean of precision and recall: 2TP/(2TP+FN+FP).",
           Formula(lambda c: _f_score(c, 1)), "higher", undefined="no actual or predicted positives"),
    Metric("f_beta", "F-beta score",
           "Like F1, with recall counting β times as much as precision: (1+β²)TP/((1+β²)TP+β²FN+FP).",
           Formula(lambda c: _f_score(c, c.beta)), "higher", undefined="no actual or predicted positives"),
    Metric("predicted_to_actual", "Predicted to actual",
           "Positive predictions over actual positives: (TP+FP)/(TP+FN).",
           Formula(lambda c: (c.tp + c.fp) / (c.tp + c.fn)), "neither", undefined=_NO_POSITIVES,
           bounds=(0, inf)),
    Metric("auc", "AUC",
           "The chance that an actual positive ranks above an actual negative. 0.5 is a coin toss.",
           Special("auc"), "higher", needs=("label", "score"), undefined=_ONE_CLASS),
    Metric("average_precision", "Average precision",
           "Precision at each actual positive's score, averaged over the actual positives.",
           Special("average_precision"), "higher", needs=("label", "score"), undefined=_NO_POSITIVES),
    Metric("bpsn_auc", "BPSN AUC",
           "The chance that an actual positive outside the group ranks above an actual negative in it. "
           "Low means that the group's negatives score too high.",
           Special("bpsn_auc"), "higher", needs=("label", "score"), when_ruled=True,
           undefined="needs actual negatives in the group and actual positives outside it"),
    Metric("bnsp_auc", "BNSP AUC",
           "The chance that an actual positive in the group ranks above an actual negative outside it. "
           "Low means that the group's positives score too low.",
           Special("bnsp_auc"), "higher", needs=("label", "score"), when_ruled=True,
           undefined="needs actual positives in the group and actual negatives outside it"),
    Metric("mean_score", "Mean score", "The mean of the scores.",
           Mean("score"), "outcome", needs=("score",), undefined="no rows", bounds=_ANY),
    Metric("brier", "Brier score", "The mean squared gap between the score and the label, taken as 0 or 1.",
           Mean("brier", unit_interval=True), "lower", needs=("label", "score", "probability")),
    Metric("calibration_error", "Calibration error",
           "The gap between mean score and prevalence in ten equal-width bins, averaged by their rows.",
           Special("calibration_error", ("score",)), "lower", needs=("label", "score", "probability")),
    Metric("abstention_rate", "Abstention rate", "Of all rows, the part that has no prediction.",
           _SELECTION, "lower", needs=("abstention",), undefined="no rows"),
    Metric("flip_rate", "Flip rate", "Of the whole pairs, the part whose decision is not the reference's.",
           Special("flip_rate"), "lower", needs=("decision", "pair"), undefined="no whole pairs"),
    Metric("exposure", "Exposure", "The mean of 1/log₂(1 + position): 1 for first, and 0.29 for tenth.",
           Mean("exposure", unit_interval=True), "higher", needs=("ranking",), undefined="no rows",
           of_lists="items"),
    Metric("top_k_rate", "Top k rate", "Of the items, the part that is in the top k of its list.",
           Mean("top_k", unit_interval=True), "higher", needs=("ranking",), undefined="no rows",
           of_lists="items"),
    Metric("ndcg", "NDCG", "The relevance in a list's top k, weighted by exposure, over the most possible.",
           Mean("ndcg", unit_interval=True), "higher", needs=("ranking", "relevance"), undefined=_IRRELEVANT,
           of_lists="users"),
    Metric("mrr", "Mean reciprocal rank", "The mean of 1 over the position of a list's first relevant item.",
           Mean("mrr", unit_interval=True), "higher", needs=("ranking", "relevance"), undefined=_IRRELEVANT,
           of_lists="users"),
    Metric("recall_at_k", "Recall in the top k", "The part of a list's relevant items that is in its top k.",
           Mean("recall_at_k", unit_interval=True), "higher", needs=("ranking", "relevance"),
           undefined=_IRRELEVANT, of_lists="users"),
    Metric("macro_f1", "Macro F1 score", "The mean F1 score of the classes that occur in the group.",
           Special("macro_f1"), "higher", tasks=("multiclass",)),
    Metric("mae", "Mean absolute error", "The mean size of prediction minus label.",
           Mean("absolute_error"), "lower", tasks=("regression",), bounds=(0, inf)),
    Metric("rmse", "Root mean squared error", "The square root of the mean squared error.",
           Mean("fit", root=True), "lower", tasks=("regression",), bounds=(0, inf)),
    Metric("r2", "R²", "The part of the label's variance within the group that the model explains.",
           Special("r2", ("fit", "label")), "higher", tasks=("regression",),
           undefined="the label never varies", bounds=(-inf, 1), signed=True),
    Metric("mean_error", "Mean error", "The mean of prediction minus label. Above 0, predictions run high.",
           Mean("error"), "neither", tasks=("regression",), bounds=_ANY, signed=True),
    Metric("mean_prediction", "Mean prediction", "The mean of the predictions.",
           Mean("prediction"), "outcome", needs=("decision",), tasks=("regression",),
           undefined="no rows", bounds=_ANY),
    Metric("mean_label", "Mean label", "The mean of the labels.",
           Mean("label"), "outcome", needs=("label",), tasks=("regression",), bounds=_ANY),
)
# fmt: on

METRICS = {metric.name: metric for metric in _TABLE}
ALIASES = {alias: metric.name for metric in _TABLE for alias in (metric.name, *metric.aliases)}


def capped(metric: Metric, error_cap: float | None, value_cap: float | None) -> Metric:
    """A regression's metric as it is under a cap. It is another figure, so its title says so."""
    caps = {"mae": error_cap, "rmse": error_cap, "mean_error": error_cap}
    caps |= {"mean_prediction": value_cap, "mean_label": value_cap}
    if (cap := caps.get(metric.name)) is None:
        return metric
    assert isinstance(metric.estimator, Mean)
    return replace(
        metric,
        title=f"{metric.title} (capped)",
        definition=f"{metric.definition} Anything beyond {cap:,.12g} counts as that.",
        estimator=metric.estimator._replace(variable=f"capped {metric.estimator.variable}"),
        cap=cap,
    )


def outcome_metric(
    name: str,
    column: str,
    per: str | None,
    better: Literal["higher", "lower"] | None,
    title: str | None,
    unit: str | None,
    cap: float | None,
    quantile: float | None,
    bands: int | None,
    receipt: str | None,
) -> Metric:
    variable, definition = f"outcome {name}", f"The mean of {column}."
    estimator: Estimator = Mean(variable)
    if per:
        estimator, definition = RatioOfSums(variable), f"The sum of {column} over the sum of {per}."
    elif quantile:
        estimator, definition = Quantile(variable, quantile), f"The {quantile_name(quantile)} of {column}."
    if receipt == "share":
        definition, unit = f"The share whose {column} is above 0.", "%"
    elif receipt:
        definition += " It is of those who get more than 0."
    if cap is not None:
        definition += f" Anything beyond {cap:,.12g} counts as that."
    return Metric(
        name,
        (title or name) + ("" if cap is None else " (capped)"),
        definition,
        estimator,
        better or "neither",
        needs=(),
        tasks=TASKS,
        undefined=f"no row has {column}",
        bounds=_ANY,
        unit=unit,
        cap=cap,
        is_outcome=True,
        bands=bands,
    )


def quantile_name(share: float) -> str:
    return "median" if share == 0.5 else f"{share * 100:g}% quantile"


def stand_in(name: str) -> Metric:
    """For a name that is no metric, so that the config's other checks can go on."""
    return Metric(name, name, "", Special(name), "neither", needs=(), tasks=TASKS, bounds=_ANY)
