"""Holds a result against the oracle, part by part, and counts what it has compared."""

from collections import Counter
from math import ceil, isinf, isnan

import numpy as np
from scipy import stats

from tests.features.drawing import RATES
from tests.features.oracle import NAN, Oracle, over

Z = stats.norm.isf(0.025)
ALL_RATES = (*RATES, "prevalence", "false_omission_rate")


def folded(names):
    return {name: value and value.lower() for name, value in (names or {}).items()}


def key_of(names):
    return tuple(folded(names).values())


def contrast(first, second, measure):
    return over(first, second) if measure == "ratio" else first - second


class Checker:
    def __init__(self, drawn, result):
        self.oracle, self.config, self.result = Oracle(drawn), drawn.config, result
        self.compared, self.subject = Counter(), None
        self.floors = self.config.get("min_group_size", 30), self.config.get("min_denominator", 5)

    def same(self, what, found, expected, within=1e-7):
        if isnan(expected) or isinf(expected):
            assert found is None, (what, found, expected, self.subject)
            return
        assert found is not None, (what, found, expected, self.subject)
        assert abs(found - expected) <= within * max(1, abs(expected)), (what, found, expected, self.subject)
        self.compared[what] += 1

    def count(self, what, found, expected):
        assert abs(found - expected) <= 0.5 + 1e-6, (what, found, expected, self.subject)
        self.compared[what] += 1

    def check(self):
        oracle, result, whole = self.oracle, self.result, self.oracle.view()
        assert (result.data.rows, result.data.rows_used) == (len(oracle.rows), whole.mask.sum()), (
            result.data,
            len(oracle.rows),
            whole.mask.sum(),
        )
        if "cluster" in oracle.data:
            self.count("clusters", result.data.clusters, len(set(oracle.clusters[whole.mask])))
        for part in (result, *(result.segments or ())):
            segment = folded(getattr(part, "segment", None))
            self.groups(part.groups, whole.only(oracle.within(segment)), segment)
            for place, stage in enumerate(part.stages or ()):
                self.groups(stage.groups, oracle.view(stage=place).only(oracle.within(segment)), segment)
        for period in result.periods or ():
            rows = oracle.within({"period": period.period})
            self.groups(period.groups, whole.only(rows))
            self.findings(period.findings, rows=rows)
        if "trend" in self.config:
            assert (
                sum(period.groups[0].n for period in result.periods) == (whole.mask & oracle.has("day")).sum()
            )
        if "champion" in self.config:
            self.groups(result.champion, oracle.view(self.config["champion"]))
        self.findings(result.findings)
        for alternative in result.alternatives or ():
            self.alternative(alternative)
        self.verdict()
        return self.compared

    def verdict(self):
        result = self.result
        gating = [f for f in result.findings if f.severity == "fail" and None not in f.group.values()]
        late = "gate" in self.config
        fails = any(f.breach or (late and f.recent and f.recent.breach) for f in gating)
        assert (result.verdict == "fail") == fails
        if result.verdict == "pass":
            judged = {f.rule for f in gating if f.breach is False}
            assert judged == {rule["name"] for rule in self.config["rules"] if "severity" not in rule}

    def sides(self, attributes, key):
        groups, known = self.oracle.groups(attributes)
        return groups[key], known - groups[key] * known

    def groups(self, found, view, segment=()):
        groupings = [(name,) for name in self.config["attributes"]] + self.config.get("intersections", [])
        expected = {
            (tuple(attributes), key)
            for attributes in groupings
            for key, share in self.oracle.groups(tuple(attributes))[0].items()
            if share @ view.mask > 0.5 and not set(attributes) & set(segment)
        }
        assert not expected - {(tuple(group.group), key_of(group.group)) for group in found}, (
            {(tuple(group.group), key_of(group.group)) for group in found},
            expected,
        )
        for group in found:
            attributes, key = tuple(group.group), key_of(group.group)
            self.subject = (segment, group.group)
            share, rest = self.sides(attributes, key)
            self.count("size", group.n, share @ view.mask)
            for name, rows in (group.measured or {}).items():
                self.count("size", rows, share @ view.needing(name).quotient(name)[2])
            for class_, part in {None: group, **(group.classes or {})}.items():
                for metric, figure in part.metrics.items():
                    own = view.needing(metric)._replace(class_=class_ and class_.lower())
                    self.subject = (segment, group.group, class_, metric, figure)
                    if (value := own.figure(metric, share, rest)) is None:
                        continue
                    if attributes == ("race",):
                        linear = own.linear(metric, key)
                        value = linear if self.is_possible(metric, linear) else value
                    elif "cluster" in self.oracle.data or metric.endswith("wer"):
                        self.clustered(own, metric, share, figure)
                    self.same("figure", figure.value, value)

    def is_possible(self, metric, value):
        is_part = metric in (*ALL_RATES, "brier", "mean_score")
        return (
            (-1e-9 if is_part or metric == "mae" else -np.inf) <= value <= (1 + 1e-9 if is_part else np.inf)
        )

    def clustered(self, view, metric, share, figure):
        if figure.low is None or metric == "rmse" or not view.quotient(metric):
            assert figure.low is None or metric == "rmse"
            return
        moves, clusters = view.jackknife(metric, share)
        assert clusters > 1, self.subject
        t, p = stats.t.isf(0.025, clusters - 1), figure.value
        if metric not in ALL_RATES:
            if metric not in ("mae", "brier", "mean_score") and clusters > 1.5:
                self.same("clustered mean", figure.high, p + t * (moves @ moves) ** 0.5, 1e-6)
        elif "weight" not in self.oracle.data and moves @ moves > 1e-20:
            t = stats.t.isf(0.025, min(clusters - 1, max((p * (1 - p)) ** 2 / (moves @ moves), 1)))
            size = np.clip(
                p * (1 - p) / (moves @ moves) * (Z / t) ** 2, clusters, share @ view.quotient(metric)[2]
            )
            if min(p, 1 - p) * size > 4:  # Wilson's interval, with no allowance for rare events
                low = (p * size + Z**2 / 2 - Z * (size * p * (1 - p) + Z**2 / 4) ** 0.5) / (size + Z**2)
                self.same("clustered rate", figure.low, low, 1e-6)

    def alternative(self, alternative):
        other = None if alternative.cutoff is not None else self.config["alternatives"]["models"]["other"]
        view = self.oracle.view(other, None, alternative.cutoff).needing("accuracy")
        self.subject = alternative.name
        if self.config["task"] == "binary":
            for name in ("selection_rate", "accuracy"):
                self.same("alternative", getattr(alternative, name), view.figure(name, 1))
        if self.config["task"] != "regression" and alternative.accuracy_change:
            change = view.figure("accuracy", 1) - self.oracle.view().only(view.mask).figure("accuracy", 1)
            if "cluster" in self.oracle.data:  # which is compared unpaired
                today = self.oracle.view().needing("accuracy")
                change = view.figure("accuracy", 1) - today.figure("accuracy", 1)
            self.same("accuracy change", alternative.accuracy_change.value, change)
        self.findings(alternative.findings, other, alternative.cutoff)

    def findings(self, findings, other=None, cutoff=None, rows=True):
        assert len({f.id for f in findings}) == len(findings)
        for f in findings:
            self.subject = f
            stage = f.stage and ["scr", "int", "off"].index(f.stage[:3])
            view = self.oracle.view(other, stage, cutoff).only(self.oracle.within(folded(f.segment)) & rows)
            view = view.needing(f.metric)
            if f.against == "champion":
                view = view.only(self.oracle.view(self.config["champion"]).needing(f.metric).mask)
            self.finding(f, view._replace(class_=f.class_ and f.class_.lower()))

    def finding(self, f, view):
        attributes, key, metric = tuple(f.group), key_of(f.group), f.metric
        share, rest = self.sides(attributes, key)
        self.count("size", f.n, share @ view.mask)
        if (quotient := view.quotient(metric)) and metric != "brier":  # whose floor is on the rarer label
            self.count("cases", f.cases.total, share @ quotient[2])
        if f.against == "best" and not f.control:
            self.best(f, view)
        if f.against in ("best", "reference") and not f.reference:
            assert f.breach is None
            return
        if f.against == "reference":
            assert folded(f.reference) == {
                name: self.config["attributes"][name]["reference"] for name in attributes
            }
        other_view, theirs = view, self.sides(attributes, key_of(f.reference))[0] if f.reference else rest
        if f.against == "champion":
            old = self.oracle.view(self.config["champion"])
            other_view, theirs = view._replace(model=old.model, p=old.p), share
        first, second = view.figure(metric, share), other_view.figure(metric, theirs)
        if attributes == ("race",):
            linear = (
                view.linear(metric, key),
                view.linear(metric, key_of(f.reference) or key, not f.reference),
            )
            if all(self.is_possible(metric, value) for value in linear[: 1 + bool(f.against)]):
                first, second = np.round(linear, 12)
                self.compared["linear"] += 1
        self.same("group value", f.group_value, first)
        self.same("reference value", f.reference_value, second if f.against else NAN)
        controls = f.control.split(" × ") if f.control else []
        if controls:
            first, second = view.within_strata(metric, share, theirs, controls)
        value = contrast(first, second, f.measure) if f.against else first
        if f.measure == "smd":
            value = (
                over(value, view.deviation(metric))
                if view.deviation(metric) > 1e-9
                else NAN
                if f.value is None
                else 0
            )
        if f.measure == "ratio" and first == second == 0 and f.value == 1:
            value = 1  # where lower is better, and nobody had an error
        self.same(f"{f.measure} within strata" if controls else f.measure, f.value, value)
        self.judgement(f, value, view, other_view, share, theirs)
        if f.against and not isnan(value) and not isinf(value):
            self.details(f, view, other_view, share, theirs, controls, first - second)

    def judgement(self, f, value, view, other_view, share, theirs):
        low, high = (
            (-np.inf if f.limits.min is None else f.limits.min),
            (np.inf if f.limits.max is None else f.limits.max),
        )
        is_late_best = f.against == "best" and f.recent and f.recent.breach
        if f.breach is not None and not is_late_best:
            assert f.breach == (not low - 1e-9 <= value <= high + 1e-9), self.subject
        if not (f.control or isnan(value) or is_late_best or f.metric == "brier") and view.quotient(f.metric):
            large = self.is_large(view, f.metric, share) and (
                not f.against or self.is_large(other_view, f.metric, theirs)
            )
            large |= not (f.group or f.segment)
            assert f.breach is not None if large else f.breach is not False, self.subject
        if f.low is not None and f.high is not None:
            assert f.low - 1e-9 <= f.value <= f.high + 1e-9, self.subject

    def is_large(self, view, metric, share):
        sizes = share @ view.mask, share @ view.quotient(metric)[2]
        return all(size > floor - 1e-6 for size, floor in zip(sizes, self.floors, strict=True))

    def best(self, f, view):
        attributes = tuple(f.group)
        if attributes == ("race",) or f.metric == "brier" or not view.quotient(f.metric):
            return
        way = -1 if f.metric in ("false_positive_rate", "mae", "rmse", "brier", "wer", "low_wer") else 1
        if f.metric in ("selection_rate", "mean_score", "mean_prediction"):
            way = 1 if self.config["positive_is"] == "favorable" else -1
        merits = {
            key: way * view.figure(f.metric, share)
            for key, share in self.oracle.groups(attributes)[0].items()
            if None not in key and key != key_of(f.group) and self.is_large(view, f.metric, share)
        }
        best = max((merit for merit in merits.values() if not isnan(merit)), default=NAN)
        self.same("best", merits[key_of(f.reference)] if f.reference else None, best)

    def details(self, f, view, other_view, share, theirs, controls, gap):
        metric, oracle, is_weighted = f.metric, self.oracle, "weight" in self.oracle.data
        if f.shortfall is not None and not controls:
            people = abs(gap) * (share @ view.quotient(metric)[2])
            self.same("shortfall", abs(f.shortfall), people, 0.5 if "race" in f.group else 1e-5)
        if f.adverse_impact and not is_weighted and "race" not in f.group and "cluster" not in oracle.data:
            self.adverse_impact(f, view, share, theirs, controls)
        if f.unknown_bounds and f.against != "best":
            top, bottom, _ = view.quotient(metric)
            unknown = ~oracle.groups(tuple(f.group))[1]
            hits, misses = unknown * top, unknown * (bottom - top)
            for found, (ours, others) in (
                (f.unknown_bounds.lowest, (misses, hits)),
                (f.unknown_bounds.highest, (hits, misses)),
            ):
                ends = view.figure(metric, share + ours), view.figure(metric, theirs + others)
                self.same("unknown bounds", found, contrast(*ends, f.measure))
        is_jackknifed = metric.endswith("wer") or ("cluster" in oracle.data and metric.endswith("pay"))
        if is_jackknifed and f.measure in ("difference", "change") and f.high is not None:
            (own, many), (others, more) = view.jackknife(metric, share), other_view.jackknife(metric, theirs)
            if min(many, more) > 1.5:
                margin = stats.t.isf(0.025, min(many, more) - 1) * np.linalg.norm(own - others)
                self.same("clustered gap", f.high, gap + margin, 1e-6)
        if f.explanation:
            self.explanation(f, view, share, theirs, controls)
        if f.recent and not f.recent.reference and f.measure != "smd":
            self.recent(f, view, other_view, share, theirs, controls)

    def recent(self, f, view, other_view, share, theirs, controls):
        """Plain averages are pooled over the last periods. Any other figure is that of one period."""
        oracle, first = self.oracle, f.recent.first_period
        periods = np.where(oracle.has("day"), oracle.levels("period"), "")
        metric = self.result.config.metric(f.metric)
        is_plain = (metric.is_rate or metric.is_mean) and f.measure != "change"
        if is_plain and "race" not in f.group and "cluster" not in oracle.data:
            ends = view.only(periods >= first).within_strata(f.metric, share, theirs, [*controls, "period"])
        elif f.against == "best" or controls or "race" in f.group:
            # A period has its own best group, strata and fit, and its findings are checked as such.
            (period,) = (one for one in self.result.periods if one.period == first)
            assert all(one.value == f.recent.value for one in period.findings if one.id == f.id)
            return
        else:
            own, other = view.only(periods == first), other_view.only(periods == first)
            ends = own.figure(f.metric, share), other.figure(f.metric, theirs)
        self.same("recent", f.recent.value, contrast(*ends, f.measure))

    def adverse_impact(self, f, view, share, theirs, controls):
        (top, bottom, _), strata = view.quotient(f.metric), self.oracle.strata(controls)
        x1, n1, x2, n2 = (
            np.bincount(strata, side * part) for side in (share, theirs) for part in (top, bottom)
        )
        x1, n1, x2, n2 = (sums[n1 * n2 > 0] for sums in (x1, n1, x2, n2))
        n, x = n1 + n2, x1 + x2
        variance = (n1 * n2 * x * (n - x) / n**2 / (n - bool(controls))).sum()
        self.same("z", f.adverse_impact.z, over((x1 - n1 * x / n).sum(), variance**0.5))
        short = (n1 * x2 / n2 - x1).sum() * (-1 if f.value > f.limits.max + 1e-9 else 1)
        self.count("shortfall in people", f.adverse_impact.shortfall_to_reference, max(ceil(short - 1e-9), 0))

    def explanation(self, f, view, share, theirs, controls):
        told = f.explanation
        gap = contrast(*view.within_strata(f.metric, share, theirs, controls), "difference")
        self.same("explained gap", told.gap.value, gap)
        self.same("parts", sum(part.value for part in told.parts.values()), gap - told.remaining.value)
        if "tenure" not in told.parts:  # whose quintiles have a test of their own
            left = view.within_strata(f.metric, share, theirs, [*controls, *told.parts])
            self.same("remaining", told.remaining.value, contrast(*left, "difference"))
