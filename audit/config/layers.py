"""Lays a config over those it extends, and `--set` over both, and records what was overridden."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from audit.catalog.metrics import ALIASES
from audit.common.errors import AuditError
from audit.common.shipped import PRESETS
from audit.common.text import fold, quoted, suggestion
from audit.config import document
from audit.config.document import Items, KeyPath, Keys
from audit.config.types import as_list, is_database

_SHORT_FOR: dict[KeyPath, str] = {
    ("data",): "path",
    ("data", "date"): "column",
    ("label",): "column",
    ("prediction",): "column",
    ("score",): "column",
    ("champion", "prediction"): "column",
    ("champion", "score"): "column",
}
_PATHS = [
    ("data", "path"),
    ("data", "join", "path"),
    ("history",),
    ("report", "logo"),
    ("report", "stylesheet"),
]
# Setting a key from one of these sets drops what was inherited from the others.
_ALTERNATIVES: dict[KeyPath, list[set[str]]] = {
    ("data",): [{"path"}, {"url_env", "table"}],
    ("data", "join"): [{"path"}, {"table"}],
    ("score",): [{"threshold"}, {"top_k"}, {"top_share"}],
    ("champion", "score"): [{"threshold"}, {"top_k"}, {"top_share"}],
}
_ONE_QUOTED = re.compile(r'"([^"\\]|\\.)*"' + r"|'([^']|'')*'", re.DOTALL)


class Override(BaseModel):
    """An inherited rule or setting that was replaced."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    key: str
    before: str
    after: str
    source: str
    by: str


def presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PRESETS.glob("*.yaml"))}


