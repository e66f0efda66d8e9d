"""Reads YAML into dicts and lists that remember their lines. Scalars stay as the text that was typed."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from audit.common.errors import AuditError
from audit.common.text import quoted

MAX_BYTES = 1_000_000
MAX_NODES = 100_000
# Under these keys `null` is a value that the data may hold, not the absence of a setting.
_SPELLINGS = ("positive", "negative", "missing", "reference")
# Left blank, as by a template variable that was not filled in, these would silently change the audit.
_NEVER_BLANK = {
    *("min", "max", "min_ratio", "max_ratio", "max_difference", "control", "against", "by", "up_to", "group"),
    *("where", "count", "weight", "threshold", "positive", "reference", "extends", "fail_on", "scan"),
    *("min_rows", "max_gap_days", "max_excluded_share", "max_unjudged_share"),
    *("max_smd", "max_worsening", "side", "segment", "stage", "recent", "max_accuracy_loss", "unknown_names"),
    *("segments", "stages", "outcomes", "champion", "explain", "alternatives", "cluster", "id", "cap", "per"),
    *("better", "probabilities", "members", "separator", "bins", "cutoffs", "models"),
    *("one_hot", "age_on", "undecided"),
}

_FENCED = rb"(?s)\A(?:\xef\xbb\xbf)?(\s*)```\w*[ \t]*([\r\n].*[\r\n])```\s*\Z"
# Text in quotes, to be kept, or else a no-break space or a tab that does not indent.
_GAP = rb"""(?m)("[^"\n]*"|(?<!\w)'[^'\n]*'|^[ \t]+)|\xc2\xa0|\t"""

KeyPath = tuple[str | int, ...]
Problem = tuple[KeyPath, str]


class Keys(dict[Any, Any]):
    """A mapping, with the place (`config.yaml:6`) of each key."""

    def __init__(self) -> None:
        super().__init__()
        self.places: dict[Any, str] = {}

    def put(self, key: Any, value: Any, place: str) -> None:
        self[key], self.places[key] = value, place


class Items(list[Any]):
    """A list, with the place of each item."""

    def __init__(self) -> None:
        super().__init__()
        self.places: dict[Any, str] = {}

    def add(self, value: Any, place: str) -> None:
        self.places[len(self)] = place
        self.append(value)


def place_of(document: Any, path: Iterable[str | int], default: str) -> str:
    """The place of the deepest part of `path` that was written down."""
    for step in path:
        if isinstance(document, Items) and isinstance(step, str):
            continue  # a list may be short for a mapping that holds it
        if step not in getattr(document, "places", ()):
            break
        default, document = document.places[step], document[step]
    return default


def read(path: Path, problems: list[str]) -> Keys:
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise AuditError(
                f"{path} has {size:,} bytes, and the limit for a config is 1 MB. Is it the data?"
            )
        with path.open("rb") as file:
            document = parse(_as_meant(file.read(MAX_BYTES)), str(path), problems)
    except OSError as error:
        raise AuditError(f"Cannot read the config {path}: {error.strerror}. Check the path.") from None
    if not isinstance(document, Keys):
        raise AuditError(
            f"{path}:1: a config holds keys such as `data:` and `attributes:`. "
            "`bias-audit init DATA` prints one to start from."
        )
    return document


def _as_meant(source: bytes) -> bytes:
    """Mends what copying does to a config: a code fence, no-break spaces and tabs. Lines keep their numbers,
    and a sound config is left as it is."""
    if not re.search(rb"```|\t|\xc2\xa0", source) or b"\0" in source or _outline(source):
        return source
    source = re.sub(_FENCED, rb"\1\2", source)
    if _outline(source):
        return source
    spaced = re.sub(_GAP, lambda found: found[1] or b" ", source)
    # How deep a tab indents is the editor's choice, so it must not matter.
    readings = {
        outline: text
        for width in (2, 4, 8)
        if (outline := _outline(text := re.sub(rb"(?m)^[ \t]+", partial(_expand, width), spaced)))
    }
    return next(iter(readings.values())) if len(readings) == 1 else spaced


def _expand(width: int, indent: re.Match[bytes]) -> bytes:
    return indent[0].expandtabs(width)


