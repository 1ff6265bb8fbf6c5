"""The kinds of score. A marker lists some of them, and all else follows from that list.

The desk's keys, the importer, the settling of decisions, the tables, the workbook and
``agreement`` ask a kind what it is. None of them knows one marker from another.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from arrayscore.tissue.score import her2
from arrayscore.tissue.score.guidelines import Guideline
from arrayscore.tissue.score.scales import ALLRED_PROPORTION, QUICKSCORE_PROPORTION, Scale, Scores

DIGITS = "digits"  # as a key: digits that follow no letter give this score
OTHER_KEY = "k"  # of a marker's second score, where either could make its status
TRACE = 0.001  # the least percent that is not none

# For each strength of stain from 0 to 3, the least and the greatest percent positive.
Spans = dict[int, tuple[float, float]]
ANYTHING: Spans = {0: (0, 0), 1: (TRACE, 100), 2: (TRACE, 100), 3: (TRACE, 100)}

NULL = "null pattern"  # pandas and many databases would read a bare "null" as no value
WILD_TYPE = "wild type"
OVEREXPRESSED = "overexpressed"
LOST = "lost"
RETAINED = "retained"
# The percents positive that go with a pattern, by the laxest definitions in use.
_PERCENTS_OF_PATTERN = {
    NULL: (0, 5),
    WILD_TYPE: (TRACE, 100),
    OVEREXPRESSED: (50, 100),
    LOST: (0, 10),
    RETAINED: (TRACE, 100),
}


@dataclass(frozen=True)
class Level:
    """One value of a score that has levels."""

    value: int | str
    label: str
    meaning: str = ""
    spellings: tuple[str, ...] = ()  # other ways to write it in a sheet, in lower case


def _says_nothing(value: Any, status: Scale | None) -> Spans:
    return ANYTHING


@dataclass(frozen=True, kw_only=True, repr=False)
class ScoreKind:
    """A kind of score.

    Attributes:
        name: Its column in the tables, its field in `Scores`, and its field in a decision.
        label: Its heading on a page.
        short: What it is called in a sentence, or beside a key.
        scale: The word by which a lab asks for it, and for the scores that go with it.
        form: A ``number``, ordered whole ``levels``, or one of some ``words``.
        levels: Its values, in order. A status has the marker's, and a number has none.
        highest: The greatest value of a number. The least is 0.
        unit: What follows a number.
        decimals: How many a page shows.
        takes_ranges: Whether a reader may give one, such as "<1".
        headings: Its other names in a lab's sheet, the likeliest first.
        can_be_given: Whether a reader can type or import it. Otherwise it is only worked out.
        key: The letter that starts it at the desk, or `DIGITS`, or nothing.
        belongs_to: Whether it is a result of a ``spot``, or of a ``patient``.
        combined: How a patient's replicates are taken together.
        allows: From a value and the marker's cut-offs to what the spot can then be. Two scores
            contradict each other where they allow nothing in common.
        guideline: Set if this score makes the marker's status.
        shorthands: Texts, in lower case, that give it together with other scores, by their names.
        refines_status: Whether it is shown beside the status, and patients are filtered by it.
    """

    name: str
    label: str
    short: str
    scale: str = ""
    form: Literal["number", "levels", "words"] = "number"
    levels: tuple[Level, ...] = ()
    highest: float = 100
    unit: str = ""
    decimals: int = 0
    takes_ranges: bool = False
    headings: tuple[str, ...] = ()
    can_be_given: bool = True
    key: str = ""
    belongs_to: Literal["spot", "patient"] = "spot"
    combined: Literal["pooled", "highest", "by area"] = "pooled"
    allows: Callable[[Any, Scale | None], Spans] = field(default=_says_nothing, compare=False)
    guideline: Guideline | None = field(default=None, compare=False)
    shorthands: Mapping[str, Mapping[str, int | str]] = field(default_factory=dict, compare=False)
    refines_status: bool = False

    def __repr__(self) -> str:
        return self.name

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def values(self) -> list[int | str]:
        """The values of its levels, in order."""
        return [level.value for level in self.levels]

    @property
    def suits_any_marker(self) -> bool:
        """Whether any marker could have it. One that does not tells which marker is meant."""
        return bool(self.scale) or self.name == STATUS.name

    @property
    def has_column(self) -> bool:
        """Whether the tables show it. One that they do not only narrows the other scores."""
        return hasattr(Scores, self.name)

    def worded(self, value: Any) -> str:
        """Return a value as a page shows it, such as "2+" or "12.5%"."""
        for level in self.levels:
            if level.value == value:
                return level.label
        if isinstance(value, str):
            return value
        return f"{value:.{self.decimals}f}{self.unit}"


def _at_any_strength(low: float, high: float) -> Spans:
    return dict.fromkeys(ANYTHING, (low, high))


def _percent_allows(percent: Any, status: Scale | None) -> Spans:
    if isinstance(percent, int | float):
        return _at_any_strength(percent, percent)
    return _at_any_strength(percent.low, percent.high)


def _proportion_allows(level: int, status: Scale | None) -> Spans:
    if level == 0:  # some labs write that, and not 1, for no stain at all
        return _at_any_strength(0, 0)
    return _at_any_strength(*QUICKSCORE_PROPORTION.bounds(level))


def _allred_proportion_allows(level: int, status: Scale | None) -> Spans:
    return _at_any_strength(*ALLRED_PROPORTION.bounds(level))


def _strength_allows(strength: int, status: Scale | None) -> Spans:
    return {strength: ANYTHING[strength]}


def _allred_allows(total: int, status: Scale | None) -> Spans:
    if total == 0:
        return _at_any_strength(0, 0)
    spans = {}
    for strength in (1, 2, 3):
        proportion = total - strength
        if 1 <= proportion <= 5:
            spans[strength] = ALLRED_PROPORTION.bounds(proportion)
    return spans


def _h_score_allows(h_score: float, status: Scale | None) -> Spans:
    """Each positive percent adds from 1 to 3 points."""
    return _at_any_strength(round(h_score / 3, 3), h_score)


def _cps_allows(cps: Any, status: Scale | None) -> Spans:
    """It counts the stained tumour cells too, so their percent is no greater."""
    return _at_any_strength(0, cps if isinstance(cps, int | float) else cps.high)


def _pattern_allows(pattern: str, status: Scale | None) -> Spans:
    return _at_any_strength(*_PERCENTS_OF_PATTERN[pattern])


def _status_allows(level: str, status: Scale | None) -> Spans:
    if status and level in status.levels:
        return _at_any_strength(*status.bounds(level))
    return ANYTHING


def _numbered(meanings: Mapping[int, str]) -> tuple[Level, ...]:
    return tuple(Level(value, str(value), meaning) for value, meaning in meanings.items())


PERCENT = ScoreKind(
    name="percent_positive",
    label="Percent positive",
    short="percent",
    scale="percent",
    unit="%",
    decimals=1,
    takes_ranges=True,
    headings=(
        *("percent", "percentage", "pct", "positive", "percent_pos", "positive_percent"),
        *("tps", "pd_l1_tps", "pdl1_tps", "tumour_proportion_score", "tumor_proportion_score"),
    ),
    key=DIGITS,
    allows=_percent_allows,
)
PROPORTION = ScoreKind(
    name="quickscore_proportion",
    label="Quickscore proportion",
    short="proportion",
    scale="quickscore",
    form="levels",
    levels=_numbered(
        {0: "None", 1: "0–4%", 2: "5–19%", 3: "20–39%", 4: "40–59%", 5: "60–79%", 6: "80–100%"}
    ),
    headings=("qp", "detre_proportion"),
    key="q",
    allows=_proportion_allows,
)
ALLRED_PART = ScoreKind(
    name="allred_proportion",
    label="Allred proportion",
    short="Allred proportion",
    scale="allred",
    form="levels",
    levels=_numbered({0: "None", 1: "<1%", 2: "1–10%", 3: "11–33%", 4: "34–66%", 5: "67–100%"}),
    headings=("allred_ps", "allred_proportion_score"),
    allows=_allred_proportion_allows,
)
STRENGTH = ScoreKind(
    name="quickscore_strength",
    label="Strength",
    short="strength",
    scale="quickscore",
    form="levels",
    levels=_numbered({0: "None", 1: "Weak", 2: "Moderate", 3: "Strong"}),
    headings=("strength", "intensity", "qs", "intensity_score", "allred_intensity", "is"),
    key="i",
    allows=_strength_allows,
)
ALLRED = ScoreKind(
    name="allred",
    label="Allred",
    short="Allred",
    scale="allred",
    form="levels",
    levels=_numbered(dict.fromkeys((0, 2, 3, 4, 5, 6, 7, 8), "")),
    headings=("allred_score", "allred_total", "allred_total_score", "allred_ts"),
    key="l",
    allows=_allred_allows,
)
H_SCORE = ScoreKind(
    name="h_score",
    label="H-score",
    short="H-score",
    scale="h-score",
    highest=300,
    headings=("hscore", "histoscore"),
    key="h",
    allows=_h_score_allows,
)
IRS = ScoreKind(
    name="irs",
    label="IRS",
    short="IRS",
    scale="irs",
    form="levels",
    levels=_numbered(dict.fromkeys((0, 1, 2, 3, 4, 6, 8, 9, 12), "")),
    can_be_given=False,
)
STATUS = ScoreKind(
    name="marker_status", label="Status", short="status", form="words", allows=_status_allows
)
_ULTRALOW: dict[str, int | str] = {"her2_score": 0, "her2_ultralow": her2.YES}
HER2_SCORE = ScoreKind(
    name="her2_score",
    label="HER2 score",
    short="HER2",
    form="levels",
    levels=(
        Level(0, "0", "No membrane"),
        Level(1, "1+", "Faint or incomplete", ("+",)),
        Level(2, "2+", "Complete, weak to moderate", ("++",)),
        Level(3, "3+", "Complete and intense", ("+++",)),
    ),
    headings=("her2", "her2_ihc", "her_2", "her_2_score", "ihc_score"),
    key=DIGITS,
    combined="highest",  # a tenth of a tumour is enough
    guideline=her2.GUIDELINE,
    shorthands={
        "0+": _ULTRALOW,
        "ultralow": _ULTRALOW,
        "ultra-low": _ULTRALOW,
        her2.ULTRALOW.casefold(): _ULTRALOW,
        her2.NULL.casefold(): {"her2_score": 0, "her2_ultralow": her2.NO},
    },
)
HER2_ULTRALOW = ScoreKind(
    name="her2_ultralow",
    label="A 0 is 0+",
    short="0+",
    form="words",
    levels=(
        Level(her2.NO, "no", "No membrane stain at all", ("n", "false", "0")),
        Level(her2.YES, "yes", "A faint membrane in up to 10%", ("y", "true", "1")),
    ),
    headings=("ultralow", "ultra_low", "her2_ultra_low"),
    key="l",
    combined="highest",
)
HER2_CATEGORY = ScoreKind(
    name="her2_category",
    label="HER2 category",
    short="category",
    form="words",
    levels=(
        Level(her2.NULL, "null"),
        Level(her2.ULTRALOW, "ultralow (0+)"),
        Level(her2.LOW, "HER2-low"),
    ),
    can_be_given=False,
    combined="highest",
    refines_status=True,
)
ISH = ScoreKind(
    name="ish",
    label="ISH",
    short="ISH",
    form="words",
    levels=(
        Level(
            her2.NOT_AMPLIFIED,
            "not amplified",
            spellings=("non amplified", "nonamplified", "negative", "neg", "no", "-", "\u2212"),
        ),
        Level(her2.AMPLIFIED, "amplified", spellings=("amp", "positive", "pos", "yes", "+")),
    ),
    headings=("fish", "sish", "cish", "ish_result", "her2_ish", "her2_fish"),
    key="i",
    belongs_to="patient",
    combined="highest",
)
TPS = replace(PERCENT, label="Tumour proportion score", short="TPS")  # PD-L1's name for it
CPS = ScoreKind(
    name="cps",
    label="Combined positive score",
    short="CPS",
    decimals=1,
    takes_ranges=True,
    headings=("combined_positive_score", "pd_l1_cps", "pdl1_cps", "cps_score"),
    key=OTHER_KEY,
    allows=_cps_allows,
)
P53_PATTERN = ScoreKind(
    name="p53_pattern",
    label="p53 pattern",
    short="pattern",
    form="words",
    levels=(
        Level(
            NULL,
            NULL,
            "No stain in the tumour, while other cells have some",
            ("null", "null type", "absent", "complete absence"),
        ),
        Level(WILD_TYPE, WILD_TYPE, "A mixture of strengths", ("wildtype", "wt", "normal")),
        Level(
            OVEREXPRESSED,
            OVEREXPRESSED,
            "Strong in 80% of the tumour or more",
            ("overexpression", "over expressed", "over expression", "oe", "diffuse"),
        ),
    ),
    headings=("p53_ihc",),
    key=OTHER_KEY,
    allows=_pattern_allows,
)
LOSS_PATTERN = ScoreKind(
    name="loss_pattern",
    label="Retained or lost",
    short="expression",
    scale="loss",
    form="words",
    levels=(
        Level(
            LOST,
            LOST,
            "No stain in the tumour, while other cells have it",
            ("loss", "absent", "deficient"),
        ),
        Level(
            RETAINED,
            RETAINED,
            "The tumour is stained",
            ("intact", "preserved", "present", "proficient", "normal"),
        ),
    ),
    headings=("mmr_pattern", "retained_or_lost"),
    key=OTHER_KEY,
    allows=_pattern_allows,
)
PATTERNS = (P53_PATTERN, LOSS_PATTERN)
HOT_SPOT = ScoreKind(
    name="hot_spot_percent",
    label="Hot spot",
    short="hot spot",
    unit="%",
    decimals=1,
    can_be_given=False,
    combined="highest",
)


def _density(name: str, label: str, short: str) -> ScoreKind:
    return ScoreKind(
        name=name,
        label=label,
        short=short,
        highest=float("inf"),
        unit="/mm²",
        can_be_given=False,
        combined="by area",
    )


DENSITY = _density("positive_per_mm2", "Positive cells a mm²", "per mm²")
TUMOUR_DENSITY = _density("tumour_per_mm2", "Positive cells a mm² of tumour", "per mm² of tumour")
STROMA_DENSITY = _density("stroma_per_mm2", "Positive cells a mm² of stroma", "per mm² of stroma")
INNER_DENSITY = _density(
    "inner_margin_per_mm2", "Positive cells a mm² just inside the tumour", "inner margin"
)
OUTER_DENSITY = _density(
    "outer_margin_per_mm2", "Positive cells a mm² just outside the tumour", "outer margin"
)
NEAREST_IMMUNE = ScoreKind(
    name="nearest_immune_um",
    label="Mean µm from a tumour cell to the nearest immune cell",
    short="nearest immune cell",
    highest=float("inf"),
    unit=" µm",
    can_be_given=False,
)
# The fields of `Scores` that say over how much tissue those were taken.
SPATIAL_BASES = ("tumour_mm2", "stroma_mm2", "inner_margin_mm2", "outer_margin_mm2", "nest_cells")

# Every kind by its name. Of two scores that were given together and disagree, the first counts.
KINDS = {
    kind.name: kind
    for kind in (
        PERCENT,
        PROPORTION,
        ALLRED_PART,
        STRENGTH,
        ALLRED,
        H_SCORE,
        IRS,
        STATUS,
        HER2_SCORE,
        HER2_ULTRALOW,
        ISH,
        HER2_CATEGORY,
        CPS,
        *PATTERNS,
        HOT_SPOT,
        DENSITY,
        TUMOUR_DENSITY,
        STROMA_DENSITY,
        INNER_DENSITY,
        OUTER_DENSITY,
        NEAREST_IMMUNE,
    )
}
# What a lab gets when it asks for a scale.
SCALES = {
    "percent": (PERCENT,),
    "quickscore": (PROPORTION, STRENGTH),
    "allred": (ALLRED_PART, STRENGTH, ALLRED),
    "h-score": (H_SCORE,),
    "irs": (STRENGTH, IRS),
    "loss": (LOSS_PATTERN,),
}
