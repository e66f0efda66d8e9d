"""Faults in what the models wrote: predictions, scores, stages, outcomes, a champion and alternatives."""

from collections.abc import Iterator

from audit.catalog.metrics import ALIASES, Metric
from audit.common.text import fold, listing, quoted, suggestion
from audit.config.document import KeyPath, Problem
from audit.config.roles import other_models
from audit.config.rule_checks import metric_problem
from audit.config.schema import Config
from audit.config.sections import ClassColumn, OtherModel, Stages
from audit.config.types import repeated

MOST_CUTOFFS = 20
_NOT_TOGETHER = (("quantile", "per"), ("bands", "per"), ("receipt", "per"), ("receipt", "cap"))


def model_problems(config: Config) -> Iterator[Problem]:
    if config.label:
        yield from _classes(config.task, ("label",), config.label)
    if config.task != "binary" and not (config.label or config.prediction or config.stages):
        yield ("task",), f"a {config.task} task needs a label, a prediction or both."
    yield from _output(config.task, (), config)
    for path, other in other_models(config):
        yield from _output(config.task, path, other)
        yield from _other(config, path, other)
    for check in (_side_by_side, _outcomes, _champion, _alternatives):
        yield from check(config)


def _dotted(path: KeyPath) -> str:
    return ".".join(map(str, path))


def _classes(task: str, path: KeyPath, classes: ClassColumn) -> Iterator[Problem]:
    name = _dotted(path)
    if task != "binary" and (classes.positive or classes.negative):
        yield path, f"{name}.positive and negative are for a binary task. Remove them."
    elif classes.negative and not classes.positive:
        yield (*path, "negative"), f"{name}.negative needs {name}.positive beside it."
    lists = (classes.positive, classes.negative, classes.missing)
    if twice := repeated(value for values in lists for value in set(map(fold, values))):
        yield path, f"{name} gives {listing(twice)} two meanings. Keep one."


def _output(task: str, owner: KeyPath, model: Config | OtherModel) -> Iterator[Problem]:
    if model.prediction:
        yield from _classes(task, (*owner, "prediction"), model.prediction)
    if score := model.score:
        path = (*owner, "score")
        name = _dotted(path)
        if task != "binary":
            yield path, f"{name} is for a binary task. For {task}, name the column as prediction."
        if len(score.cutoffs) > 1:
            yield path, f"{name} has more than one cut-off ({', '.join(score.cutoffs)}). Keep one."
        if score.cutoffs and (model.prediction or model.stages):
            rival = "a prediction" if model.prediction else "stages"
            yield path, f"{name} takes no {score.cutoffs[0]} beside {rival}. Remove one of the two."
        if (score.top_k or score.top_share) and score.positive_when in ("above", "below"):
            yield (*path, "positive_when"), "top_k and top_share keep every tie. Use at_least or at_most."
    if model.stages:
        path = (*owner, "stages")
        if task != "binary":
            yield path, f"stages are yes/no decisions, and this task is {task}. Remove stages, or task."
        elif model.prediction:
            yield path, "stages take the place of prediction. Remove one of the two."
        yield from (((*path, key), message) for key, message in _stages(model.stages))


def _side_by_side(config: Config) -> Iterator[Problem]:
    others = [
        (("label",), config.label),
        *(((*path, "prediction"), o.prediction) for path, o in other_models(config)),
    ]
    for path, column in others:
        if column and column.count:
            yield (*path, "count"), "count is only for the audited model's prediction. Name a column here."
    if not (prediction := config.prediction) or not prediction.count:
        return
    path = ("prediction", "count")
    if not config.data.count:
        yield (
            path,
            "prediction.count is how many were selected. Name the column of all of them in data.count.",
        )
    if config.task != "binary" or prediction.positive or prediction.negative:
        yield path, "prediction.count is for a yes or a no. Remove task, positive and negative, or count."
    if config.score or any(other_models(config)):
        yield (
            path,
            "prediction.count does not say who was selected, so it cannot go with a score, a champion or "
            "alternatives. Remove them, or give the table a line for each decision.",
        )


