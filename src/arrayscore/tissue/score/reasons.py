"""Why a spot or a patient is referred, or has no score. `export.wording` puts these in words."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto


class Why(StrEnum):
    """The kinds of reason. Studies store these names, so none may change."""

    # The image
    COARSE = auto()
    BLUR = auto()
    FOLDS = auto()
    DUPLICATE = auto()
    DUPLICATE_NAME = auto()
    FAILED = auto()
    NOT_ANALYSED = auto()
    NO_TISSUE = auto()
    NO_DAB = auto()
    CLASSED_WITHOUT_DAB = auto()
    OTHER_DETECTOR = auto()
    MODEL_NOT_USED = auto()
    # The cells and the class
    CELL_TYPE = auto()
    STAINED_STRAYS = auto()
    TRACE_OF_EPITHELIUM = auto()
    MOSTLY_NORMAL = auto()
    TAUGHT_AWAY = auto()
    OTHER_MARKER = auto()
    ISH_DISAGREES = auto()
    ISH_UNEXPECTED = auto()
    ISH_DISPUTED = auto()
    PALE = auto()
    NO_EPITHELIUM = auto()
    CLASSED_AS = auto()
    NOT_ASSESSABLE = auto()
    CLASS_HIDES_EPITHELIUM = auto()
    CLASS_LACKS_EPITHELIUM = auto()
    OTHER_STAIN = auto()
    UNLIKE_TRAINING = auto()
    UNCERTAIN_CLASS = auto()
    MAY_BE_TUMOUR = auto()
    COSTLY_CLASS = auto()
    # The score
    FEW_NUCLEI = auto()
    CROSSES_CUTOFF = auto()
    UNCERTAIN_SCORE = auto()
    WIDE_INTERVAL = auto()
    UNCOUNTED_STAIN = auto()
    STAIN_IN_ONE_PART = auto()
    STAIN_AT_RIM = auto()
    PALER_THAN_OTHERS = auto()
    HER2_EQUIVOCAL = auto()
    HER2_CLOSE = auto()
    HER2_RESTS_ON_STAIN = auto()
    MEMBRANES_OBSCURED = auto()
    SET_BY_CONTROLS = auto()
    BROWN_GROUND = auto()
    STAIN_OUTSIDE_NUCLEI = auto()
    STAIN_IN_NUCLEI = auto()
    STAIN_OUT_OF_RANGE = auto()
    PROMISED_ERRORS = auto()
    MAPPING_FAR_OFF = auto()
    CPS_CROSSES_CUTOFF = auto()
    STAIN_FAILED = auto()
    NEARLY_ABSENT = auto()
    NEARLY_OVEREXPRESSED = auto()
    FAINTER_THAN_CONTROLS = auto()
    # The slide
    FEW_POSITIVE = auto()
    ODD_RATE = auto()
    ODD_CONTROL = auto()
    CONTROLS_FAILED = auto()
    NEGATIVE_TONSIL = auto()
    CONTROLS_DIFFER = auto()
    COUNTERSTAIN_DIFFERS = auto()
    STRENGTH_DIFFERS = auto()
    STAIN_CORRECTED = auto()
    ODD_SCALE = auto()
    UNLIKE_ITS_BLOCK = auto()
    NOT_SHOWN_TO_MATCH = auto()
    # The place
    DOUBTFUL_PLACE = auto()
    PLACE_GONE = auto()
    PLACE_TAKEN = auto()
    CORE_WITHOUT_PATIENT = auto()
    NOT_IN_MAP = auto()
    # A reader's decisions
    PASSED_OVER = auto()
    NO_SCORE_GIVEN = auto()
    STATUS_OPEN = auto()
    SCORES_CONTRADICT = auto()
    SCORE_WITHOUT_EPITHELIUM = auto()
    # Why a spot does not count for a patient
    CONTROL = auto()
    NO_PATIENT = auto()
    NOT_TUMOUR = auto()
    # The patient
    NO_USABLE_SPOT = auto()
    ALL_AWAIT_REVIEW = auto()
    SPOTS_LEFT_OUT = auto()
    REPLICATES_DISAGREE = auto()
    CPS_DISAGREES = auto()
    PATTERNS_DIFFER = auto()
    HER2_CORES_DIFFER = auto()
    NEEDS_ISH = auto()
    POOLED_CROSSES_CUTOFF = auto()
    POOLED_FEW_NUCLEI = auto()
    MAY_BE_BENIGN = auto()
    MAP_NOT_SETTLED = auto()
    CORE_IN_SEVERAL_BLOCKS = auto()
    SIMILAR_ID = auto()


# These explain a result, and refer nobody.
REMARKS = frozenset(
    {
        Why.NO_TISSUE,
        Why.NO_EPITHELIUM,
        Why.CLASSED_AS,
        Why.NOT_ASSESSABLE,
        Why.CLASSED_WITHOUT_DAB,
        Why.SPOTS_LEFT_OUT,
        Why.MODEL_NOT_USED,
        Why.SET_BY_CONTROLS,
        Why.STAIN_CORRECTED,
    }
)
# With a fault or a doubt about its place, a spot stays out of its patient's score.
FAULTS = frozenset(
    {
        Why.COARSE,
        Why.BLUR,
        Why.FOLDS,
        Why.DUPLICATE,
        Why.DUPLICATE_NAME,
        Why.PASSED_OVER,
        Why.STAIN_FAILED,
    }
)
MISPLACED = frozenset(
    {
        Why.UNLIKE_ITS_BLOCK,
        Why.NOT_SHOWN_TO_MATCH,
        Why.DOUBTFUL_PLACE,
        Why.PLACE_GONE,
        Why.PLACE_TAKEN,
    }
)
# These are doubts about a status, which a control does not have.
OF_PATIENTS_ONLY = frozenset(
    {
        Why.CPS_CROSSES_CUTOFF,
        Why.HER2_EQUIVOCAL,
        Why.HER2_CLOSE,
        Why.HER2_RESTS_ON_STAIN,
        Why.CROSSES_CUTOFF,
        Why.UNCERTAIN_SCORE,
        Why.WIDE_INTERVAL,
        Why.STATUS_OPEN,
    }
)
# A patient is judged afresh on these, since pooling spots may lift them.
LIFTED_BY_POOLING = frozenset(
    {
        Why.FEW_NUCLEI,
        Why.CROSSES_CUTOFF,
        Why.CPS_CROSSES_CUTOFF,
        Why.UNCERTAIN_SCORE,
        Why.STATUS_OPEN,
    }
)
SETTLED_BY_ISH = frozenset({Why.HER2_EQUIVOCAL, Why.HER2_CLOSE, Why.HER2_RESTS_ON_STAIN})
# A patient's reasons that a spot has under another name.
AS_A_SPOT_HAS_IT = {
    Why.POOLED_CROSSES_CUTOFF: Why.CROSSES_CUTOFF,
    Why.POOLED_FEW_NUCLEI: Why.FEW_NUCLEI,
    Why.NEEDS_ISH: Why.HER2_EQUIVOCAL,
}


class Doubt(StrEnum):
    """What a reason puts in doubt, the gravest first."""

    PLACE = auto()  # whose spot it is
    TISSUE = auto()  # or its image, or which cells are counted
    STAIN = auto()
    SCORE = auto()  # where it lies, or how sure it is


# Every reason but the `REMARKS` stands here once. An analysis of outcomes leaves out the patients
# of the first three sorts. A reason that follows from how high the score is belongs under SCORE,
# whatever its words: leaving those patients out would select on the score.
REASONS_BY_DOUBT = {
    Doubt.PLACE: (
        Why.DUPLICATE,
        Why.DUPLICATE_NAME,
        Why.UNLIKE_ITS_BLOCK,
        Why.NOT_SHOWN_TO_MATCH,
        Why.DOUBTFUL_PLACE,
        Why.PLACE_GONE,
        Why.PLACE_TAKEN,
        Why.CORE_WITHOUT_PATIENT,
        Why.NOT_IN_MAP,
        Why.CONTROL,
        Why.NO_PATIENT,
        Why.MAP_NOT_SETTLED,
        Why.CORE_IN_SEVERAL_BLOCKS,
        Why.SIMILAR_ID,
    ),
    Doubt.TISSUE: (
        Why.COARSE,
        Why.BLUR,
        Why.FOLDS,
        Why.FAILED,
        Why.NOT_ANALYSED,
        Why.ODD_SCALE,
        Why.CELL_TYPE,
        Why.STAINED_STRAYS,
        Why.TRACE_OF_EPITHELIUM,
        Why.MOSTLY_NORMAL,
        Why.TAUGHT_AWAY,
        Why.CLASS_HIDES_EPITHELIUM,
        Why.CLASS_LACKS_EPITHELIUM,
        Why.UNLIKE_TRAINING,
        Why.UNCERTAIN_CLASS,
        Why.MAY_BE_TUMOUR,
        Why.COSTLY_CLASS,
        Why.FEW_NUCLEI,
        Why.POOLED_FEW_NUCLEI,
        Why.PASSED_OVER,
        Why.SCORE_WITHOUT_EPITHELIUM,
        Why.NOT_TUMOUR,
        Why.NO_USABLE_SPOT,
        Why.ALL_AWAIT_REVIEW,
    ),
    Doubt.STAIN: (
        Why.NO_DAB,
        Why.PALE,
        Why.OTHER_STAIN,
        Why.STAIN_AT_RIM,
        Why.MEMBRANES_OBSCURED,
        Why.BROWN_GROUND,
        Why.STAIN_OUTSIDE_NUCLEI,
        Why.STAIN_FAILED,
        Why.FEW_POSITIVE,
        Why.ODD_RATE,
        Why.ODD_CONTROL,
        Why.CONTROLS_FAILED,
        Why.NEGATIVE_TONSIL,
    ),
    Doubt.SCORE: (
        Why.CROSSES_CUTOFF,
        Why.CPS_CROSSES_CUTOFF,
        Why.POOLED_CROSSES_CUTOFF,
        Why.UNCERTAIN_SCORE,
        Why.WIDE_INTERVAL,
        Why.UNCOUNTED_STAIN,
        Why.MAY_BE_BENIGN,
        Why.HER2_EQUIVOCAL,
        Why.HER2_CLOSE,
        Why.HER2_RESTS_ON_STAIN,
        Why.HER2_CORES_DIFFER,
        Why.NEEDS_ISH,
        Why.ISH_DISAGREES,
        Why.ISH_UNEXPECTED,
        Why.ISH_DISPUTED,
        Why.NEARLY_ABSENT,
        Why.NEARLY_OVEREXPRESSED,
        Why.FAINTER_THAN_CONTROLS,
        Why.REPLICATES_DISAGREE,
        Why.CPS_DISAGREES,
        Why.PATTERNS_DIFFER,
        Why.STAIN_IN_ONE_PART,  # only at middling scores, and it may be the tumour's own
        Why.PALER_THAN_OTHERS,  # this and the next three refer only a spot that is stained
        Why.CONTROLS_DIFFER,
        Why.COUNTERSTAIN_DIFFERS,
        Why.STRENGTH_DIFFERS,
        Why.STAIN_IN_NUCLEI,  # only a spot that is stained can have it
        Why.STAIN_OUT_OF_RANGE,
        Why.PROMISED_ERRORS,
        Why.MAPPING_FAR_OFF,
        Why.OTHER_DETECTOR,
        Why.OTHER_MARKER,
        Why.NO_SCORE_GIVEN,
        Why.STATUS_OPEN,
        Why.SCORES_CONTRADICT,
    ),
}


@dataclass(frozen=True)
class Reason:
    """A kind of reason, its numbers and names, and for a patient the spot that it is about."""

    why: Why
    values: tuple[int | float | str, ...] = ()
    spot: str = ""


def because(why: Why, *values: float | str) -> Reason:
    """Make a reason."""
    return Reason(why, values)


def refers(reasons: Iterable[Reason]) -> bool:
    """Say whether any of the reasons calls for a pathologist."""
    return any(reason.why not in REMARKS for reason in reasons)


def has_any(reasons: Iterable[Reason], *kinds: Why) -> bool:
    """Say whether any of the reasons is of one of the kinds."""
    return any(reason.why in kinds for reason in reasons)


def gravest_doubt(reasons: Iterable[Reason]) -> Doubt | None:
    """Return what the reasons put in doubt, or None if they are only remarks."""
    kinds = {reason.why for reason in reasons}
    for doubt, of_doubt in REASONS_BY_DOUBT.items():
        if kinds.intersection(of_doubt):
            return doubt
    return None
