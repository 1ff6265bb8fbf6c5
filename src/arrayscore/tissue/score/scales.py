"""The clinical scales, as tables of cuts on percent positive and on DAB density."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The optical densities of DAB from which a positive nucleus is moderate, and strong.
MODERATE_DAB = 0.4
STRONG_DAB = 0.6
USUAL_CUTS = (MODERATE_DAB, STRONG_DAB)

# Added to a cut whose own value belongs to the level below; far less than one nucleus in a spot.
JUST_OVER = 1e-9


@dataclass(frozen=True)
class Scale:
    """Ordered levels of percent positive. Each cut is the least percent of the next level."""

    levels: tuple[Any, ...]
    cuts: tuple[float, ...]

    def level(self, percent: float) -> Any:
        """Return the level that ``percent`` falls in."""
        return self.levels[bisect_right(self.cuts, percent)]

    def bounds(self, level: Any) -> tuple[float, float]:
        """Return the least and the greatest percent of a level, to three decimals."""
        index = self.levels.index(level)
        edges = (0, *self.cuts, 100 + JUST_OVER)
        return ceil(edges[index] * 1000) / 1000, (ceil(edges[index + 1] * 1000) - 1) / 1000


QUICKSCORE_PROPORTION = Scale((1, 2, 3, 4, 5, 6), (5, 20, 40, 60, 80))
ALLRED_PROPORTION = Scale(
    (0, 1, 2, 3, 4, 5), (JUST_OVER, 1, 10 + JUST_OVER, 100 / 3 + JUST_OVER, 200 / 3 + JUST_OVER)
)
IRS_PROPORTION = Scale((0, 1, 2, 3, 4), (JUST_OVER, 10, 50 + JUST_OVER, 80 + JUST_OVER))


@dataclass(frozen=True)
class Scores:
    """Every score of a spot or a patient. One that does not exist is None."""

    epithelial_nuclei: int | None = None
    percent_positive: float | None = None
    percent_low: float | None = None
    percent_high: float | None = None
    quickscore_proportion: int | None = None
    quickscore_strength: int | None = None
    allred: int | None = None
    h_score: float | None = None
    irs: int | None = None
    marker_status: str | None = None
    positive_nuclei: int | None = None
    mean_intensity: float | None = None
    mapped: tuple[str, ...] = ()  # the Quickscore's parts that do not follow from the counts
    allred_given: bool = False  # by a reader
    her2_score: int | None = None
    her2_ultralow: str | None = None  # whether a 0 is 0+: yes or no
    her2_category: str | None = None  # of a negative status
    ish: str | None = None  # amplified or not amplified
    cps: float | None = None
    cps_low: float | None = None
    cps_high: float | None = None
    p53_pattern: str | None = None
    loss_pattern: str | None = None  # retained or lost
    hot_spot_percent: float | None = None
    positive_per_mm2: float | None = None
    tumour_per_mm2: float | None = None
    stroma_per_mm2: float | None = None
    tumour_mm2: float | None = None
    stroma_mm2: float | None = None
    inner_margin_per_mm2: float | None = None
    outer_margin_per_mm2: float | None = None
    inner_margin_mm2: float | None = None
    outer_margin_mm2: float | None = None
    nearest_immune_um: float | None = None
    nest_cells: int | None = None  # the tumour cells from which that distance was taken

    @property
    def interval(self) -> tuple[float, float]:
        """The least and the greatest percent positive."""
        high = 100.0 if self.percent_high is None else self.percent_high
        return self.percent_low or 0.0, high

    @property
    def cps_interval(self) -> tuple[float, float]:
        """The least and the greatest combined positive score."""
        return self.cps_as_percent.interval

    @property
    def cps_as_percent(self) -> "Scores":
        """The combined positive score in the place of the percent, since they are pooled alike."""
        return Scores(
            percent_positive=self.cps,
            percent_low=self.cps_low,
            percent_high=self.cps_high,
            marker_status=self.marker_status,
        )

    @property
    def middle(self) -> float:
        """The percent positive, or else the middle of its interval."""
        return sum(self.interval) / 2 if self.percent_positive is None else self.percent_positive

    def having(self, values: Mapping[str, Any]) -> "Scores":
        """Return a copy with some scores changed, by name."""
        if not values:
            return self
        assert values.keys() <= vars(self).keys()
        # A frozen record is slow to make field by field, and each patient needs several.
        changed = object.__new__(Scores)
        vars(changed).update(vars(self), **values)
        return changed

    def rounded(self) -> "Scores":
        """Return a copy to three decimals."""
        numbers = {name: value for name, value in vars(self).items() if isinstance(value, float)}
        return self.having({name: round(value, 3) for name, value in numbers.items()})


# The columns of the scores that follow from a percent and a strength, in the order of the tables.
SHOWN = (
    "percent_positive",
    "percent_low",
    "percent_high",
    "quickscore_proportion",
    "quickscore_strength",
    "allred",
    "h_score",
    "irs",
    "marker_status",
)


def intensity(dab: ArrayLike, cuts: tuple[float, float] = USUAL_CUTS) -> NDArray[np.intp]:
    """Grade positive nuclei as weak (1), moderate (2) or strong (3) by DAB density."""
    return np.asarray(1 + np.searchsorted(cuts, dab, side="right"))


def strength(mean_intensity: ArrayLike) -> NDArray[np.intp]:
    """Round the mean intensity of the positive nuclei to a level, halves upwards."""
    return np.asarray(np.floor(np.add(mean_intensity, 0.5)), np.intp)


def clinical_scores(
    dab_of_positives: ArrayLike,
    total: int,
    status: Scale | None = None,
    cuts: tuple[float, float] = USUAL_CUTS,
) -> Scores:
    """Return every score for ``total`` nuclei, given the DAB density of the positive ones."""
    grades = intensity(dab_of_positives, cuts)
    percent = 100 * len(grades) / total
    mean = float(grades.mean()) if len(grades) else 0.0
    return replace(
        scores_between(percent, percent, int(strength(mean)), status),
        epithelial_nuclei=total,
        positive_nuclei=len(grades),
        mean_intensity=mean,
        h_score=100 * int(grades.sum()) / total,
    )


def scores_between(low: float, high: float, grade: int | None, status: Scale | None) -> Scores:
    """Return the scores that hold for every percent from ``low`` to ``high``."""

    def level(scale: Scale | None) -> Any:
        if scale is None:
            return None
        lowest = scale.level(low)
        return lowest if lowest == scale.level(high) else None

    allred = level(ALLRED_PROPORTION)
    irs = level(IRS_PROPORTION)
    # Both add the strength, which must agree with the percent on whether there is any stain.
    known = grade is not None and (grade == 0) == (high == 0)
    return Scores(
        percent_positive=low if low == high else None,
        percent_low=low,
        percent_high=high,
        quickscore_proportion=level(QUICKSCORE_PROPORTION),
        quickscore_strength=grade,
        allred=allred + grade if known and allred is not None else None,
        irs=irs * grade if known and irs is not None else None,
        h_score=0.0 if high == 0 else None,
        marker_status=level(status),
    )
