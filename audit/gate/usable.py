"""Faults of the config that only the data can show. They stop the audit."""

from itertools import chain

from audit.common.errors import AuditError
from audit.common.text import listing, quoted
from audit.gate.expectations import expected_groups
from audit.plan import CHAMPION, WHOLE
from audit.tally.tally import Tally


def require_usable(tally: Tally) -> None:
    plan = tally.plan
    compared = {test.attributes for test in plan.tests if test.against == "reference"}
    for attributes in plan.groupings:
        named, grouping = plan.reference(attributes), tally.grouping(WHOLE, attributes)
        if not named or (len(attributes) > 1 and attributes not in compared):
            continue
        present = {
            key: names for key, names, n in zip(grouping.keys, grouping.names, grouping.n, strict=True) if n
        }
        # A group that `expect` watches has vanished, which is an incomplete audit and no fault of the config.
        watched = any(
            key in expected_groups(plan).get(name, {}) for name, key in zip(attributes, named, strict=True)
        )
        if named not in present and not watched:
            typed = ", ".join(plan.options((name,)).reference or "" for name in attributes)
            seen = [", ".join(map(str, names)) for names in present.values() if None not in names]
            raise AuditError(
                f"The reference {quoted(typed)} of {' × '.join(attributes)} is not in the data. "
                f"Groups seen: {listing(seen, 30)}. Name one of those, or use `against: best`."
            )
    for test in (test for test in plan.tests if test.metric.of_lists == "users"):
        used = (*test.attributes, *test.control, *test.adjust, *chain.from_iterable(plan.segmentations))
        if varying := [plan.title_of(name) for name in used if name in tally.varying]:
            raise AuditError(
                f"{test.metric.name} compares the people who ask, and {quoted(varying[0])} varies within a "
                "list. If it tells of the items, use exposure, or leave it out of this rule with `by`."
            )
    for test in (test for test in plan.tests if "probability" in test.metric.needs):
        for key, model in plan.models.items():
            is_tested = key != CHAMPION or test.against == key
            if (
                is_tested
                and model.score
                and (ends := tally.score_range(key))
                and not tally.has_probabilities(key)
            ):
                raise AuditError(
                    f"{test.metric.name} needs scores from 0 to 1, and those in "
                    f"{quoted(model.score.column)} run from {ends[0]:g} to {ends[1]:g}. Rescale them, or "
                    "use auc."
                )
