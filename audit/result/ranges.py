"""A finding's limits and interval on the scale of the group's own figure, as a chart draws them."""

from audit.result.records import Finding

Range = tuple[float | None, float | None]  # None at an end is no bound


def as_figure(finding: Finding, value: float | None) -> float | None:
    """The figure that the group would have if its comparison with the reference came to `value`."""
    own, other = finding.pair
    if value is None or finding.measure == "value":
        return value
    if own is None or other is None:
        return None
    if finding.measure == "ratio":
        return value * other
    if finding.measure == "smd":
        return other + value * (own - other) / finding.value if finding.value else None
    return other + value


def allowed_range(finding: Finding) -> Range | None:
    """The figures that would be within the limit. None where there is nothing to compare with."""
    low, high = as_figure(finding, finding.limits.min), as_figure(finding, finding.limits.max)
    if low is None and high is None:
        return None
    gap, other = finding.ignore_gap_below, finding.pair[1]
    if gap and other is not None:
        low = None if low is None else min(low, other - gap)
        high = None if high is None else max(high, other + gap)
    return low, high


def likely_range(finding: Finding) -> Range:
    """Where the true figure may lie. It holds the noise of the reference and, for a breach, of all
    the checks,
    so that it reaches the allowed range exactly where the finding is not settled."""
    low, high = finding.low, finding.high
    if finding.breach and finding.bound is not None and not finding.bound_reference:
        if finding.side > 0 and low is not None:
            low = min(low, finding.bound)
        elif finding.side < 0 and high is not None:
            high = max(high, finding.bound)
    return as_figure(finding, low), as_figure(finding, high)
