"""Shapes of numbers and times, in the regular expressions that all three engines share."""

# Never a decimal sign, so always between thousands.
GAPS = " \u00a0\u202f\u2009'’"
_CODES = "USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|BRL|MXN|ZAR|SEK|NOK|DKK|PLN|CZK|kr|zł|Kč"
SIGN = f"(%|[A-Z]{{0,2}}[$€£¥₹₩₽₺₪₫฿₱₦]|{_CODES})"
BESIDE_A_SIGN = f"0123456789.,+()-\t{GAPS}"
_GAP, _DIGITS = f"[{GAPS}]*", f"[.,]?[0-9][0-9.,{GAPS}]*"
# $5, -$5, $-5, ($5), $(5), 5 € or 5%
SIGNED = f"^{_GAP}[-+(]?({SIGN}{_GAP}[-(]?{_DIGITS}|{_DIGITS}{SIGN})[)]?{_GAP}$"
WITH_ZONE = (
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z| UTC|[+-][0-9]{2}(:?[0-9]{2})?)$"
)


def with_thousands(sign: str) -> str:
    """1,234, 1,234.5 or 1 234.5 where `sign` is the comma, the reverse for the point, and 1 234 for a gap."""
    decimals = {",": r"(\.[0-9]+)?", ".": "(,[0-9]+)?", " ": ""}[sign]
    return f"^ *-?[1-9][0-9]{{0,2}}(([{sign}][0-9]{{3}})+|([{GAPS}][0-9]{{3}})+){decimals} *$"
