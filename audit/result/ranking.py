"""Which finding matters most. Every output, and the portfolio, orders findings by this."""

from collections.abc import Iterable
from typing import NamedTuple

from audit.result.records import Finding

_VERDICTS = ("fail", "warn", "waived", "pass", "not_judged")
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
