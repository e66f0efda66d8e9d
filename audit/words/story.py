"""What a result is about: which finding leads, who is worse off, and where to find their figures."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from audit.catalog.metrics import Metric
from audit.config.schema import Config
from audit.result.model import Result
from audit.result.ranking import by_importance, doubt, is_lenient
from audit.result.records import Finding, Group, Stratum
from audit.words import sureness
from audit.words.voice import Voice

_CONCERNS = ("fail", "warn", "waived")
_FEWEST_TO_BUILD_ON = 5  # cases of the reference, for a shortfall in people
_USUAL = (
    *("selection_rate", "recall", "false_positive_rate", "precision", "auc", "accuracy", "f1", "macro_f1"),
    *("average_precision", "mean_score", "mae", "rmse", "r2", "mean_error", "mean_prediction", "mean_label"),
)


def is_useless(finding: Finding) -> bool:
    """Whether it finds a model that a fixed answer would match."""
    gain = finding.group_value if finding.metric == "accuracy_gain" and finding.measure == "value" else None
    return gain is not None and gain <= 0 and not finding.class_


def concerns(findings: Iterable[Finding]) -> list[Finding]:
    return by_importance(finding for finding in findings if finding.verdict in _CONCERNS)


def main_metrics(config: Config, whole: Group) -> list[Metric]:
    """The metrics of a group's table: those that the config chose, or the rules' own and the usual ones."""
    ruled = [rule.metric for rule in config.rules if not config.metric(rule.metric).is_share]
    wanted = config.report.metrics or (*ruled, *config.outcomes, *_USUAL)
    names = [name for name in dict.fromkeys(config.metric(n).name for n in wanted) if name in whole.metrics]
    if config.report.metrics:
        return list(map(config.metric, names))
    # Two names for one rate, such as recall and opportunity_rate, would be one column twice.
    unique = {config.metric(name).rate(config.positive_is) or name: name for name in reversed(names)}
    names = [name for name in names if name in ruled or name in unique.values()]
    return list(map(config.metric, names[: max(6, len({*ruled, *config.outcomes}))]))


def affected(finding: Finding, voice: Voice) -> int | None:
    """Of a rate: how many outcomes lie between the group and its reference, or its limit."""
    if not finding.breach or not voice.of(finding):
        return None
    if finding.reference and finding.reference_cases and finding.reference_cases.total < _FEWEST_TO_BUILD_ON:
        return None
    if finding.adverse_impact and finding.adverse_impact.shortfall_to_reference > 0:
        return finding.adverse_impact.shortfall_to_reference
    return round(abs(finding.affected if finding.shortfall is None else finding.shortfall)) or None


def nearness(finding: Finding) -> float:
    """How much of the room between parity and its limit a pass has used up, less 1."""
    limit = finding.nearer_limit
    room = abs((limit or 0) - sureness.PARITY.get(finding.measure, 0))
    if finding.measure == "value" and 0 < (limit or 0) < 1:
        room = min(room, 1 - room)
    return finding.excess / (room or 1)


class Story:
    def __init__(self, result: Result) -> None:
        self.result, self.config, self.voice = result, result.config, Voice(result.config)
        self.ordered = by_importance(result.findings)
        self.concerns = [finding for finding in self.ordered if finding.verdict in _CONCERNS]
        self.failures = [finding for finding in self.concerns if finding.verdict == "fail"]
        self.recent = [finding for finding in self.ordered if sureness.is_recent(finding)]
        self.hidden = Counter(result.suppression.hidden_findings if result.suppression else {})
        self.hidden_recent = (result.suppression and result.suppression.recent_breaches) or 0
        self.counts = Counter[str](finding.verdict for finding in result.findings) + self.hidden

    @cached_property
    def lead(self) -> Finding | None:
        """The finding that the headline is about. With nothing of concern, the closest call."""
        if urgent := self.failures or self.recent or self.concerns:
            return urgent[0]
        passes = [finding for finding in self.ordered if finding.verdict == "pass"]
        if self.breaching_stratum and not self.slipping:
            return self.breaching_stratum[0]
        return self.slipping or max(passes, key=lambda f: (f.standing != "better", nearness(f)), default=None)

    @cached_property
    def fails_in_doubt(self) -> bool:
        """Whether it fails only on breaches that the data do not settle."""
        unsettled = (f.breach and not f.conclusive and not sureness.is_recent(f) for f in self.failures)
        return self.result.verdict == "fail" and not self.hidden["fail"] and all(unsettled)

    @cached_property
    def fails_by_chance(self) -> bool:
        """Whether `fail_on: real_gap` would turn every failure into a warning, and none is significant."""
        by_chance = (sureness.level(finding) is sureness.CHANCE for finding in self.failures)
        return self.fails_in_doubt and self.config.gate.fail_on == "breach" and all(by_chance)

    @cached_property
    def slipping(self) -> Finding | None:
        """A pass whose last period has a real gap outside the limit, though no alarm was raised."""
        last = self.result.periods[-1].findings if self.result.periods else ()
        late = (f for f in by_importance(last) if f.breach and f.standing != "better")
        sure = (f for f in late if f.conclusive or f.evidence == "real_gap")
        passes = {finding.id: finding for finding in self.ordered if finding.verdict == "pass"}
        return next((passes[finding.id] for finding in sure if finding.id in passes), None)

    @cached_property
    def breaching_stratum(self) -> tuple[Finding, Stratum] | None:
        """A stratum that breaches on its own inside a pass, where the strata surely differ."""
        for finding in self.ordered:
            hides = finding.verdict == "pass" and self.strata_differ(finding)
            strata = finding.adjusted.strata if finding.adjusted and hides else ()
            if stratum := next((one for one in strata if one.breach), None):
                return finding, stratum
        return None

    def strata_differ(self, finding: Finding) -> bool:
        return finding.homogeneity_p is not None and finding.homogeneity_p < 1 - self.config.confidence

    def is_new_harm(self, finding: Finding) -> bool:
        return finding.standing != "better" and not is_lenient(finding) and not self.parent(finding)

    def is_late(self, finding: Finding) -> bool:
        """Whether what there is to tell of it lies in its last periods."""
        return sureness.is_recent(finding) or (finding is self.slipping and not self.concerns)

    @cached_property
    def worse_off(self) -> list[Finding]:
        """Each group's strongest finding. An intersection that only repeats its parent group is left out."""
        harmed = [
            f
            for f in by_importance({f.id: f for f in (*self.concerns, *self.recent)}.values())
            if (f.breach and f.standing != "better" and not is_lenient(f)) or sureness.is_recent(f)
        ]
        # A gap that all the rows show too is one gap, however many segments repeat it.
        pooled, seen = {across_segments(f) for f in harmed if not f.segment}, set[object]()
        strongest: dict[object, Finding] = {}
        for finding in harmed:
            repeats = across_segments(finding) in pooled and across_segments(finding) in seen
            seen.add(across_segments(finding))
            if finding is self.lead or not (repeats or self.parent(finding)):
                place = (finding.group, finding.segment or {})
                strongest.setdefault(tuple(frozenset(part.items()) for part in place), finding)
        return list(strongest.values())

    @cached_property
    def second(self) -> Finding | None:
        """A sure failure of another rule for other people, which the headline alone would hide."""
        if not (lead := self.lead) or lead.verdict != "fail":
            return None
        sure = (f for f in self.worse_off if f.verdict == "fail" and f.breach and f.conclusive)
        apart = (f for f in sure if f.rule != lead.rule and not f.group.items() & lead.group.items())
        return next((f for f in apart if f.group and f.figure is not None), None)

    @cached_property
    def _singles(self) -> dict[object, Finding]:
        return {(_kind(f), *f.group.items()): f for f in self.concerns if len(f.group) == 1 and f.breach}

    def parent(self, finding: Finding) -> Finding | None:
        """The breach of a wider group that this one repeats. A surer one is never tucked under it."""
        if len(finding.group) < 2 or not finding.breach:
            return None
        parents = (self._singles.get((_kind(finding), item)) for item in finding.group.items())
        return next((p for p in parents if p and doubt(p) <= doubt(finding)), None)

    def siblings(self, finding: Finding) -> list[Finding]:
        """The same check on each group of the same attributes."""
        return [f for f in self.result.findings if same_check(f) == same_check(finding)]

    def groups_of(self, finding: Finding) -> Sequence[Group]:
        """The groups of the finding's segment and stage."""
        groups, stages = self.result.groups, self.result.stages
        if finding.segment:
            own = next((s for s in self.result.segments or () if s.segment == finding.segment), None)
            groups, stages = (own.groups, own.stages) if own else ((), None)
        if finding.stage:
            return next((stage.groups for stage in stages or () if stage.stage == finding.stage), ())
        return groups

    def group(self, finding: Finding) -> Group | None:
        return next((group for group in self.groups_of(finding) if group.group == finding.group), None)

    def latest(self, finding: Finding) -> tuple[str, Finding] | None:
        """The same finding in the last period that has a figure for it."""
        for period in reversed(self.result.periods or ()):
            if own := next((f for f in period.findings if f.id == finding.id and f.figure is not None), None):
                return period.period, own
        return None


def same_check(finding: Finding) -> tuple[object, ...]:
    segment = frozenset((finding.segment or {}).items())
    return finding.rule, finding.measure, finding.class_, finding.stage, segment, frozenset(finding.group)


def across_segments(finding: Finding) -> tuple[object, ...]:
    """What a finding shares with the same check of the same group in other segments."""
    return finding.rule, finding.measure, finding.class_, finding.stage, frozenset(finding.group.items())


def _kind(finding: Finding) -> tuple[object, ...]:
    return *same_check(finding)[:-1], finding.side, finding.verdict