def _stages(stages: Stages) -> Iterator[tuple[str, str]]:
    if stages.columns and (stages.column or stages.order):
        yield (
            "columns",
            "stages are either a list of yes/no columns, or a `column` with an `order`. Keep one.",
        )
    elif stages.column and not stages.order:
        yield "column", "stages.column needs an `order` of its values, such as [Applied, Screened, Offered]."
    elif stages.order and not stages.column:
        yield "order", "stages.order needs the `column` that holds the furthest stage reached. Add it."
    elif len(stages.names) < 2:
        after = " after the pool, which comes first in `order`" * bool(stages.order)
        yield "order", f"stages needs at least 2 stages{after}. Add one, or name the decision as prediction."
    names = list(map(fold, stages.columns or stages.order))
    if "" in names:
        yield "order", "a stage has an empty name. Name it, or take it out."
    elif twice := repeated([*names, *set(map(fold, stages.missing if stages.order else ()))]):
        yield "order", f"stages names {listing(twice)} twice. Keep one."


def _outcomes(config: Config) -> Iterator[Problem]:
    if twice := repeated(map(fold, config.outcomes)):
        yield ("outcomes",), f"the outcome {listing(twice)} is named twice. Keep one."
    for name, outcome in config.outcomes.items():
        path = ("outcomes", name)
        if fold(name) in ALIASES:
            yield path, f"the outcome {quoted(name)} has the name of a built-in metric. Give it another name."
        if outcome.per and fold(outcome.per) == fold(outcome.column):
            yield (*path, "per"), f"{name}: a column per itself is always 1. Name another column in `per`."
        for key, other in _NOT_TOGETHER:
            if getattr(outcome, key) and getattr(outcome, other):
                yield (*path, key), f"{name}: {key} cannot go with {other}. Remove one."
        for key in ("quantile", "bands"):
            if getattr(outcome, key) and outcome.receipt == "share":
                yield (*path, key), f"{name}: {key} cannot go with `receipt: share`. Remove one."
            if getattr(outcome, key) and config.data.weight:
                yield (
                    (*path, key),
                    f"{name}: {key} counts rows, so it cannot go with data.weight. Remove one.",
                )
        if outcome.per and outcome.cap is not None and outcome.cap <= 0:
            yield (*path, "cap"), f"{name}: with `per`, cap limits each row's ratio. Make it more than 0."
    if config.task != "regression" and (config.cap.error, config.cap.value) != (None, None):
        yield ("cap",), "cap is for `task: regression`. Remove it, or give an outcome a `cap` of its own."


def _other(config: Config, path: KeyPath, other: OtherModel) -> Iterator[Problem]:
    name = _dotted(path)
    for outcome in other.outcomes:
        if fold(outcome) not in map(fold, config.outcomes):
            hint = suggestion(outcome, config.outcomes) if config.outcomes else "Add it to `outcomes`."
            yield (*path, "outcomes", outcome), f"{name}: there is no outcome {quoted(outcome)}. {hint}"
            return
    if not (other.prediction or other.score or other.stages or other.outcomes):
        yield path, f"{name} names no column. Give it a `prediction`, a `score` or `outcomes`."
        return
    own = config.under(other)
    given = [metric for metric in _every_metric(own) if _source(own, metric)]
    if given and all(_source(own, metric) == _source(config, metric) for metric in given):
        yield path, f"{name} is the same column as the audited model. Name the other model's column."


def _every_metric(config: Config) -> list[Metric]:
    return config.metrics() + (config.metrics(per_class=True) if config.task == "multiclass" else [])


def _source(config: Config, metric: Metric) -> object:
    """What of a model's output a metric reads, in a form that can be compared. None if it reads nothing."""
    score, prediction = config.score, config.prediction
    if metric.is_outcome:
        return fold(config.outcomes[metric.name].column)
    if "score" in metric.needs:
        return score and (fold(score.column), score.reversed)
    if "decision" not in metric.needs:
        return None
    if prediction:
        return fold(prediction.column), set(map(fold, prediction.positive))
    cutoff = score and (fold(score.column), score.threshold, score.top_k, score.top_share, score.comparison)
    return config.stages or cutoff


