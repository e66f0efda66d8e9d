"""An axis: where a value lies on it, and which ticks it gets."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from audit.report import fonts
from audit.report.fonts import LEADING, SIZE


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    label: Callable[[float], str]
    log: bool = False
    whole: bool = False  # only the ticks that are asked for

    @classmethod
    def around(
        cls,
        values: Sequence[float | None],
        label: Callable[[float], str],
        log: bool = False,
        bounds: tuple[float, float] = (-math.inf, math.inf),
    ) -> "Scale":
        usable = [v for v in values if v is not None and math.isfinite(v) and (v > 0 or not log)] or [1.0]
        low, high = min(usable), max(usable)
        if log:
            margin = max((high / low) ** 0.06, 1.04)
            return cls(low / margin, high * margin, label, log)
        margin = (high - low) * 0.08 or abs(high) * 0.1 or 0.1
        return cls(max(low - margin, bounds[0]), min(high + margin, bounds[1]), label)

    def at(self, value: float) -> float:
        """From 0 to 1. What lies outside the scale is held at its edge."""
        value, low, high = min(max(value, self.low), self.high), self.low, self.high
        return math.log(value / low) / math.log(high / low) if self.log else (value - low) / (high - low)

    def ticks(self, length: float, first: Sequence[float] = (), across: bool = True) -> list[float]:
        """Round values whose labels do not collide. Those in `first` have priority."""
        steps: Sequence[float]
        if first and self.whole:
            steps = ()
        elif self.log:
            steps = (1, 2, 0.5, 5, 0.2, 10, 0.1, 100, 0.01, 20, 0.05, 1.5, 3, 0.3, 0.6, 0.7, 1.2, 0.9, 1.1)
        else:
            room = (
                max(fonts.width(self.label(end), SIZE) for end in (self.low, self.high)) + 12
                if across
                else 24
            )
            steps = _round_values(self.low, self.high, int(min(max(length / room, 3), 5)))
        ticks: list[float] = []
        slack = (self.high - self.low) * 1e-9
        for tick in (*first, *map(float, steps)):
            needed = [
                (fonts.width(self.label(tick) + self.label(t), SIZE) / 2 + 5 if across else LEADING)
                for t in ticks
            ]
            apart = all(
                abs(self.at(tick) - self.at(t)) * length >= room
                for t, room in zip(ticks, needed, strict=True)
            )
            if self.low - slack <= tick <= self.high + slack and apart:
                ticks.append(tick)
        return ticks


def _round_values(low: float, high: float, most: int) -> list[float]:
    """With at most `most` steps between them."""
    least = (high - low) / (most + 0.5)
    if not 0 < least < math.inf:
        return [low]
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * size for size in (1, 2, 2.5, 5, 10) if power * size >= least)
    return [place * step for place in range(math.floor(low / step), math.ceil(high / step) + 1)]
