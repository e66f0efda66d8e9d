"""How numbers are written, the same way in every output."""

import math
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from audit.catalog.metrics import Metric

UNDEFINED = "n/a"
_GAPS = ("difference", "smd", "change")


def plural(count: int, noun: str, several: str = "") -> str:
    return f"{count:,} {noun if count == 1 else several or noun + 's'}"


def decimal(value: float | None, places: int, limits: Iterable[float | None] = ()) -> str:
    """With as many more places as it takes to show which side of each limit the value is on."""
    return _decimal(value, places, tuple(limits))


@lru_cache(2**14)  # small groups, in many periods or segments, repeat their figures
def _decimal(value: float | None, places: int, limits: tuple[float | None, ...]) -> str:
    if value is None:
        return UNDEFINED
    if math.isinf(value):
        return "∞"
    ends = [
        end
        for end in limits
        if end is not None and not math.isclose(value, end, rel_tol=1e-12, abs_tol=1e-13)
    ]
    while places < 12 and any((round(value, places) - round(end, 12)) * (value - end) <= 0 for end in ends):
        places += 1
    # As by hand: 0.7 / 0.8 is 0.875 and rounds up, though its float is a hair under. A mean's hair
    # depends on the order of adding, and so on the engine.
    hair = max(abs(value) * 1e-15, 10 ** -(places + 9))
    return f"{value + math.copysign(hair, value):z,.{places}f}".replace("-", "−")


def percent(value: float | None, limits: Iterable[float | None] = ()) -> str:
    """Only none shows as 0.0%, and only all as 100.0%."""
    return UNDEFINED if value is None else _hundredths(value, [*limits, 0, 1]) + "%"


def points(value: float | None, limits: Iterable[float | None] = ()) -> str:
    return UNDEFINED if value is None else _hundredths(value, limits)


def amount(value: float | None, limits: Iterable[float | None] = ()) -> str:
    """A number of any size, to at least three digits."""
    size = math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0
    if value and not -7 < size < 15 and math.isfinite(value):
        return f"{value:.2e}".replace("-", "−")
    return decimal(value, 0 if size >= 2 else 2 - size, limits)


def figure(
    value: float | None, metric: Metric, measure: str = "value", limits: Iterable[float | None] = ()
) -> str:
    """A metric's value, or a comparison of it. `unit` has the word that may follow."""
    if value is None:
        return UNDEFINED
    if measure == "ratio":
        return "over a million" if 1e6 < value < math.inf else decimal(value, 2, limits)
    plus = "+" if measure in _GAPS and value > 0 else ""
    if measure == "smd":
        return plus + decimal(value, 2, limits)
    if metric.is_percentage:
        return plus + (points if unit(metric, measure) else percent)(value, limits)
    if metric.bounds[1] <= 1:
        number = decimal(value, 3, limits)
    elif is_money(metric) and (0.1 <= abs(value) < 1_000 or not value):
        number = decimal(value, 2, limits)
    else:
        number = amount(value, limits)
    return plus + _with_sign(number, metric, measure)


def limit(value: float, metric: Metric, measure: str) -> str:
    """A limit with all the digits that it was given."""
    in_units = measure in ("value", "difference", "change")
    in_hundredths = metric.is_percentage and in_units
    text = f"{value * 100 if in_hundredths else value:,.12g}".replace("-", "−")
    if measure == "ratio" and round(value, 2) == value:
        return f"{value:,.2f}"
    if in_hundredths:
        return text + ("%" if not unit(metric, measure) else "")
    if in_units and is_money(metric) and value % 1 and round(value, 2) == value:
        text = decimal(value, 2)
    return _with_sign(text, metric, measure) if in_units else text


def unit(metric: Metric, measure: str) -> str:
    """A gap between percentages is in points, and accuracy gain is such a gap itself."""
    if measure == "smd":
        return " standard deviations"
    if measure != "value" and measure not in _GAPS:
        return ""
    if metric.is_percentage or metric.unit == "%":
        return " points" if measure != "value" or metric.signed else ""
    return f" {metric.unit}" if metric.unit and not is_money(metric) else ""


def is_money(metric: Metric) -> bool:
    return metric.unit is not None and unicodedata.category(metric.unit[-1:] or " ") == "Sc"


def _with_sign(number: str, metric: Metric, measure: str) -> str:
    """With a unit that is written against the digits."""
    if metric.unit == "%":
        return number + ("%" if measure == "value" else "")
    if metric.unit and is_money(metric):
        return f"−{metric.unit}{number[1:]}" if number.startswith("−") else metric.unit + number
    return number


def with_unit(
    value: float | None, metric: Metric, measure: str = "value", limits: Iterable[float | None] = ()
) -> str:
    return UNDEFINED if value is None else figure(value, metric, measure, limits) + unit(metric, measure)


def size(value: float, metric: Metric, limits: Iterable[float | None] = ()) -> str:
    """A gap without its sign."""
    ends = [abs(end) for end in limits if end is not None]
    return with_unit(abs(value), metric, "difference", ends).removeprefix("+")


def span(low: str, high: str) -> str:
    """An interval in a table. A dash between signs would be hard to read."""
    return f"{low} to {high}" if low.startswith(("−", "+")) else f"{low.removesuffix('%')}–{high}"


def tick(value: float, metric: Metric, measure: str = "value") -> str:
    """A round number on an axis."""
    in_units = measure not in ("ratio", "smd")
    if metric.is_percentage and in_units:
        return f"{round(value * 100, 10):z.4g}".replace("-", "−") + ("" if unit(metric, measure) else "%")
    power, letter = next(((n, s) for n, s in ((1e6, "M"), (1e3, "k")) if abs(value) >= n), (1, ""))
    number = f"{round(value / power, 12):z,.5g}{letter}".replace("-", "−")
    return _with_sign(number, metric, measure) if in_units else number


def p_value(value: float | None) -> str:
    return UNDEFINED if value is None else "< 0.0001" if value < 1e-4 else decimal(value, 4, [0.05])


def _hundredths(value: float, limits: Iterable[float | None]) -> str:
    return decimal(value * 100, 1, [end * 100 for end in limits if end is not None])
