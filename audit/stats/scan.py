"""Searches for subgroups that are worse off than everyone else: Fisher's exact p, with Bonferroni."""

from dataclasses import dataclass

import numpy as np

from audit.catalog import METRICS
from audit.config.schema import Config
from audit.records import Cases, Subgroup
from audit.stats.fisher import one_sided_p, pooled_z
from audit.stats.rates import Rates
from audit.stats.sample import Sample
from audit.tally.cells import Array
from audit.tally.sums import Tally

Conditions = frozenset[tuple[str, str | None]]
_MOST = 200


def scan(config: Config, tally: Tally, class_: int | None) -> list[Subgroup]:
    assert config.scan
    metric = METRICS[config.scan.metric]
    higher_is_worse = config.direction(metric) < 0
    # For each subgroup: its bad cases, and all its cases.
    counts: dict[Conditions, Array] = {}
    names: dict[Conditions, tuple[dict[str, str | None], int]] = {}
    for grouping in (tally.groupings[()], *tally.scanned.values()):
        hits, total = Sample(config, grouping, 1, class_).cases(metric)
        assert hits is not None
        bad = hits if higher_is_worse else total - hits
        for index in np.flatnonzero(grouping.known & (total > 0)).tolist():
            conditions = frozenset(zip(grouping.attributes, grouping.keys[index], strict=True))
            counts[conditions] = np.array([bad[index], total[index]])
            names[conditions] = grouping.group(index), int(grouping.n[index])
    if len(counts) < 2:
        return []

    search = _Search(counts, config.scan.depth, 1 - config.confidence)
    everyone, subgroups = counts[frozenset()], []
    for conditions, p_value in search.distinct():
        own, rest = counts[conditions], everyone - counts[conditions]
        hits, other_hits = (side[0] if higher_is_worse else side[1] - side[0] for side in (own, rest))
        low, high = Rates(hits / own[1:], own[1:]).interval(config.confidence)
        subgroups.append(
            Subgroup(
                group=names[conditions][0],
                n=names[conditions][1],
                cases=Cases(count=int(hits), total=int(own[1])),
                value=hits / own[1],
                low=low[0],
                high=high[0],
                rest_value=other_hits / rest[1],
                p_value=p_value,
            )
        )
    return subgroups


@dataclass(frozen=True)
class _Search:
    counts: dict[Conditions, Array]
    depth: int
    alpha: float

    def p_value(self, own: Array, others: Array) -> float:
        """Allows for every subgroup that was searched."""
        if own[0] * others[1] <= others[0] * own[1]:
            return 1.0
        return min(1.0, one_sided_p(*own, *others) * (len(self.counts) - 1))

    def distinct(self) -> list[tuple[Conditions, float]]:
        """The significant subgroups, strongest first, without those that restate a stronger one."""
        everyone = self.counts[frozenset()]
        found: list[tuple[float, Array, int, int, Conditions]] = []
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
        explained: dict[frozenset[str], Array] = {}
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