@dataclass
class Layers:
    folder: Path  # every path in the merged config is relative to this
    problems: list[str] = field(default_factory=list)
    overrides: list[Override] = field(default_factory=list)
    _read: set[Path] = field(default_factory=set)

    def resolve(self, own: Keys, folder: Path, chain: tuple[Path, ...] = ()) -> Keys:
        """`own`, which was written in `folder`, over everything that it extends."""
        self._prepare(own, folder)
        merged = Keys()
        for parent in as_list(own.get("extends") or []):
            place = own.places["extends"]
            path = self._find(str(parent), folder, place)
            if path.resolve() in chain:
                circle = " -> ".join(p.name for p in (*chain, path))
                raise AuditError(f"{place}: extends goes round in a cycle ({circle}). Remove one link.")
            # A second reading would undo what the first reader overrode.
            if path.resolve() not in self._read:
                self._read.add(path.resolve())
                inherited = document.read(path, self.problems)
                inherited = self.resolve(inherited, path.parent, (*chain, path.resolve()))
                # Two models under one policy must not share a history or a card block.
                inherited.pop("name", None)
                inherited.pop("extends", None)
                self._merge(merged, inherited, ())
        self._merge(merged, own, ())
        return merged

    def set(self, config: Keys, assignment: str) -> None:
        """Applies one `--set KEY=VALUE`."""
        key, equals, text = assignment.partition("=")
        place = f"--set {key}"
        if not key or not equals or key == "extends":
            raise AuditError("--set takes KEY=VALUE, such as prediction=challenger, for any key but extends.")
        structured = _is_yaml(text.strip())
        value = document.adopt(document.parse(text, place, self.problems), place) if structured else text
        first, *rest = steps = key.split(".")
        if first in ("rules", "waivers", "attributes") and rest:
            self._assign(config, steps, value, place)
            return
        for step in reversed(steps):
            value = {step: value}
        layer = document.adopt(value, place)
        self._prepare(layer, Path())
        self._merge(config, layer, (), add=False)

    def record_over_default(self, config: Keys, path: KeyPath) -> None:
        """Lists a setting among the overrides, though it replaced nothing that was written."""
        parent = _at(config, path[:-1])
        if parent and all(override.key != ".".join(map(str, path)) for override in self.overrides):
            self._record(path, None, parent[path[-1]], "the default", parent.places[path[-1]])

    def rebased(self, path: str, folder: Path) -> str:
        if Path(path).is_absolute() or path.startswith("~") or "://" in path or folder == self.folder:
            return path
        return os.path.join(os.path.relpath(folder.resolve(), self.folder.resolve()), path).removeprefix("./")  # noqa: PTH118

    def _find(self, name: str, folder: Path, place: str) -> Path:
        path = presets().get(name, folder / name)
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            raise AuditError(
                f"{place}: extends names {quoted(name)}, which is neither a file nor a preset. "
                + suggestion(name, presets())
            )
        return path

    def _prepare(self, layer: Keys, folder: Path) -> None:
        """Writes short forms out, so that layers merge key by key, and rebases the paths."""
        outcomes = {("outcomes", name): "column" for name in _at(layer, ("outcomes",)) or ()}
        for path, long_key in (_SHORT_FOR | outcomes).items():
            parent = _at(layer, path[:-1])
            if parent and isinstance(parent.get(path[-1]), str | int | os.PathLike):
                parent[path[-1]] = document.adopt({long_key: parent[path[-1]]}, parent.places[path[-1]])
        names = layer.get("attributes")
        if isinstance(names, Items) and all(isinstance(name, str) for name in names):
            layer["attributes"] = Keys()
            for index, name in enumerate(names):
                layer["attributes"].put(name, Keys(), names.places[index])
        for path in _PATHS:
            parent = _at(layer, path[:-1])
            if parent and isinstance(parent.get(path[-1]), str | os.PathLike):
                parent[path[-1]] = self.rebased(os.fspath(parent[path[-1]]), folder)

    def _merge(self, base: Keys, layer: Keys, path: KeyPath, add: bool = True) -> None:
        sets = _ALTERNATIVES.get(path, [])
        if "url_env" not in layer and is_database(layer.get("path") or base.get("path")):
            sets = [keys - {"table"} for keys in sets]  # a database file has both
        for chosen in (keys for keys in sets if keys & set(layer)):
            for key in [key for keys in sets if keys != chosen for key in keys if key in base]:
                self._record(
                    (*path, key), base.pop(key), None, base.places.pop(key), layer.places[min(layer)]
                )
        for key, value in layer.items():
            here, old, place = (*path, key), base.get(key), layer.places[key]
            if isinstance(old, Keys) and isinstance(value, Keys) and here != ("attributes",):
                self._merge(old, value, here, add)
            elif add and here in (("rules",), ("intersections",)) and isinstance(old, Items):
                if isinstance(value, Items):
                    self._add(old, value, key)
                elif value is not None:
                    base.put(key, value, place)  # for the schema to refuse
            else:
                if key in base:
                    self._record(here, old, value, base.places[key], place)
                base.put(key, value, place)

    def _add(self, base: Items, layer: Items, key: str) -> None:
        inherited = {_rule_name(rule): index for index, rule in enumerate(base)} if key == "rules" else {}
        for index, item in enumerate(layer):
            name, place = _rule_name(item), layer.places[index]
            if name in inherited:
                at = inherited.pop(name)
                self._record((key, name), base[at], item, base.places[at], place)
                base[at], base.places[at] = item, place
            else:
                base.add(item, place)

    def _assign(self, config: Keys, steps: list[str], value: Any, place: str) -> None:
        """Sets a key inside a list or an attribute, which a layer would replace whole."""
        parent: Any = config
        for depth, step in enumerate(steps, 1):
            same = (known for known in parent if fold(str(known)) == fold(step))
            key = _index(parent, step, place) if isinstance(parent, Items) else next(same, step)
            old = parent[key] if key in parent.places else None
            if depth == len(steps):
                self._record(tuple(steps), old, value, parent.places.get(key, "the default"), place)
                parent[key], parent.places[key] = value, place
            elif not isinstance(old, Keys | Items):
                parent[key], parent.places[key] = Keys(), place
            parent = parent[key]

    def _record(self, path: KeyPath, before: Any, after: Any, source: str, by: str) -> None:
        if _shown(before) != _shown(after):
            key = ".".join(map(str, path))
            source, by = (place if place.startswith("--set") else Path(place).name for place in (source, by))
            self.overrides.append(
                Override(key=key, before=_shown(before), after=_shown(after), source=source, by=by)
            )


def _is_yaml(text: str) -> bool:
    """Plain text is taken as it is. Quotes are YAML's only if one pair holds the whole value."""
    if text.startswith(('"', "'")):
        return bool(_ONE_QUOTED.fullmatch(text))
    return text.startswith(("[", "{")) or text in ("", "null")


def _at(config: Any, path: KeyPath) -> Keys | None:
    for step in path:
        config = config.get(step) if isinstance(config, Keys) else None
    return config if isinstance(config, Keys) else None


def _rule_name(rule: Any) -> str:
    if not isinstance(rule, dict):
        return ""
    metric = fold(str(rule.get("metric")))
    return fold(str(rule["name"])) if rule.get("name") else ALIASES.get(metric, metric)


def _index(items: Items, step: str, place: str) -> int:
    names = [_rule_name(item) for item in items]
    for name in (fold(step), ALIASES.get(fold(step))):
        if name in names:
            return names.index(name)
    if step.isdecimal() and int(step) < len(items):
        return int(step)
    raise AuditError(f"{place}: there is no entry {quoted(step)}. Give a rule's name, or a position from 0.")


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        shown = (f"{key}: {_shown(inner)}" for key, inner in value.items() if key != "rationale")
        return "{" + ", ".join(shown) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_shown, value)) + "]"
    return "(not set)" if value is None else json.dumps(value) if isinstance(value, bool) else str(value)
