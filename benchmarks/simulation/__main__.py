"""Prints a table for each promise, and exits 1 if one is missed by more than simulation error."""

import argparse
import multiprocessing
import re
import sys

import numpy as np

from benchmarks.simulation.promises import Cell
from benchmarks.simulation.scenarios import scenarios
from benchmarks.simulation.study import STUDIES, Job

# Forked workers inherit these: a generator cannot be sent to them.
_JOBS: list[Job] = []


def _run(index: int) -> list[Cell]:
    with np.errstate(all="ignore"):
        return [cell for cell in _JOBS[index] if cell.audits]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.simulation", description=__doc__)
    parser.add_argument("--study", action="append", choices=STUDIES, help="repeatable; default: all")
    parser.add_argument("--only", default="", help="a pattern: runs the scenarios with a figure that matches")
    parser.add_argument("--audits", type=int, default=2000, help="in each cell")
    parser.add_argument("--cells", action="store_true", help="also prints every cell")
    options = parser.parse_args()

    chosen = [s for s in scenarios() if any(re.search(options.only, s.kind(m)) for m in s.metrics)]
    missed: list[str] = []
    for name in options.study or STUDIES:
        promise, run = STUDIES[name]
        _JOBS[:] = run(chosen, options.audits)
        cells: list[Cell] = []
        with multiprocessing.get_context("fork").Pool() as pool:
            for done, found in enumerate(pool.imap(_run, range(len(_JOBS))), 1):
                cells += found
                print(f"{name}: {done} of {len(_JOBS)}", end="\r", file=sys.stderr)
        for cell in cells if options.cells else ():
            print(f"{cell.share:.1%}\t{cell.kind}\t{cell.column}\t{cell.setting}")
        print(promise.table(cells), end="\n\n", flush=True)
        missed += promise.missed(cells)
    print("\n".join(f"MISSED {line}" for line in missed) or "Every promise is kept.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
