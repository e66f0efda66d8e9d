"""A hash of the cleaned tally that is the same from every file format and engine."""

import hashlib
import json

import numpy as np

from audit.tally.sums import Tally
from audit.text import fold


def tally_sha256(tally: Tally) -> str:
    """Head counts go in exactly. The last digits of a sum of floats depend on the order of the rows, so
    weights and mean squares go in as 32-bit floats. Sums whose terms could cancel stay out."""
    digest = hashlib.sha256(json.dumps(list(map(fold, tally.classes))).encode())
    for period, groupings in [("", tally.groupings), ("scan", tally.scanned), *tally.periods.items()]:
        for grouping in groupings.values():
            digest.update(json.dumps([period, list(map(fold, grouping.attributes)), grouping.keys]).encode())
            for counts in (
                grouping.sums.counts,
                *(grouping.strata[name] for name in sorted(grouping.strata)),
            ):
                digest.update(counts.rows.astype("<i8").tobytes())
                digest.update(_rounded(counts.weight))
            for moments, _ in grouping.sums.moments.values():
                digest.update(_rounded(moments.centred[:, 0, 0] + moments.weight * moments.mean[:, 0] ** 2))
    digest.update(json.dumps(tally.excluded, sort_keys=True).encode())
    return digest.hexdigest()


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
