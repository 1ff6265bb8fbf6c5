"""The clinical scales, as tables of cuts on percent positive and on DAB density."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arrayscore.errors import InputError

MARKERS = {"er": "ER", "pr": "PR", "ki67": "Ki-67", "p53": "p53"}

MODERATE_DAB, STRONG_DAB = 0.4, 0.6

# Added to a cut whose own value belongs to the level below; far less than one nucleus in a spot.
JUST_OVER = 1e-9


@dataclass(frozen=True)
class Scale:
    """Ordered levels of percent positive. Each cut is the least percent of the next level."""

    levels: tuple[Any, ...]
    cuts: tuple[float, ...]

    def level(self, percent: float) -> Any:
        """Return the level that ``percent`` falls in."""
        return self.levels[int(np.searchsorted(self.cuts, percent, side="right"))]

    def bounds(self, level: Any) -> tuple[float, float]:
        """Return the least and the greatest percent of a level, to three decimals."""
        index = self.levels.index(level)
        low, high = (0, *self.cuts)[index], (*self.cuts, 100 + JUST_OVER)[index]
        return float(np.ceil(low * 1000) / 1000), float(np.ceil(high * 1000) - 1) / 1000


QUICKSCORE_PROPORTION = Scale((1, 2, 3, 4, 5, 6), (5, 20, 40, 60, 80))
ALLRED_PROPORTION = Scale(
    (0, 1, 2, 3, 4, 5), (JUST_OVER, 1, 10 + JUST_OVER, 100 / 3 + JUST_OVER, 200 / 3 + JUST_OVER)
)
IRS_PROPORTION = Scale((0, 1, 2, 3, 4), (JUST_OVER, 10, 50 + JUST_OVER, 80 + JUST_OVER))

_GUIDELINES = {
    "er": Scale(("negative", "low positive", "positive"), (1, 10 + JUST_OVER)),
    "pr": Scale(("negative", "positive"), (1,)),
    "ki67": Scale(("low", "indeterminate", "high"), (5 + JUST_OVER, 30)),
}


def status_scale(marker: str | None, cutoff: float | None = None) -> Scale | None:
    """Return the lab's own cut-off as a scale, else the marker's guideline if it has one."""
    if cutoff is not None:
        return Scale(("low", "high") if marker == "ki67" else ("negative", "positive"), (cutoff,))
    return _GUIDELINES.get(marker or "")


def intensity(dab: ArrayLike) -> NDArray[np.intp]:
    """Grade positive nuclei as weak (1), moderate (2) or strong (3) by DAB density."""
    return np.asarray(1 + np.searchsorted((MODERATE_DAB, STRONG_DAB), dab, side="right"))


def strength(mean_intensity: ArrayLike) -> NDArray[np.intp]:
    """Round the mean intensity of the positive nuclei to a level, halves upwards."""
    return np.asarray(np.floor(np.add(mean_intensity, 0.5)), np.intp)


def clinical_scores(dab_of_positives: ArrayLike, total: int) -> dict[str, float]:
    """Return every score for ``total`` nuclei, given the DAB density of the positive ones."""
    grades = intensity(dab_of_positives)
    percent = 100 * len(grades) / total
    level = int(strength(grades.mean())) if len(grades) else 0
    return {
        "percent_positive": percent,
        "quickscore_proportion": QUICKSCORE_PROPORTION.level(percent),
        "quickscore_strength": level,
        "allred": ALLRED_PROPORTION.level(percent) + level,
        "h_score": 100 * int(grades.sum()) / total,
        "irs": IRS_PROPORTION.level(percent) * level,
    }


def scores_between(
    low: float, high: float, grade: int | None, status: Scale | None
) -> dict[str, Any]:
    """Return the scores that hold for every percent from ``low`` to ``high``, or None."""

    def level(scale: Scale | None) -> Any:
        return scale.level(low) if scale and scale.level(low) == scale.level(high) else None

    allred, irs = level(ALLRED_PROPORTION), level(IRS_PROPORTION)
    known = grade is not None and (grade == 0) == (high == 0)
    return {
        "percent_positive": low if low == high else None,
        "percent_low": low,
        "percent_high": high,
        "quickscore_proportion": level(QUICKSCORE_PROPORTION),
        "quickscore_strength": grade,
        "allred": allred + grade if known and allred is not None else None,
        "irs": irs * grade if known and irs is not None else None,
        "h_score": 0.0 if high == 0 else None,
        "marker_status": level(status),
    }


def marker_key(marker: str | None) -> str | None:
    """Return a marker's usual spelling."""
    key = re.sub(r"[-_ ]", "", marker.lower()) if marker else None
    key = {"pgr": "pr", "mib1": "ki67", "tp53": "p53"}.get(key or "", key)
    if key is not None and key not in MARKERS:
        raise InputError(
            f"--marker: {marker!r} is not known; give one of {', '.join(MARKERS)}, or leave it out"
        )
    return key
