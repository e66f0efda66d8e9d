"""How much of a gap its explanation can truly credit to the columns."""

from dataclasses import dataclass

from audit.result.model import Result
from audit.result.records import Explanation, Figure, Finding

STRONG_PROXY = 0.1  # of the variation in who belongs to the group
_NEGLIGIBLE = 0.1  # of the gap


@dataclass(frozen=True)
class Credit:
    """An explanation, turned so that the gap is positive. gap = not_comparable + credited + remaining.

    The stored `mix` and `parts` also hold the effect of dropping those with nobody alike, which no column
    accounts for.
    """

    stored: Explanation

    def turned(self, figure: Figure, less: float = 0) -> Figure:
        value, low, high = (
            None if end is None else end - less for end in (figure.value, figure.low, figure.high)
        )
        if (self.stored.gap.value or 0) < 0:
            value, low, high = (None if end is None else -end for end in (value, high, low))
        return Figure(value=value, low=low, high=high)

    @property
    def gap(self) -> Figure:
        return self.turned(self.stored.gap)

    @property
    def remaining(self) -> Figure:
        return self.turned(self.stored.remaining)

    @property
    def not_comparable(self) -> float:
        return self.turned(Figure(value=self.stored.not_comparable)).value or 0

    @property
    def credited(self) -> Figure:
        return self.turned(self.stored.mix, self.stored.not_comparable)

    @property
    def is_beyond_noise(self) -> bool:
        return (self.credited.low or 0) > 0

    @property
    def drops_many(self) -> bool:
        """Whether those with nobody alike matter, so that the parts can't be told from their absence."""
        return abs(self.not_comparable) > _NEGLIGIBLE * (self.gap.value or 0)

    @property
    def parts(self) -> dict[str, Figure]:
        """By column, the largest first."""
        turned = {name: self.turned(figure) for name, figure in self.stored.parts.items()}
        return dict(sorted(turned.items(), key=lambda item: -(item[1].value or 0)))

    @property
    def columns(self) -> list[str]:
        """Those whose own part is beyond noise or, if none is, all of them together."""
        return [name for name, part in self.parts.items() if (part.low or 0) > 0] or list(self.parts)

    @property
    def top_column(self) -> str | None:
        """The column that accounts for most, if its part is beyond noise."""
        name, part = next(iter(self.parts.items()))
        dropped = max(self.not_comparable, 0) if len(self.parts) > 1 else 0
        return name if self.is_beyond_noise and (part.low or 0) > dropped else None


def stands_in(result: Result, finding: Finding, column: str | None) -> bool:
    """Whether the column is a strong proxy of the finding's group."""
    return any(
        proxy.column == column
        and proxy.group.items() <= finding.group.items()
        and proxy.strength >= STRONG_PROXY
        for proxy in result.proxies or ()
    )
