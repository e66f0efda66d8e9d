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
    if waiver.up_to is None:
        return True
    if finding.figure is None:
        return False
    if finding.measure == "difference":
        return abs(finding.figure) <= abs(waiver.up_to) + _ROUNDING
    return finding.side * (finding.figure - waiver.up_to) <= _ROUNDING


def _no_worse(now: Finding, before: Finding | None, tolerance: float) -> bool:
    if not (now.breach and before and before.breach) or before.verdict == "waived":
        return False
    terms = ("metric", "against", "control", "limits", "ignore_gap_below", "side")
    same = all(getattr(now, term) == getattr(before, term) for term in terms)
    return same and now.excess <= before.excess + tolerance + _ROUNDING
