"""The numbers whose sums metrics ask for: their SQL, and their moments from the query's cells."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from audit.common.arrays import Floats, Indices
from audit.plan import AUDITED, CHAMPION, Design, Model, Plan
from audit.source.dialect import Dialect
from audit.tally.aggregates import VariableSums
from audit.tally.cells import Cells
from audit.tally.moments import Moments, only, over
from audit.tally.scores.histogram import POSITIVE, UNLABELLED

# The order in which the tally's hash takes them.
_ORDER = ("score", "brier", "label", "prediction", "error", "absolute_error", "fit")
UNCAPPED_PREDICTION = "uncapped prediction"  # for no metric, but to see whether it goes with the label
Origins = Callable[[str], float]  # a number near the values of some SQL, which keeps their powers small


@dataclass(frozen=True)
class Variable:
    terms: tuple[str, ...]
    # The query cannot know which labels are positive, so it takes what depends on that both ways.
    when_positive: tuple[str, ...] = ()
    tail: str | None = None  # what is averaged, about a number near it, where its skew is watched
    tail_weight: str = "1"
    powers: int = 3
    beyond_cap: str | None = None


@dataclass(frozen=True)
class Variables:
    """Each distinct variable of the query once, by its SQL name."""

    defined: dict[str, Variable]
    by_model: dict[str, dict[str, str]]  # model, then the name that metrics use
    paired: dict[str, dict[str, str]]  # the same for (audited, that model) as two terms
    design: Design

    @classmethod
    def of(cls, plan: Plan, dialect: Dialect, origins: Origins) -> "Variables":
        names: dict[Variable, str] = {}

        def named(variable: Variable) -> str:
            return names.setdefault(variable, f"v{len(names)}")

        every = {key: dict(_needed(plan, model, dialect, origins)) for key, model in plan.models.items()}
        by_model = {key: {name: named(v) for name, v in own.items()} for key, own in every.items()}
        changes = {name for t in plan.tests if t.against == CHAMPION for name in t.metric.variables}
        paired = {
            key: {
                name: named(_pair(every[AUDITED][name], variable))
                for name, variable in own.items()
                if name in every[AUDITED] and name in (changes if key == CHAMPION else {"absolute_error"})
            }
            for key, own in every.items()
            if key != AUDITED
        }
        return cls({name: variable for variable, name in names.items()}, by_model, paired, plan.design)

    @property
    def terms(self) -> dict[str, tuple[str, ...]]:
        """By the prefix of their columns in the cells. `v0p` is `v0` were the label positive."""
        positive = {f"{name}p": v.when_positive for name, v in self.defined.items() if v.when_positive}
        return {name: variable.terms for name, variable in self.defined.items()} | positive

    @property
    def given(self) -> dict[str, str]:
        """The audited model's variables that are a column of the data, perhaps capped."""
        return {
            name.removeprefix("capped "): sql
            for name, sql in self.by_model[AUDITED].items()
            if name.removeprefix("capped ").startswith(("score", "label", "prediction", "outcome "))
            and len(self.defined[sql].terms) == 1
        }

    def two_valued(self, cells: Cells) -> dict[str, tuple[float, float]]:
        """Those of `given` that take two values only, with the two. Their means are counts in disguise."""
        found = {}
        for name, sql in self.given.items():
            sums = self.sums(sql, cells, np.zeros(len(cells), int), 1).plain
            if not sums.weight[0]:
                continue
            low, high = float(np.nanmin(cells[f"{sql}_lowest"])), float(np.nanmax(cells[f"{sql}_highest"]))
            mean, variance = sums.mean[0, 0], sums.centred[0, 0, 0] / sums.weight[0]
            # Only values at the two ends can vary this much (Bhatia and Davis, 2000).
            if low < high and np.isclose(variance, (mean - low) * (high - mean), rtol=1e-9, atol=0):
                found[name] = low, high
        return found

    @property
    def _layers(self) -> dict[str, str | None]:
        """The weights that moments are taken with. None is a weight of 1 for each row."""
        if self.design.weight:
            return {"w": "n * w", "w2": "n * w * w"}
        return {"w": "n" if self.design.count else None}

    def aggregates(self, dialect: Dialect) -> dict[str, str]:
        """Engines have a stable covariance but no weighted one. `_moments` builds the one from the other."""
        sql = {"records": "COUNT(*)"} if self.defined else {}
        for prefix, terms in self.terms.items():
            sql |= {f"{prefix}_mean{i}": f"AVG({term})" for i, term in enumerate(terms)}
            for layer, weight in self._layers.items():
                for i, j in combinations_with_replacement(range(len(terms)), 2):
                    first = f"{weight} * ({terms[i]})" if weight else terms[i]
                    sql[f"{prefix}_{layer}_{i}_{j}"] = f"COVAR_POP({first}, {terms[j]})"
                    if weight:
                        sql[f"{prefix}_{layer}_{j}"] = f"COVAR_POP({weight}, {terms[j]})"
        for name in self.given.values():
            value = self.defined[name].terms[0]
            sql |= {f"{name}_lowest": f"MIN({value})", f"{name}_highest": f"MAX({value})"}
        for name, variable in self.defined.items():
            if variable.tail:
                tail, product = _tame(variable.tail, dialect), f"n * w * {variable.tail_weight}"
                for power in range(variable.powers + 1):
                    sql[f"{name}_power{power}"] = f"SUM({' * '.join([product, *[tail] * power])})"
            if variable.beyond_cap:
                sql[f"{name}_capped"] = f"SUM(CASE WHEN {variable.beyond_cap} THEN n ELSE 0 END)"
        return sql

    def sums(self, name: str, cells: Cells, entry: Indices, size: int) -> VariableSums:
        variable = self.defined[name]
        layers = [self.moments(name, cells, layer) for layer in self._layers]
        present = ~np.isnan(self.plain_means(name, cells)).any(axis=1)

        def total(values: Floats) -> Floats:
            return np.bincount(entry, np.nan_to_num(values) * present, size).astype(float)

        powers = [total(cells[f"{name}_power{k}"]) for k in range(variable.powers + 1) if variable.tail]
        pooled = [layer.pooled(entry, size) for layer in layers]
        return VariableSums(
            total(cells["n"]),
            pooled[0],
            pooled[-1],
            np.array(powers).reshape(len(powers), size).T,
            total(cells[f"{name}_capped"]) if variable.beyond_cap else np.zeros(size),
        )

    def plain_means(self, name: str, cells: Cells) -> Floats:
        terms = range(len(self.defined[name].terms))
        return np.stack([self._column(name, cells, f"mean{i}") for i in terms], axis=1)

    def moments(self, name: str, cells: Cells, layer: str = "w") -> Moments:
        """Of each cell. With r records and plain means m:

        Σv(x − m) = r·cov(v, x), and Σv(x − m)(y − m') = r·cov(vx, y) − m·Σv(y − m').
        """
        records, weight, plain = cells["records"], cells[layer], self.plain_means(name, cells)
        terms = range(plain.shape[1])
        first = np.zeros_like(plain)
        for i in terms if self._layers[layer] else ():
            first[:, i] = records * self._column(name, cells, f"{layer}_{i}")
        shift = over(first, weight[:, None])
        centred = np.zeros((len(cells), len(terms), len(terms)))
        for i, j in combinations_with_replacement(terms, 2):
            about_plain = records * self._column(name, cells, f"{layer}_{i}_{j}") - plain[:, i] * first[:, j]
            centred[:, i, j] = centred[:, j, i] = about_plain - shift[:, i] * first[:, j]
        present = ~np.isnan(plain).any(axis=1) & (weight > 0)
        return Moments(weight, plain + shift, centred).map(only(present)).map(np.nan_to_num)

    def _column(self, name: str, cells: Cells, part: str) -> Floats:
        if not self.defined[name].when_positive:
            return cells[f"{name}_{part}"]
        labels = [cells["y"] == POSITIVE, cells["y"] == UNLABELLED]
        return np.select(labels, [cells[f"{name}p_{part}"], np.nan], cells[f"{name}_{part}"])


