import ast
import re

from tests.helpers import ROOT

# A module may import those on its own line and above.
ROAD = [
    ["errors", "text", "catalog", "figures", "storage"],
    ["config"],
    ["records", "wording"],
    ["source"],
    ["tally"],
    ["stats"],
    ["gate"],
    ["result"],
    ["pipeline", "report"],
    ["uses"],
    ["cli", "__init__", "__main__"],
]
STAGE = {name: place for place, names in enumerate(ROAD) for name in names}


def imports():
    for path in (ROOT / "audit").rglob("*.py"):
        own = path.relative_to(ROOT / "audit").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "audit":
                for name in node.module.split(".")[1:2] or [alias.name for alias in node.names]:
                    yield own, name


def test_imports_follow_the_road():
    assert not {(own, other) for own, other in imports() if STAGE[other] > STAGE[own]}


def test_renderers_cannot_compute():
    assert {other for own, other in imports() if own == "report"}.isdisjoint(
        {"source", "tally", "stats", "gate", "pipeline"}
    )


def test_the_product_never_calls_a_model_fair():
    files = [*ROOT.glob("audit/**/*.py"), *ROOT.glob("templates/*.html"), *ROOT.glob("configs/**/*.yaml")]
    words = re.compile(r"\b(compliant|lawful|fair|unbiased)\b", re.IGNORECASE)
    assert len(files) > 50 and not [path for path in files if words.search(path.read_text(encoding="utf-8"))]
