"""What the words in a name or a value suggest. A name only nominates a column: the data decides."""

import re

from audit.starter.profile import Profile


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TRUTH = _words("label labels target truth actual actuals observed obs true ytrue ytest groundtruth gold gt y")
EVENT = _words(
    "outcome recid recidivism reoffended reoffend rearrested default defaulted delinquent repaid readmitted "
    "readmission churn churned fraud fraudulent survived died death mortality toxic attrition graduated "
    "diagnosis disease success"
)
EVENT_ALONE = _words("class income response")  # as part of a longer name, these are inputs
MODEL = _words(
    "prediction predictions predicted predict pred preds ypred yhat hat guess output champion challenger "
    "model fitted estimate estimated valuation forecast"
)
DECISION = _words(
    "decision selected selection hired hire approved approval approve admitted admit admission accepted "
    "accept granted offered offer promoted advanced shortlisted callback invited recommended recommendation "
    "passed pass rejected reject denied deny denial declined refused actiontaken"
)
LAYOFF = _words("layoff laidoff rif terminated redundant redundancy dismissed fired")
DECISION |= LAYOFF
STATUS = _words("status result loan application final")
FLAG = _words("flagged flag alert alerted highrisk blocked")
PROBABILITY = _words(
    "probability probabilities prob probs proba p yscore confidence logit propensity likelihood pd"
)
SCORE = _words("score scores risk decile rating")
COUNT = _words(
    "count counts n freq frequency people persons cases rows total number num headcount applicants applied"
)
WEIGHT = _words("weight weights wt wgt fnlwgt pwgtp perwt")
IDENTIFIER = _words("id uuid guid key name email index unnamed rownames rowname")
PERSON = _words(
    "speaker patient applicant candidate person subject user customer client student employee participant "
    "individual respondent member entity author prompt template pair"
)
STACK = _words("model models version run algorithm classifier estimator variant seed checkpoint system")
SEGMENT = _words(
    "job role position req requisition department dept division site location branch store office "
    "product channel region market program programme school hospital purpose loantype"
)
CHAMPION = _words("champion production prod incumbent current old baseline")
BIRTH = _words("birth birthdate birthday born dob")
PAST = _words("prior priors previous prev past history last")
# In the order in which a candidate meets them.
STAGES = (
    "appl", "screen", "assess", "test", "shortlist", "phone", "interview", "onsite", "final", "offer",
    "accept", "hire",
)  # fmt: skip

# The first kinds are always audited, and the others while the report stays short.
PROTECTED = {
    "sex": _words("sex gender sexo sexe geschlecht riagendr female male woman women"),
    "race": _words("race races racial raza rac racecat raceeth ridreth black white asian nonwhite minority"),
    "ethnicity": _words("ethnicity ethnic eth hispanic latino indigenous caste"),
    "age": _words("age agep agegroup agegrp agecat ageband ridageyr edad alter"),
    "disability": _words("disability disabled"),
    "religion": _words("religion muslim jewish christian hindu"),
    "origin": _words("nationality citizenship citizen origin nativecountry birthcountry foreign immigrant"),
    "language": _words("language accent dialect l1"),
    "skin": _words("skin skintone fitzpatrick"),
    "orientation": _words("orientation sexuality lgbt lgbtq transgender"),
    "pregnancy": _words("pregnant pregnancy"),
    "veteran": _words("veteran"),
    "marriage": _words("marital married marriage"),
}
ALWAYS_AUDITED = ("sex", "race", "ethnicity", "age", "disability", "religion")
NOT_THE_PERSON = _words(
    "account vehicle car housing building house home property tract loan credit file device median mean avg "
    "percent pct share rate ratio count co spouse observed source blood cell cells programming"
)
GROUP = _words("group grp subgroup cohort identity demographic protected sensitive")
BANDED = _words("group grp cat category band bracket range code class agegroup agegrp agecat ageband")
CODED = _words("code zip zipcode postcode fips county district state region tract type category")
TELLING = TRUTH | EVENT | MODEL | DECISION | SCORE | PROBABILITY | frozenset().union(*PROTECTED.values())

_FILLER = _words("y is was value values class final test binary the of for bin num raw positive pos yes true")
_NEGATED = re.compile(r"(not?|never)([ _-]|$)|(non|neg|low|<|0$|false$|n$|f$)")
_FAVORABLE = re.compile(
    r"accept|approv|hire|good|select|admit|admiss|pass|grant|paid|offer|promot|advanc|shortlist|originat|"
    r"eligib|qualif|recommend|callback|invite|success|graduat"
)
_ADVERSE = re.compile(r"reject|den[iy]|decline|fail|bad|default|fraud|refus|charged.?off|delinq|recid|reoff")
_UNDECIDED = re.compile(
    r"withdr[ae]w|pending|^(active|open|new)$|in.?progress|incomplete|cancel|(in|under).?review|on.?hold"
)


def is_plain(column: Profile, vocabulary: frozenset[str]) -> bool:
    """Whether the name says the role and nothing else: `risk_score` does, and `credit_score` does not."""
    rest = column.words - vocabulary - _FILLER
    return column.named(vocabulary) and (all(map(str.isdecimal, rest)) or _run_together(column) in vocabulary)


def _run_together(column: Profile) -> str:
    return re.sub(r"[\W_]", "", column.name.lower())


def subject(column: Profile) -> frozenset[str]:
    """What the column is about: `price` for both `predicted_price` and `actual_price`."""
    return column.words - TRUTH - MODEL - PROBABILITY - SCORE - _FILLER


def is_identifier(column: Profile) -> bool:
    unique = len(column) > max(20, 0.9 * len(column.codes)) and not column.is_numeric
    return unique or (column.named(IDENTIFIER) and len(column) > 20) or column.words <= IDENTIFIER


def is_negated(text: str) -> bool:
    prefix = re.match("un|dis|in|not", text)
    return bool(_NEGATED.match(text) or (prefix and _FAVORABLE.match(text, prefix.end())))


def merit(text: str) -> int:
    """1 for a word such as approved, -1 for one such as denied or not hired, and otherwise 0."""
    sign = bool(_FAVORABLE.search(text)) - bool(_ADVERSE.search(text))
    return -sign if is_negated(text) or re.search(r"\bnot\b", text) else sign


def is_undecided(text: str) -> bool:
    return bool(_UNDECIDED.search(text))


def stage_of(text: str) -> int | None:
    """The place in a hiring funnel that a name or a value stands for."""
    return next((place for place, stem in enumerate(STAGES) if re.search(rf"(\b|_){stem}", text)), None)
