"""A field of a struct or a JSON object as a column, under a name such as speaker.accent."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from audit.common.errors import AuditError
from audit.source.table import Column, Engine, Part


class Server(Protocol):
    @property
    def engine(self) -> Engine: ...

    def field(self, part: Part, column: Column, keys: Sequence[str]) -> Column | None:
        """The value under those keys, one within the other. It may raise where there is none."""


def with_fields(server: Server, part: Part, wanted: Sequence[str]) -> Part:
    """A column of that very name wins. A field that no row has is not added, and so is told as missing."""
    names = (name for name in dict.fromkeys(wanted) if "." in name and not part.find(name))
    fields = tuple(filter(None, (_field(server, part, name) for name in names)))
    return replace(part, columns=fields + part.columns) if fields else part


def _field(server: Server, part: Part, name: str) -> Column | None:
    steps = name.split(".")
    for end in range(len(steps) - 1, 0, -1):
        column = part.find(".".join(steps[:end]))
        if not column or not (column.record or column.json):
            continue
        with suppress(AuditError):
            if not (found := server.field(part, column, steps[end:])):
                return None
            text = found.text(server.engine.dialect)
            for (value,) in server.engine.rows(
                f"SELECT {text} FROM {part.sql} WHERE {text} IS NOT NULL LIMIT 1"
            ):
                is_object = column.json and value.startswith("{")
                return found._replace(name=name, kind="struct" if is_object else found.kind)
    return None
