"""Writes the manual's tables of keys, metrics, notes and commands from the code. `make docs` runs it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from typer.main import get_command

from audit.catalog.metrics import METRICS, Metric
from audit.catalog.notes import KINDS
from audit.cli import app
from audit.config import schema, sections

DOCS = Path(__file__).parent.parent / "docs"
_BLOCK = re.compile(r"(<!-- generated: (\w+) ?(.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
_BETTER = {"higher": "Higher", "lower": "Lower", "outcome": "By `positive_is`", "neither": ""}


def table(headings: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def code(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def keys(*names: str) -> str:
    """Where several sections share a table, each key has its section in front."""
    meanings = {}
    for name in names:
        section = schema.Config if name == "Config" else getattr(sections, name)
        prefix = f"{name.lower()}." if len(names) > 1 else ""
        for key, field in section.model_fields.items():
            meanings[prefix + (field.alias or key)] = _meaning(f"{name}.{key}", field)
    return table(["Key", "Meaning"], ([code([key]), meanings[key]] for key in sorted(meanings)))


def _meaning(key: str, field: FieldInfo) -> str:
    if not field.description:
        raise SystemExit(f"{key} has no description.")
    extra = field.json_schema_extra
    default = extra["default"] if isinstance(extra, dict) else field.default
    parts = [field.description]
    if (choices := list(_choices(field.annotation))) and f"`{choices[-1]}`" not in field.description:
        parts.append(f"One of {code(choices)}.")
    if default and isinstance(default, str | int | float) and "Default" not in field.description:
        parts.append(f"Default: `{str(default).lower()}`.")
    return " ".join(parts)


def _choices(annotation: Any) -> Iterator[str]:
    if get_origin(annotation) is Literal:
        yield from get_args(annotation)
    else:
        for part in get_args(annotation):
            yield from _choices(part)


def metrics() -> str:
    rows = (
        [code([metric.name, *metric.aliases]) + _kind(metric), metric.definition, _BETTER[metric.better]]
        for metric in METRICS.values()
    )
    return table(["Name and aliases", "Definition", "Better"], rows)


def _kind(metric: Metric) -> str:
    if metric.is_rate:
        return " (R)"
    return " (M)" if metric.is_mean else ""


def notes(level: str) -> str:
    rows = (
        [code([name]) + ("" if kind.can_be_accepted else r"\*"), kind.title]
        for name, kind in KINDS.items()
        if kind.level == level
    )
    return table(["Code", "Means"], rows)


def commands() -> str:
    """A flag that several commands share is explained once."""
    told: set[tuple[str, str]] = set()
    parts = []
    for name, command in get_command(app).commands.items():  # type: ignore[attr-defined]
        arguments = [one.metavar for one in command.params if one.opts[0][0] != "-"]
        flags = [(_flag(one), _help(one)) for one in command.params if one.opts[0][0] == "-"]
        text = f"### {name}\n\n`{' '.join([name, *arguments])}`: {command.help}"
        if shared := [flag.split()[0] for flag, meaning in flags if (flag, meaning) in told]:
            text += f" It takes {code(shared)}, as above."
        own = [[code([flag]), meaning] for flag, meaning in flags if (flag, meaning) not in told]
        parts.append(text + "\n" + ("\n" + table(["Flag", "Meaning"], own) if own else ""))
        told.update(flags)
    return "\n".join(parts)


def _help(option: Any) -> str:
    is_told = not option.default or option.is_flag or "Default" in option.help
    return str(option.help) if is_told else f"{option.help} Default: `{option.default}`."


def _flag(option: Any) -> str:
    return f"{'/'.join(option.opts + option.secondary_opts)} {option.metavar or ''}".strip().replace(
        "|", r"\|"
    )


def renewed(page: str) -> str:
    makers = {"keys": keys, "metrics": metrics, "notes": notes, "commands": commands}
    return _BLOCK.sub(lambda found: found[1] + makers[found[2]](*found[3].split()) + found[4], page)


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(renewed(path.read_text("utf-8")), "utf-8")
