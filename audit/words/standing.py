"""Where the groups stand beyond those that a summary lists, and what the audit's owners have agreed."""

from audit.words.figures import plural
from audit.words.names import capital, grouping_name, series, some
from audit.words.story import Story, is_lenient


def qualification(story: Story) -> str:
    """What a verdict must say in the same breath."""
    if story.result.verdict != "pass":
        return "not yet certain" if story.fails_in_doubt else ""
    parts = []
    if story.recent or story.hidden_recent:
        parts.append("a recent breach")
    elif story.slipping:
        parts.append("a late gap to watch")
    if story.breaching_stratum:
        parts.append("a gap that an average hides")
    for verdict, noun in (("warn", "warning"), ("waived", "waived check")):
        if story.counts[verdict]:
            parts.append(plural(story.counts[verdict], noun))
    return f"with {series(parts)}" if parts else ""


def other_breaches(story: Story, shown: int) -> str:
    """One line for the breaches that a list of the first `shown` worse-off groups leaves out."""
    voice, listed = story.voice, [finding.group for finding in story.worse_off]
    breaches = [finding for finding in story.concerns if finding.breach]
    sentences = []
    if left := story.worse_off[shown:]:
        sentences.append(f"Also outside a limit: {some([voice.within(f) for f in left], 2)}.")
    favoured = [f for f in breaches if f.standing == "better" and not story.parent(f)]
    if names := list(dict.fromkeys(voice.people(f.group) for f in favoured if f.group not in listed)):
        sentences.append(f"Treated better than a limit allows: {some(names, 2)}.")
    if lenient := [f for f in breaches if is_lenient(f)]:
        checks = "1 breach concerns" if len(lenient) == 1 else f"{len(lenient):,} breaches concern"
        clauses = voice.of(lenient[0])
        link = voice.who if clauses and clauses.among.startswith("with ") else "and"
        who = f" ({voice.noun} {clauses.among} {link} {clauses.event})" if clauses and clauses.among else ""
        sentences.append(f"{checks} mistakes that favour the person{who}.")
    return " ".join(sentences)


def checked(story: Story) -> list[str]:
    """For a pass: each rule in plain words, with its limit and the groups that it was tried on."""
    voice, lines = story.voice, []
    for rule in story.config.rules:
        if own := [f for f in story.result.findings if f.rule == rule.title and f.breach is not None]:
            attributes = list(dict.fromkeys(grouping_name(f.group) for f in own if f.group))
            by = f", by {series(sorted(attributes, key=lambda name: '×' in name))}" if attributes else ""
            clauses = None if own[0].class_ else voice.clauses(rule.metric)
            what = voice.share(clauses) if clauses else voice.explained(rule.metric)
            terms = "; ".join(voice.terms(rule, measure) for measure in story.config.limits(rule))
            lines.append(f"{capital(what)}{by}: {terms}.")
    return lines


def actions(story: Story) -> list[str]:
    lines = []
    for action in story.config.report.actions:
        terms = ", ".join(filter(None, (action.owner, f"by {action.due}" if action.due else "")))
        lines.append(f"Agreed: {action.what.strip().rstrip('.')}{terms and f' ({terms})'}.")
    return lines
