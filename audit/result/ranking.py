"""Which finding matters most. Every output, and the portfolio, orders findings by this."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from audit.result.index import Index, check_of, family_of, key
from audit.result.model import Result
from audit.result.records import PARITY, Finding, Stratum

_VERDICTS = ("fail", "warn", "waived", "pass", "not_judged")
_CONCERNS = _VERDICTS[:3]
_OF_ONE_MISTAKE = ("recall", "false_negative_rate", "specificity", "false_positive_rate")


class Rank(NamedTuple):
    """The lowest comes first."""

    verdict: int
    harms_nobody: bool
    doubt: int
    is_not_harm: bool  # also where it is not known who is worse off
    is_of_everyone: bool
    fewer_cases: float
    nearer_the_limit: float


def rank(finding: Finding) -> Rank:
    """Failures first, then harm before favour, the surest, a group before everyone, and the most cases."""
    is_late = is_recent(finding)
    return Rank(
        _VERDICTS.index(finding.verdict),
        not is_late and (is_lenient(finding) or finding.standing == "better"),
        doubt(finding),
        not is_late and finding.standing != "worse",
        not finding.group,
        -finding.affected,
        -finding.excess,
    )


def by_importance(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=rank)


def doubt(finding: Finding) -> int:
    """0 for a clear breach, 1 for a real gap that may be within the limit, and 2 for any other."""
    if is_recent(finding) or (finding.breach and finding.conclusive):
        return 0
    return 1 if finding.evidence == "real_gap" else 2


def is_recent(finding: Finding) -> bool:
    """The last periods are beyond the limit, and the whole span does not show it for sure."""
    return bool(finding.recent and finding.recent.breach and not (finding.breach and finding.conclusive))


def is_lenient(finding: Finding) -> bool:
    """Whether it counts only mistakes in the person's favour. Then a breach has no standing."""
    return bool(finding.breach) and finding.standing is None and finding.metric in _OF_ONE_MISTAKE


def is_trouble(finding: Finding) -> bool:
    return bool(finding.breach) or is_recent(finding)


def is_clear(finding: Finding) -> bool:
    """Whether the gap is beyond noise. Its true size may still be within the limit."""
    return is_trouble(finding) and doubt(finding) < 2


def nearness(finding: Finding) -> float:
    """How much of the room between parity and its limit a pass has used up, less 1."""
    limit = finding.nearer_limit or 0
    room = abs(limit - PARITY.get(finding.measure, 0))
    if finding.measure == "value" and 0 < limit < 1:
        room = min(room, 1 - room)
    return finding.excess / (room or 1)


