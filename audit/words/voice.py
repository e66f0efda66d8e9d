"""An audit's own vocabulary: who its rows are, and what happened to them."""

import re
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from audit.catalog.metrics import Metric, Quantile, quantile_name
from audit.common.text import means_unknown
from audit.config.schema import Config
from audit.config.sections import ClassColumn
from audit.result.names import Names
from audit.result.records import Finding
from audit.words import figures
from audit.words.names import capital, column_name, label, lower, readable, series, where_segment

# These take "who". Any other noun takes "that", which is never wrong.
_PEOPLE = re.compile(
    r"(people|persons|adults|children|men|staff|applicants|candidates|defendants|patients|customers|clients"
    r"|borrowers|employees|workers|students|pupils|users|members|tenants|claimants|drivers|speakers|residents"
    r"|participants|respondents|individuals|holders|owners|buyers|callers|voters|citizens|seekers)$",
    re.IGNORECASE,
)
# The groups of these attributes read as adjectives: "Hispanic applicants".
_ADJECTIVES = re.compile(r"(?i)(^|[\W_])(race|ethnicity|sex|gender)$")
_NO_ADJECTIVE = re.compile(r"(?i)\b(others?|yes|no|not|true|false|none|two|more|races?|(wo)?m[ae]n|all)\b|\d")
_DENIAL = re.compile(r"\b(not?|never)\b|n't")
_OPPOSITES = {"at least": "below", "above": "at most", "at most": "above", "below": "at least"}
_USUAL = (
    *("selection_rate", "recall", "false_positive_rate", "precision", "auc", "accuracy", "f1", "macro_f1"),
    *("exposure", "top_k_rate", "ndcg", "mrr", "recall_at_k"),
    *("average_precision", "mean_score", "mae", "rmse", "r2", "mean_error", "mean_prediction", "mean_label"),
)
# What a figure that is no rate tells, for a reader who has not met its name.
GLOSSES = {
    "auc": "how well the score ranks",
    "average_precision": "how well the score finds the positives",
    "bpsn_auc": "how well the score keeps the group's negatives under others' positives",
    "bnsp_auc": "how well the score keeps the group's positives over others' negatives",
    "brier": "how far scores lie from what happened",
    "calibration_error": "how far scores lie from the true rates",
    "accuracy_gain": "accuracy beyond a fixed guess",
    "balanced_accuracy": "accuracy, with both labels counting alike",
    "mcc": "how well predictions agree with labels",
    "f1": "1 is perfect",
    "f_beta": "1 is perfect",
    "macro_f1": "1 is perfect",
    "predicted_to_actual": "predicted cases for each real one",
    "representation": "1 mirrors the population",
    "exposure": "how near the top they are shown",
    "ndcg": "how well their lists are ordered",
    "mrr": "how soon a good item comes",
    "recall_at_k": "how many good items reach the top",
    "flip_rate": "how often the swap changes the decision",
    "mae": "the average size of an error",
    "rmse": "the size of errors, with large ones counting more",
    "mean_error": "how far it runs high (+) or low (−)",
    "r2": "how much of the variation the model captures",
}


class Event(NamedTuple):
    """Something that is true of a row. It is said in the config's words, or else by its column."""

    predicate: str = ""  # such as "were flagged"
    condition: str = ""  # such as “flagged” is yes

    @property
    def takes_more_often(self) -> bool:
        """Not a denial: "were not flagged more often" would read two ways."""
        return bool(self.predicate) and not _DENIAL.search(self.predicate)

    def of(self, share: str) -> str:
        """A clause, given a share such as "30% of women"."""
        return f"{share} {self.predicate}" if self.predicate else f"{self.condition} for {share}"


class Rate(NamedTuple):
    """A rate in words: of the rows `among`, the part that `event` is true of."""

    event: Event
    among: Event | None = None


