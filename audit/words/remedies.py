"""What the alternatives show."""

from audit.common.text import quoted
from audit.result.records import Alternative, Finding
from audit.words import figures
from audit.words.figures import plural
from audit.words.names import capital, series
from audit.words.story import Story
from audit.words.voice import measure_name

_SHORT = {
    "gap": "it is not shown to narrow the gap",
    "accuracy": "it may lose too much accuracy",
    "selection_rate": "it changes too much how many are selected",
    "other_checks": "it breaks another check",
    "incomplete": "it leaves the audit incomplete",
}


def alternative_name(alternative: Alternative) -> str:
    return (
        f"the model {quoted(alternative.name)}"
        if _is_model(alternative)
        else f"a cut-off of {alternative.cutoff:.6g}"
    )


def _is_model(alternative: Alternative) -> bool:
    return alternative.cutoff is None


def _cost(alternative: Alternative, today: Alternative) -> str:
    if alternative.accuracy is not None and today.accuracy is not None:
        return (
            f"accuracy goes from {figures.percent(today.accuracy)} to {figures.percent(alternative.accuracy)}"
        )
    if alternative.selection_rate is None:
        return ""
    before, after = (figures.percent(one.selection_rate) for one in (today, alternative))
    return f"the share selected goes from {before} to {after}"


def alternatives(story: Story) -> str:
    """Whether anything that was tried is better, and at what cost."""
    search, tried, voice = story.result.search, story.result.alternatives, story.voice
    if not (search and tried):
        return ""
    gap = next((f for f in story.ordered if f.id == search.finding), None)
    if not gap or not (gap.breach or search.best):
        return incurable(story)
    whose = "" if gap is story.lead else f" for {voice.people(gap.group)} {voice.scope(gap)}".rstrip()
    if best := next((one for one in tried if one.name == search.best), None):
        before, after = (voice.number(one.gap.value, gap, unit=True) for one in (search.today, best))
        cost = _cost(best, search.today)
        outcome = {"pass": "The audit would then pass", "fail": "The audit would still fail"}.get(
            best.verdict
        )
        text = (
            f"Try {alternative_name(best)}: the {measure_name(gap.measure)}{whose} goes from "
            f"{before} to {after}"
            f"{cost and f', and {cost}'}. {f'{outcome}. ' if outcome else ''}Confirm it on fresh data."
        )
    else:
        models = sum(map(_is_model, tried))
        kinds = (("cut-off", len(tried) - models), ("other model", models))
        what = " and ".join(plural(n, noun) for noun, n in kinds if n)
        meets = [one for one in tried if _meets(one, gap)]
        if meets:
            one = max(meets, key=lambda one: one.accuracy or 0)
            why = series([_shortcoming(story, one, code) for code in one.falls_short])
            cost = _cost(one, search.today)
            text = (
                f"Of the {what} tried, none is shown to be better. "
                f"{capital(alternative_name(one))} meets the "
                f"limit{whose}, but {why or 'at a cost'}{cost and f' ({cost})'}."
            )
        else:
            first = "Look beyond what was tried" if models else "Do not count on moving the cut-off"
            text = f"{first}: of the {what} tried, none meets the limit{whose} or is shown to be better."
    return f"{text} {incurable(story)}".rstrip()


def _shortcoming(story: Story, alternative: Alternative, code: str) -> str:
    options, change = story.config.alternatives, alternative.accuracy_change
    at_best = change.high if change else None
    if code == "accuracy" and options and at_best is not None and at_best < -options.max_accuracy_loss:
        return "it loses too much accuracy"
    return _SHORT.get(code, code.replace("_", " "))


def _meets(alternative: Alternative, gap: Finding) -> bool:
    if own := next((f for f in alternative.findings if f.id == gap.id), None):
        return own.breach is False
    # A group that became the best-off one has no finding of its own.
    return gap.against == "best" and any(
        f.rule == gap.rule and f.reference == gap.group for f in alternative.findings
    )


def ignores_the_cutoff(story: Story, finding: Finding) -> bool:
    """Whether it is of the score itself, as AUC is."""
    needs = story.voice.metric(finding.metric).needs
    return "score" in needs and "decision" not in needs


def incurable(story: Story) -> str:
    """The failures that no cut-off can change, whether or not any was tried."""
    known = story.result.search.incurable if story.result.search else ()
    failures = (f for f in story.concerns if f.verdict == "fail" and f.breach)
    stuck = [f for f in failures if f.id in known or ignores_the_cutoff(story, f)]
    if not (names := list(dict.fromkeys(story.voice.explained(f.metric) for f in stuck))):
        return ""
    cure = ": that takes a better score" * all(ignores_the_cutoff(story, f) for f in stuck)
    return f"No cut-off alone can cure the failure of {series(names)}{cure}."
