"""An audit's own vocabulary: who its rows are, what happened to them, and how its figures are written."""

import math
import re
from typing import NamedTuple

from audit.catalog.metrics import Metric
from audit.common.text import means_unknown
from audit.config.schema import Config
from audit.config.sections import Measure, Rule
from audit.result.records import Finding, Limits
from audit.words import figures
from audit.words.names import Group, capital, label, lower, readable, where, where_segment

# What the model does to a row with a positive, and with a negative, prediction.
VERBS = {
    "favorable": ("selected", "rejected"),
    "adverse": ("flagged", "cleared"),
    None: ("predicted positive", "predicted negative"),
}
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
# What a figure that is no rate tells, for a reader who has not met its name.
_GLOSSES = {
    "auc": "how well the score ranks",
    "average_precision": "how well the score finds the positives",
    "bpsn_auc": "how well the score keeps the group's negatives under others' positives",
    "bnsp_auc": "how well the score keeps the group's positives over others' negatives",
    "brier": "how far scores lie from what happened",
    "calibration_error": "how far scores lie from the true rates",
    "accuracy_gain": "accuracy beyond always guessing the commoner label",
    "balanced_accuracy": "the share of right predictions, with both labels counting alike",
    "mcc": "how well predictions agree with labels",
    "f1": "a blend of misses and false alarms, where 1 is perfect",
    "f_beta": "a blend of misses and false alarms, where 1 is perfect",
    "macro_f1": "a blend of misses and false alarms, where 1 is perfect",
    "predicted_to_actual": "positive predictions for each positive label",
    "representation": "the share of the data over the share of the population",
    "mae": "the average size of an error",
    "rmse": "the size of errors, with large ones counting more",
    "mean_error": "how far it runs high (+) or low (−)",
    "r2": "how much of the variation the model captures",
}
_MEASURES = {
    "ratio": "ratio",
    "difference": "difference",
    "smd": "standardised difference",
    "change": "change",
}


class Clauses(NamedTuple):
    """A rate in words: of those `among`, the part that `event` is true of."""

    among: str  # such as "who did not reoffend". Empty for everyone
    event: str  # such as "were flagged"
    is_decision: bool = True  # whether the event is the model's doing, and not a label

    @property
    def is_negative(self) -> bool:
        """Such an event takes no "more often": "were not flagged more often" would read two ways."""
        return re.search(r"\b(not?|never)\b|n't| = ", self.event) is not None


