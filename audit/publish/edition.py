"""The public edition of a result. It is built from the fields that are named here as safe, so a field that
is added elsewhere stays out until someone has reasoned about it. docs/publishing.md gives the reasons."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from pydantic import BaseModel

from audit.catalog.metrics import METRICS, Quantile, Special
from audit.catalog.notes import kind_of
from audit.common.errors import AuditError
from audit.config.schema import Config
from audit.pipeline.provenance import config_sha256
from audit.publish.crossing import Unprovable
from audit.publish.strata import strata_are_safe
from audit.publish.withholding import Name, Withheld, name_of, withhold
from audit.result import Result
from audit.result.disclosure import fewest_rows, small_groups
from audit.result.records import (
    Adjusted,
    AdverseImpact,
    ClassFigures,
    DataFacts,
    Finding,
    Group,
    GroupName,
    Membership,
    Note,
    Period,
    Recent,
    ScoreFacts,
    Segment,
    Stage,
    Suppression,
    UnknownBounds,
)
from audit.words.cautions import NOT_THE_SUMMARY
from audit.words.figures import plural
from audit.words.messages import worded
from audit.words.summary import with_headline
from audit.words.voice import Voice

Record = TypeVar("Record", bound=BaseModel)
WAIVERS = "waivers that no published finding uses"
_WITHHELD = "This edition withholds the details, since they can hold counts."

_KEPT: dict[type[BaseModel], str] = {
    Result: "format_version verdict created compared_with assets versions",
    DataFacts: "name rows_used since until first_date last_date clusters",
    Group: "group n labelled counts baseline_accuracy confusion selected decided reversed",
    ClassFigures: "counts",
    Finding: (
        "id rule metric measure severity group class_ segment stage control against reference n cases "
        "reference_cases group_value group_low group_high reference_value limits ignore_gap_below value low "
        "high breach conclusive evidence standing affected shortfall homogeneity_p weighted not_judged "
        "verdict reason"
    ),
    AdverseImpact: "z fisher_p shortfall_to_reference shortfall_to_limit p_value",
    UnknownBounds: "lowest highest low high holds",
    Adjusted: "group_value reference_value rows_compared strata_count strata",
    Recent: "breach periods first_period began began_range widening latest_period by_widening untested",
    Membership: "attribute group strength",
    ScoreFacts: "cutoff",
}
# Each is a function of the group's own rows, as every rate and mean is.
_OWN_METRICS = {"auc", "average_precision", "calibration_error", "macro_f1", "r2"}
_METRICS_OF_THE_REST = {"representation", "bpsn_auc", "bnsp_auc"}
_PARTS = {
    "subgroups": "scanned subgroups",
    "changes": "changes since an earlier run",
    "past_runs": "earlier runs",
    "alternatives": "alternatives",
    "proxies": "explanations and proxies",
    "score": "charts of the score",
}


def public_edition(result: Result, below: int) -> Result:
    """The result without any count from 1 to `below` − 1, or anything that gives one back."""
    if below < 2:
        raise AuditError(f"--suppress-below {below} would hide nothing. Give 2 or more, such as 5.")
    if result.suppression:
        raise AuditError(
            f"This is a public edition already, for counts below {result.suppression.below:,}. "
            "Render it without --suppress-below, or start from the full result."
        )
    try:
        withheld = withhold(result, below)
    except Unprovable as why:
        raise AuditError(
            f"This result can have no public edition: {why}{_of_clusters(result, below)}"
        ) from None
    return with_headline(_Editor(result, withheld, below).edition())


def _of_clusters(result: Result, below: int) -> str:
    if not result.data.clusters:
        return ""
    if not result.data.largest_cluster:
        return " The result does not record how large its clusters are: run the audit again."
    return f" Under data.cluster, it takes {fewest_rows(result, below):,} rows to be sure of {below} people."


def remarks(edition: Result) -> Iterator[str]:
    """For the person who publishes it."""
    assert edition.suppression
    findings = sum(edition.suppression.hidden_findings.values())
    groups = len(edition.hidden or ())
    yield f"The edition withholds {plural(groups, 'group')} and {plural(findings, 'finding')}."
    compared = {frozenset(finding.group) for finding in edition.findings}
    if edition.config.report.impact_tables and findings and len(compared) < len(edition.config.groupings):
        yield (
            "A table has no impact ratios left. Where its highest category is a small one, min_group_share "
            "sets that aside."
        )
    if edition.config.statute and (groups or findings):
        yield NOT_THE_SUMMARY
    yield "Group names, and the text in the config, are published as they are. Read them first."


def _copy(record: Record, **fields: Any) -> Record:
    kind = type(record)
    return kind(**{name: getattr(record, name) for name in _KEPT[kind].split()}, **fields)


def _is_late(finding: Finding) -> bool:
    return bool(finding.recent and finding.recent.breach)


@dataclass(frozen=True)
class _Editor:
    full: Result
    withheld: Withheld
    below: int

    def edition(self) -> Result:
        full = self.full
        shown, waivers, config = self.shown, self.waivers, self.config
        verdicts = Counter(f.verdict for f in full.findings) - Counter(f.verdict for f in shown)
        return _copy(
            full,
            incomplete=self.incomplete,
            config=config,
            config_sha256=config_sha256(config),
            config_file=full.config_file if config == full.config else None,
            overrides=tuple(o for o in full.overrides if o.key.split(".")[0] != "waivers"),
            data=self.data,
            beta=full.beta if config.beta != "observed" or self.is_shown({}) else None,
            groups=self.groups(full.groups),
            findings=tuple(self.finding(finding, waivers) for finding in shown),
            notes=self.notes,
            score=full.score and _copy(full.score, edges=(), cutoffs=(), sweeps=()),
            periods=None if self.withheld.periods else tuple(map(self.period, full.periods or ())),
            memberships=full.memberships
            and tuple(_copy(m) for m in full.memberships if self.is_shown({m.attribute: m.group})),
            segments=None if self.withheld.segments else tuple(map(self.segment, full.segments or ())),
            stages=self.stages(full.stages),
            champion=None if self.withheld.champion else self.groups(full.champion or ()),
            hidden=tuple(self.hidden()),
            suppression=Suppression(
                below=self.below,
                hidden_findings=dict(sorted(verdicts.items())),
                omitted=tuple(self.omitted(len(waivers))),
                unknown_rows=self.withheld.unknown_rows or None,
                recent_breaches=sum(_is_late(f) for f in full.findings if not self.shows(f)) or None,
            ),
        )

    @cached_property
    def shown(self) -> list[Finding]:
        return [finding for finding in self.full.findings if self.shows(finding)]

    @cached_property
    def waivers(self) -> list[int]:
        """Those that a shown finding uses. A waiver's limit and reason tell of the figure that it excuses."""
        places = sorted({finding.waiver for finding in self.shown if finding.waiver is not None})
        if places and not 0 <= places[0] <= places[-1] < len(self.full.config.waivers):
            raise AuditError("The result is damaged: a finding names no waiver of its config. Run it again.")
        return places

    @cached_property
    def config(self) -> Config:
        config = self.full.config
        return config.model_copy(update={"waivers": tuple(config.waivers[at] for at in self.waivers)})

    @cached_property
    def data(self) -> DataFacts:
        data, fewest = self.full.data, fewest_rows(self.full, self.below)
        few_left_out = any(0 < rows < fewest for rows in data.excluded.values())
        # What is hidden could be guessed until the hash is right.
        is_hashed = not (
            self.full.config.data.count or self.withheld.groups or small_groups(self.full, self.below)
        )
        return _copy(
            data,
            rows=None if few_left_out else data.rows,
            excluded={} if few_left_out else data.excluded,
            sha256=data.sha256 if is_hashed else None,
            files=data.files if is_hashed else (),
            tally_sha256=None,
        )

    def is_shown(self, group: GroupName, segment: GroupName | None = None) -> bool:
        return name_of(group, segment) not in self.withheld.groups

    def hidden(self) -> Iterable[GroupName]:
        """In the result's own order, which does not tell the small groups from those that shield them."""
        names = (segment | group.group for segment, groups in self.scopes for group in groups)
        return {name_of(name): name for name in names if not self.is_shown(name)}.values()

    @cached_property
    def scopes(self) -> list[tuple[GroupName, Sequence[Group]]]:
        segments = () if self.withheld.segments else self.full.segments or ()
        return [({}, self.full.groups), *((segment.segment, segment.groups) for segment in segments)]

    @cached_property
    def tables_with_gaps(self) -> set[tuple[Name, frozenset[str]]]:
        return {
            (name_of(segment), frozenset(group.group))
            for segment, groups in self.scopes
            for group in groups
            if not self.is_shown(group.group, segment)
        }

    @cached_property
    def stage_names(self) -> set[str]:
        return {stage.stage for stage in self.full.stages or ()}

    @property
    def lacks_scores(self) -> bool:
        """The proof does not cut the rows by whether they have a score, or by one of two values."""
        return "missing_score" in (self.full.data.partial or ()) or "score" in (
            self.full.data.two_valued or ()
        )

    @property
    def lacks_amounts(self) -> bool:
        """Of a regression whose label or prediction takes two values, so that its means are counts."""
        return not {"label", "prediction"}.isdisjoint(self.full.data.two_valued or ())

    def shows_unknown(self, group: GroupName, segment: GroupName | None) -> bool:
        return self.is_shown(dict.fromkeys(group), segment)

    def shows_rest(self, group: GroupName, segment: GroupName | None) -> bool:
        """The rest is everyone less the group and the unknown, so it tells nothing where those are shown."""
        return self.is_shown({}, segment) and self.shows_unknown(group, segment)

    def shows_metric(self, name: str, group: GroupName, segment: GroupName | None, part: str | None) -> bool:
        """`part` is a stage or a period."""
        config = self.full.config
        if name == "share":  # its denominator is the size of the scope, and that of the whole is published
            return not (segment or part) or self.is_shown({}, segment)
        if "score" in config.metric(name).needs and self.lacks_scores:
            return False
        if name in METRICS and METRICS[name].variables and self.lacks_amounts:
            return False
        if config.metric(name).of_lists:  # the proof does not cut the rows by their place
            return False
        if name in _METRICS_OF_THE_REST:
            return self.shows_rest(group, segment)
        if name == "f_beta" and config.beta == "observed":
            return self.is_shown({})
        if name in METRICS:
            return name in _OWN_METRICS or not isinstance(METRICS[name].estimator, Special)
        if isinstance(config.metric(name).estimator, Quantile):  # it is one person's amount
            return False
        if part in self.stage_names:  # the proof does not cut an outcome's rows by stage
            return False
        return config.metric(name).name in (self.full.groups[0].measured or ())

    def groups(
        self, groups: Sequence[Group], segment: GroupName | None = None, part: str | None = None
    ) -> tuple[Group, ...]:
        def metrics(figures: Group | ClassFigures, group: GroupName) -> dict[str, Any]:
            return {n: f for n, f in figures.metrics.items() if self.shows_metric(n, group, segment, part)}

        return tuple(
            _copy(
                group,
                metrics=metrics(group, group.group),
                measured=None if part in self.stage_names else group.measured,
                classes=group.classes
                and {name: _copy(c, metrics=metrics(c, group.group)) for name, c in group.classes.items()},
            )
            for group in groups
            if self.is_shown(group.group, segment)
        )

    def stages(
        self, stages: Sequence[Stage] | None, segment: GroupName | None = None
    ) -> tuple[Stage, ...] | None:
        if not stages or self.withheld.stages:
            return None
        return tuple(Stage(stage=s.stage, groups=self.groups(s.groups, segment, s.stage)) for s in stages)

    def segment(self, segment: Segment) -> Segment:
        name = segment.segment
        return Segment(
            segment=name, groups=self.groups(segment.groups, name), stages=self.stages(segment.stages, name)
        )

    def period(self, period: Period) -> Period:
        """Only the whole's groups are stored by period, so only they are in the proof."""
        name = period.period
        shown = (f for f in period.findings if self.has_periods(f) and self.shows(f, name))
        return Period(
            period=name,
            groups=self.groups(period.groups, None, name),
            findings=tuple(self.finding(finding, []) for finding in shown),
        )

    def has_periods(self, finding: Finding) -> bool:
        return not (self.withheld.periods or finding.segment or finding.stage or finding.control)

    @cached_property
    def shows_strata(self) -> bool:
        return not self.withheld.groups and strata_are_safe(self.full, fewest_rows(self.full, self.below))

    def shows(self, finding: Finding, period: str | None = None) -> bool:
        group, segment = finding.group, finding.segment
        if (segment and self.withheld.segments) or (finding.stage and self.withheld.stages):
            return False
        if finding.adjust or finding.within or (finding.control and not self.shows_strata):
            return False
        if finding.measure not in ("value", "ratio", "difference", "smd", "change"):
            return False
        if finding.against == "champion":  # its counts are stored for the whole alone
            compared = not (self.withheld.champion or segment or period or finding.control)
        elif finding.against == "rest":
            compared = self.shows_rest(group, segment)
        else:
            compared = finding.against in (None, "reference", "best")
        return (
            compared
            and self.is_shown(group, segment)
            and (finding.reference is None or self.is_shown(finding.reference, segment))
            and (finding.measure != "smd" or self.is_shown({}, segment))
            and self.shows_metric(finding.metric, group, segment, finding.stage or period)
        )

    def shows_rivals(self, finding: Finding) -> bool:
        """Against the best, some figures are the worst over all rivals, and so may be a hidden one's."""
        table = name_of(finding.segment or {}), frozenset(finding.group)
        return finding.against != "best" or table not in self.tables_with_gaps

    def finding(self, finding: Finding, waivers: list[int]) -> Finding:
        group, segment, rival = finding.group, finding.segment, finding.bound_reference
        rivals = self.shows_rivals(finding)
        bounded = rival is None or self.is_shown(rival, segment)
        unknown = finding.unknown_bounds if rivals and self.shows_unknown(group, segment) else None
        public = _copy(
            finding,
            bound=finding.bound if bounded else None,
            bound_reference=rival if bounded else None,
            rows_needed=finding.rows_needed if rivals else None,
            adverse_impact=finding.adverse_impact and _copy(finding.adverse_impact),
            unknown_bounds=unknown and _copy(unknown),
            adjusted=finding.adjusted and _copy(finding.adjusted),
            recent=self.recent(finding),
            waiver=waivers.index(finding.waiver) if finding.waiver in waivers else None,
            message="",
        )
        return worded(public, self.voice)

    @cached_property
    def voice(self) -> Voice:
        return Voice(self.config)

    def recent(self, finding: Finding) -> Recent | None:
        """A late gap is always told, or a pass would mislead. Its figures go with the periods' counts."""
        if not (recent := finding.recent):
            return None
        figures = {name: getattr(recent, name) for name in ("value", "low", "high", "latest")}
        rival = recent.reference if self.is_shown(recent.reference or {}, finding.segment) else None
        if self.shows_rivals(finding) and self.has_periods(finding):
            return _copy(recent, reference=rival, **figures)
        return _copy(recent, reference=rival, **dict.fromkeys(figures)) if recent.breach else None

    @cached_property
    def may_tell_of(self) -> set[str]:
        """What a note's sentence may tell of, in the words of `audit.catalog.notes`."""
        findings, allowed = self.full.findings, {"nothing"}
        if self.is_shown({}):
            allowed.add("everyone")
        if all(self.is_shown({name: None}) for name in self.full.config.attributes):
            allowed.add("unknowns")
        if not self.withheld.groups and all(map(self.shows, findings)):
            allowed.add("findings")
        late = (
            f for f in findings if f.recent and (f.recent.breach or f.recent.widening or f.recent.untested)
        )
        if all(self.shows(f) and self.has_periods(f) and self.shows_rivals(f) for f in late):
            allowed.add("periods")
        return allowed

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """A caution or a block whose sentence is withheld is still told, by its title alone."""
        notes = {}
        for note in self.full.notes:
            kind = kind_of(note.code)
            if kind.tells_of in self.may_tell_of:
                public = note.model_copy(update={"values": {}})
            elif note.level == "info" or (kind.from_outside and note.level == "caution"):
                continue
            elif kind.tells_of == "everyone":  # its very title could say what a hidden few were given
                public = Note(code="withheld", level=note.level, message=f"A note is withheld. {_WITHHELD}")
            else:
                public = Note(code=note.code, level=note.level, message=f"{kind.title}. {_WITHHELD}")
            notes[public.code, public.message] = public
        return tuple(notes.values())

    @property
    def incomplete(self) -> tuple[str, ...]:
        blocking = tuple(note.message for note in self.notes if note.level == "blocks")
        # A result from before 0.3.0 has its reasons in no note.
        return blocking or ((_WITHHELD,) if self.full.incomplete else ())

    def omitted(self, waivers: int) -> Iterator[str]:
        full = self.full
        yield from (words for part, words in _PARTS.items() if getattr(full, part) is not None)
        others = {
            "the comparison with the champion": full.champion and self.withheld.champion,
            "segments": full.segments and self.withheld.segments,
            "stages": full.stages and self.withheld.stages,
            "comparisons under a control": any(f.control for f in full.findings) and not self.shows_strata,
            "comparisons by regression": any(finding.adjust for finding in full.findings),
            "quantiles and bands": any(one.quantile or one.bands for one in full.config.outcomes.values()),
            "the figures of the ranking": full.config.ranking,
            "comparisons within pairs": full.config.data.pair,
            "figures by period": full.periods and self.withheld.periods,
            "the figures of the score": self.lacks_scores,
            "the figures of the regression": self.lacks_amounts,
            "the number of rows left out": self.data.rows is None,
            "numeric outcomes": full.config.outcomes and full.groups[0].measured is None,
            "notes that can hold counts": any(
                kind_of(n.code).tells_of not in self.may_tell_of for n in full.notes
            ),
            WAIVERS: waivers < len(full.config.waivers),
            "the hash of the data": full.data.sha256 and not self.data.sha256,
            "the hash of the counts": True,
        }
        yield from (words for words, left_out in others.items() if left_out)
