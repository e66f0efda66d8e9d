"""What is simulated: pairs of synthetic populations, the second worse off, and the metrics taken on them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import expit, logit

from audit.catalog.metrics import METRICS
from audit.config.sections import Measure
from audit.plan import WHOLE
from audit.stats.groups import GroupEstimates
from benchmarks.simulation.populations import CONTROL, Array, Audits, Population, Rows, Table, plan_for

RATES = (0.05, 0.3, 0.9)
# The reference's size, and that of each other group.
SIZES = ((50, 50), (200, 200), (2000, 2000), (2000, 50), (50, 2000))
_ROWS = 100_000
# Weights, and the chance of each.
_EVEN = np.ones(1), np.ones(1)
_SURVEY = np.array([0.3, 1, 2, 5]), np.array([0.3, 0.4, 0.2, 0.1])
_RARE_HEAVY = np.array([1.0, 20]), np.array([0.98, 0.02])
_REDRAWN = ("f1", "f_beta", "mcc", "balanced_accuracy", "accuracy_gain", "predicted_to_actual")
_SCORES = ("auc", "average_precision", "calibration_error", "brier", "mean_score")
_REGRESSION = ("mae", "rmse", "r2", "mean_error", "mean_prediction")


@dataclass(frozen=True)
class Scenario:
    family: str
    variant: str
    make: Callable[[bool], Population]  # takes whether it is the worse off
    metrics: tuple[str, ...]
    task: str = "binary"
    control: str | None = None
    promised: bool = True  # False for data that break the method's assumptions, to show by how much

    @cached_property
    def populations(self) -> tuple[Population, Population]:
        return self.make(False), self.make(True)

    @cached_property
    def _wholes(self) -> list[GroupEstimates]:
        studies = (Audits(one.whole(), 1, plan_for(self.task)).study() for one in self.populations)
        return [study.estimates(WHOLE, ("g",)) for study in studies]

    @property
    def within(self) -> dict[str, str]:
        """What a rule says of the control."""
        return {"control": self.control} if self.control else {}

    def truth(self, metric: str) -> tuple[float, float]:
        better, worse = (float(whole.of(METRICS[metric]).value[0]) for whole in self._wholes)
        return better, worse

    def contrast(self, metric: str, measure: Measure) -> float:
        """The worse off against the better off. Within a control it is the same in every stratum."""
        better, worse = self.truth(metric)
        if self.control:
            tables = (one.whole().within for one in self.populations)
            better, worse = (
                float(self._wholes[0].strata(METRICS[metric], t).mean[0, 0]) for t in tables if t
            )
        return worse / better if measure == "ratio" else worse - better

    def measures(self, metric: str) -> tuple[Measure, ...]:
        if self.control:
            return ("ratio",) if "ratio" in self.variant else ("difference",)
        return ("value", "difference") if METRICS[metric].signed else ("value", "ratio", "difference")

    def kind(self, metric: str) -> str:
        return self.family if metric == "selection_rate" else f"{self.family} {metric}".strip()


def selections(rates: Array | float, mix: Array | float = 1, weights: tuple[Array, Array] = _EVEN) -> Table:
    """A selection rate for each stratum, and the part of the rows in each."""
    rates = np.atleast_1d(rates)
    return _table((np.column_stack([1 - rates, rates]).T * mix).T[:, None] * [[1], [0]], weights)


def _table(chance: Array, weights: tuple[Array, Array]) -> Table:
    level, part = (values[:, None, None, None] for values in weights)
    return Table(part * chance / chance.sum(), level)


def _rate(rate: float, weights: tuple[Array, Array], worse: bool) -> Table:
    return selections(rate * (0.8 if worse else 1), weights=weights)


def _within(rate: float, measure: str, strata: int, weights: tuple[Array, Array], worse: bool) -> Table:
    """The groups lean toward opposite strata, so that the crude comparison is wrong."""
    rates = expit(logit(rate) + np.linspace(-0.7, 0.7, strata))
    if worse:
        rates = 0.8 * rates if measure == "ratio" else rates - 0.2 * rate
    return selections(rates, np.linspace(1, 3, strata)[:: -1 if worse else 1], weights)


def _classifier(prevalence: float, weights: tuple[Array, Array], worse: bool) -> Table:
    recall, specificity = (0.65, 0.88) if worse else (0.8, 0.92)
    given = np.array([[specificity, 1 - specificity], [1 - recall, recall]])
    return _table((given * [[1 - prevalence], [prevalence]])[None], weights)


def _classes(classes: int, accuracy: float, worse: bool) -> Table:
    right = accuracy * (0.85 if worse else 1)
    given = np.where(np.eye(classes), right, (1 - right) / (classes - 1))
    return _table((given * np.linspace(3, 1, classes)[:, None])[None], _EVEN)


def _scores(prevalence: float, separation: float, shift: float, weights: str, worse: bool) -> Rows:
    """Two normal classes. The score is the true chance of a positive, moved by `shift` on the logit scale."""
    rng = np.random.default_rng(int(worse))
    separation, shift = (0.8 * separation, shift + 0.4) if worse else (separation, shift)
    label = (rng.random(_ROWS) < prevalence).astype(float)
    weight = rng.choice(_SURVEY[0], _ROWS, p=_SURVEY[1]) if weights == "survey" else np.ones(_ROWS)
    if weights == "thinned negatives":
        weight, shift = 10 - 9 * label, shift - np.log(10)
    evidence = separation * (rng.normal(size=_ROWS) + separation * (label - 0.5))
    score = expit(logit(prevalence) + evidence + shift)
    order = np.argsort(-score)
    return Rows(label[order], score[order], weight[order], scored=True)


def _regression(shape: str, weighted: bool, worse: bool) -> Rows:
    rng = np.random.default_rng(int(worse))
    signal, noise = {
        "normal": lambda: (rng.normal(10, 2, _ROWS), rng.normal(size=_ROWS)),
        "weak fit": lambda: (rng.normal(10, 1, _ROWS), rng.normal(0, 2, _ROWS)),
        "skewed": lambda: (rng.gamma(4, 2.5, _ROWS), rng.gamma(8, 0.5, _ROWS) - 4),
        "heavy tails": lambda: (rng.lognormal(2, 1, _ROWS), 5 * rng.standard_t(3, _ROWS)),
    }[shape]()
    weight = rng.choice(_SURVEY[0], _ROWS, p=_SURVEY[1]) if weighted else np.ones(_ROWS)
    if worse:
        signal, noise = 0.9 * signal, 1.25 * noise + 0.2
    return Rows(signal + noise, signal, weight, scored=False)


def scenarios() -> Iterator[Scenario]:
    rate = ("selection_rate",)
    for p in RATES:
        yield Scenario("rate", f"{p}", partial(_rate, p, _EVEN), rate)
        for name, weights in (("survey", _SURVEY), ("rare heavy", _RARE_HEAVY)):
            yield Scenario("weighted rate", f"{p} {name}", partial(_rate, p, weights), rate)
        for measure in ("ratio", "difference"):
            for family, strata, weights in (("", 4, _EVEN), ("", 20, _EVEN), ("weighted ", 4, _SURVEY)):
                make = partial(_within, p, measure, strata, weights)
                variant = f"{p} {measure} {strata} strata"
                yield Scenario(f"{family}rate within a control", variant, make, rate, control=CONTROL)
        yield Scenario("", f"prevalence {p}", partial(_classifier, p, _EVEN), _REDRAWN)
        yield Scenario("weighted", f"prevalence {p}", partial(_classifier, p, _SURVEY), ("f1", "mcc"))
    for classes, accuracy in ((3, 0.6), (3, 0.95), (10, 0.8)):
        make = partial(_classes, classes, accuracy)
        yield Scenario("", f"{classes} classes {accuracy}", make, ("macro_f1",), "multiclass")
    # Separations of 1 and 2.66 are AUCs of 0.76 and 0.97.
    for p, separation, shift in ((0.05, 1, 0), (0.3, 1, 0.8), (0.3, 2.66, 0), (0.9, 1.8, 0.3)):
        variant = f"prevalence {p} separation {separation}"
        yield Scenario("", variant, partial(_scores, p, separation, shift, "even"), _SCORES)
    for name in ("survey", "thinned negatives"):
        yield Scenario("weighted", name, partial(_scores, 0.3, 1.5, 0.3, name), _SCORES)
    for shape in ("normal", "weak fit", "skewed"):
        yield Scenario("", shape, partial(_regression, shape, False), _REGRESSION, "regression")
    yield Scenario("weighted", "normal", partial(_regression, "normal", True), _REGRESSION, "regression")
    heavy = partial(_regression, "heavy tails", False)
    yield Scenario("heavy tails:", "", heavy, _REGRESSION, "regression", promised=False)