class Voice:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.noun = config.words.rows or "rows"
        self.who = "who" if _PEOPLE.search(self.noun) else "that"
        self._metrics: dict[str, Metric] = {}
        self._clauses: dict[tuple[str, str | None, str | None], Clauses | None] = {}
        self._allowed: dict[tuple[float | None, float | None, str, str], str] = {}

    def metric(self, name: str) -> Metric:
        if name not in self._metrics:
            self._metrics[name] = self.config.metric(name)
        return self._metrics[name]

    # Who, and what happened to them.

    def count(self, n: int) -> str:
        return f"{n:,} {self.noun}" if n != 1 else "1 row" if self.noun == "rows" else f"1 of the {self.noun}"

    def labelled(self, positive: bool, class_: str | None = None) -> Clauses:
        """Rows with a label, as a clause after a noun and as a predicate."""
        if class_:
            truly = f"truly {class_}" if positive else f"not truly {class_}"
            return Clauses(f"{self.who} were {truly}", f"were {truly}")
        sides, column = self.config.words.label, self.config.label
        if own := sides.positive if positive else sides.negative:
            return Clauses(f"{self.who} {own}", own)
        value = "= yes" if positive else "= no"  # which the data may spell 1 and 0, or true and false
        if column and (named := column.positive if positive else column.negative):
            value = "= " + " or ".join(named)
        elif column and (others := column.negative or column.positive):
            value = "other than " + " or ".join(others)
        name = column.column if column else "label"
        return Clauses(f"with {name} {value}", f"had {name} {value}")

    def predicted(self, positive: bool, class_: str | None = None, stage: str | None = None) -> str:
        if class_:
            return f"were {'' if positive else 'not '}predicted {class_}"
        if stage:
            return "got through" if positive else "were stopped"
        sides = self.config.words.prediction
        own = sides.positive if positive else sides.negative
        if not own and self.config.stages:
            return "got through every step" if positive else "were stopped on the way"
        return own or f"were {VERBS[self.config.positive_is][not positive]}"

    def clauses(self, metric: str, class_: str | None = None, stage: str | None = None) -> Clauses | None:
        """None for a metric that is no rate, or a rate that has no plain sentence."""
        if (at := (metric, class_, stage)) not in self._clauses:
            self._clauses[at] = self._rate(metric, class_, stage)
        return self._clauses[at]

    def _rate(self, metric: str, class_: str | None, stage: str | None) -> Clauses | None:
        if not (rate := self.metric(metric).rate(self.config.positive_is)):
            return None
        hits, cases = set(rate.numerator.split()), set(rate.denominator.split())
        truly, chosen = bool(hits & {"tp", "fn"}), bool(hits & {"tp", "fp"})
        if cases in ({"tp", "fn"}, {"tn", "fp"}):
            return Clauses(self.labelled(truly, class_).among, self.predicted(chosen, class_, stage))
        if cases in ({"tp", "fp"}, {"tn", "fn"}):
            among = f"{self.who} {self.predicted(chosen, class_, stage)}"
            return Clauses(among, self.labelled(truly, class_).event, is_decision=False)
        if not cases >= {"tn", "fp", "fn", "tp"}:
            return None
        if hits == {"tp", "fn"}:
            return Clauses("", self.labelled(True, class_).event, is_decision=False)
        if hits in ({"tp", "tn"}, {"fp", "fn"}):
            about = f" about {class_}" if class_ else ""
            return Clauses("", f"got {'the right' if 'tp' in hits else 'a wrong'} prediction{about}")
        is_selection = hits in ({"tp", "fp", "up"}, {"tn", "fn", "un"})
        return Clauses("", self.predicted(chosen, class_, stage)) if is_selection else None

    def of(self, finding: Finding) -> Clauses | None:
        return self.clauses(finding.metric, finding.class_, finding.stage)

    def people(self, group: Group, among: str = "", again: bool = False) -> str:
        """Such as "Hispanic defendants who did not reoffend". `again` says "those" for a repeated noun."""
        before, after, clauses = self._described(group)
        if among.startswith("with "):
            after.append(among)
        elif among:
            clauses.append(among)
        noun = "those" if again and group and not before else self.noun
        return " ".join(filter(None, [*before, noun, *after, " and ".join(clauses)]))

    def subject_of(self, group: Group, among: str) -> tuple[str, str]:
        """An opening and a subject. Two clauses after one noun are hard to read, so one goes in front."""
        if among and self._described(group)[2]:
            return f"among {self.noun} {among}, ", self.people(group, again=True)
        return "", self.people(group, among)

    def _described(self, group: Group) -> tuple[list[str], list[str], list[str]]:
        """A group as adjectives before the noun, phrases after it, and clauses after those."""
        are_people = self.who == "who"
        link = "whose" if are_people else "where"
        if None in group.values():
            return [], [], [f"{link} {' or '.join(group)} is missing"]
        before, after, clauses = list[str](), list[str](), list[str]()
        for attribute, name in ((attribute, str(name)) for attribute, name in group.items()):
            if are_people and _is_adjective(attribute, name):
                before.append(name)
            elif are_people and re.fullmatch(r"(?i)age([\W_].*)?", attribute) and re.search(r"\d", name):
                after.append(f"aged {lower(readable(name))}")
            else:
                verb = "includes" if self.config.options_of(attribute).overlaps else "is"
                start = f"{link} " if are_people or not clauses else ""
                clauses.append(f"{start}{attribute} {verb} {readable(name)}")
        return before, after, clauses

    def where(self, finding: Finding) -> str:
        """A finding's step, segment and group, to open a sentence."""
        place = where(finding.group)
        if any(name and self.config.options_of(key).overlaps for key, name in finding.group.items()):
            place = place.replace(" is ", " includes ", 1)
        scope = self.scope(finding)
        if finding.segment:
            return f"{scope} and {place.removeprefix('where ')}" if finding.group else scope
        return f"{scope}, {place}" if scope else place

    def within(self, finding: Finding) -> str:
        """A finding's group, with its step and segment."""
        return f"{self.people(finding.group)} {self.scope(finding)}".strip()

    def basis(self, finding: Finding) -> int:
        """The rows behind a figure. For one such as AUC, `cases` counts the rarer label alone."""
        metric = self.metric(finding.metric)
        return finding.cases.total if metric.is_rate or metric.is_mean or metric.is_outcome else finding.n

    def others(self, finding: Finding, again: bool = True) -> str:
        """Whom a finding compares its group with."""
        if finding.against == "champion":
            return "the champion"
        return self.people(finding.reference, again=again) if finding.reference else f"all other {self.noun}"

    def reference(self, finding: Finding) -> str:
        """The same in a word or two, for a table."""
        if finding.against == "champion":
            return "the champion"
        return label(finding.reference) if finding.reference else "everyone else"

    def scope(self, finding: Finding) -> str:
        """The step and the segment, as a clause."""
        step = (
            f"at the step {finding.stage}"
            if finding.stage
            else ("from start to end" if self.config.stages else "")
        )
        if self.metric(finding.metric).is_outcome and not finding.stage:
            step = ""
        return " ".join(filter(None, (step, where_segment(finding.segment) if finding.segment else "")))

    def last(self, periods: int) -> str:
        unit = self.config.trend or "period"
        return f"the last {unit if periods == 1 else figures.plural(periods, unit)}"

    def is_estimated(self, finding: Finding) -> bool:
        return any(self.config.options_of(name).probabilities for name in finding.group)

    # What a check is called.

    def named(self, name: str) -> str:
        """A metric inside a sentence."""
        metric = self.metric(name)
        if metric.is_outcome:
            title = metric.title if metric.title.startswith(metric.name) else lower(metric.title)
            return title if metric.definition.startswith("The sum") else f"average {title}"
        if name == "mean_prediction" and self.config.words.value:
            return f"average {self.config.words.value}" + (" (capped)" if metric.cap is not None else "")
        return lower(metric.title)

    def explained(self, name: str) -> str:
        return self.named(name) + (f" ({_GLOSSES[name]})" if name in _GLOSSES else "")

    def rule_title(self, rule: str, metric: str) -> str:
        return capital(self.metric(metric).title) if rule == metric else rule

    def measure_title(self, metric: str, measure: str) -> str:
        return self.metric(metric).title + ("" if measure == "value" else f" {measure_name(measure)}")

    def check(self, finding: Finding) -> str:
        title = self.measure_title(finding.metric, finding.measure)
        title = title if finding.rule == finding.metric else f"{finding.rule} ({lower(title)})"
        return title + (f" of class {finding.class_}" if finding.class_ else "")

    def subject(self, finding: Finding) -> str:
        """What a finding is about, in a few words. It names a JUnit case, so it must not drift."""
        group = finding.group
        whom = where(group)
        if group and None not in group.values():
            whom = "where " + " and ".join(f"{name} is {value}" for name, value in group.items())
        scope = self.scope(finding)
        return f"{self.check(finding)} {whom}{scope and f', {scope}'}"

    def share(self, clauses: Clauses) -> str:
        share = f"the share {self.who} {clauses.event}"
        return f"of {self.noun} {clauses.among}, {share}" if clauses.among else share

    def happens(self, finding: Finding) -> tuple[str, str]:
        """What is measured, in plain words, and among whom."""
        if clauses := self.of(finding):
            if clauses.among and not clauses.is_decision:  # "Did not reoffend" would not read as a harm
                is_right = self.metric(finding.metric).better == "higher"
                return f"Predicted {'rightly' if is_right else 'wrongly'}", f"of those {clauses.among}"
            return capital(clauses.event), clauses.among and f"of those {clauses.among}"
        about = f" for {finding.class_}" if finding.class_ else ""
        return capital(self.named(finding.metric)) + about, _GLOSSES.get(finding.metric, "")

    # Figures.

    def figure(self, number: float | None, finding: Finding) -> str:
        """A group's own figure, in the finding's metric."""
        metric = self.metric(finding.metric)
        near = (finding.limits.min, finding.limits.max) if finding.measure == "value" else ()
        return figures.figure(number, metric, "value", near) + figures.unit(metric, "value") * (
            number is not None
        )

    def pair(self, finding: Finding) -> tuple[float | None, float | None]:
        return finding.pair

    def number(self, number: float | None, finding: Finding, unit: bool = False) -> str:
        """A figure in the finding's measure, with the digits that show its side of the limit."""
        metric, limits = self.metric(finding.metric), (finding.limits.min, finding.limits.max)
        text = figures.figure(number, metric, finding.measure, limits)
        return text + figures.unit(metric, finding.measure) if unit and number is not None else text

    def withholds(self, finding: Finding) -> bool:
        """Statutory tables leave out the ratio of a category that is set aside, so nothing else prints it."""
        aside = (finding.not_judged or finding.reason) in ("set_aside", "missing_group")
        return (
            aside
            and finding.breach is None
            and finding.measure != "value"
            and self.config.report.impact_tables
        )

    def value(self, finding: Finding) -> str:
        return "Excluded" if self.withholds(finding) else self.number(finding.figure, finding)

    def interval(self, finding: Finding) -> str:
        """Empty where there is none."""
        if finding.low is None or self.withholds(finding):
            return ""
        high = math.inf if finding.high is None else finding.high
        return f"{self.number(finding.low, finding)} to {self.number(high, finding)}"

    def value_and_interval(self, finding: Finding | None) -> str:
        if finding is None:
            return "no finding"
        if self.withholds(finding):
            return "Excluded"
        text, interval = self.number(finding.figure, finding, unit=True), self.interval(finding)
        return f"{text} ({interval})" if interval else text

    def allowed(self, limits: Limits, metric: str, measure: str) -> str:
        if (at := (limits.min, limits.max, metric, measure)) not in self._allowed:
            own = self.metric(metric)
            low, high = (None if end is None else figures.limit(end, own, measure) for end in at[:2])
            unit = figures.unit(own, measure)
            if unit == " points" and (high or low or "").lstrip("−") == "1":
                unit = " point"
            if low and high:
                text = f"within ±{high}" if measure != "value" and low == f"−{high}" else f"{low} to {high}"
            else:
                plus = "+" if measure in ("difference", "smd", "change") and bool(limits.max) else ""
                text = f"at least {low}" if low else f"at most {plus}{high}"
                if measure == "change":
                    text = f"no worse than {low or f'{plus}{high}'}"
            self._allowed[at] = text + unit
        return self._allowed[at]

    def limit(self, finding: Finding) -> str:
        return self.allowed(finding.limits, finding.metric, finding.measure)

    def gap(self, size: float, metric: str) -> str:
        return self.allowed(Limits(min=None, max=size), metric, "difference").removeprefix("at most +")

    def terms(self, rule: Rule, measure: Measure) -> str:
        low, high = self.config.limits(rule)[measure]
        terms = self.allowed(Limits(min=low, max=high), rule.metric, measure)
        if measure == "value":
            return terms
        terms = f"{measure_name(measure)} {terms}"
        terms += f", within {' × '.join(rule.controls)}" if rule.controls else ""
        if measure == "ratio" and rule.ignore_gap_below:
            terms += f", unless the gap is under {self.gap(rule.ignore_gap_below, rule.metric)}"
        return terms


def measure_name(measure: str) -> str:
    return _MEASURES.get(measure, "figure" if measure == "value" else measure)


def _is_adjective(attribute: str, name: str) -> bool:
    plain = len(name) > 2 and name[0].isalpha() and not _NO_ADJECTIVE.search(name)
    return bool(_ADJECTIVES.search(attribute)) and plain and not means_unknown(name)