def _ruled(config: Config) -> Iterator[tuple[int, Metric]]:
    """The rules' metrics, but for those that the audited model itself cannot have."""
    for index, rule in enumerate(config.rules):
        if not metric_problem(config, rule.metric, rule.class_):
            yield index, config.metric(rule.metric)


def _champion(config: Config) -> Iterator[Problem]:
    champion = config.champion
    if champion and (config.stages or champion.stages):
        yield (
            ("champion",),
            "champion cannot go with stages, since each model lets other people reach a stage. "
            "Name the last stage as prediction, or list the other funnel in alternatives.models.",
        )
        return
    old = champion and config.under(champion)
    if old and not any(_source(old, metric) and _source(config, metric) for metric in _every_metric(old)):
        yield (
            ("champion",),
            "champion has nothing to be compared with. Give it and the audited model the same kind of "
            "output: a prediction, a score or an outcome.",
        )
        return
    is_faulty = champion and any(_other(config, ("champion",), champion))
    for index, metric in _ruled(config):
        if config.rules[index].max_worsening is None or is_faulty:
            continue
        path, start = ("rules", index, "max_worsening"), f"max_worsening on {metric.name}"
        if not old:
            yield path, "max_worsening needs the model being replaced. Add `champion: {prediction: ...}`."
        elif message := metric_problem(old, metric.name, config.rules[index].class_):
            yield path, f"{start} needs the champion's figure too. In `champion`, {message}"
        elif not _source(config, metric):
            yield path, f"{start} could never fail: it does not depend on the model. Remove it."
        elif _source(old, metric) == _source(config, metric):
            key = "outcomes" if metric.is_outcome else "score" if "score" in metric.needs else "prediction"
            yield (
                path,
                f"{start} could never fail: both models have the same column for it. "
                f"Name the champion's own in champion.{key}.",
            )


def _alternatives(config: Config) -> Iterator[Problem]:
    if not (alternatives := config.alternatives):
        return
    path, cutoffs = ("alternatives", "cutoffs"), alternatives.cutoffs
    if not config.has_decision:
        yield (
            ("alternatives",),
            "alternatives are set against today's decision. Name its column in `prediction`, "
            "or give `score` a threshold.",
        )
        return
    if not (cutoffs or alternatives.models):
        yield ("alternatives",), "alternatives has nothing to try. Add `cutoffs: auto`, or `models`."
    if cutoffs and not config.score:
        yield path, "alternatives.cutoffs needs a score. Name its column in `score`, or remove cutoffs."
    if cutoffs != "auto" and len(set(cutoffs)) > MOST_CUTOFFS:
        yield (
            path,
            f"alternatives.cutoffs has {len(set(cutoffs))} cut-offs, and the limit is {MOST_CUTOFFS}: "
            "each makes it harder to show that any helps. Keep fewer, or write `auto`.",
        )
    if twice := repeated(map(fold, alternatives.models)):
        yield ("alternatives", "models"), f"the alternative {listing(twice)} is named twice. Keep one."
    for name, other in alternatives.models.items():
        own, start = config.under(other), f"the alternative {quoted(name)}"
        lacks = (metric_problem(own, metric.name, config.rules[at].class_) for at, metric in _ruled(config))
        if not own.has_decision:
            message = f"{start} makes no decision. Give it a `prediction`, or its `score` a threshold."
            yield ("alternatives", "models", name), message
        elif other.stages and config.champion:
            message = f"{start} has stages, which cannot go with champion. Name its last stage as prediction."
            yield ("alternatives", "models", name), message
        elif lack := next(filter(None, lacks), None):
            yield ("alternatives", "models", name), f"{start} is judged by the same rules, and {lack}"
