"""A hash of the cleaned tally that is the same from every file format and engine."""

import hashlib
import json
from collections.abc import Sequence

import numpy as np

from audit.common.arrays import whole
from audit.common.text import fold
from audit.plan import AUDITED, WHOLE, Columns, Decision, Plan, Scope
from audit.tally.tally import Tally
from audit.tally.variables import UNCAPPED_PREDICTION


def tally_sha256(tally: Tally) -> str:
    """Head counts go in exactly. The last digits of a sum of floats depend on the order of the rows, so
    weights and mean squares go in as 32-bit floats. Sums whose terms could cancel stay out.

    Stored results depend on the order here. What a new key adds goes last.
    """
    plan, digest = tally.plan, hashlib.sha256(json.dumps(list(map(fold, tally.classes))).encode())

    def add(name: str, scope: Scope, groupings: Sequence[Columns], slice_: int | None = None) -> None:
        for attributes in groupings:
            grouping, controls = tally.grouping(scope, attributes), _controls(plan, attributes)
            run = (
                slice(None)
                if slice_ is None
                else slice(*np.searchsorted(grouping.slice_of, [slice_, slice_ + 1]))
            )
            digest.update(
                json.dumps([name, list(map(fold, grouping.attributes)), grouping.keys[run]]).encode()
            )
            for sums in (
                grouping.aggregates,
                *(tally.strata(scope, attributes, c, False).aggregates for c in controls),
            ):
                digest.update(whole(sums.counts.rows[run]).astype("<i8").tobytes())
                digest.update(_rounded(sums.counts.weight[run]))
            # A list's own figures stand on its first row, which among tied items may be any.
            of_lists = (m.variables[0] for m in plan.audited.metrics if m.of_lists == "users")
            unhashed = {UNCAPPED_PREDICTION, *(of_lists if grouping.splits_lists else ())}
            variables = [v for key, v in grouping.aggregates.variables.items() if key not in unhashed]
            for variable in variables if name != "scan" else ():
                weight, mean, centred = (part[run] for part in vars(variable.plain).values())
                digest.update(_rounded(centred[:, 0, 0] + weight * mean[:, 0] ** 2))

    add("", WHOLE, plan.groupings_in(WHOLE))
    add("scan", WHOLE, plan.scan.groupings if plan.scan else ())
    for place, period in enumerate(tally.periods):
        add(period, Scope(by_period=True), plan.groupings_in(WHOLE), place)
    digest.update(json.dumps(tally.excluded, sort_keys=True).encode())
    others = [Scope(Decision(key)) for key in plan.models if key != AUDITED]
    for scope in (*plan.scopes()[1:], *others):
        add(fold(scope.decision.stage or scope.decision.model), scope, plan.groupings_in(scope))
    needs = sorted({(), *(metric.outputs for metric in plan.audited.metrics)})
    for view in dict.fromkeys(tally.view(Decision(needs=one)) for one in needs):
        if view != WHOLE.decision:
            add("partial", Scope(view), plan.groupings_in(WHOLE))
    return digest.hexdigest()


def _controls(plan: Plan, attributes: Columns) -> list[Columns]:
    return sorted(
        {
            test.control
            for test in plan.tests
            if test.control and not test.within and test.attributes == attributes
        }
    )


def _rounded(values: np.ndarray) -> bytes:
    # A round sum such as 2²⁴ + 1 lies just between two 32-bit floats, where its last digit would decide.
    # Times π it does not. The exponent goes apart, because a 32-bit float could overflow.
    fraction, exponent = np.frexp(values * np.pi)
    small = fraction.astype("<f4")
    carried = small == 1
    return (
        np.where(carried, np.float32(0.5), small).astype("<f4").tobytes()
        + (exponent + carried).astype("<i4").tobytes()
    )