def _outline(source: bytes) -> tuple[Any, ...] | None:
    """What the text says. None if it is no YAML, or took a no-break space for part of a word."""
    try:
        events = list(yaml.parse(source, Loader=yaml.SafeLoader))
    except yaml.YAMLError:
        return None
    plain = (event.value for event in events if isinstance(event, yaml.ScalarEvent) and not event.style)
    if any(re.match(r"(-|[\w-]+:)?\xa0", value) for value in plain):
        return None
    return tuple((type(event), getattr(event, "value", None)) for event in events)


def parse(source: bytes | str, name: str, problems: list[str]) -> Any:
    try:
        root = yaml.compose(source, Loader=yaml.SafeLoader)
        return None if root is None else _Converter(name, problems).convert(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        begun = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise AuditError(
            f"{name}:{line}: this is not valid YAML: {error.problem}{begun}. Indent with spaces, not tabs, "
            "and put quotes around text that holds a colon or starts with a symbol."
        ) from None
    except yaml.YAMLError:
        raise AuditError(f"{name} is not text in UTF-8. Save it with the UTF-8 encoding.") from None
    except RecursionError:
        raise _too_large(name) from None


def adopt(value: Any, place: str) -> Any:
    """A copy of a Python structure, all of it at one place."""
    budget = iter(range(MAX_NODES))

    def copy(value: Any) -> Any:
        if next(budget, None) is None:
            raise _too_large(place)
        if isinstance(value, Mapping):
            keys = Keys()
            for key, inner in value.items():
                keys.put(key, copy(inner), place)
            return keys
        if isinstance(value, list | tuple):
            items = Items()
            for inner in value:
                items.add(copy(inner), place)
            return items
        return value

    try:
        return copy(value)
    except RecursionError:
        raise _too_large(place) from None


def _too_large(name: str) -> AuditError:
    return AuditError(
        f"{name} is nested without end, or has more than {MAX_NODES:,} nodes once its aliases are expanded. "
        "Write it with fewer aliases."
    )


def _needs_value(path: KeyPath) -> bool:
    """`path` leaves out the positions in lists."""
    if path[:-1] in (("attributes",), ("waivers", "group"), ("waivers", "segment")):
        return False  # the key is a column's name
    return path[-1] in _NEVER_BLANK or path[:-1] in (("outcomes",), ("cap",), ("champion",))


class _Converter:
    def __init__(self, name: str, problems: list[str]) -> None:
        self.name, self.problems, self.nodes = name, problems, 0

    def place(self, node: yaml.Node) -> str:
        return f"{self.name}:{node.start_mark.line + 1}"

    def convert(self, node: yaml.Node, path: KeyPath = (), keep_null: bool = False) -> Any:
        self.nodes += 1
        if self.nodes > MAX_NODES:
            raise _too_large(self.name)
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, path)
        if isinstance(node, yaml.SequenceNode):
            items = Items()
            for item in node.value:
                items.add(self.convert(item, path, keep_null=True), self.place(item))
            return items
        if node.tag.endswith(":null") and not (keep_null and node.value):
            return None
        # JSON writes an emoji as two escapes, which YAML leaves as two halves.
        return node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def mapping(self, node: yaml.MappingNode, path: KeyPath) -> Keys:
        keys, merged = Keys(), []
        for key_node, value_node in node.value:
            key, place = self.convert(key_node, keep_null=True), self.place(key_node)
            merges = key_node.tag.endswith(":merge")
            value = self.convert(value_node, path if merges else (*path, key), keep_null=key in _SPELLINGS)
            if merges:
                merged += [(other, place) for other in (value if isinstance(value, list) else [value])]
            elif not isinstance(key, str):
                self.problems.append(f"{place}: a key must be plain text. Put it in quotes.")
            elif value is None and not value_node.value and _needs_value((*path, key)):
                cure = (
                    "Give it one, or remove the key" if key != "scan" else "For the defaults, write scan: {}"
                )
                self.problems.append(f"{place}: {key} has no value. {cure}.")
            elif key in keys:
                self.problems.append(
                    f"{place}: the key {quoted(key)} is repeated (first at {keys.places[key]}). Keep one."
                )
            else:
                keys.put(key, value, place)
        for other, place in merged:
            if not isinstance(other, Keys):
                self.problems.append(f"{place}: << takes the alias of a mapping.")
                continue
            for key in other:
                if key not in keys:
                    keys.put(key, other[key], other.places[key])
        return keys
