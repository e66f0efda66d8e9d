import ast
import re
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

from tests.helpers import ROOT

# A module may import those on its own line and above.
ROAD = [
    ["common", "catalog"],
    ["config"],
    ["plan", "result"],
    ["source"],
    ["tally"],
    ["stats"],
    ["gate"],
    ["analysis"],
    ["words"],
    ["pipeline", "report"],
    ["history", "publish"],
    ["verify"],
    ["starter"],
    ["cli", "__init__", "__main__"],
]
# What the methods of `Result` import when they are called.
CONVENIENCES = {
    *(
        "audit.report.formats.terminal.as_text",
        "audit.report.formats.notebook.notebook_view",
        "audit.report.formats.figure.plot",
        "audit.result.flat.flat_metrics",
    ),
    *(
        f"audit.result.tables.{name}"
        for name in ("METRIC_COLUMNS", "FINDING_COLUMNS", "metric_rows", "finding_rows", "wide_rows")
    ),
}
STAGE = {name: place for place, names in enumerate(ROAD) for name in names}


def imported(source, package):
    """The full names that a module of that package imports, in any form of the statement."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def imports():
    for path in (ROOT / "audit").rglob("*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        for name in imported(path.read_text(encoding="utf-8"), ".".join(parts[:-1])):
            if name.split(".")[0] == "audit":
                yield parts[1], [*name.split("."), "__init__"][1], name


@pytest.mark.parametrize(
    "line",
    ["import audit.gate", "from audit import gate", "from .. import gate", "def f(): import audit.gate as g"],
)
def test_every_form_of_import_is_seen(line):
    assert list(imported(line, "audit.stats")) == ["audit.gate"]


def test_imports_follow_the_road():
    assert not {
        (own, name)
        for own, other, name in imports()
        if STAGE[other] > STAGE[own] and name not in CONVENIENCES
    }


def test_no_modules_import_each_other_in_a_circle():
    """A package's __init__ stands for the modules that it gathers."""
    paths = {".".join(p.relative_to(ROOT).with_suffix("").parts): p for p in (ROOT / "audit").rglob("*.py")}
    graph = {}
    for module, path in paths.items():
        names = set(imported(path.read_text(encoding="utf-8"), module.rpartition(".")[0]))
        if module == "audit.result.model":
            names -= CONVENIENCES
        homes = (
            (name, f"{name}.__init__", *(name.rpartition(".")[0] + end for end in ("", ".__init__")))
            for name in names
        )
        graph[module] = {next((home for home in own if home in paths), None) for own in homes}
    assert graph["audit.words.voice"] & set(paths)
    TopologicalSorter(graph).prepare()


def test_the_package_has_no_loose_modules():
    assert {path.name for path in (ROOT / "audit").glob("*.py")} == {"__init__.py", "__main__.py"}


def test_renderers_cannot_compute():
    assert {other for own, other, _ in imports() if own == "report"}.isdisjoint(
        {"source", "tally", "stats", "gate", "analysis", "pipeline"}
    )


def test_the_statistics_know_neither_the_config_nor_the_records():
    assert {other for own, other, _ in imports() if own == "stats"}.isdisjoint({"config", "plan", "result"})


def test_the_product_never_calls_a_model_fair():
    files = [*ROOT.glob("audit/**/*.py"), *ROOT.glob("templates/*.html"), *ROOT.glob("configs/**/*.yaml")]
    words = re.compile(r"\b(compliant|lawful|fair|unbiased)\b", re.IGNORECASE)
    assert len(files) > 50 and not [path for path in files if words.search(path.read_text(encoding="utf-8"))]
