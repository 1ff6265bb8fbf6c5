"""What can be compared: a spot's class, its status, its patient's status, and its scores."""

from arrayscore.tissue.score import kinds
from arrayscore.tissue.score.kinds import KINDS, STATUS, ScoreKind
from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.score.statuses import cut_named_in
from arrayscore.tissue.study.log import CLASS

PATIENT_STATUS = "patient_status"
# Every marker's statuses in one order, since a table need not say which cut-offs it used.
STATUSES = (
    *("negative", "low", "low positive", "indeterminate", "equivocal", "positive", "high"),
    *(kinds.WILD_TYPE, kinds.NULL, kinds.OVEREXPRESSED, kinds.RETAINED, kinds.LOST),
)


def _is_comparable(kind: ScoreKind) -> bool:
    """A reader can give it to a spot, and the tables have a column for it."""
    return kind.can_be_given and kind.belongs_to == "spot" and kind.has_column


def _of_form(form: str) -> tuple[str, ...]:
    return tuple(name for name, kind in KINDS.items() if kind.form == form and _is_comparable(kind))


ORDINAL = _of_form("levels")
CONTINUOUS = _of_form("number")
NUMERIC = (*ORDINAL, *CONTINUOUS)
COMPARED = (CLASS, STATUS.name, PATIENT_STATUS, *NUMERIC)  # in the order of the report


def status_rank(status: str) -> float:
    """Return a status's place from lowest to highest. Other words come before them all."""
    if cut := cut_named_in(status):
        return len(STATUSES) + cut
    return STATUSES.index(status) if status in STATUSES else -1


def score_title(marker_key: str | None, score: str) -> str:
    """Return a heading such as "ER percent positive"."""
    words = score.removeprefix(f"{marker_key}_").replace("_", " ").replace("h score", "H-score")
    words = words.replace(kinds.CPS.name, kinds.CPS.short)
    if marker_key:
        return f"{marker_of(marker_key).label} {words}"
    return words[0].upper() + words[1:]
