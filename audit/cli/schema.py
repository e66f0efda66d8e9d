"""The `schema` command."""

import json
from enum import StrEnum
from typing import Annotated

import typer

from audit.cli.output import emit
from audit.result import Result

Schema = StrEnum("Schema", "config result")


def schema(kind: Annotated[Schema, typer.Argument(metavar="config|result")]) -> None:
    """Print the JSON Schema of a config or of audit.json."""
    from audit.config.schema import Config

    emit(json.dumps((Config if kind == "config" else Result).model_json_schema(), indent=1) + "\n")
