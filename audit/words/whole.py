"""The result as a whole, in sentences."""

from typing import Any

from audit.result.model import Result
from audit.result.records import Finding
from audit.words import advice, cautions, changes, headline, messages, reasons, replacement
from audit.words.names import VERDICTS
from audit.words.story import Story
from audit.words.voice import Voice

_SHOWN = 6


def put_into_words(result: Result) -> Result:
    """Gives a result whose facts are settled its headline, and each of its findings a message."""
    voice = Voice(result.config)

    def worded(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
        return tuple(f.model_copy(update={"message": messages.message(f, voice)}) for f in findings)

    update: dict[str, Any] = {"findings": worded(result.findings)}
    update["headline"] = headline.headline(Story(result))
    for name in ("periods", "alternatives"):
        if (parts := getattr(result, name)) is not None:
            update[name] = tuple(p.model_copy(update={"findings": worded(p.findings)}) for p in parts)
    if search := result.search:
        today = search.today.model_copy(update={"findings": worded(search.today.findings)})
        update["search"] = search.model_copy(update={"today": today})
    if result.changes is not None:
        by_id = {f.id: f for f in update["findings"]}
        update["changes"] = tuple(c.model_copy(update={"after": by_id.get(c.id)}) for c in result.changes)
    return result.model_copy(update=update)


def title(result: Result) -> str:
    config = result.config
    return config.title or config.model.name or ("Unnamed model" if config.name == "audit" else config.name)


def verdict_label(finding: Finding) -> str:
    """A breach in a group's favour must not look like harm."""
    return VERDICTS[finding.verdict] + (
        " (better off)" if finding.breach and finding.standing == "better" else ""
    )


def summary(result: Result) -> list[tuple[str, str]]:
    """The headline, then what bears on it, the findings of most concern and what to do, each with a label."""
    story = Story(result)
    lines = [
        (VERDICTS[result.verdict].upper(), result.headline),
        ("In detail", headline.detail(story)),
        ("Audit", f"{title(result).rstrip('.')}. {cautions.scope(story)} {headline.tally(story)}".strip()),
        *(("Incomplete", reason) for reason in result.incomplete),
        *(("Caution", note.message) for note in cautions.beside_the_verdict(story)),
        ("Public edition", cautions.edition(story)),
        *replacement.champion(story),
    ]
    lines += [("Recent breach", f.message) for f in story.recent[:_SHOWN] if f.verdict == "pass"]
    # With too many to show, each group's strongest finding comes before a group's second.
    chosen = {
        f.id
        for f in list({f.id: f for f in (*story.concerns[:1], *story.worse_off, *story.concerns)}.values())[
            :_SHOWN
        ]
    }
    shown = [finding for finding in story.concerns if finding.id in chosen]
    lines += [(verdict_label(finding), finding.message) for finding in shown]
    if left := len(story.concerns) - len(shown):
        lines.append(("More", f"The report and audit.json have {left:,} more of concern."))
    lines += [("Context", text) for text in reasons.reasons(story)]
    lines.append(("Estimated groups", cautions.probabilities(story)))
    lines.append(("Unknown groups", cautions.unknowns(story)))
    lines += [("Overridden", f"{o.key} was {o.before}, and is {o.after} ({o.by}).") for o in result.overrides]
    lines.append(("Over time", changes.trend_summary(story)))
    if result.changes is not None:
        lines.append(("Changes", changes.changes_summary(result.changes)))
    found = [
        reasons.subgroup_message(s, story.voice) for s in (result.subgroups or ())[:3] if result.config.scan
    ]
    lines += [("Subgroup", text) for text in found if all(text != told for _, told in lines)]
    lines += [("Next", step) for step in advice.next_steps(story)]
    lines.append(("Not for publication", cautions.identifies(story)))
    return [(label, text) for label, text in lines if text]
