"""What an audit's figures must be, worked out row by row in pandas. It uses nothing of the product."""

from functools import cached_property
from itertools import pairwise, product
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd

from tests.features.drawing import FUNNEL, MEMBERS, OVERLAPPING, PROBABILITIES

NAN = float("nan")
OF_THE_SCORE = (
    "mean_score",
    "brier",
    "auc",
    "bpsn_auc",
    "bnsp_auc",
    "average_precision",
    "calibration_error",
)


def over(top, bottom):
    with np.errstate(all="ignore"):
        return float(np.float64(top) / np.float64(bottom))


def flag(test, known):
    return np.where(known, test, NAN).astype(float)


def binned(values, edges):
    names = [f"<{edges[0]:g}", *(f"{a:g}-<{b:g}" for a, b in pairwise(edges))]
    return pd.cut(values, [-np.inf, *edges, np.inf], right=False, labels=[*names, f"{edges[-1]:g}+"])


def stages_passed(rows, stages):
    """The stages' names, how many each row passed, and whether the next has no decision."""
    if isinstance(stages, dict):
        furthest = rows[stages["column"]]
        passed = [FUNNEL.index(name) for name in furthest.fillna(FUNNEL[0])]
        return FUNNEL[1:], np.array(passed, int), furthest.isna().to_numpy()
    marks = rows[stages].to_numpy(float).tolist()
    passed = [max((at + 1 for at, mark in enumerate(row) if mark == 1), default=0) for row in marks]
    waiting = [np.isnan([*row, 0][at]) for row, at in zip(marks, passed, strict=True)]
    return stages, np.array(passed, int), np.array(waiting, bool)


