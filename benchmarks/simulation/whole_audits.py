"""How often the gate cries wolf: whole audits of equal groups, under default settings."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import audit
from benchmarks.simulation.promises import Cell, Job, Promise, seeded

FAILS = Promise("false failure", None)
FAILS_AS_REAL = Promise("false failure under real_gap", 0.05)
BLOCKS = Promise("false incomplete", 0.05)
_RATE = 0.3
_SLOWER = 5  # these go through the whole product, so a cell has fewer of them


class _Setting(NamedTuple):
    sizes: list[int]  # of the groups, in each part
    parts: int = 1
    keys: dict[str, Any] = {}  # noqa: RUF012
    rule: dict[str, Any] = {}  # noqa: RUF012


_SETTINGS = {
    "2 groups of 2,000": _Setting([2000] * 2),
    "7 groups of 200": _Setting([200] * 7),
    "2 groups of 2,000, and 20 of 12": _Setting([2000] * 2 + [12] * 20),
    "2 groups of 200 in each of 12 months": _Setting([200] * 2, 12, {"trend": "month"}),
    "3 groups of 100 in each of 12 strata": _Setting([100] * 3, 12, rule={"control": "part"}),
    "2 groups of 500, and one of 10, in each of 12 segments": _Setting(
        [500, 500, 10], 12, {"segments": ["part"]}
    ),
}


def jobs(audits: int) -> Iterator[Job]:
    return (_run(name, max(audits // _SLOWER, 1)) for name in _SETTINGS)


def _run(name: str, audits: int) -> Job:
    setting, rng = _SETTINGS[name], seeded("whole audits", name)
    config = {"prediction": "p", "positive_is": "favorable", "attributes": ["g"], **setting.keys}
    config["data"] = {"count": "n", "date": "part"}
    config["rules"] = [{"metric": "selection_rate", "min_ratio": 0.8, **setting.rule}]
    fails = fails_as_real = blocks = 0
    for _ in range(audits):
        result = audit.run(config, _equal_groups(setting, rng))
        fails += result.verdict == "fail"
        blocks += bool(result.incomplete)
        # As `real_gap` has it: a gap that is shown, or a late one that is clear.
        fails_as_real += any(
            f.evidence in ("real_gap", "beyond_limit")
            or (f.recent and f.recent.breach and not f.recent.by_widening)
            for f in result.findings
        )
    yield Cell(FAILS, name, "fail", "", fails, audits)
    yield Cell(FAILS_AS_REAL, name, "fail under real_gap", "", fails_as_real, audits)
    yield Cell(BLOCKS, name, "incomplete", "", blocks, audits)


def _equal_groups(setting: _Setting, rng: np.random.Generator) -> pd.DataFrame:
    lines = []
    for part in range(1, setting.parts + 1):
        for group, size in enumerate(setting.sizes):
            selected, day = rng.binomial(size, _RATE), f"2025-{part:02}-15"
            lines += [(f"g{group}", day, 1, selected), (f"g{group}", day, 0, size - selected)]
    return pd.DataFrame(lines, columns=["g", "part", "p", "n"])
