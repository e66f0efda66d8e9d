"""The one place where a finding gets its verdict, and the audit its own."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from audit.common.text import fold
from audit.config.sections import Waiver
from audit.plan import Policy, Test
from audit.result.records import Baseline, Finding, GroupName, Recent, Verdict

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Allowances:
    """What may soften a failing finding. A period of a trend has none."""

    today: date | None = None
    baseline: Mapping[str, Finding] = field(default_factory=dict)


def decide(finding: Finding, test: Test, policy: Policy, allowances: Allowances) -> Finding:
    """With its verdict. A finding that is not judged arrives with its reason."""
    late = finding.recent if policy.gate.recent and finding.recent and finding.recent.breach else None
    outcome = _short_of_failing(finding, test.fail_on, bool(late))
    return finding.model_copy(
        update=outcome or _failed_or_excused(finding, late, test.direction, policy, allowances)
    )


def _short_of_failing(finding: Finding, fail_on: str, is_late: bool) -> dict[str, Any] | None:
    """The verdict where the figures alone do not make the finding fail."""
    missing, needs_proof = None in finding.group.values(), fail_on == "not_proven"
    if not is_late and finding.breach is None:
        return (
            None
            if needs_proof and not missing and finding.reason != "set_aside"
            else {"verdict": "not_judged"}
        )
    if not (is_late or finding.breach) and (finding.conclusive or not needs_proof):
        return {"verdict": "pass"}
    if missing:
        return {"verdict": "warn", "reason": "missing_group"}
    if fail_on == "conclusive_breach" and not (is_late or finding.conclusive):
        return {"verdict": "warn", "reason": "not_conclusive"}
    if fail_on == "real_gap" and not is_late and finding.evidence == "chance":
        return {"verdict": "warn", "reason": "chance"}
    return None


def _failed_or_excused(
    finding: Finding, late: Recent | None, direction: int, policy: Policy, allowances: Allowances
) -> dict[str, Any]:
    if finding.severity == "warn":
        return {"verdict": "warn", "reason": "severity"}
    # A waiver's cap must hold for the latest periods too, where those are what fails.
    figures = [finding, *([finding.model_copy(update={"value": late.value, "breach": True})] if late else [])]
    for index, waiver in enumerate(policy.waivers):
        if (
            allowances.today
            and allowances.today <= waiver.expires
            and all(covers(waiver, one) for one in figures)
        ):
            return {"verdict": "waived", "reason": "waiver", "waiver": index}
    before = allowances.baseline.get(finding.id)
    if not (finding.breach and before and before.breach) or before.verdict == "waived":
        return {"verdict": "fail", "reason": None}
    worsened = _worsened(finding, before, direction, policy.gate.baseline_tolerance)
    if (
        not worsened
        and late
        and figures[1].excess > _latest_excess(before) + policy.gate.baseline_tolerance + _ROUNDING
    ):
        worsened = "recent"
    baseline = Baseline(value=before.value, group_value=before.group_value, worsened=worsened)
    return {"baseline": baseline} | (
        {"verdict": "fail", "reason": None} if worsened else {"verdict": "warn", "reason": "baseline"}
    )


def overall(policy: Policy, findings: Iterable[Finding], incomplete: bool) -> Verdict:
    if any(finding.verdict == "fail" for finding in findings):
        return "fail"
    if incomplete:
        return "incomplete"
    return "pass" if policy.can_fail else "none"


def _folded(names: GroupName | None) -> GroupName:
    return {fold(name): value and fold(value) for name, value in (names or {}).items()}


def covers(waiver: Waiver, finding: Finding) -> bool:
    return (
        waiver.rule == finding.rule
        and waiver.measure in (None, finding.measure)
        and waiver.group in (None, _folded(finding.group))
        and waiver.segment in (None, _folded(finding.segment))
        and (waiver.stage is None or fold(waiver.stage) == fold(finding.stage or ""))
        and (waiver.up_to is None or _reaches(waiver.up_to, finding))
    )


def _reaches(up_to: float, finding: Finding) -> bool:
    figure, low, high = finding.figure, finding.limits.min, finding.limits.max
    if figure is None:
        return False
    if finding.measure in ("difference", "smd", "change") and up_to >= 0:  # a size, as their limits are
        return abs(figure) <= up_to + _ROUNDING
    if low is None or high is None:
        return finding.side * (figure - up_to) <= _ROUNDING
    # It moves the limit that it is nearer to. The other one stands.
    low, high = (low, up_to) if up_to > (low + high) / 2 else (up_to, high)
    return low - _ROUNDING <= figure <= high + _ROUNDING


def _worsened(now: Finding, before: Finding, direction: int, tolerance: float) -> str | None:
    """What keeps the baseline's breach from excusing this one."""
    if _terms(now) != _terms(before):
        return "terms"
    # No ratio is above an unbounded one, so 1% against 0% would excuse 90% against 0%.
    wider = _gap(now) - _gap(before) if before.value is None else now.excess - before.excess - tolerance
    if wider > _ROUNDING:
        return "gap"
    if now.measure == "value" or now.group_value is None or before.group_value is None:
        return None
    # With no known better side, the side of the breach is taken to be the worse one.
    worse = -direction or now.side
    own, earlier = _margin(now, -worse), _margin(before, worse)
    noise = math.hypot(own or 0, own or 0 if earlier is None else earlier)
    moved = worse * (now.group_value - before.group_value)
    return "group" if moved > noise + _ROUNDING * max(1, abs(now.group_value)) else None


def _latest_excess(finding: Finding) -> float:
    late = finding.recent if finding.recent and finding.recent.breach else finding
    return max(finding.excess, finding.model_copy(update={"value": late.value}).excess)


def _margin(finding: Finding, side: int) -> float | None:
    end = finding.group_high if side > 0 else finding.group_low
    return None if end is None or finding.group_value is None else abs(end - finding.group_value)


def _terms(finding: Finding) -> tuple[object, ...]:
    """What two breaches must share to be the same one."""
    return *what_is_compared(finding), finding.limits, finding.ignore_gap_below, finding.side


def what_is_compared(finding: Finding) -> tuple[object, ...]:
    """The best-off group may change from run to run, and a named reference may not."""
    named = _folded(finding.reference if finding.against == "reference" else None)
    factors = sorted(map(fold, finding.adjust or ())), finding.within
    return finding.metric, finding.against, finding.control and fold(finding.control), factors, named


def _gap(finding: Finding) -> float:
    return (finding.group_value or 0) - (finding.reference_value or 0)
