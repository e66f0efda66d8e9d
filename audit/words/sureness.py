"""How sure a finding is: the few levels that every output names in the same words."""

from typing import NamedTuple

from audit.result.ranking import is_recent
from audit.result.records import PARITY, Finding, Recent
from audit.words.names import label


class Level(NamedTuple):
    symbol: str
    label: str


BEYOND = Level("●", "Beyond the limit")
REAL = Level("◐", "A real gap, perhaps within the limit")
# Significant as a single test, and no longer once all checks are allowed for. That is not chance.
UNCONFIRMED = Level("○", "Significant alone, not confirmed")
CHANCE = Level("○", "Could be chance")
UNKNOWN = Level("?", "Certainty can't be told")
RECENT = Level("●", "Beyond the limit lately")
WIDENED = Level("◐", "Widened to outside the limit")
WITHIN = Level("✓", "Within the limit")
UNPROVEN = Level("✓", "Within the limit, not proven")
WITHIN_UNKNOWN = Level("✓", "Within the limit, certainty can't be told")
UNJUDGED = {
    "too_small": Level("–", "Too few to judge"),
    "undefined": Level("–", "No figure to judge"),
    "set_aside": Level("–", "Set aside"),
    "missing_group": Level("–", "Group unknown"),
}


def level(finding: Finding) -> Level:
    if finding.breach and finding.conclusive:
        return BEYOND
    if is_recent(finding):
        return WIDENED if finding.recent and finding.recent.by_widening else RECENT
    if finding.breach is None:
        return UNJUDGED.get(why_not_judged(finding), Level("–", "Not judged"))
    if not finding.breach:
        return WITHIN if finding.conclusive else UNPROVEN if has_interval(finding) else WITHIN_UNKNOWN
    if not has_interval(finding):
        return UNKNOWN
    if finding.evidence == "real_gap":
        return REAL
    return UNCONFIRMED if is_significant_alone(finding) else CHANCE


def rival(finding: Finding) -> str:
    """The group that a level rests on, where that is not the reference: a larger one gives a surer gap."""
    return label(finding.bound_reference) if finding.bound_reference and finding.evidence != "chance" else ""


def how_far(recent: Recent) -> str:
    """Where a late breach lies."""
    return "outside the limit" if recent.by_widening else "clearly beyond the limit"


def has_interval(finding: Finding) -> bool:
    return finding.low is not None or finding.high is not None


def why_not_judged(finding: Finding) -> str:
    return finding.not_judged or "undefined"


def is_significant_alone(finding: Finding) -> bool:
    tests = finding.adverse_impact
    if tests and any(p is not None and p < 0.05 for p in (tests.fisher_p, tests.p_value)):
        return True
    if tests and tests.z is not None and abs(tests.z) >= 1.96:
        return True
    parity = PARITY.get(finding.measure)
    return interval_is_beyond(finding) if parity is None else _excludes(finding, parity)


def is_trouble(finding: Finding) -> bool:
    return bool(finding.breach) or is_recent(finding)


def interval_is_beyond(finding: Finding) -> bool:
    limit = finding.nearer_limit
    return limit is not None and _excludes(finding, limit)


def _excludes(finding: Finding, point: float) -> bool:
    inner = finding.low if finding.side > 0 else finding.high
    return inner is not None and finding.side * (inner - point) > 0
