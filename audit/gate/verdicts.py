"""The one place where a finding gets its verdict, and the audit its own."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date

from audit.config.schema import Config, Waiver
from audit.records import Finding, FindingVerdict, Reason, Verdict
from audit.text import fold

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Allowances:
    """What may soften a failing finding. A period of a trend has none."""

    today: date | None = None
    baseline: Mapping[str, Finding] = field(default_factory=dict)


def decide(
    finding: Finding, config: Config, allowances: Allowances
) -> tuple[FindingVerdict, Reason | None, int | None]:
    """The verdict, its reason and the waiver used. A finding that is not judged arrives with its reason."""
    fail_on, missing = config.gate.fail_on, None in finding.group.values()
    if finding.breach is None:
        if fail_on != "not_proven" or missing or finding.reason == "set_aside":
            return "not_judged", finding.reason, None
    elif not finding.breach and (finding.conclusive or fail_on != "not_proven"):
        return "pass", None, None
    elif missing:
        return "warn", "missing_group", None
    elif not finding.conclusive and fail_on == "conclusive_breach":
        return "warn", "not_conclusive", None

    if finding.severity == "warn":
        return "warn", "severity", None
    for index, waiver in enumerate(config.waivers):
        if allowances.today and allowances.today <= waiver.expires and covers(waiver, finding, config):
            return "waived", "waiver", index
    if _no_worse(finding, allowances.baseline.get(finding.id), config.gate.baseline_tolerance):
        return "warn", "baseline", None
    return "fail", None, None


def overall(config: Config, findings: Iterable[Finding], incomplete: bool) -> Verdict:
    if any(finding.verdict == "fail" for finding in findings):
        return "fail"
    if incomplete:
        return "incomplete"
    return "pass" if any(rule.severity == "fail" for rule in config.rules) else "none"


def covers(waiver: Waiver, finding: Finding, config: Config) -> bool:
    rule = config.rule_named(waiver.rule)
    if not rule or rule.title != finding.rule or waiver.measure not in (None, finding.measure):
        return False
    if waiver.group is not None:
        named = {config.attribute_name(name) or name: value for name, value in waiver.group.items()}
        keys = {name: value and config.options_of(name).key(value) for name, value in named.items()}
        if keys != {name: value and fold(value) for name, value in finding.group.items()}:
            return False
    return waiver.up_to is None or _reaches(waiver.up_to, finding)


def _reaches(up_to: float, finding: Finding) -> bool:
    figure, low, high = finding.figure, finding.limits.min, finding.limits.max
    if figure is None:
        return False
    if finding.measure == "difference" and up_to >= 0:  # a size, as max_difference is
        return abs(figure) <= up_to + _ROUNDING
    if low is None or high is None:
        return finding.side * (figure - up_to) <= _ROUNDING
    # It moves the limit that it is nearer to. The other one stands.
    low, high = (low, up_to) if up_to > (low + high) / 2 else (up_to, high)
    return low - _ROUNDING <= figure <= high + _ROUNDING


def _no_worse(now: Finding, before: Finding | None, tolerance: float) -> bool:
    if not (now.breach and before and before.breach) or before.verdict == "waived":
        return False
    if _terms(now) != _terms(before):
        return False
    if before.value is None:
        # No ratio is above an unbounded one, so 1% against 0% would excuse 90% against 0%.
        return _gap(now) <= _gap(before) + _ROUNDING
    return now.excess <= before.excess + tolerance + _ROUNDING


def _terms(finding: Finding) -> tuple[object, ...]:
    """What two breaches must share to be the same one. The best-off group may change, a named one not."""
    named = finding.reference if finding.against == "reference" else None
    return (
        *(finding.metric, finding.against, finding.limits, finding.ignore_gap_below, finding.side),
        finding.control and fold(finding.control),
        {fold(name): value and fold(value) for name, value in (named or {}).items()},
    )


def _gap(finding: Finding) -> float:
    return (finding.group_value or 0) - (finding.reference_value or 0)
