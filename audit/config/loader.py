"""Loads a config, and reports all of its problems together, each with its line."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from audit.common.errors import AuditError
from audit.common.text import nearest, printable, quoted, suggestion
from audit.config import checks, document
from audit.config.document import KeyPath, Keys
from audit.config.implied import applies, written_out
from audit.config.layers import Layers, Override
from audit.config.schema import Config
from audit.config.sections import Data
from audit.config.types import is_database

ConfigSource = str | PathLike[str] | Mapping[str, Any]

# Keys that no check of another key depends on.
_INDEPENDENT: set[str | int] = {
    *("name", "title", "model", "gate", "expect", "missing_group", "confidence", "beta", "trend", "scan"),
    *("min_group_size", "min_denominator", "min_group_share", "history", "report"),
    *("guessed", "words", "unknown_names", "segments", "explain", "alternatives", "cap"),
}
# Keys that would seem to be at fault if the first were dropped.
_LEANS_ON = {"rules": "waivers", "segments": "waivers", "trend": "gate"}
_COVARIATES = "a list of columns, each a name or such as {column: age, bins: [25, 45]}"
_MODEL = "a mapping, such as {prediction: flagged} or {score: {column: risk, threshold: 0.5}}"
# Keys with several forms. Pydantic has an error for each form that a value is not in, and people need one.
_FORMS = {
    r"beta": "a number from 0 to 1000 or `observed`",
    r"(champion\.|alternatives\.models\..+\.)?score\.threshold": "a number or `median`",
    r"alternatives\.cutoffs": "`auto`, or a list of numbers such as [0.3, 0.4]",
    r"segments": "a list of columns, or of lists of them, such as [job, [job, site]]",
    r"(alternatives\.models\..+\.)?stages(?=\.columns|$)": (
        "a list of yes/no columns, or such as {column: furthest, order: [Applied, Screened, Offered]}"
    ),
    r"explain(?!\.bins)": _COVARIATES,
    r"rules\.adjust(?!\.bins)": _COVARIATES,
    r"scan\.columns(?!\.bins)": _COVARIATES,
    r"ranking$": "a mapping, such as {query: job, rank: position}",
    r"champion$": _MODEL,
    r"alternatives\.models\.[^.]+$": _MODEL,
    r"alternatives$": "a mapping, such as {cutoffs: auto}",
    r"outcomes$": "a mapping, such as {apr: {column: rate, better: lower}}",
    r"attributes\..+\.(probabilities|members|one_hot)$": "a mapping of groups to columns, as in {A: in_a}",
    r"cap$": "a mapping, such as {error: 5000} or {value: 250000}",
}
_EXPECTED = {
    "float": "a number",
    "finite": "a number",
    "int": "a whole number",
    "bool": "true or false",
    "string": "one piece of text",
    "tuple": "a list, such as [a, b]",
    "dict": "a mapping, such as {key: value}",
    "model": "a mapping, such as {key: value}",
}


@dataclass(frozen=True)
class Settings:
    """A config, and what is known about where it came from."""

    config: Config
    folder: Path = Path()
    overrides: tuple[Override, ...] = ()
    origin: str = "config"
    written: Keys = field(default_factory=Keys)
    file: tuple[str, str] | None = None  # its name, and the SHA-256 of its bytes

    def place(self, *path: str | int) -> str:
        return document.place_of(self.written, path, self.origin)


class ConfigError(AuditError):
    """Carries what could be made of the config, so that its columns can be checked in the same go."""

    def __init__(self, problems: list[str], salvaged: Settings | None = None) -> None:
        def line(problem: str) -> int:
            found = re.search(r":(\d+): ", problem)
            return int(found[1]) if found else 0

        self.problems, self.salvaged = sorted(dict.fromkeys(problems), key=line), salvaged
        super().__init__("\n".join(self.problems))

    def __reduce__(self) -> tuple[type["ConfigError"], tuple[list[str]]]:
        """So that the message survives the way back from a worker process."""
        return ConfigError, (self.problems,)


def load_config(
    source: ConfigSource, assignments: Sequence[str] = (), data: str | PathLike[str] | None = None
) -> Settings:
    """`assignments` are `--set` values, and `data` is a path that stands in for the config's."""
    if isinstance(source, Mapping):
        layers, origin, file = Layers(Path()), "config", None
        written = layers.resolve(document.adopt(source, origin), Path())
    elif not isinstance(source, str | PathLike):
        raise AuditError(f"The config must be a path or a dict, not {type(source).__name__}.")
    else:
        path = Path(source)
        layers, origin = Layers(path.parent), str(path)
        written = layers.resolve(document.read(path, layers.problems), path.parent, (path.resolve(),))
        # A pipe cannot be read twice.
        file = (path.name, hashlib.sha256(path.read_bytes()).hexdigest()) if path.is_file() else None
        if written.get("name") is None:
            written.put("name", re.sub(r"[^\w.]+", "-", path.stem)[:100].strip("-.") or "audit", origin)
    for assignment in assignments:
        layers.set(written, assignment)
    if data is not None:
        _replace_data(
            written, layers.rebased(str(Path(data)) if "://" not in str(data) else str(data), Path())
        )

    config, problems = _validate(written, origin)
    problems += layers.problems
    if config is None:
        raise ConfigError(problems)
    # So that a fault in a later rule is still told with its own line.
    _keep_items(written, "rules", [applies(config, rule) for rule in config.rules])
    config = written_out(config)
    if config.expect.accept:
        layers.record_over_default(written, ("expect", "accept"))
    settings = Settings(config, layers.folder, tuple(layers.overrides), origin, written, file)
    problems += [f"{settings.place(*path)}: {message}" for path, message in checks.problems(config)]
    if problems:
        raise ConfigError(problems, settings)
    return settings


