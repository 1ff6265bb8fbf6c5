"""Noticing a slide whose stain has failed, or is unlike that of its marker's other slides."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import median

from scipy.special import bdtr

from arrayscore.files.rows import plain
from arrayscore.tissue.grid.cores import Core
from arrayscore.tissue.score.assessment import Assessment
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.reasons import Reason, Why, because

MIN_SPOTS = 6

Stained = Sequence[tuple[Core, Assessment]]  # the spots of one slide, as the machine saw them


def stain_warnings(slides: Mapping[int, Stained], marker: Marker) -> dict[int, Reason]:
    """Return a warning for each suspect one among a marker's slides."""
    calls = {key: _calls(own) for key, own in slides.items()}
    controls = {key: _controls(own) for key, own in slides.items()}
    warnings = {}
    for key in slides:
        others = [other for other in slides if other != key and marker.key]
        found = _odd_rate(calls[key], [calls[other] for other in others], marker)
        if found := found or _odd_control(controls[key], [controls[k] for k in others], marker):
            warnings[key] = found
    return warnings


def _calls(spots: Stained) -> list[bool]:
    percents = [own.answer.scores.percent_positive for core, own in spots if core.role != "control"]
    return [percent >= 1 for percent in percents if percent is not None]


def _controls(spots: Stained) -> dict[str, float]:
    """Over all nuclei, since a tonsil's are mostly not epithelial."""
    found = defaultdict(list)
    for core, own in spots:
        if core.role == "control" and own.percent_positive_all_nuclei is not None:
            found[plain(core.core).rstrip("_0123456789")].append(own.percent_positive_all_nuclei)
    return {name: median(values) for name, values in found.items()}


def _odd_rate(own: list[bool], others: list[list[bool]], marker: Marker) -> Reason | None:
    if len(own) < MIN_SPOTS:
        return None
    count, rates = sum(own), [sum(o) / len(o) for o in others if len(o) >= MIN_SPOTS]
    if rates:
        usual = min(max(median(rates), 0.05), 0.95)
        low = count / len(own) < usual / 2 and bdtr(count, len(own), usual) < 0.01
        high = count / len(own) > usual + 0.4 and bdtr(count - 1, len(own), usual) > 0.999
        if low or (high and len(rates) > 1):  # of two slides that differ, suspect the paler
            return because(Why.ODD_RATE, count, len(own), median(rates), marker.label)
    few = marker.rarely_negative and count <= 0.1 * len(own)
    return because(Why.FEW_POSITIVE, count, len(own)) if few else None


def _odd_control(
    own: dict[str, float], others: list[dict[str, float]], marker: Marker
) -> Reason | None:
    for name, percent in own.items():
        elsewhere = [controls[name] for controls in others if name in controls]
        usual = median(elsewhere) if elsewhere else percent
        if (usual >= 10 and percent < usual / 4) or (percent > usual + 40 and len(elsewhere) > 1):
            return because(Why.ODD_CONTROL, name, percent, usual)
        if marker.stains_tonsil and name == "tonsil" and percent < 1:
            return because(Why.NEGATIVE_TONSIL)
    return None
