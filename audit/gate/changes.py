"""What changed between two runs."""

from collections.abc import Iterator, Sequence

from audit.common.text import fold
from audit.config.schema import Config
from audit.gate.findings import finding_id
from audit.gate.verdicts import what_is_compared
from audit.result.records import Change, DataFacts, Fact, Finding, fact

_ORDER = ("new", "limit_changed", "levelled_down", "not_judged", "continuing", "resolved")
_TOKEN_GAIN = 0.1  # of the better-off side's loss: a gain this small did not close the gap


def find_changes(earlier: Sequence[Finding], later: Sequence[Finding], config: Config) -> list[Change]:
    """One entry for each finding that is a breach in either run. The config is the later run's."""
    return sorted(_changes(earlier, later, config), key=lambda change: _ORDER.index(change.change))


def _changes(earlier: Sequence[Finding], later: Sequence[Finding], config: Config) -> Iterator[Change]:
    before, after = ({finding.id: finding for finding in run} for run in (earlier, later))
    # A group that has become the best has no finding of its own, and its breach is over. Being better off
    # than the rows with no known group says nothing.
    now_best = {
        finding_id(f.rule, f.measure, f.class_, f.reference, f.segment, f.stage): f.reference_value
        for f in later
        if f.against == "best" and f.reference and f.breach is not None and None not in f.group.values()
    }
    for id_ in after | before:
        old, new = before.get(id_), after.get(id_)
        own = new.group_value if new else now_best.get(id_)
        if new and new.breach:
            change = "continuing" if old and old.breach else "new"
        elif not (old and old.breach):
            continue
        elif new and new.breach is False and _passes_by_other_terms(old, new):
            change = "limit_changed"
        elif (new and new.breach is False) or (id_ in now_best and not new):
            direction = config.direction(config.metric(old.metric))
            is_gap = old.against not in (None, "champion")
            then, now = (old.group_value, old.reference_value), (own, new.reference_value if new else own)
            change = "levelled_down" if is_gap and levelled_down(then, now, direction) else "resolved"
        else:
            change = "not_judged"
        yield Change(id=id_, change=change, before=old, after=new, group_value=own)


def _passes_by_other_terms(old: Finding, new: Finding) -> bool:
    """Whether the rule was changed, and not the gap: its limit, or what it compares."""
    return what_is_compared(old) != what_is_compared(new) or new.would_breach(
        old.limits, old.ignore_gap_below
    )


def levelled_down(then: Sequence[float | None], now: Sequence[float | None], direction: int) -> bool:
    """Whether, of two sides, the better-off one lost and the other gained next to nothing."""
    moves = sorted(
        (direction * a, direction * (b - a))
        for a, b in zip(then, now, strict=True)
        if a is not None and b is not None
    )
    return len(moves) == 2 and moves[1][1] < 0 and moves[0][1] <= -_TOKEN_GAIN * moves[1][1]


def change_notes(changes: Sequence[Change]) -> list[Fact]:
    closed = [change.before for change in changes if change.change == "levelled_down"]
    return [fact("levelled_down_since", findings=closed)] if closed else []


def what_differs(earlier: tuple[Config, DataFacts], later: tuple[Config, DataFacts]) -> list[Fact]:
    """Two runs can be compared whatever they were of, but the reader must know."""

    def model(config: Config) -> tuple[str | None, ...]:
        column = config.prediction or config.score
        cutoff = config.score and (config.score.threshold, config.score.top_k, config.score.top_share)
        at = next((f"at {part}" for part in cutoff or () if part is not None), None)
        return config.model.name, config.model.version, f"column {column.column}" if column else None, at

    (old, old_data), (new, new_data) = earlier, later
    same_data = (old_data.sha256, old_data.rows, old.data.where) == (
        new_data.sha256,
        new_data.rows,
        new.data.where,
    )
    same_data &= (old_data.since, old_data.until) == (new_data.since, new_data.until)
    if old_data.sha256 is None and model(old) == model(new):  # a table or a frame has no hash of its own
        same_data &= old_data.tally_sha256 == new_data.tally_sha256
    values = {
        "names": None if fold(old.name) == fold(new.name) else (old.name, new.name),
        "models": None if model(old) == model(new) else (model(old), model(new)),
        "data": None if same_data else (old_data, new_data),
    }
    return [fact("baseline_differs", **values)] if any(values.values()) else []
