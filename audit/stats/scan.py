"""Searches for subgroups that are worse off than everyone else: Fisher's exact p, with Bonferroni."""

from dataclasses import dataclass

from audit.common.arrays import Floats
from audit.stats.fisher import one_sided_p, pooled_z

Conditions = frozenset[tuple[str, str | None]]
_MOST = 200


@dataclass(frozen=True)
class Scan:
    counts: dict[Conditions, Floats]  # for each subgroup, and for everyone: its bad cases, and all its cases
    depth: int
    alpha: float

    def p_value(self, own: Floats, others: Floats) -> float:
        """Allows for every subgroup that was searched."""
        if own[0] * others[1] <= others[0] * own[1]:
            return 1.0
        return min(1.0, one_sided_p(*own, *others) * (len(self.counts) - 1))

    def distinct(self) -> list[tuple[Conditions, float]]:
        """The significant subgroups, strongest first, without those that restate a stronger one."""
        everyone = self.counts[frozenset()]
        found: list[tuple[float, Floats, int, int, Conditions]] = []
        for conditions, own in self.counts.items():
            rest = everyone - own
            if (p_value := self.p_value(own, rest)) < self.alpha:
                # p underflows in large data, where z still tells the stronger.
                z = pooled_z(own[0] / own[1], own[1], rest[0] / rest[1], rest[1])
                found.append((p_value, -z, len(conditions), len(found), conditions))
        kept: list[tuple[Conditions, float]] = []
        for p_value, *_, conditions in sorted(found):
            if len(kept) < _MOST and not self.restates(conditions, [stronger for stronger, _ in kept]):
                kept.append((conditions, p_value))
        return kept

    def restates(self, conditions: Conditions, stronger: list[Conditions]) -> bool:
        own = self.counts[conditions]
        # Stronger subgroups on the same columns do not overlap each other, so they can be taken out together.
        explained: dict[frozenset[str], Floats] = {}
        for other in stronger:
            both, shared = conditions | other, conditions & other
            if len(dict(both)) < len(both):
                continue  # they differ in a column, so they share no row
            if both != conditions and len(both) <= self.depth:
                columns = frozenset(dict(both))
                explained[columns] = explained.get(columns, 0 * own) + self.counts.get(both, 0 * own)
            elif shared and self.p_value(own, self.counts[shared] - own) >= self.alpha:
                return True  # no worse than the rest of what it has in common with the stronger one
        outside = self.counts[frozenset()] - own
        return any(self.p_value(own - part, outside) >= self.alpha for part in explained.values())