def _needed(plan: Plan, model: Model, dialect: Dialect, origins: Origins) -> Iterator[tuple[str, Variable]]:
    names = dict.fromkeys(name for metric in model.metrics for name in metric.variables)
    for name in sorted(names, key=lambda name: _ORDER.index(name) if name in _ORDER else len(_ORDER)):
        yield name, _define(name, plan, model, dialect, origins)
    if "capped prediction" in names and "label" in names:
        yield UNCAPPED_PREDICTION, Variable((f"{model.key}_predicted",))


def _define(name: str, plan: Plan, model: Model, dialect: Dialect, origins: Origins) -> Variable:
    number = dialect.number
    kind, _, rest = name.partition(" ")
    if kind == "outcome":
        return _outcome(model, rest, dialect, origins)
    if plan.ranking and kind in ("exposure", "top_k", "ndcg", "mrr", "recall_at_k"):
        return Variable((kind,))
    capped, kind = kind == "capped", rest or kind
    score, error = f"{model.key}_score", f"({model.key}_predicted - actual)"
    if kind == "score":
        return _amount(score, None, dialect, origins)
    if kind == "brier":
        # PostgreSQL stops at a product that is too small for a double.
        square = f"CASE WHEN ABS({score}) < {number(1e-100)} THEN 0 ELSE {score} * {score} END"
        return Variable((square,), (f"(1 - {score}) * (1 - {score})",))
    if kind in ("label", "prediction"):
        value = "actual" if kind == "label" else f"{model.key}_predicted"
        # R² also depends on the tail of the label's squared distance from its mean: hence six powers.
        powers = 6 if name == "label" else 3
        return _amount(value, plan.caps.value if capped else None, dialect, origins, powers)
    beyond = None
    if capped and plan.caps.error:
        cap = number(plan.caps.error)
        beyond = f"ABS{error} > {cap}"
        error = f"(CASE WHEN {beyond} THEN SIGN{error} * {cap} ELSE {error} END)"
    term = {"error": error, "absolute_error": f"ABS{error}", "fit": f"{error} * {error}"}[kind]
    if name == "fit":
        label = f"(actual - {number(origins('actual'))})"
        return Variable((term, label, f"{label} * {label}"), tail=term)
    return Variable((term,), tail=term, beyond_cap=beyond)


