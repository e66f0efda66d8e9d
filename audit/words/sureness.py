"""How sure a finding is. A reader sees two levels, clear and not certain. The appendix has the finer ones."""

from typing import NamedTuple

from audit.result.ranking import Ranking, is_clear, is_recent, is_trouble
from audit.result.records import PARITY, Finding


class Sign(NamedTuple):
    """What stands beside a figure that is outside its limit. Its shape says all that its colour does."""

    symbol: str
    tone: str
    meaning: str


_SIGNS = {
    ("worse", True): Sign("●", "harm", "worse off, clearly"),
    ("worse", False): Sign("○", "doubt", "worse off, not certain"),
    (None, True): Sign("■", "plain", "differs, clearly"),
    (None, False): Sign("□", "plain", "differs, not certain"),
    ("better", True): Sign("▲", "favour", "favoured, clearly"),
    ("better", False): Sign("△", "favour", "favoured, not certain"),
}
_UNPROVEN = Sign("?", "doubt", "not proven within the limit")
OUTSIDE = Sign("!", "plain", "outside the limit")  # for a figure that has no test
SIGNS = (*_SIGNS.values(), _UNPROVEN)


class Level(NamedTuple):
    name: str
    meaning: str


BEYOND = Level("Beyond the limit", "noise cannot explain the breach, allowing for all the checks")
RECENT = Level("Beyond it lately", "the last periods breach the limit, though the whole span does not")
REAL = Level("Real gap", "the groups surely differ, and only the side of the limit is in doubt")
UNCONFIRMED = Level("Significant alone", "a single test finds the gap, and the stricter one does not")
CHANCE = Level("Could be chance", "noise may explain the breach")
UNKNOWN = Level("No interval", "nothing says how sure it is")
WITHIN = Level("Within", "its whole interval is within the limit")
UNPROVEN = Level("Within, unproven", "its interval reaches past the limit")
_UNJUDGED = {
    "too_small": "too few to judge",
    "undefined": "no figure to judge",
    "set_aside": "set aside",
    "missing_group": "not judged",
    "not_comparable": "nobody alike",
}


def sign(ranking: Ranking, finding: Finding) -> Sign | None:
    """None for a finding that is of no concern."""
    if is_trouble(finding):
        return _SIGNS[ranking.standing(finding), is_clear(finding)]
    return _UNPROVEN if finding.verdict in ("fail", "warn", "waived") else None


def unjudged(finding: Finding) -> str:
    return _UNJUDGED[finding.not_judged or "undefined"]


def level(finding: Finding) -> Level:
    if finding.breach and finding.conclusive:
        return BEYOND
    if is_recent(finding):
        return RECENT
    if finding.breach is None:
        return Level(unjudged(finding).capitalize(), "")
    if not finding.breach and finding.conclusive:
        return WITHIN
    if finding.low is None and finding.high is None:
        return UNKNOWN
    if not finding.breach:
        return UNPROVEN
    if finding.evidence == "real_gap":
        return REAL
    return UNCONFIRMED if _is_significant_alone(finding) else CHANCE


def _is_significant_alone(finding: Finding) -> bool:
    tests = finding.adverse_impact
    if tests and any(p is not None and p < 0.05 for p in (tests.fisher_p, tests.p_value)):
        return True
    if tests and tests.z is not None and abs(tests.z) >= 1.96:
        return True
    point = PARITY.get(finding.measure, finding.nearer_limit)
    inner = finding.low if finding.side > 0 else finding.high
    return point is not None and inner is not None and finding.side * (inner - point) > 0
