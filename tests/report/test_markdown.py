import html
import re

import pytest
from markdown_it import MarkdownIt

from audit.report.formats import markdown
from tests.helpers import run
from tests.support import PARITY, WAIVER, audited, command, gate

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])
ODD = [
    *(
        "a|b",
        "a\\|b",
        "back\\",
        "**bold** _it_ ~~out~~",
        "`code`",
        "[link](x)",
        "![](x)",
        "<img src=x>",
        "&amp;",
    ),
    *(
        "$25k_$50k",
        "# head",
        "- item",
        "+ item",
        "1. item",
        "2) item",
        "---",
        "> quote",
        "[^1]",
        "<!-- x",
        "25-<45",
    ),
]


def shown(rendered):
    return html.unescape(re.sub(r"</?span>|\u2060", "", rendered))


def rows(text):
    found = re.findall(r"<tr>(.*?)</tr>", GFM.render(text), re.DOTALL)
    return [list(map(shown, re.findall(r"<t[dh]>(.*?)</t[dh]>", row))) for row in found]


@pytest.mark.parametrize("name", ODD)
def test_users_text_stays_text(name):
    escaped = markdown.text(name)
    assert rows(f"| a | b |\n| - | - |\n| {escaped} | end |")[1] == [name, "end"]
    item = re.fullmatch(r"<ul>\n<li>((?:[^<]|<span>\$</span>)*)</li>\n</ul>\n", GFM.render(f"- {escaped}"))
    assert shown(item[1]) == name


@pytest.mark.parametrize(
    "name",
    ["@team", "@_x", "#12", "GH-12", ":tada:", ":+1:", "https://example.com", "www.example.com", "a@b.org"],
)
def test_github_finds_no_mention_link_or_emoji(name):
    rendered = GFM.renderInline(markdown.text(name))
    assert name not in rendered and shown(rendered) == name


def test_a_line_end_or_a_runner_command_does_not_get_through():
    escaped = markdown.text("x\n::error::y\r##[error]z")
    assert len(escaped.splitlines()) == 1 and "##[" not in escaped


def test_the_table(tmp_path):
    text = markdown.summary(audited(tmp_path, {"A": 60, "B": 57, "C": 15}))
    head, first, second = rows(text.partition("checks: ")[2])
    assert head[:3] == ["Verdict", "Group", "Check"] and "95%" in head[4]
    assert first[0] == "Fail" and (first[1], first[3]) == ("g: C", "15.0% vs 60.0% (g A)")
    assert first[4].startswith("0.25 (") and first[5:] == ["at least 0.80", "Beyond the limit"]
    assert second[0] == "Pass" and second[4].startswith("0.95 (")
    assert "❌ **Fail.**" in text


@pytest.mark.parametrize("selected", [60, 10])
def test_an_incomplete_audit_is_not_green(tmp_path, selected):
    result = audited(tmp_path, {"A": 60, "B": selected}, expect={"min_rows": 201})
    for text in (markdown.summary(result), markdown.card_block(result, "x.pdf")):
        assert "✅" not in text and text.lower().index("incomplete") < text.index("min\\_rows") < text.index(
            "|"
        )


def test_no_rows_and_no_rules(tmp_path):
    empty = markdown.summary(audited(tmp_path, {"A": 60}, data={"path": "data.csv", "where": "g = 'Z'"}))
    assert "**Incomplete.**" in empty and not rows(empty)
    described = markdown.summary(audited(tmp_path, {"A": 60, "B": 30}, rules=[]))
    assert "✅" not in described
    assert rows(described)[1:] == [
        ["Everyone", "200", "45.0%"],
        ["g: A", "100", "60.0%"],
        ["g: B", "100", "30.0%"],
    ]


def test_whatever_softened_the_verdict_is_in_sight(tmp_path):
    selected = {"A": 60, "B": 30, "C": 30}
    waivers = [WAIVER | {"group": {"g": "B"}, "up_to": 0.45}]
    text = markdown.summary(audited(tmp_path, selected, audited(tmp_path, selected), waivers=waivers))
    in_sight = text.partition("<details>")[0]
    assert "Pass, with a waiver and a warning" in in_sight and "baseline has this breach" in in_sight
    assert all(part in in_sight for part in ("Retraining", "Risk accepts", "2999-01-01", "up to 0.45"))
    assert "2 continuing" in text
    done = command(tmp_path, "check", "config.yaml", "--print=markdown", "--set=rules.parity.min_ratio=0.4")
    assert "was 0.8, is 0.4" in done.out


def test_a_gap_that_opens_is_told_beside_the_pass(tmp_path):
    data = "g,p,d\nA,1,2026-01-10 *400\nB,1,2026-01-10 *400\nA,1,2026-02-10 *40\nB,0,2026-02-10 *40"
    config = gate(data={"path": "data.csv", "date": "d"}, trend="month", gate={"recent": False})
    text = markdown.summary(run(tmp_path, data, config))
    assert "**Pass, with a" in text and "✅" not in text and "In February 2026" in text


@pytest.mark.parametrize("filler", ["", "<&>$" * 200])
def test_a_large_audit_fits_in_a_comment_and_counts_what_it_leaves_out(tmp_path, filler):
    data = "g,p,n\nA,1,40\n" + "".join(f"{index}{filler},0,40\n" for index in range(150))
    config = gate(
        data={"path": "data.csv", "count": "n"}, title="<" * 9999, rules=[PARITY, PARITY | {"name": "x"}]
    )
    result = run(tmp_path, data, config)
    text = markdown.summary(run(tmp_path, data, config, baseline=result))
    assert len(text) < 65_536
    text = markdown.summary(result)
    left_out = sum(map(int, re.findall(r"(\d+) more are in audit", text.partition("300 checks")[2])))
    assert sum(row[0] == "Fail" for row in rows(text)) + left_out == 300