def _amount(value: str, cap: float | None, dialect: Dialect, origins: Origins, powers: int = 3) -> Variable:
    origin, beyond = origins(value), None
    if cap is not None:
        origin, beyond = min(origin, cap), f"{value} > {dialect.number(cap)}"
        value = f"(CASE WHEN {beyond} THEN {dialect.number(cap)} ELSE {value} END)"
    return Variable((value,), tail=f"{value} - {dialect.number(origin)}", powers=powers, beyond_cap=beyond)


def _outcome(model: Model, name: str, dialect: Dialect, origins: Origins) -> Variable:
    place, outcome = list(model.outcomes).index(name), model.outcomes[name]
    value, per, beyond = f"{model.key}_outcome{place}", f"{model.key}_per{place}", None
    if not outcome.per:
        return _amount(value, outcome.cap, dialect, origins)
    if outcome.cap is not None:
        beyond = f"{value} > {dialect.number(outcome.cap)} * {per}"
        value = f"(CASE WHEN {beyond} THEN {dialect.number(outcome.cap)} * {per} ELSE {value} END)"
    # A ratio of sums is the mean of each row's ratio, weighted by its denominator.
    return Variable((value, per), tail=f"{value} / NULLIF({per}, 0)", tail_weight=per, beyond_cap=beyond)


def _pair(new: Variable, old: Variable) -> Variable:
    when_positive = (new.when_positive[0], old.when_positive[0]) if new.when_positive else ()
    tail = f"({new.terms[0]}) - ({old.terms[0]})" if new.tail else None
    return Variable((new.terms[0], old.terms[0]), when_positive, tail)


def _tame(value: str, dialect: Dialect) -> str:
    """Within the sizes whose sixth power is a double: engines stop at one that is not."""
    large, small = dialect.number(1e40), dialect.number(1e-40)
    return (
        f"(CASE WHEN ABS({value}) < {small} THEN 0 WHEN ABS({value}) > {large} THEN SIGN({value}) * {large} "
        f"ELSE {value} END)"
    )