class Ranking:
    """What a result is about: which finding leads, who is worse off, and which findings are one gap."""

    def __init__(self, result: Result) -> None:
        self.result, self.config, self.index = result, result.config, Index(result)
        self.ordered = by_importance(result.findings)
        self.concerns = [finding for finding in self.ordered if finding.verdict in _CONCERNS]
        self.failures = [finding for finding in self.concerns if finding.verdict == "fail"]
        self.recent = [finding for finding in self.ordered if is_recent(finding)]
        self.hidden = Counter(result.suppression.hidden_findings if result.suppression else {})
        self._sources: dict[str, Finding] = {}
        self.hidden_recent = (result.suppression and result.suppression.recent_breaches) or 0
        self.counts = Counter[str](finding.verdict for finding in result.findings) + self.hidden

    def standing(self, finding: Finding) -> str | None:
        """worse, better, or None where the config does not say what is good for a person."""
        config, metric = self.config, self.config.metric(finding.metric)
        if config.task == "binary" and not config.positive_is and not (metric.is_outcome or metric.of_lists):
            return None
        if finding.metric == "flip_rate":  # flips go both ways
            return None
        if is_lenient(finding):
            return "better"
        late = finding.recent.value if finding.recent and is_recent(finding) else None
        if late is None or finding.measure == "value":
            return finding.standing
        lean = config.direction(metric) * (late - PARITY[finding.measure])
        if not lean:
            return None
        return "better" if lean > 0 else "worse"

    @cached_property
    def lead(self) -> Finding | None:
        """The finding that the headline is about. With nothing of concern, the closest call."""
        if urgent := self.failures or self.recent or self.concerns:
            return self.source(urgent[0])
        if self.slipping:
            return self.slipping
        if self.breaching_stratum:
            return self.breaching_stratum[0]
        passes = [finding for finding in self.ordered if finding.verdict == "pass"]
        return max(passes, key=lambda f: (f.standing != "better", nearness(f)), default=None)

    @cached_property
    def slipping(self) -> Finding | None:
        """A pass whose last period has a clear gap outside the limit, though no alarm was raised."""
        last = self.result.periods[-1].findings if self.result.periods else ()
        late = (f for f in by_importance(last) if is_clear(f) and f.standing != "better")
        passes = {finding.id: finding for finding in self.ordered if finding.verdict == "pass"}
        return next((passes[finding.id] for finding in late if finding.id in passes), None)

    def is_clear_failure(self, finding: Finding) -> bool:
        """Or the headline's own finding, which no filter leaves out."""
        return finding is self.lead or (finding.verdict == "fail" and is_clear(finding))

    def is_late(self, finding: Finding) -> bool:
        """Whether what there is to tell of it lies in its last periods."""
        return is_recent(finding) or (finding is self.slipping and not self.concerns)

    def latest(self, finding: Finding) -> tuple[str, Finding] | None:
        """The same finding in the last period that has a figure for it."""
        periods = reversed(self.index.over_time(finding).items())
        return next(((period, own) for period, own in periods if own.figure is not None), None)

    def crossed(self, finding: Finding) -> str | None:
        """The period since which it has been outside the limit each time that it was judged."""
        own, since = self.index.over_time(finding), None
        for period in reversed(self.result.periods or ()):
            if period.period not in own or own[period.period].breach is False:
                break
            if own[period.period].breach:
                since = period.period
        return since

    @cached_property
    def breaching_stratum(self) -> tuple[Finding, Stratum] | None:
        """A stratum that breaches on its own inside a pass, where the strata surely differ."""
        for finding in self.ordered:
            if finding.verdict == "pass" and finding.adjusted and self.strata_differ(finding):
                for stratum in finding.adjusted.strata:
                    if stratum.breach:
                        return finding, stratum
        return None

    def strata_differ(self, finding: Finding) -> bool:
        return finding.homogeneity_p is not None and finding.homogeneity_p < 1 - self.config.confidence

    # Findings that are one gap.

    @cached_property
    def _harms(self) -> list[Finding]:
        """What is outside a limit, and is not known to favour its group."""
        return [f for f in self.ordered if is_trouble(f) and self.standing(f) != "better"]

    @cached_property
    def worse_off(self) -> list[Finding]:
        """One finding for each group and place, the headline's first. A gap that others repeat
        stands once."""
        strongest: dict[object, Finding] = {}
        leading = [self.lead] if self.lead and self.lead in self._harms else []
        told = set()
        for finding in (*leading, *map(self.source, self._harms)):
            # Of two groups that are each other's rest, the second finding is the first turned round.
            sides = (finding.rule, tuple(finding.group), key(finding.segment), finding.stage, finding.class_)
            if finding.against == "rest" and (sides, finding.reference_cases, finding.cases) in told:
                continue
            told.add((sides, finding.cases, finding.reference_cases))
            strongest.setdefault((key(finding.group), key(finding.segment)), finding)
        return list(strongest.values())

    def sharing(self, finding: Finding) -> list[Finding]:
        """The other failures that overlap with this one, and may only repeat it."""
        return [f for f in self.failures if f is not finding and f.breach and self.source(f) is finding]

    def source(self, finding: Finding) -> Finding:
        """The finding that shows this one's gap where it arises: in a wider group, or at one place
        and step."""
        wide = self._whole(self._parent(finding))
        if not wide.breach:
            return wide
        if wide.id not in self._sources:
            narrow = [other for other in self._clear[family_of(wide)] if self._accounts_for(other, wide)]
            self._sources[wide.id] = max(
                narrow, key=lambda f: (bool(f.segment), bool(f.stage), f.excess), default=wide
            )
        return self._sources[wide.id]

    # A limit may be tried in a thousand segments, so its findings are sorted out once.
    @cached_property
    def _clear(self) -> dict[object, list[Finding]]:
        found: dict[object, list[Finding]] = defaultdict(list)
        for finding in self.result.findings:
            if finding.breach and is_clear(finding):
                found[family_of(finding)].append(finding)
        return found

    @cached_property
    def _pooled(self) -> dict[object, Finding]:
        return {(family_of(f), f.stage): f for f in self.result.findings if f.breach and not f.segment}

    @cached_property
    def _sides(self) -> dict[object, Counter[int]]:
        """How many segments of each kind are beyond each side of a limit. Those within it are at 0."""
        found: dict[object, Counter[int]] = defaultdict(Counter)
        for finding in self.result.findings:
            if finding.breach is not None:
                found[_peers(finding)][finding.side if finding.breach else 0] += 1
        return found

    @cached_property
    def _singles(self) -> dict[object, Finding]:
        return {(_kind(f), *f.group.items()): f for f in self.concerns if len(f.group) == 1 and f.breach}

    def _parent(self, finding: Finding) -> Finding:
        """For an intersection, the breach of one of its groups that it repeats. Else the finding itself."""
        if len(finding.group) < 2 or not finding.breach:
            return finding
        parents = (self._singles.get((_kind(finding), item)) for item in finding.group.items())
        return next((one for one in parents if one and doubt(one) <= doubt(finding)), finding)

    def _whole(self, finding: Finding) -> Finding:
        """For a gap that most segments have, the breach of all the rows. Else the finding itself."""
        if not finding.segment or self._is_local(finding):
            return finding
        pooled = self._pooled.get((family_of(finding), finding.stage))
        return pooled if pooled and _is_alike(pooled, finding) else finding

    def _is_local(self, finding: Finding) -> bool:
        """Whether most of the other segments of its kind are within the limit."""
        sides = self._sides[_peers(finding)]
        others = sides.total() - (finding.breach is not None)
        alike = sides[finding.side] - bool(finding.breach) if finding.side else 0
        return 2 * alike < others

    def _accounts_for(self, narrow: Finding, wide: Finding) -> bool:
        """Whether a clear breach in a part of the rows holds at least half of a wider one's cases."""
        if not _is_alike(narrow, wide):
            return False
        if wide.stage not in (None, narrow.stage) or narrow.affected < wide.affected / 2:
            return False
        if key(narrow.segment) == key(wide.segment):
            return True
        is_other_kind = bool(narrow.segment) and set(narrow.segment or ()) != set(wide.segment or ())
        return is_other_kind and self._is_local(narrow)


def _peers(finding: Finding) -> tuple[object, ...]:
    return *family_of(finding), finding.stage, frozenset(finding.segment or ())


def _is_alike(one: Finding, other: Finding) -> bool:
    return (one.side, one.verdict) == (other.side, other.verdict)


def _kind(finding: Finding) -> tuple[object, ...]:
    return *check_of(finding)[:-1], finding.side, finding.verdict
