"""Compiles a config into its plan."""

from collections.abc import Iterator
from itertools import combinations
from math import comb

from audit.common.errors import AuditError
from audit.common.text import fold, means_unknown, says_unknown
from audit.config.schema import Config
from audit.config.sections import (
    Attribute,
    Covariate,
    OtherModel,
    Rule,
    Waiver,
)
from audit.plan import (
    AUDITED,
    BEST_CASES,
    CHAMPION,
    Design,
    Dimension,
    Floors,
    Model,
    Plan,
    Policy,
    Scan,
    Test,
)

MOST_SCANS = 500  # combinations of columns


def compile_plan(config: Config, old_gate: bool = False) -> Plan:
    is_unknown = _meant_unknown if old_gate else means_unknown
    dimensions = {
        name: Dimension(
            name,
            config.column_of(name),
            options,
            is_unknown=is_unknown if config.unknown_names == "missing" else None,
        )
        for name, options in config.attributes.items()
    }
    controls = [name for rule in config.rules for name in config.controls(rule)]
    for name in (*controls, *(name for names in config.segmentations for name in names)):
        dimensions.setdefault(name, Dimension(name, name, Attribute(), is_stratum=True))
    covariates = [_covariate(config, dimensions, column, "explain") for column in config.explain]
    tests = [test for rule in config.rules for test in _tests(config, rule, dimensions)]
    return Plan(
        task=config.task,
        positive_is=config.positive_is,
        label=config.label,
        models={model.key: model for model in _models(config)},
        scan=_scan(config, dimensions),
        dimensions=dimensions,
        groupings=config.groupings,
        tests=tests,
        design=Design(
            config.data.count, config.data.weight, config.data.cluster, config.data.id, config.data.pair
        ),
        floors=Floors(
            config.min_group_size,
            config.min_denominator,
            config.min_group_share,
            config.missing_group == "warn",
            # A statutory table divides by the highest rate, however few stand behind it.
            best=0 if config.report.impact_tables or old_gate else BEST_CASES,
            yield_to_evidence=not old_gate,
        ),
        policy=_policy(config),
        confidence=config.confidence,
        beta=config.beta,
        caps=config.cap,
        date=config.data.date,
        trend=config.trend,
        segmentations=config.segmentations,
        covariates=tuple(dict.fromkeys(covariates)),
        ranking=config.ranking,
        alternatives=config.alternatives,
        old_gate=old_gate,
    )


def _meant_unknown(name: str) -> bool:
    """As the old gate had it."""
    return says_unknown(name) or fold(name) == "na"


def _models(config: Config) -> Iterator[Model]:
    def model(key: str, name: str, other: OtherModel | None) -> Model:
        own = config.under(other) if other else config
        metrics, per_class = tuple(own.metrics()), tuple(own.metrics(per_class=True))
        if key == CHAMPION and other:  # an outcome that it does not name is the challenger's alone
            named = set(map(fold, other.outcomes))
            metrics = tuple(m for m in metrics if not m.is_outcome or fold(m.name) in named)
        prediction = own.prediction
        if prediction and prediction.count:  # the query writes these, whatever the label's values are
            prediction = prediction.model_copy(update={"positive": ("1",), "negative": ("0",)})
        return Model(key, name, prediction, own.score, own.stages, own.outcomes, metrics, per_class)

    yield model(AUDITED, "today", None)
    if config.champion:
        yield model(CHAMPION, CHAMPION, config.champion)
    for index, (name, other) in enumerate(config.alternatives.models.items() if config.alternatives else ()):
        yield model(f"alternative{index}", name, other)


def _covariate(config: Config, dimensions: dict[str, Dimension], column: str | Covariate, use: str) -> str:
    """Adds a column to explain or to scan by, and gives its name among the dimensions."""
    typed, bins = (column, None) if isinstance(column, str) else (column.column, column.bins)
    title = config.dimension(typed)
    if title in config.attributes and (not bins or config.options_of(title).columns):
        return title
    # A scan's plain column keeps its values as long as it may. Few numbers say more unbinned.
    most = None if bins is not None else 1_000 if isinstance(column, str) else 10
    own = config.options_of(title)
    options = Attribute(bins=bins or (), missing=own.missing, age_on=own.age_on)
    dimensions[f"{use}: {title}"] = Dimension(title, config.column_of(title), options, use == "explain", most)
    return f"{use}: {title}"