class Voice:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.noun = config.words.rows or "cases"
        self.who = "who" if _PEOPLE.search(self.noun) else "that"
        self.metric = cache(config.metric)
        self.rate = cache(self._rate)

    # What happened to the rows.

    def labelled(self, positive: bool, class_: str | None = None) -> Event:
        if class_:
            return Event(f"were {'' if positive else 'not '}truly {class_}")
        sides = self.config.words.label
        if own := sides.positive if positive else sides.negative:
            return Event(own)
        return _by_column(self.config.label or ClassColumn(column="label"), positive)

    def predicted(self, positive: bool, class_: str | None = None, stage: str | None = None) -> Event:
        config = self.config
        if class_:
            return Event(f"were {'' if positive else 'not '}classed as {class_}")
        if stage:
            return Event("got through" if positive else "were stopped")
        if config.stages:
            return Event("got through every step" if positive else "were stopped on the way")
        if own := config.words.prediction.positive if positive else config.words.prediction.negative:
            return Event(own)
        if config.prediction and not config.prediction.count:
            return _by_column(config.prediction, positive)
        if config.prediction or not config.score:
            return Event("were selected" if positive else "were not selected")
        side, threshold = config.score.comparison.replace("_", " "), config.score.threshold
        cutoff = f"{threshold:.12g}" if isinstance(threshold, float) else "the cut-off"
        side = side if positive else _OPPOSITES[side]
        return Event(condition=f"{column_name(config.score.column)} is {side} {cutoff}")

    def _rate(self, metric: str, class_: str | None = None, stage: str | None = None) -> Rate | None:
        """None for a metric that is no rate, or a rate that has no plain sentence."""
        if metric == "abstention_rate":
            return Rate(Event("got no decision"))
        if metric == "top_k_rate" and self.config.ranking:
            return Rate(Event(f"were in the top {self.config.ranking.k}"))
        if not (cells := self.metric(metric).rate(self.config.positive_is)):
            return None
        hits, cases = set(cells.numerator.split()), set(cells.denominator.split())
        truly, chosen = self.labelled(bool(hits & {"tp", "fn"}), class_), bool(hits & {"tp", "fp"})
        if cases in ({"tp", "fn"}, {"tn", "fp"}):
            return Rate(self.predicted(chosen, class_, stage), truly)
        if cases in ({"tp", "fp"}, {"tn", "fn"}):
            return Rate(truly, self.predicted(chosen, class_, stage))
        if hits == {"tp", "fn"}:
            return Rate(truly)
        if hits in ({"tp", "tn"}, {"fp", "fn"}):
            answer = "the right answer" if "tp" in hits else "a wrong answer"
            return Rate(Event(f"got {answer} about {class_}" if class_ else f"got {answer}"))
        if hits in ({"tp", "fp", "up"}, {"tn", "fn", "un"}):
            return Rate(self.predicted(chosen, class_, stage))
        return None

    def rate_of(self, finding: Finding) -> Rate | None:
        return self.rate(finding.metric, finding.class_, finding.stage)

    def clause(self, event: Event | None) -> str:
        """To follow a noun: "who were flagged"."""
        if event is None:
            return ""
        return f"{self.who} {event.predicate}" if event.predicate else f"where {event.condition}"

    # Who.

    def count(self, n: int) -> str:
        if n != 1:
            return f"{n:,} {self.noun}"
        return f"1 of the {self.noun}" if self.config.words.rows else "1 case"

    def people(self, group: Names, again: bool = False) -> str:
        """Such as "Hispanic defendants". `again` says "those" for a noun that was just used."""
        if not group:
            return f"all {self.noun}"
        before, after = self._described(group)
        noun = "those" if again and not before else self.noun
        return " ".join([*before, noun, *after])

    def subject(self, group: Names, among: Event | None) -> tuple[str, str]:
        """An opening and a subject. Two clauses after one noun are hard to read, so one goes in front."""
        if among is None:
            return "", self.people(group)
        if among.condition:
            return f"when {among.condition}, ", self.people(group)
        if any(part.startswith(("whose", "where")) for part in self._described(group)[1]):
            return f"among {self.noun} {self.clause(among)}, ", self.people(group, again=True)
        return "", f"{self.people(group)} {self.clause(among)}"

    def _described(self, group: Names) -> tuple[list[str], list[str]]:
        """A group as adjectives before the noun, and phrases after it."""
        are_people = self.who == "who"
        link = "whose" if are_people else "where"
        if None in group.values():
            return [], [f"{link} {' or '.join(group)} is unknown"]
        adjectives, ages, clauses = list[str](), list[str](), list[str]()
        for attribute, name in ((attribute, str(name)) for attribute, name in group.items()):
            if are_people and _is_adjective(attribute, name):
                adjectives.append(name)
            elif are_people and re.fullmatch(r"(?i)age([\W_].*)?", attribute) and re.search(r"\d\d", name):
                ages.append(f"aged {lower(readable(name))}")
            else:
                verb = "includes" if self.config.options_of(attribute).overlaps else "is"
                clauses.append(f"{attribute} {verb} {readable(name)}")
        return adjectives, [*ages, f"{link} {' and '.join(clauses)}"] if clauses else ages

    def others(self, finding: Finding) -> str:
        """Whom a finding compares its group with."""
        return self.people(finding.reference, again=True) if finding.reference else f"all other {self.noun}"

    def reference(self, finding: Finding) -> str:
        """The same in a word or two, for a table."""
        if finding.against == "champion":
            return "the current model"
        return label(finding.reference) if finding.reference else "everyone else"

    def place(self, finding: Finding) -> str:
        """A finding's step and segment, as a clause. Empty for the whole."""
        step = f"at the step {finding.stage}" if finding.stage else ""
        return f"{step} {where_segment(finding.segment)}".strip() if finding.segment else step

    def within(self, finding: Finding) -> str:
        """A finding's group, with its step and segment."""
        return f"{self.people(finding.group)} {self.place(finding)}".strip()

    def allowing(self, finding: Finding) -> str:
        """How its figures are adjusted, as a clause. Empty where they are not."""
        if finding.adjust:
            return f"allowing for {self.factors(finding)}"
        if finding.within:
            return f"within each {finding.within}" + (f" and {finding.control}" if finding.control else "")
        return f"compared within {finding.control}" if finding.control else ""

    def factors(self, finding: Finding) -> str:
        """What it holds fixed, in a few words."""
        if not finding.adjust:
            return finding.control or ""
        return series(finding.adjust) if len(finding.adjust) <= 3 else f"{len(finding.adjust)} factors"

    def last(self, periods: int) -> str:
        unit = self.config.trend or "period"
        return f"the last {unit if periods == 1 else figures.plural(periods, unit)}"

    def is_estimated(self, finding: Finding) -> bool:
        return any(self.config.options_of(name).probabilities for name in finding.group)

    # What is measured.

    def named(self, name: str, class_: str | None = None) -> str:
        """A metric inside a sentence."""
        metric = self.metric(name)
        if class_:
            return f"{lower(metric.title)} of {class_}"
        if metric.is_outcome:
            title = metric.title if metric.title.startswith(metric.name) else lower(metric.title)
            kind = (
                "average" if metric.is_mean and self.config.outcomes[metric.name].receipt != "share" else ""
            )
            if isinstance(metric.estimator, Quantile):
                kind = quantile_name(metric.estimator.share)
            return title if kind in title.lower() else f"{kind} {title}"
        if name == "mean_prediction" and self.config.words.value:
            return f"average {self.config.words.value}" + ("" if metric.cap is None else " (capped)")
        return lower(metric.title)

    def explained(self, name: str, class_: str | None = None) -> str:
        return (
            f"{self.named(name, class_)} ({GLOSSES[name]})" if name in GLOSSES else self.named(name, class_)
        )

    def heading(self, metric: str, class_: str | None = None, stage: str | None = None) -> tuple[str, str]:
        """What is measured, in plain words, and among whom."""
        if not (rate := self.rate(metric, class_, stage)):
            return capital(self.named(metric, class_)), GLOSSES.get(metric, "")
        among = f"of those {self.clause(rate.among)}" if rate.among else ""
        return capital(rate.event.predicate) or rate.event.condition, among

    def rule_title(self, rule: str, metric: str) -> str:
        return capital(self.metric(metric).title) if rule == metric else rule


