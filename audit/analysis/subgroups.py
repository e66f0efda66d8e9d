"""The scan's leads: subgroups that are worse off than everyone else."""

from collections.abc import Sequence

import numpy as np

from audit.common.arrays import Floats
from audit.gate.study import Study
from audit.plan import WHOLE
from audit.result.records import Cases, Fact, Finding, GroupName, Subgroup, fact
from audit.stats.rates import Rates
from audit.stats.scan import Conditions, Scan


def find_subgroups(study: Study, findings: Sequence[Finding]) -> list[Subgroup]:
    scan, confidence = study.plan.scan, study.plan.confidence
    assert scan
    if not study.tally.rows_used:
        return []
    class_ = study.class_index(scan.class_) if scan.class_ else None
    counts: dict[Conditions, Floats] = {}
    names: dict[Conditions, tuple[GroupName, int]] = {}
    for columns in ((), *scan.groupings):
        groups = study.estimates(WHOLE, columns, class_)
        (hits, total), grouping = groups.cases(scan.metric), groups.grouping
        assert hits is not None
        bad = hits if scan.direction < 0 else total - hits
        for entry in np.flatnonzero(grouping.known & (total > 0)).tolist():
            conditions = frozenset(zip(grouping.attributes, grouping.keys[entry], strict=True))
            counts[conditions] = np.array([bad[entry], total[entry]])
            names[conditions] = grouping.group(entry), int(grouping.n[entry])
    if len(counts) < 2:
        return []

    harmed = (f.group for f in findings if f.verdict == "fail" and f.group and f.standing != "better")
    failing = list({tuple(group.items()): group for group in harmed}.values())
    everyone, subgroups = counts[frozenset()], []
    for conditions, p_value in Scan(counts, scan.depth, 1 - confidence).distinct():
        (group, n), own, rest = names[conditions], counts[conditions], everyone - counts[conditions]
        count, other_count = (side[0] if scan.direction < 0 else side[1] - side[0] for side in (own, rest))
        low, high = Rates(count / own[1:], own[1:]).interval(confidence)
        subgroups.append(
            Subgroup(
                group=group,
                n=n,
                cases=Cases(count=int(count), total=int(own[1])),
                value=count / own[1],
                low=low[0],
                high=high[0],
                rest_value=other_count / rest[1],
                p_value=p_value,
                concerns=tuple(one for one in failing if one.items() <= group.items()),
            )
        )
    return subgroups


def subgroup_notes(subgroups: Sequence[Subgroup]) -> list[Fact]:
    """The first subgroup that lies in no failing group. One that does is told beside that failure."""
    return [fact("subgroup_found", subgroup=one) for one in subgroups if not one.concerns][:1]