class Oracle:
    """Arrays have one place for each person: a line with a count stands that many times."""

    def __init__(self, drawn):
        self.config, self.data, rows = drawn.config, drawn.config["data"], drawn.clean
        rows = rows.query(self.data["where"]) if "where" in self.data else rows
        if window := drawn.window:
            rows = rows[rows["day"].fillna(window["since"]).between(window["since"], window["until"], "left")]
        self.rows = rows = rows.loc[rows.index.repeat(rows["repeats"])] if "count" in self.data else rows
        self.everyone, self.has_window = np.ones(len(rows), bool), bool(window)
        self.w = np.nan_to_num(self.numbers("w")) if "weight" in self.data else self.everyone * 1.0
        self._kept = {}

    def numbers(self, name):
        return self.rows[name].to_numpy(float)

    def has(self, name):
        return self.rows[name].notna().to_numpy()

    def model(self, other=None):
        """The audited model's keys, with those of the champion or an alternative in their place."""
        keys, other = ("prediction", "score", "stages"), other or {}
        own = other if other.keys() & set(keys) else self.config
        outcomes = {
            name: outcome | {"column": other.get("outcomes", {}).get(name, outcome["column"])}
            for name, outcome in self.config.get("outcomes", {}).items()
        }
        return {key: own[key] for key in keys if key in own} | {"outcomes": outcomes}

    @cached_property
    def complete(self):
        """The rows that have what every figure needs: their weight and, within a window, their date."""
        needed = ["w"] * ("weight" in self.data) + ["day"] * self.has_window
        return self.rows[needed].notna().all(axis=1).to_numpy()

    @cached_property
    def used(self):
        """The rows that lack nothing, and those that some rule can use."""
        new, old = self.model(), self.model(self.config.get("champion"))
        whole = self.everyone
        for metric in ("selection_rate", "mean_score", *new["outcomes"]):
            whole = whole & self.wrote(new, metric) & self.wrote(old, metric)
        for rule in self.config["rules"]:
            metric = rule["metric"]
            usable = self.wrote(new, metric) & self.wrote(old if "max_worsening" in rule else new, metric)
            if outcome := new["outcomes"].get(metric):
                usable = (
                    usable & self.has(outcome["column"]) & self.has(outcome.get("per", outcome["column"]))
                )
            elif "stages" in new and metric not in OF_THE_SCORE:
                usable = usable | (stages_passed(self.rows, new["stages"])[1] > 0)
            whole = whole | usable
        return self.complete & whole

    def wrote(self, model, metric, stage=None, cutoff=None):
        """The rows for which a model has the output that a metric reads."""
        if outcome := model["outcomes"].get(metric):
            own = self.config["outcomes"][metric]
            counted = self.has(own["column"]) & self.has(own.get("per", own["column"]))
            return (
                self.has(outcome["column"]) | ~counted
                if outcome["column"].endswith("_old")
                else self.everyone
            )
        if metric in OF_THE_SCORE:
            return self.has(model["score"]["column"]) if "score" in model else self.everyone
        if metric in (None, "share", "prevalence", "mean_label"):
            return self.everyone
        return self.decided(model, stage, cutoff)[1]

    def cutoff(self, score):
        scores = np.sort(self.numbers(score["column"])[self.complete & self.has(score["column"])])
        if isinstance(score.get("threshold"), float | int):
            return score["threshold"]
        if not len(scores):
            return NAN
        return np.median(scores) if "threshold" in score else scores[-ceil(len(scores) * 3 / 10)]

    def decided(self, model, stage=None, cutoff=None):
        """Each row's prediction, and which rows have one. A stage is given by its place."""
        score = model.get("score", {})
        if cutoff is not None or score.keys() & {"threshold", "top_share"}:
            above = score.get("positive_when") == "above" or score.get("threshold") == "median"
            meets = np.greater if above else np.greater_equal
            cutoff = self.cutoff(score) if cutoff is None else cutoff
            return meets(self.numbers(score["column"]), cutoff), self.has(score["column"])
        if "stages" in model:
            names, passed, waiting = stages_passed(self.rows, model["stages"])
            last = len(names) - 1 if stage is None else stage
            return passed > last, (passed >= (stage or 0)) & ((passed > last) | ~waiting)
        if "prediction" in model:
            return self.rows[model["prediction"]].to_numpy(), self.has(model["prediction"])
        return self.everyone * 0, self.everyone

    def view(self, other=None, stage=None, cutoff=None):
        if (key := (str(other), stage, cutoff)) not in self._kept:
            model = self.model(other)
            p, decided = self.decided(model, stage, cutoff)
            mask = self.used if stage is None else self.used & decided
            self._kept[key] = View(self, model, p, mask, stage, cutoff)
        return self._kept[key]

    def levels(self, name):
        """A column as text, with None where it is empty."""
        if name not in self._kept:
            values, edges = (
                self.rows["day" if name == "period" else name],
                {"age": [30, 50], "priors": [1, 3]},
            )
            values = binned(values, edges[name]) if name in edges else values
            texts = [
                None if pd.isna(value) else str(value)[: 7 if name == "period" else None] for value in values
            ]
            self._kept[name] = np.array(texts, object)
        return self._kept[name]

    def within(self, names):
        return np.all([self.everyone, *(self.levels(name) == v for name, v in names.items())], axis=0)

    def strata(self, columns):
        codes = [pd.factorize(self.levels(name))[0] for name in columns]
        return np.unique(np.column_stack([self.everyone * 0, *codes]), axis=0, return_inverse=True)[1].ravel()

    def groups(self, attributes):
        """Each row's share in each group, and whether its group is known."""
        if attributes not in self._kept:
            groups, known = self._groups(attributes)
            groups = {key: np.nan_to_num(share * 1.0) * known for key, share in groups.items()}
            self._kept[attributes] = (
                groups | ({(None,) * len(attributes): ~known * 1.0} if attributes else {}),
                known,
            )
        return self._kept[attributes]

    def _groups(self, attributes):
        if attributes == ("race",):
            given = self.rows[list(PROBABILITIES.values())]
            shares = [
                *np.nan_to_num(given.to_numpy(float)).T,
                np.where(given.sum(axis=1) < 0.989, 1 - given.sum(axis=1), 0),
            ]
            with np.errstate(all="ignore"):
                shares = shares / np.sum(shares, axis=0)
            names = [(name,) for name in (*PROBABILITIES, "(other)")]
            return dict(zip(names, shares, strict=True)), given.notna().any(axis=1).to_numpy()
        if attributes == ("needs",):
            known = self.rows[list(MEMBERS.values())].notna().any(axis=1).to_numpy()
            return {(name,): self.numbers(column) for name, column in MEMBERS.items()}, known
        if attributes and attributes[0] in OVERLAPPING:
            texts = self.rows[attributes[0]].fillna("")
            return {(tag,): np.array([tag in text for text in texts]) for tag in "abc"}, self.has(
                attributes[0]
            )
        keys = product(*(set(self.levels(name)) - {None} for name in attributes))
        known = self.rows[list(attributes)].notna().all(axis=1).to_numpy()
        return {key: self.within(dict(zip(attributes, key, strict=True))) for key in keys}, known

    @cached_property
    def clusters(self):
        """A row with no cluster is its own."""
        codes = pd.factorize(self.rows["person"])[0] if "cluster" in self.data else self.everyone * -1
        return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


