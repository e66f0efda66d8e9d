"""Writes users' text into YAML so that it is read back as it was."""

import json
import re
from collections.abc import Iterable


def text(value: str) -> str:
    plain = re.fullmatch(r"(?:[\w./]|-(?=\d))[\w ./()+-]*(?<! )", value) and value.lower() != "null"
    return value if plain else json.dumps(value, ensure_ascii=not value.isprintable())


def items(values: Iterable[str]) -> str:
    return f"[{', '.join(map(text, values))}]"


def mapping(**options: str | None) -> str:
    """Of values that are YAML already. Those that are None are left out."""
    return f"{{{', '.join(f'{key}: {value}' for key, value in options.items() if value is not None)}}}"
