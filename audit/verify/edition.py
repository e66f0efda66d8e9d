"""Makes a public edition again for `verify`, without the baseline and the waivers that it left out."""

import warnings
from collections import Counter

from audit.publish.edition import WAIVERS, public_edition
from audit.result import Result
from audit.result.records import Finding
from audit.words.messages import worded
from audit.words.summary import with_headline
from audit.words.voice import Voice


def same_edition(stored: Result, fresh: Result, is_earlier: bool) -> Result:
    """The public edition of `fresh`. Where `stored` says that something it left out excused a failure,
    that is taken on trust, as a full report's baseline is."""
    assert stored.suppression
    edition = (
        _with_its_findings(stored, fresh) if is_earlier else public_edition(fresh, stored.suppression.below)
    )
    assert edition.suppression
    has_baseline = bool(stored.compared_with and stored.compared_with.kind == "baseline")
    excused = {finding.id for finding in stored.findings if has_baseline and finding.reason == "baseline"}

    def excuse(finding: Finding) -> Finding:
        if finding.id in excused and finding.verdict == "fail" and finding.breach:
            return worded(
                finding.model_copy(update={"verdict": "warn", "reason": "baseline"}), Voice(stored.config)
            )
        return finding

    findings = tuple(map(excuse, edition.findings))
    then, now = Counter(stored.suppression.hidden_findings), Counter(edition.suppression.hidden_findings)
    for verdict, source, was_left_out in (
        ("warn", "a baseline", has_baseline),
        ("waived", "a waiver", WAIVERS in stored.suppression.omitted),
    ):
        if was_left_out and (count := min(then[verdict] - now[verdict], now["fail"])) > 0:
            now += Counter({verdict: count, "fail": -count})
            warnings.warn(
                f"{count:,} of the withheld findings fail unless {source} excuses them, as the report says. "
                "The public edition leaves it out, so that was taken on trust.",
                stacklevel=2,
            )
    outcome = edition.verdict
    if outcome == "fail" and not now["fail"] and all(finding.verdict != "fail" for finding in findings):
        outcome = "incomplete" if edition.incomplete else "pass"
    suppression = edition.suppression.model_copy(update={"hidden_findings": dict(now)})
    update = {"verdict": outcome, "findings": findings, "suppression": suppression}
    return with_headline(edition.model_copy(update=update))


def _with_its_findings(stored: Result, fresh: Result) -> Result:
    """An earlier release chose what to withhold in its own way, so its choice is taken as it is."""
    assert stored.suppression
    shown = {finding.id for finding in stored.findings}
    hidden = Counter(finding.verdict for finding in fresh.findings if finding.id not in shown)
    return fresh.model_copy(
        update={
            "findings": tuple(finding for finding in fresh.findings if finding.id in shown),
            "suppression": stored.suppression.model_copy(update={"hidden_findings": dict(hidden)}),
        }
    )
