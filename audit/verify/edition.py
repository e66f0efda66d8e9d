"""Makes a public edition again for `verify`, without the baseline and the waivers that it left out."""

import warnings
from collections import Counter

from audit.publish.edition import STRATA, WAIVERS, public_edition
from audit.result import Result
from audit.result.records import Finding
from audit.verify import releases
from audit.words import put_into_words


def same_edition(stored: Result, fresh: Result) -> Result:
    """The public edition of `fresh`. Where `stored` says that something it left out excused a failure,
    that is taken on trust, as a full report's baseline is."""
    assert stored.suppression
    if releases.mends_since(stored.versions.get("bias-audit", "")) and STRATA in stored.suppression.omitted:
        # The first release stored no strata, so they could not be shown to be safe.
        bare = tuple(finding.model_copy(update={"adjusted": None}) for finding in fresh.findings)
        fresh = fresh.model_copy(update={"findings": bare})
    edition = public_edition(fresh, stored.suppression.below)
    assert edition.suppression
    has_baseline = bool(stored.compared_with and stored.compared_with.kind == "baseline")
    excused = {finding.id for finding in stored.findings if has_baseline and finding.reason == "baseline"}

    def excuse(finding: Finding) -> Finding:
        if finding.id in excused and finding.verdict == "fail" and finding.breach:
            return finding.model_copy(update={"verdict": "warn", "reason": "baseline"})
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
    return put_into_words(edition.model_copy(update=update))
