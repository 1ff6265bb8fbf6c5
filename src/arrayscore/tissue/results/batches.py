"""Comparing each slide's counterstain, controls and patients' stain with its marker's others."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import exp, log, sqrt
from statistics import fmean, median, median_high, stdev

from scipy.special import stdtr

from arrayscore.tissue.results.counterstains import LEAST_SHARE
from arrayscore.tissue.results.stain_warnings import MIN_SPOTS, Stained, control_name
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.reasons import FAULTS, Reason, Why, because, has_any
from arrayscore.tissue.score.stain_levels import StainLevels, Strength

# These limits are set by judgement.
STRENGTH_MATTERS = 10  # the percent positive under which it moves an H-score by 20 at most
FEWEST_PATIENTS = 3  # stained spots, from which a slide's strength is taken
LEAST_SPREAD = 0.1  # no two patients' stains are taken to be more alike than this
UNLIKELY = 0.05  # the chance that a slide's patients differ so far in one direction by themselves
SAME_STAIN = 0.87  # a stain that keeps this share has not followed its counterstain


@dataclass(frozen=True)
class Comparison:
    """A slide's densities as multiples of the usual ones. None could not be compared.

    Attributes:
        patients_spots: How many stained spots ``patients`` is of.
        patients_chance: That they would lie so far to that side by themselves.
        with_model: The usual ones are those of the slides that its model was made on.
    """

    counterstain: float | None = None
    controls: float | None = None
    patients: float | None = None
    patients_spots: int = 0
    patients_chance: float = 1
    with_model: bool = False

    @property
    def patients_differ(self) -> bool:
        """Whether the patients' stain is far off, and by more than their own variety explains."""
        return is_far(self.patients) and self.patients_chance < UNLIKELY

    @property
    def may_differ(self) -> bool:
        """Whether the patients' stain is far off, but they are too few or too varied to tell."""
        return self.controls is None and is_far(self.patients) and not self.doubt

    @property
    def doubt(self) -> Reason | None:
        """Why its scores may rest on another strength of stain. Controls have the last word."""
        beside = "model" if self.with_model else "study"
        if self.controls is not None:
            is_off = is_far(self.controls)
            return because(Why.CONTROLS_DIFFER, self.controls, beside) if is_off else None
        if self.counterstain and is_far(self.counterstain) and self._stain_may_follow:
            return because(Why.COUNTERSTAIN_DIFFERS, self.counterstain, beside)
        if self.patients and self.patients_differ:
            return because(Why.STRENGTH_DIFFERS, self.patients, beside)
        return None

    @property
    def _stain_may_follow(self) -> bool:
        """A light counterstain by itself changes no score."""
        if not self.patients or not self.counterstain or self.patients_spots < MIN_SPOTS:
            return True
        if self.counterstain < 1:
            return self.patients < SAME_STAIN
        return self.patients > 1 / SAME_STAIN


def is_far(ratio: float | None) -> bool:
    """Say whether a multiple of the usual density is too low or too high."""
    return ratio is not None and not LEAST_SHARE <= ratio <= 1 / LEAST_SHARE


def rests_on_strength(answer: Answer, marker: Marker) -> bool:
    """Say whether the strength of a spot's stain can decide any of its scores.

    Under a threshold it always can, since that says which cells are positive at all.
    """
    percent = answer.scores.percent_positive
    if percent is None:
        return False
    return percent >= STRENGTH_MATTERS or bool(marker.thresholds.positive)


def compare(
    slides: Mapping[int, Stained],
    of_model: StainLevels | None = None,
    misplaced: Collection[int] = (),
) -> dict[int, Comparison]:
    """Compare one marker's slides with those of its model, or else with each other.

    The controls of the ``misplaced`` ones are left out, since they may be other cores.
    """
    has_model = of_model is not None and of_model != StainLevels()
    if len(slides) < 2 and not has_model:
        return {}
    levels = _levels_by_slide(slides, misplaced)
    usual = of_model if of_model and has_model else _usual(levels, slides)
    return {
        slide_id: _compared(of_slide, usual, with_model=has_model)
        for slide_id, of_slide in levels.items()
    }


