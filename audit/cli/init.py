"""The `init` command."""

import sys
from typing import Annotated

import typer

from audit.report.formats import terminal

Column = Annotated[str | None, typer.Option(metavar="COLUMN", help="In place of the guess.")]


def init(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A data file, folder or glob.")],
    label: Column = None,
    prediction: Column = None,
    score: Column = None,
    no_label: Annotated[bool, typer.Option("--no-label", help="No column is the true outcome.")] = False,
    no_prediction: Annotated[
        bool, typer.Option("--no-prediction", help="No column is the decision.")
    ] = False,
    no_score: Annotated[bool, typer.Option("--no-score", help="No column is the score.")] = False,
    attribute: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="In place of the guesses. Repeatable.")
    ] = None,
    positive_is: Annotated[
        str | None, typer.Option(metavar="favorable|adverse", help="What a positive means for the person.")
    ] = None,
    positive: Annotated[
        list[str] | None,
        typer.Option(metavar="[COLUMN=]VALUE", help="A positive of the label or the prediction. Repeatable."),
    ] = None,
    negative: Annotated[
        list[str] | None,
        typer.Option(metavar="[COLUMN=]VALUE", help="A negative. Values in neither are then left out."),
    ] = None,
    threshold: Annotated[float | None, typer.Option(metavar="NUMBER", help="The score's cut-off.")] = None,
    count: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="How many rows each line stands for.")
    ] = None,
    where: Annotated[
        str | None, typer.Option(metavar="CONDITION", help="The rows to audit, such as model_id = 3.")
    ] = None,
    all_rows: Annotated[
        bool, typer.Option("--all-rows", help="Each line is one case, and all belong in one audit.")
    ] = False,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="data.KEY=VALUE", help="How to read the file, such as data.encoding=cp1252."
        ),
    ] = None,
) -> None:
    """Print a commented config for a data file."""
    from audit.starter.draft import Choices
    from audit.starter.starter import starter_config

    absent = {"label": no_label, "prediction": no_prediction, "score": no_score}
    choices = Choices(
        label=label,
        prediction=prediction,
        score=score,
        attributes=list(dict.fromkeys(attribute or ())),
        positive_is=positive_is,
        positive=positive or (),
        negative=negative or (),
        threshold=threshold,
        count=count,
        where=where,
        all_rows=all_rows,
        without=[role for role, is_absent in absent.items() if is_absent],
    )
    text, remarks = starter_config(data, choices, assignments or [])
    typer.echo(text.encode(), nl=False)  # always UTF-8, as a config is
    for remark in remarks:
        terminal.line("Note", remark, sys.stderr)