def data_options(path: str, assignments: Sequence[str]) -> Data:
    """How to read a file that has no config yet, from `--set data.KEY=VALUE`."""
    keys = [f"data.{key}" for key in ("encoding", "sheet", "skip_lines", "header_names", "count", "table")]
    if any(assignment.partition("=")[0] not in keys for assignment in assignments):
        raise AuditError(f"Here --set takes only {', '.join(keys)}. Other keys go in the config.")
    return load_config({"data": path, "attributes": ["any"]}, assignments).config.data


def _replace_data(written: Keys, path: str) -> None:
    if not isinstance(written.get("data"), Keys):
        written.put("data", Keys(), "--data")
    for key in ("url_env",) if is_database(path) else ("url_env", "table"):
        written["data"].pop(key, None)
    written["data"].put("path", path, "--data")


def _validate(written: Keys, origin: str) -> tuple[Config | None, list[str]]:
    """Validates, and takes what is faulty out of `written`, so that the rest can still be checked."""
    problems: list[str] = []
    _drop_unset(written)
    for attempt in range(3):
        try:
            return Config.model_validate(written), problems
        except ValidationError as invalid:
            errors = invalid.errors()
        if not attempt:
            problems += _describe(errors, written, origin)
        if not _salvage(errors, written):
            break
    return None, problems


def _drop_unset(written: Keys) -> None:
    """A key with no value takes its default."""
    for section in (written, *(value for key, value in written.items() if key != "attributes")):
        if isinstance(section, Keys):
            for key in [key for key, value in section.items() if value is None]:
                del section[key], section.places[key]


def _describe(errors: list[ErrorDetails], written: Keys, origin: str) -> Iterator[str]:
    for error in errors:
        path, kind = error["loc"], error["type"]
        place = document.place_of(written, path, origin)
        name = printable(".".join(step for step in path if isinstance(step, str)))
        if kind == "missing" and any(
            nearest(str(other["loc"][-1]), _keys_at(path[:-1])) == path[-1]
            for other in errors
            if other["type"] == "extra_forbidden" and other["loc"][:-1] == path[:-1]
        ):
            continue  # it is there, misspelt
        forms = ((re.match(key, name), form) for key, form in _FORMS.items() if kind != "extra_forbidden")
        if told := next((f"{found[0]} must be {form}" for found, form in forms if found), None):
            yield f"{place}: {told}."
            continue
        typed = f", not {quoted(error['input'])}" if isinstance(error["input"], str) else ""
        if kind == "extra_forbidden":
            yield (
                f"{place}: unknown key {quoted(str(path[-1]))}. "
                f"{suggestion(str(path[-1]), _keys_at(path[:-1]))}"
            )
        elif kind == "missing":
            yield f"{place}: {name} is required. Add it."
        elif kind == "value_error":
            yield f"{place}: {name}: {error['ctx']['error']}"
        elif kind in ("string_too_short", "too_short"):
            yield f"{place}: {name} is empty. Give it a value."
        elif expected := _EXPECTED.get(kind.split("_")[0]):
            cure = " Write 80% as 0.8, with a decimal point." if re.search(r"\d%|\d,\d", typed) else ""
            yield (
                f"{place}: "
                f"{'each entry of ' * isinstance(path[-1], int)}{name} must be {expected}{typed}.{cure}"
            )
        else:
            yield f"{place}: {name} {error['msg'].removeprefix('Input ')}{typed}."


def _salvage(errors: list[ErrorDetails], written: Keys) -> bool:
    """Reads a misspelt key as its nearest and drops what is faulty. False if that will not do."""
    misspelt = [error["loc"] for error in errors if error["type"] == "extra_forbidden"]
    for path in misspelt:
        parent: Any = written
        for step in path[:-1]:
            # One entry may stand for a list of one.
            parent = parent if isinstance(step, int) and isinstance(parent, Keys) else parent[step]
        value, meant = parent.pop(path[-1]), nearest(str(path[-1]), _keys_at(path[:-1]))
        if meant and meant not in parent:
            parent.put(meant, value, parent.places[path[-1]])
    if misspelt:
        return True
    faulty = {error["loc"][:2] for error in errors if error["loc"][0] not in _INDEPENDENT}
    if any(path[0] not in ("rules", "waivers") or len(path) < 2 for path in faulty):
        return False
    for key in _INDEPENDENT & {error["loc"][0] for error in errors}:
        del written[key]
    for key in {path[0] for path in faulty}:
        _keep_items(written, key, [(key, index) not in faulty for index in range(len(written[key]))])
    for key in _LEANS_ON.keys() & {error["loc"][0] for error in errors}:
        written.pop(_LEANS_ON[key], None)
    return True


def _keep_items(written: Keys, key: str | int, keeps: Sequence[bool]) -> None:
    kept = document.Items()
    for index in (index for index, keep in enumerate(keeps) if keep):
        kept.add(written[key][index], written[key].places[index])
    if not all(keeps):
        written[key] = kept


def _keys_at(path: KeyPath) -> list[str]:
    def section_in(annotation: Any) -> Any:
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            return annotation
        return next(filter(None, map(section_in, get_args(annotation))), None)

    section, named = Config, False
    for step in path:
        if named or step not in section.model_fields:
            named = False
            continue
        annotation = section.model_fields[step].annotation
        section, named = section_in(annotation), get_origin(annotation) is dict
    return [info.alias or name for name, info in section.model_fields.items()]
