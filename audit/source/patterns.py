"""Shapes of numbers and times, in the regular expressions that all three engines share."""

# Never a decimal sign, so always between thousands.
GAPS = " \u00a0\u202f\u2009'’"
WITH_ZONE = (
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z| UTC|[+-][0-9]{2}(:?[0-9]{2})?)$"
)


def with_thousands(sign: str) -> str:
    """1,234, 1,234.5 or 1 234.5 where `sign` is the comma, the reverse for the point, and 1 234 for a gap."""
    decimals = {",": r"(\.[0-9]+)?", ".": "(,[0-9]+)?", " ": ""}[sign]
    return f"^ *-?[1-9][0-9]{{0,2}}(([{sign}][0-9]{{3}})+|([{GAPS}][0-9]{{3}})+){decimals} *$"