class View(NamedTuple):
    """One decision on some of the rows."""

    oracle: Oracle
    model: dict
    p: np.ndarray
    mask: np.ndarray
    stage: int | None = None
    cutoff: float | None = None
    class_: str | None = None

    def only(self, mask):
        return self._replace(mask=self.mask & mask)

    def needing(self, metric):
        """On the rows that have what the metric reads, from this model and from the audited one."""
        if self.stage is not None:
            return self
        own = self.oracle.wrote(self.model, metric, None, self.cutoff)
        return self.only(own & self.oracle.wrote(self.oracle.model(), metric))

    def quotient(self, metric):
        """Each row's part in the numerator and the denominator, and whether it is a case. None for others."""
        terms = self._terms(metric)
        if terms is None:
            return None
        top, bottom = terms if isinstance(terms, tuple) else (terms, 1.0)
        cases = self.mask & ~np.isnan(top + bottom)
        return np.where(cases, top, 0), np.where(cases, bottom, 0), cases

    def _terms(self, metric):
        oracle, config = self.oracle, self.oracle.config
        if outcome := self.model["outcomes"].get(metric):
            per = oracle.numbers(outcome["per"]) if "per" in outcome else 1.0
            top = oracle.numbers(outcome["column"])
            top = np.minimum(top, outcome["cap"] * per) if "cap" in outcome else top
            is_champion = outcome["column"].endswith("_old")  # which counts only where the new model does
            return np.where(
                oracle.has(config["outcomes"][metric]["column"]) | (not is_champion), top, NAN
            ), per
        if config["task"] == "regression":
            y, p, caps = oracle.numbers("y"), self.p.astype(float), config.get("cap", {})
            error = np.clip(p - y, -caps.get("error", np.inf), caps.get("error", np.inf))
            means = {"mean_prediction": p, "mean_label": y}
            means = {name: np.minimum(values, caps.get("value", np.inf)) for name, values in means.items()}
            return (means | {"mean_error": error, "mae": abs(error), "rmse": error**2}).get(metric)
        labelled, label = oracle.has("y") & ("label" in config), oracle.rows["y"].to_numpy()
        if metric in ("mean_score", "brier"):
            score = oracle.numbers(self.model["score"]["column"])
            return score if metric == "mean_score" else (score - label.astype(float)) ** 2
        y, p = label == (self.class_ or 1), self.p == (self.class_ or 1)
        right = label == self.p if config["task"] == "multiclass" and not self.class_ else y == p
        rates = {
            "selection_rate": (p, True),
            "favorable_rate": (p == (config["positive_is"] == "favorable"), True),
            "prevalence": (y, labelled),
            "recall": (p, y),
            "false_positive_rate": (p, labelled & ~y),
            "precision": (y, labelled & p),
            "false_omission_rate": (y, labelled & ~p),
            "accuracy": (right, labelled),
        }
        return flag(*rates[metric]) if metric in rates else None

    def figure(self, metric, share, rest=None):
        """Of the rows in `share`. None for a metric that is not worked out here."""
        w = self.oracle.w * share * self.mask
        if quotient := self.quotient(metric):
            value = over(w @ quotient[0], w @ quotient[1])
            return NAN if np.isinf(value) else value**0.5 if metric == "rmse" else value
        if metric == "f1":
            found, actual, _ = self.quotient("recall")
            return over(2 * w @ found, w @ actual + w @ self.quotient("precision")[1])
        if metric == "auc" or (metric in ("bpsn_auc", "bnsp_auc") and rest is not None):
            y, score = (
                self.oracle.numbers("y"),
                np.nan_to_num(self.oracle.numbers(self.model["score"]["column"])),
            )
            others = w if rest is None else self.oracle.w * rest * self.mask
            positives, negatives = {"bpsn_auc": (others, w), "bnsp_auc": (w, others)}.get(metric, (w, w))
            place = np.unique(score, return_inverse=True)[1]
            positives, negatives = (
                np.bincount(place, positives * (y == 1)),
                np.bincount(place, negatives * (y == 0)),
            )
            return over(positives @ (negatives.cumsum() - negatives / 2), positives.sum() * negatives.sum())
        return None

    def linear(self, metric, key, rest=False):
        """The least-squares figure of a group that is given as probabilities, or of the other groups."""
        (groups, _), (top, _, cases) = self.oracle.groups(("race",)), self.quotient(metric)
        groups = {name: share[cases] for name, share in groups.items() if share[cases].sum() > 0}
        if not groups:
            return NAN
        design = np.column_stack(list(groups.values()))
        beta, _, rank, _ = np.linalg.lstsq(design, top[cases], rcond=None)
        mass = design.sum(axis=0) * [(name not in (key, (None,))) if rest else name == key for name in groups]
        return over(mass @ beta, mass.sum()) if rank == len(groups) else NAN

    def within_strata(self, metric, first, second, columns):
        """Both sides' figures on the weights of Mantel and Haenszel."""
        (top, bottom, _), strata = self.quotient(metric), self.oracle.strata(columns)
        x1, n1, x2, n2 = (
            np.bincount(strata, self.oracle.w * side * part)
            for side in (first, second)
            for part in (top, bottom)
        )
        x1, n1, x2, n2 = (sums[(n1 > 0) & (n2 > 0)] for sums in (x1, n1, x2, n2))
        weight = n1 * n2 / (n1 + n2)
        return over(weight @ (x1 / n1), weight.sum()), over(weight @ (x2 / n2), weight.sum())

    def jackknife(self, metric, share):
        """How far the figure moves without each cluster, and the effective number of clusters."""
        top, bottom, _ = self.quotient(metric)
        x, n = (np.bincount(self.oracle.clusters, self.oracle.w * share * part) for part in (top, bottom))
        with np.errstate(all="ignore"):
            return x.sum() / n.sum() - (x.sum() - x) / (n.sum() - n), over(n.sum() ** 2, n @ n)

    def deviation(self, metric):
        top, _, cases = self.quotient(metric)
        w = self.oracle.w[cases]
        if np.count_nonzero(w) < 2:
            return NAN
        return float(np.cov(top[cases], aweights=w)) ** 0.5
