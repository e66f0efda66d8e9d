"""Each group's figures in a card's front matter, as Hugging Face's `model-index` has them."""

import io
import re
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml import YAMLError as RoundTripError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString
from ruamel.yaml.util import load_yaml_guess_indent

from audit.common.errors import AuditError
from audit.common.text import printable
from audit.result import Result
from audit.result.names import group_name, grouping_name
from audit.words.names import capital, full_label
from audit.words.voice import main_metrics

_FRONT_MATTER = re.compile(r"(\ufeff?\s*---[ \t]*\r?\n)(.*?)(^---[ \t]*\r?$)", re.DOTALL | re.MULTILINE)
_KEY = "model-index"
_MOST_GROUPS = 100


def with_figures(card: bytes, result: Result, where: str) -> bytes:
    """Only the lines of `model-index` are written again, and in them only this audit's result changes."""
    text = card.decode()
    newline = "\r\n" if "\r\n" in text else "\n"
    if not (found := _FRONT_MATTER.match(text)):
        if text.lstrip("\ufeff \r\n").startswith("---"):
            raise AuditError(
                f"The front matter of {where} is never closed, so it was left as it is. Add ---."
            )
        mark = "\ufeff" * text.startswith("\ufeff")
        return with_figures(
            f"{mark}---{newline}---{newline}{text.removeprefix(mark)}".encode(), result, where
        )
    try:
        before, own, after = _around_the_index(found[2])
        keys = yaml.safe_load(found[2]) or {}
        index = _updated(own.replace("\r\n", "\n"), result, keys.get("pipeline_tag")).replace("\n", newline)
        is_intact = yaml.safe_load(before + index + after) | {_KEY: None} == keys | {_KEY: None}
    except (yaml.YAMLError, RoundTripError, AttributeError, TypeError, ValueError):
        is_intact = False
    if not is_intact:
        raise AuditError(
            f"The front matter of {where} is not YAML with a list of models under {_KEY}, so the card was "
            "left as it is. Mend it, or leave out --metadata."
        )
    return (found[1] + before + index + after + text[found.start(3) :]).encode()


def _around_the_index(matter: str) -> tuple[str, str, str]:
    document = yaml.compose(matter)
    keys = [key for key, _ in document.value] if document else []
    starts = [*(key.start_mark.index for key in keys), len(matter)]
    for place, key in enumerate(keys):
        if key.value == _KEY:
            start, end = starts[place : place + 2]
            return matter[:start], matter[start:end], matter[end:]
    return matter, f"{_KEY}:\n", ""


def _updated(lines: str, result: Result, task: str | None) -> str:
    editor = YAML()
    editor.preserve_quotes, editor.width = True, 10_000
    _, indent, offset = load_yaml_guess_indent(lines)
    editor.indent(mapping=2, sequence=indent or 2, offset=offset or 0)
    document, name = editor.load(lines), result.config.model.name or result.config.name
    if not document[_KEY]:
        document[_KEY] = [{"name": _quoted(name), "results": []}]
    model = next((one for one in document[_KEY] if one.get("name") == name), document[_KEY][-1])
    if not model.get("results"):
        model["results"] = []
    own, results = _result(result, task), model["results"]
    places = [
        at
        for at, one in enumerate(results)
        if one.get("dataset", {}).get("config") == own["dataset"]["config"]
    ]
    if places:
        results[places[0]] = own
    else:
        results.append(own)
    written = io.StringIO()
    editor.dump(document, written)
    return written.getvalue()


def _result(result: Result, task: str | None) -> dict[str, Any]:
    config, metrics = result.config, []
    for metric in main_metrics(config, {name for group in result.groups for name in group.metrics}):
        for group in result.groups[:_MOST_GROUPS]:
            if (value := group.value_of(metric.name)) is not None:
                whose = (
                    f"{grouping_name(group.group)}={group_name(group.group)}" if group.group else "overall"
                )
                name = f"{capital(metric.title)} ({full_label(group.group)})"
                texts = {"type": metric.name, "name": name, "config": whose}
                metrics.append(
                    {key: _quoted(text) for key, text in texts.items()} | {"value": round(value, 4)}
                )
    usual = "tabular-regression" if config.task == "regression" else "tabular-classification"
    dataset = {
        "type": re.sub(r"[^A-Za-z0-9._-]+", "-", result.data.name).strip("-.") or "data",
        "name": result.data.name,
        "config": f"bias-audit:{config.name}",
    }
    return {
        "task": {"type": task or ("text-ranking" if config.ranking else usual)},
        "dataset": {key: _quoted(text) for key, text in dataset.items()},
        "metrics": metrics,
    }


def _quoted(text: str) -> DoubleQuotedScalarString:
    """Or the Hub's older YAML would read a name such as no as false."""
    return DoubleQuotedScalarString(printable(text))
