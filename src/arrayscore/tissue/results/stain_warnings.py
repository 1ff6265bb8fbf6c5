"""Noticing a slide whose stain has failed, or is unlike that of its marker's other slides."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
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


def stain_warnings(slides: Mapping[int, Stained], marker: Marker) -> dict[int, Reason]:
    """Return a warning for each suspect one among a marker's slides, by slide."""
    calls = {slide_id: _calls(spots) for slide_id, spots in slides.items()}
    controls = {slide_id: _controls(spots) for slide_id, spots in slides.items()}
    shares = {
        slide_id: sum(positive) / len(positive)
        for slide_id, positive in calls.items()
        if len(positive) >= MIN_SPOTS
    }
    warnings = {}
    for slide_id in slides:
        # Slides with no marker need not have the same stain.
        others = [other for other in slides if other != slide_id] if marker.key else []
        other_shares = [shares[other] for other in others if other in shares]
        warning = _odd_rate(calls[slide_id], other_shares, marker)
        if not warning:
            other_controls = [controls[other] for other in others]
            warning = _odd_control(controls[slide_id], other_controls, marker)
        if warning:
            warnings[slide_id] = warning
    return warnings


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
            name = plain(spot.core.core).rstrip("_0123456789")
            percents[name].append(machine.percent_positive_all_nuclei)
    return {name: median(values) for name, values in percents.items()}


def _odd_rate(calls: list[bool], other_shares: list[float], marker: Marker) -> Reason | None:
    total = len(calls)
    if total < MIN_SPOTS:
        return None
    count = sum(calls)
    if other_shares:
        share = count / total
        usual = min(max(median(other_shares), USUAL_SHARES[0]), USUAL_SHARES[1])
        too_few = share < usual / 2 and bdtr(count, total, usual) < UNLIKELY_LOW
        too_many = share > usual + FAR_MORE and bdtr(count - 1, total, usual) > 1 - UNLIKELY_HIGH
        # Of two slides that differ, suspect the paler.
        if too_few or (too_many and len(other_shares) > 1):
            return because(Why.ODD_RATE, count, total, median(other_shares), marker.label)
    if marker.rarely_negative and count <= RARE * total:
        return because(Why.FEW_POSITIVE, count, total)
    return None


def _odd_control(
    controls: dict[str, float], other_controls: list[dict[str, float]], marker: Marker
) -> Reason | None:
    for name, percent in controls.items():
        elsewhere = [other[name] for other in other_controls if name in other]
        usual = median(elsewhere) if elsewhere else percent
        too_pale = usual >= POSITIVE_CONTROL and percent < usual / 4
        too_brown = percent > usual + 100 * FAR_MORE and len(elsewhere) > 1
        if too_pale or too_brown:
            return because(Why.ODD_CONTROL, name, percent, usual)
        if marker.stains_tonsil and name == "tonsil" and percent < POSITIVE:
            return because(Why.NEGATIVE_TONSIL)
    return None
