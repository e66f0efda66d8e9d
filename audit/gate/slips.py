"""Slips in the rows or the config that make groups look alike, or split a gap until it can't be seen."""

from collections.abc import Iterator

from audit.gate import spellings
from audit.plan import CHAMPION, EVERYONE, Plan, Test
from audit.result.records import Fact, fact
from audit.tally.levels import MISSING
from audit.tally.surveys import is_a_rank
from audit.tally.tally import Tally


def in_the_rows(tally: Tally) -> Iterator[Fact]:
    plan, dropped, condition = tally.plan, tally.dropped_as_blank, tally.encoding.rows.source.condition
    found = [*_empty_columns(tally), *_classes(tally)] if tally.rows else []
    if condition and dropped > plan.policy.expect.max_excluded_share * (tally.rows + dropped):
        columns = condition.blind_to_blanks
        found.append(fact("filter_dropped_blanks", columns=columns, dropped=dropped, kept=tally.rows))
    if tally.repeated_ids:
        found.append(
            fact("ids_repeat", column=plan.design.id, repeats=tally.repeated_ids, rows=tally.rows_used)
        )
    yield from (one.blocking_if(plan.policy.can_fail) for one in found)
    yield from _similar_groups(tally)
    score = plan.audited.score
    if score and is_a_rank(tally.encoding.rows, tally.score_range()):
        is_read = any(
            "score" in t.metric.needs or (score.cutoffs and t.metric.outputs) for t in plan.tests if t.gates
        )
        is_unsaid = score.positive_when is None
        yield fact("score_is_a_rank", column=score.column, is_unsaid=is_unsaid).blocking_if(
            is_read and is_unsaid
        )


def in_the_config(tally: Tally) -> Iterator[Fact]:
    plan = tally.plan
    if plan.policy.guessed:
        yield fact("guessed", keys=plan.policy.guessed).blocking_if(plan.policy.can_fail)
    unguarded = [test for test in plan.tests if _faces_away(tally, test) and not _is_guarded(plan, test)]
    for test in {test.rule: test for test in unguarded}.values():
        values = {"rule": test.rule, "metric": test.metric.name, "attributes": test.attributes}
        yield fact("limit_faces_away", **values, side=test.harm_direction).blocking_if(test.gates)


def _faces_away(tally: Tally, test: Test) -> bool:
    """Whether its one limit can only catch a group for being better off. Of two groups, each is the other's
    rest, so there the limit does see the gap."""
    if test.measure != "ratio" or list(test.limits) != [test.harm_direction]:
        return False
    return test.against == "reference" or len(tally.encoding.levels[test.attributes[0]].keys) > 2


def _is_guarded(plan: Plan, test: Test) -> bool:
    """Whether another limit on the same figure catches the worse off."""
    return any(
        (other.metric, other.attributes) == (test.metric, test.attributes)
        and other.against not in (None, CHAMPION)
        and other.gates >= test.gates
        and -test.harm_direction in other.limits
        for other in plan.tests
    )


def _similar_groups(tally: Tally) -> Iterator[Fact]:
    gated = {name for test in tally.plan.tests if test.gates for name in test.attributes}
    for name, levels in tally.encoding.levels.items():
        dimension = tally.plan.dimensions[name]
        options = dimension.options
        is_declared = options.bins or options.values or options.columns
        if not is_declared and (similar := spellings.similar(levels.names)):
            yield fact("similar_groups", attribute=dimension.title, similar=similar).blocking_if(
                name in gated
            )


def _classes(tally: Tally) -> Iterator[Fact]:
    classes, plan = tally.encoding.classes, tally.plan
    prediction = plan.audited.prediction
    columns = [plan.label, prediction, *(m.prediction for m in plan.models.values() if m.key == CHAMPION)]
    # Naming the negative too, or a prediction with the label's values, shows that the spelling is right.
    is_shared = prediction and not prediction.positive and prediction.column not in classes.never_positive
    doubtful = {
        column.column
        for column in columns
        if column and column.positive and not column.negative and not (column is plan.label and is_shared)
    }
    for name in classes.never_positive:
        yield fact("positive_not_seen", column=name).blocking_if(name in doubtful)
    if classes.only_in_label and classes.only_in_prediction:
        yield fact("classes_differ", label=classes.only_in_label, prediction=classes.only_in_prediction)


def _empty_columns(tally: Tally) -> Iterator[Fact]:
    """Empty cells in the columns that shape a comparison. No row is lost to them, so no account has them."""
    rows = tally.rows_used
    for role, column, empty in _blanks(tally) if rows else ():
        if empty == rows:
            yield fact("column_empty", role=role, column=column)
        elif empty > tally.plan.policy.expect.max_unjudged_share * rows:
            yield fact("many_blanks", role=role, column=column, empty=empty, rows=rows)


def _blanks(tally: Tally) -> Iterator[tuple[str, str, int]]:
    """The config's key, its column, and the rows where that is empty."""
    plan = tally.plan
    roles = {name: "control" for test in plan.tests for name in test.control}
    roles |= {name: "adjust" for test in plan.tests for name in test.adjust if name in plan.dimensions}
    roles |= {name: "segments" for columns in plan.segmentations for name in columns}
    for name, role in roles.items():
        cells = tally.used(EVERYONE, (name,))
        empty = cells["n"][tally.encoding.codes(cells, (name,))[:, 0] == MISSING].sum()
        yield role, plan.dimensions[name].column, round(empty)
    if plan.design.cluster:
        yield "cluster", plan.design.cluster, tally.clusters.unnamed_rows