def main_metrics(config: Config, present: Collection[str]) -> list[Metric]:
    """The metrics of a table of groups: those that the config chose, or the rules' own and the usual ones."""
    ruled = [rule.metric for rule in config.rules if not config.metric(rule.metric).is_share]
    wanted = config.report.metrics or (*ruled, *config.outcomes, *_USUAL)
    names = [name for name in dict.fromkeys(config.metric(n).name for n in wanted) if name in present]
    if config.report.metrics:
        return list(map(config.metric, names))
    # Two names for one rate, such as recall and opportunity_rate, would be one column twice.
    unique = {config.metric(name).rate(config.positive_is) or name: name for name in reversed(names)}
    names = [name for name in names if name in ruled or name in unique.values()]
    return list(map(config.metric, names[: max(6, len({*ruled, *config.outcomes}))]))


def _by_column(column: ClassColumn, positive: bool) -> Event:
    named, others = (column.positive, column.negative) if positive else (column.negative, column.positive)
    if named:
        value = " or ".join(named)
    elif others:
        value = "not " + " or ".join(others)
    else:  # which the data may spell 1 and 0, or true and false
        value = "yes" if positive else "no"
    return Event(condition=f"{column_name(column.column)} is {value}")


def _is_adjective(attribute: str, name: str) -> bool:
    plain = len(name) > 2 and name[0].isalpha() and not _NO_ADJECTIVE.search(name)
    return bool(_ADJECTIVES.search(attribute)) and plain and not means_unknown(name)
