"""Results that strain the report. All are synthetic."""

import html
import re
from contextlib import chdir
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import audit
from audit.config.loader import load_config
from audit.history import keeping
from audit.publish.edition import public_edition
from audit.report.formats import render
from audit.report.formats.github import annotations
from audit.report.formats.terminal import as_text
from tests.helpers import CONFIGS, lay_out, selections
from tests.support import at, gate

ODD_NAMES = [
    "<script>alert(1)</script>",
    "$25k_$50k",
    "_other",
    "=1+1",
    "{{ 7*7 }}",
    "Ψ Вози Côte",
    'a|b & "c"',
]
LONG_NAMES = [
    f"{i:02}"
    + ("W" * 58 if i % 7 == 0 else " residents of the upper valley and of all the nearby villages")[:58]
    for i in range(60)
]
RULES = [{"metric": "recall", "min_ratio": 0.8}, {"metric": "fpr", "max_difference": 0.1}]


def audited(names, rows=3000, baseline=None, seed=0, **config):
    rng = np.random.default_rng(seed)
    which, label = rng.integers(len(names), size=rows), rng.random(rows) < 0.4
    chance = np.where(label, rng.uniform(0.3, 0.9, len(names))[which], 0.2)
    frame = pd.DataFrame(
        {
            "g": np.array(names)[which],
            "h": rng.choice(["x", "y", ""], rows),
            "y": label,
            "p": rng.random(rows) < chance,
        }
    )
    return audit.run(
        {"label": "y", "prediction": "p", "attributes": ["g"], "rules": RULES} | config,
        frame,
        baseline=baseline,
    )


def example(name):
    return lambda: audit.run(CONFIGS / f"{name}.yaml")


def with_history():
    """The third run of an audit whose gap widens, with some people of unknown group."""
    with TemporaryDirectory() as folder, chdir(folder):
        for selected in (55, 50, 40):
            rows = selections(A=(600, 1000), B=(10 * selected, 1000)) + ",1 *20\n,0 *20"
            config = lay_out(Path(), rows, gate(history="past", positive_is="favorable"))
            result = audit.run(config)
            keeping.keep(load_config(config), result, {})
    return result


def on_one_day(make):
    def made():
        with at("2026-06-30T12:00:00Z"):
            return make()

    return cache(made)


EXAMPLES = [path.stem for path in sorted(CONFIGS.glob("*.yaml"))]
OF_EACH_SECTION = ["with a history", "waived and changed", "incomplete", "public"]  # what no example shows
_MAKERS = {
    **{name: example(name) for name in EXAMPLES},
    "with a history": with_history,
    "public": lambda: public_edition(RESULTS["hiring"](), 5),
    "odd names": lambda: audited(ODD_NAMES, title="<b>Title</b>"),
    "long names": lambda: audited(LONG_NAMES, 6_000, attributes=["g", "h"], intersections=[["g", "h"]]),
    "incomplete": lambda: audited(list("ABC"), 40),
    "no rows left": lambda: audited(list("AB"), data={"where": "g = 'Z'"}),
    "no label": lambda: audited(
        list("ABC"), label=None, rules=[], extends="four_fifths", positive_is="adverse"
    ),
    "only groups": lambda: audited(
        list("AB"), label=None, prediction=None, rules=[], attributes=["g", "h"], intersections=[["g", "h"]]
    ),
    "strict": lambda: audited(list("ABC"), 80, gate={"fail_on": "not_proven"}, scan={}),
    "waived and changed": lambda: audited(
        list("ABCDE"),
        baseline=audited(list("ABCDF"), seed=1),
        waivers=[
            {"rule": "recall", "reason": "Retraining", "approved_by": "Model risk", "expires": "2999-01-01"}
        ],
    ),
}
RESULTS = {name: on_one_day(make) for name, make in _MAKERS.items()}


def page_of(result):
    return render(result, ["html", "json"])["report.html"].decode()


def text_in(markup):
    bare = re.sub(r"<style>.*?</style>|<[^>]*>", " ", markup, flags=re.DOTALL)
    return " ".join(html.unescape(bare).split())


def words_of(result):
    return text_in(page_of(result).partition("<main>")[2])


def page_one(result):
    return text_in(page_of(result).partition("<main>")[2].partition("</section>")[0])


def every_format(result):
    """What a reader sees in each. The PDF is laid out from the HTML's templates."""
    files = render(result, ["markdown", "junit"])
    return {
        "html": words_of(result),
        "markdown": html.unescape(re.sub(r"\\|\u2060|</?span>", "", files["summary.md"].decode())),
        "junit": html.unescape(files["junit.xml"].decode()),
        "github": annotations(result).replace("%25", "%"),
        "terminal": as_text(result, verbose=True),
    }
