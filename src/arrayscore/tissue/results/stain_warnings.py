"""Noticing a slide whose stain has failed, or is unlike that of its marker's other slides."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from scipy.special import bdtr

from arrayscore.files.rows import plain
from arrayscore.tissue.score.assessment import Assessment
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.reasons import Reason, Why, because
from arrayscore.tissue.study.records import Spot

MIN_SPOTS = 6  # a share of fewer says nothing
POSITIVE = 1  # the percent from which a spot counts as positive here, whatever its marker
USUAL_SHARES = (0.05, 0.95)  # no marker is taken to be always negative, or always positive
FAR_MORE = 0.4  # a share of the spots, or of a control's cells, above the usual one
UNLIKELY_LOW = 0.01  # the binomial chance of so few positive spots
UNLIKELY_HIGH = 0.001  # and of so many
RARE = 0.1  # the share of positive spots that a marker which is rarely negative exceeds
POSITIVE_CONTROL = 10  # percent

Stained = Sequence[tuple[Spot, Assessment]]  # the spots of one slide, as the machine saw them


@dataclass(frozen=True)
class _Others:
    """The median of some figure over a marker's other slides, and how many have that figure."""

    usual: float
    count: int


class _Yardstick:
    """A figure of several slides, with which each slide is compared, leaving its own out."""

    def __init__(self, by_slide: Mapping[int, float]) -> None:
        self._by_slide = by_slide
        self._sorted = sorted(by_slide.values())

    def beside(self, slide_id: int) -> _Others | None:
        values = self._sorted
        if slide_id in self._by_slide:
            values = values.copy()
            del values[bisect_left(values, self._by_slide[slide_id])]
        if not values:
            return None
        middle = values[(len(values) - 1) // 2 : len(values) // 2 + 1]
        return _Others(usual=median(middle), count=len(values))


def stain_warnings(
    slides: Mapping[int, Stained], marker: Marker, misplaced: Collection[int] = ()
) -> dict[int, Reason]:
    """Return a warning for each suspect one among a marker's slides, by slide.

    No slide is compared with the ``misplaced`` ones, whose cores may not be what the map says.
    """
    calls = {slide_id: _calls(spots) for slide_id, spots in slides.items()}
    controls = {slide_id: _controls(spots) for slide_id, spots in slides.items()}
    shares = {}
    percents_by_control: dict[str, dict[int, float]] = defaultdict(dict)
    for slide_id in slides:
        if slide_id in misplaced or not marker.key:  # with no marker, their stains may differ
            continue
        if len(calls[slide_id]) >= MIN_SPOTS:
            shares[slide_id] = sum(calls[slide_id]) / len(calls[slide_id])
        for name, percent in controls[slide_id].items():
            percents_by_control[name][slide_id] = percent
    of_shares = _Yardstick(shares)
    of_controls = {name: _Yardstick(percents) for name, percents in percents_by_control.items()}

    warnings = {}
    for slide_id in slides:
        warning = _odd_rate(calls[slide_id], of_shares.beside(slide_id), marker)
        for name, percent in controls[slide_id].items():
            others = of_controls[name].beside(slide_id) if name in of_controls else None
            warning = warning or _odd_control(name, percent, others, marker)
        if warning:
            warnings[slide_id] = warning
    return warnings


def control_name(spot: Spot) -> str:
    """Return what one control tissue is called on any slide, whatever its cores' numbers."""
    return plain(spot.core.core).rstrip("_0123456789")


def _calls(spots: Stained) -> list[bool]:
    """Say of each scored spot, controls apart, whether it is positive."""
    calls = []
    for spot, machine in spots:
        percent = machine.answer.scores.percent_positive
        if spot.core.role != "control" and percent is not None:
            calls.append(percent >= POSITIVE)
    return calls


def _controls(spots: Stained) -> dict[str, float]:
    """Return each control's percent, over all nuclei since a tonsil's are mostly not epithelial."""
    percents = defaultdict(list)
    for spot, machine in spots:
        if spot.core.role == "control" and machine.percent_positive_all_nuclei is not None:
            percents[control_name(spot)].append(machine.percent_positive_all_nuclei)
    return {name: median(values) for name, values in percents.items()}


def _odd_rate(calls: list[bool], others: _Others | None, marker: Marker) -> Reason | None:
    total = len(calls)
    if total < MIN_SPOTS:
        return None
    count = sum(calls)
    if others:
        share = count / total
        usual = min(max(others.usual, USUAL_SHARES[0]), USUAL_SHARES[1])
        too_few = share < usual / 2 and bdtr(count, total, usual) < UNLIKELY_LOW
        too_many = share > usual + FAR_MORE and bdtr(count - 1, total, usual) > 1 - UNLIKELY_HIGH
        # Of two slides that differ, suspect the paler.
        if too_few or (too_many and others.count > 1):
            return because(Why.ODD_RATE, count, total, others.usual, marker.label)
    if marker.rarely_negative and count <= RARE * total:
        return because(Why.FEW_POSITIVE, count, total)
    return None


def _odd_control(
    name: str, percent: float, others: _Others | None, marker: Marker
) -> Reason | None:
    if others:
        too_pale = others.usual >= POSITIVE_CONTROL and percent < others.usual / 4
        too_brown = percent > others.usual + 100 * FAR_MORE and others.count > 1
        if too_pale or too_brown:
            return because(Why.ODD_CONTROL, name, percent, others.usual)
    if marker.stains_tonsil and name == "tonsil" and percent < POSITIVE:
        return because(Why.NEGATIVE_TONSIL)
    return None