def usual_levels(slides: Mapping[int, Stained], misplaced: Collection[int] = ()) -> StainLevels:
    """Return the densities that are usual among one marker's slides."""
    return _usual(_levels_by_slide(slides, misplaced), slides)


def _levels_by_slide(
    slides: Mapping[int, Stained], misplaced: Collection[int]
) -> dict[int, StainLevels]:
    return {
        slide_id: _levels(spots, has_controls=slide_id not in misplaced)
        for slide_id, spots in slides.items()
    }


def _levels(spots: Stained, *, has_controls: bool) -> StainLevels:
    counterstains = []
    of_patients = []
    of_controls = defaultdict(list)
    for spot, machine in spots:
        if machine.counterstain:
            counterstains.append(machine.counterstain)
        if not machine.strength or has_any(machine.answer.reasons, *FAULTS):
            continue
        if spot.core.role != "control":
            of_patients.append(log(machine.strength))
        elif has_controls:
            of_controls[control_name(spot)].append(machine.strength)
    patients = None
    if len(of_patients) >= FEWEST_PATIENTS:
        patients = Strength(exp(fmean(of_patients)), stdev(of_patients), len(of_patients))
    return StainLevels(
        counterstain=median(counterstains) if counterstains else None,
        controls={name: median(densities) for name, densities in of_controls.items()},
        patients=patients,
    )


def _usual(levels: Mapping[int, StainLevels], slides: Mapping[int, Stained]) -> StainLevels:
    """Take the middle slide's. Of two that differ, the paler is the suspect."""
    counterstains = []
    strengths = []
    of_controls = defaultdict(list)
    for slide_id, of_slide in levels.items():
        if of_slide.counterstain:
            counterstains.append((of_slide.counterstain, len(slides[slide_id])))
        if of_slide.patients:
            strengths.append(of_slide.patients)
        for name, density in of_slide.controls.items():
            of_controls[name].append(density)
    patients = None
    if strengths:
        patients = Strength(
            density=_middle([(strength.density, strength.spots) for strength in strengths]),
            spread=_pooled_spread(strengths),
            spots=sum(strength.spots for strength in strengths),
        )
    return StainLevels(
        counterstain=_middle(counterstains) if counterstains else None,
        # Two pale slides must not vouch for each other by a control that the rest lack.
        controls={
            name: median_high(densities)
            for name, densities in of_controls.items()
            if len(densities) > len(levels) / 2
        },
        patients=patients,
    )


def _middle(densities: Sequence[tuple[float, int]]) -> float:
    """Each comes with its number of spots. Slides of a few have no say beside larger ones."""
    of_large = [density for density, spots in densities if spots >= MIN_SPOTS]
    return median_high(of_large or [density for density, _ in densities])


def _pooled_spread(strengths: Sequence[Strength]) -> float:
    squares = sum((strength.spots - 1) * strength.spread**2 for strength in strengths)
    return sqrt(squares / sum(strength.spots - 1 for strength in strengths))


def _compared(slide: StainLevels, usual: StainLevels, *, with_model: bool) -> Comparison:
    counterstain = None
    if slide.counterstain and usual.counterstain:
        counterstain = slide.counterstain / usual.counterstain
    shared = slide.controls.keys() & usual.controls.keys()
    ratios = [slide.controls[name] / usual.controls[name] for name in shared]
    controls = median(ratios) if ratios else None

    others = usual.patients.spots if usual.patients else 0
    if slide.patients and not with_model:
        others -= slide.patients.spots
    if not slide.patients or not usual.patients or not others:
        return Comparison(counterstain=counterstain, controls=controls, with_model=with_model)
    spread = usual.patients.spread
    if with_model:
        spread = _pooled_spread([slide.patients, usual.patients])
    ratio = slide.patients.density / usual.patients.density
    spots = slide.patients.spots
    error = max(spread, LEAST_SPREAD) * sqrt(1 / spots + 1 / others)
    return Comparison(
        counterstain=counterstain,
        controls=controls,
        patients=ratio,
        patients_spots=spots,
        patients_chance=float(stdtr(spots + others - 2, -abs(log(ratio)) / error)),
        with_model=with_model,
    )