def _scan(config: Config, dimensions: dict[str, Dimension]) -> Scan | None:
    if not (scan := config.scan):
        return None
    columns = scan.columns or tuple(config.attributes)
    names = list(dict.fromkeys(_covariate(config, dimensions, column, "scan") for column in columns))
    depths = range(1, min(scan.depth, len(names)) + 1)
    if (number := sum(comb(len(names), depth) for depth in depths)) > MOST_SCANS:
        raise AuditError(
            f"The scan has {number:,} combinations of columns, and the limit is {MOST_SCANS:,}: "
            "each has its own groups. Name fewer scan.columns, or lower scan.depth."
        )
    metric = config.metric(scan.metric)
    groupings = [columns for depth in depths for columns in combinations(names, depth)]
    return Scan(metric, config.direction(metric), scan.class_, scan.depth, groupings)


def _factor(config: Config, dimensions: dict[str, Dimension], factor: Covariate) -> str:
    """Adds a column to adjust for, and gives its name among the dimensions."""
    title = config.dimension(factor.column)
    if title in config.attributes and (factor.bins is None or config.options_of(title).columns):
        return title
    own, name = config.options_of(title), f"adjust: {fold(title)} {factor.bins}"
    options = Attribute(bins=factor.bins or (), missing=own.missing, age_on=own.age_on)
    column, may_be_number = config.column_of(title), factor.bins is None
    dimensions.setdefault(name, Dimension(title, column, options, True, may_be_number=may_be_number))
    return name


def _tests(config: Config, rule: Rule, dimensions: dict[str, Dimension]) -> Iterator[Test]:
    metric = config.metric(rule.metric)
    factors = tuple(dict.fromkeys(_factor(config, dimensions, factor) for factor in rule.adjust))
    for attributes in config.groupings_of(rule):
        for measure, ends in config.limits(rule).items():
            against = {"value": None, "change": CHAMPION}.get(measure, config.against(rule, attributes))
            against = "reference" if metric.name == "flip_rate" else against
            between_groups = against not in (None, CHAMPION)
            # A change is also judged overall, which is no reason to judge a min or a max there.
            asked_overall = () in map(config.grouping, rule.by or ())
            if not attributes and (
                between_groups or metric.when_ruled or (measure == "value" and not asked_overall)
            ):
                continue
            yield Test(
                rule=rule.title,
                severity=rule.severity,
                metric=metric,
                measure=measure,
                limits={side: end for side, end in zip((-1, 1), ends, strict=True) if end is not None},
                attributes=attributes,
                against=against,
                reference=config.reference(attributes) if against == "reference" else None,
                direction=config.direction(metric),
                harm_direction=config.harm_direction(metric),
                control=config.controls(rule) if between_groups else (),
                adjust=factors if between_groups else (),
                within=config.within(metric) if between_groups else None,
                class_=rule.class_,
                ignore_gap_below=rule.ignore_gap_below if measure == "ratio" else None,
                adverse_impact=rule.adverse_impact and measure == "ratio",
                fail_on=config.fail_on(rule),
                breaches_at_limit=rule.at_limit == "breach",
            )


def _policy(config: Config) -> Policy:
    def keys(typed: dict[str, str | None] | None) -> dict[str, str | None] | None:
        named = {config.dimension(name): value for name, value in (typed or {}).items()}
        found = {fold(name): value and config.options_of(name).key(value) for name, value in named.items()}
        return None if typed is None else found

    def resolved(waiver: Waiver) -> Waiver:
        rule = config.rule_named(waiver.rule)
        assert rule, "the config's checks refuse a waiver of no rule"
        names = {"rule": rule.title, "group": keys(waiver.group), "segment": keys(waiver.segment)}
        return waiver.model_copy(update=names)

    groups = {config.attribute_name(name) or name: groups for name, groups in config.expect.groups.items()}
    return Policy(
        config.gate,
        config.expect.model_copy(update={"groups": groups}),
        tuple(map(resolved, config.waivers)),
        any(rule.severity == "fail" for rule in config.rules),
        config.guessed,
    )
