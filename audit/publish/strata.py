"""Whether a public edition may keep the findings under a control, whose figures give their strata back."""

from collections.abc import Iterator

from audit.publish.withholding import name_of
from audit.result import Result
from audit.result.disclosure import sides
from audit.result.records import Finding
from audit.result.tables import scopes


def strata_are_safe(result: Result, below: int) -> bool:
    """For a result in which no group is hidden. The strata are safe if the result lists every one of every
    group, and none has a small count: then subtraction finds nothing that is not printed."""
    findings = [finding for finding in result.findings if finding.control]
    config = result.config
    # A stratum's selected, less those that its recall counts, are its false positives.
    if len({(config.metric(f.metric).rate(config.positive_is) or f.metric, f.class_) for f in findings}) > 1:
        return False
    return all(_is_whole(finding, below) for finding in findings) and not any(_unlisted(result, findings))


def _is_whole(finding: Finding, below: int) -> bool:
    # An intersection's missing group has remainders in it, such as the women of unknown race.
    if not (finding.adjusted and finding.reference_cases) or list(finding.group.values()).count(None) > 1:
        return False
    strata = finding.adjusted.strata
    return all(
        sum(part.total for part in parts) == whole.total
        and not any(0 < count < below for part in parts for count in sides(part))
        for whole, parts in (
            (finding.cases, [stratum.cases for stratum in strata]),
            (finding.reference_cases, [stratum.reference_cases for stratum in strata]),
        )
    )


def _unlisted(result: Result, findings: list[Finding]) -> Iterator[bool]:
    """For each group of a table that is compared under a control, whether it is on neither side."""
    listed: dict[tuple, dict[str | None, set]] = {}
    for f in findings:
        table = listed.setdefault((name_of(f.segment or {}), f.stage, frozenset(f.group)), {})
        table.setdefault(f.control, set()).update((name_of(f.group), name_of(f.reference or {})))
    for scope in scopes(result):
        for group in scope.groups if scope.kind != "champion" else ():
            table = listed.get((name_of(scope.segment or {}), scope.stage, frozenset(group.group)), {})
            yield from (group.n > 0 and name_of(group.group) not in names for names in table.values())
