"""python -m benchmarks.speed [NAME ...] runs all the benchmarks, or the named ones."""

import compileall
import os
import platform
import sys

from benchmarks.speed.beside_peers import aequitas, arrays, compas, fairlearn, start
from benchmarks.speed.datasets import ROOT
from benchmarks.speed.portfolio import portfolio
from benchmarks.speed.reading import shapes
from benchmarks.speed.sizes import (
    designs,
    features,
    groups,
    identifier,
    rests,
    scaling,
    starter,
    strata,
    tenfold,
    trend,
    width,
)

if __name__ == "__main__":
    works = (
        aequitas,
        fairlearn,
        compas,
        start,
        arrays,
        scaling,
        features,
        designs,
        strata,
        starter,
        tenfold,
        groups,
        trend,
        rests,
        shapes,
        width,
        identifier,
        portfolio,
    )
    every = {work.__name__: work for work in works}
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    compileall.compile_dir(ROOT / "audit", quiet=1)  # as pip does for an installed package, such as the peers
    missed = False
    for name in sys.argv[1:] or every:
        for line, met in every[name]():
            print(line + ("" if met else "  MISSED"), flush=True)
            missed |= not met
    sys.exit(missed)
