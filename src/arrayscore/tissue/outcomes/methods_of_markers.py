"""What ``methods.md`` says of each marker: its cells, its thresholds and its cut-offs."""

from collections.abc import Iterator, Sequence

from arrayscore.tissue.changes.lessons import Lessons
from arrayscore.tissue.outcomes.groups import Groups, status_rules
from arrayscore.tissue.outcomes.references import GUIDELINES, RULE_SETS
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.kinds import CPS, HER2_SCORE, P53_PATTERN
from arrayscore.tissue.score.markers import USUAL_THRESHOLDS, Marker, Thresholds
from arrayscore.tissue.score.patterns import DIFFUSE, absent_under

_STAINED_PARTS = {"nuclear": "nuclei", "cytoplasm": "cytoplasm", "membrane": "membranes"}
_OTHER_CELLS = {"other": "non-epithelial cells", "all": "all cells"}
_ISH_RULE = (
    "A score of 3+ or an amplified in situ hybridisation (ISH) result was positive. Otherwise 0, "
    "1+ or an ISH result that was not amplified was negative, and 2+ without ISH was equivocal."
)


def of_marker(
    results: Results, lessons: Lessons, key: str, marker: Marker, *, was_fitted: bool
) -> Iterator[str]:
    """Yield the sentences on how a study's marker was scored.

    ``was_fitted`` says that its thresholds are still those that a calibration set.
    """
    spots = [result for result in results.spots.values() if (result.marker_name or "") == key]
    used = [result for result in spots if not result.excluded_because]
    yield _of_cells(marker, used, lessons)
    yield from _of_thresholds(marker, spots, was_fitted=was_fitted)
    yield from _of_batches(results, marker, spots)
    if marker.reader_fit:
        yield (
            "The 95% intervals that decided referral were fitted by cross-conformal prediction to "
            f"blinded scores of {marker.reader_fit.spots} spots."
        )
    yield from _of_statuses(marker)
    if marker.headline.combined == "highest":
        yield "Each patient took the highest core."


def of_table_statuses(marker: Marker, groups: Groups, *, are_given: bool) -> Iterator[str]:
    """Yield the sentences on where the statuses of a table of scores came from."""
    if groups.is_median_split or not groups.rules:
        return
    if are_given or marker.headline.form == "words":
        statuses = [f"{name} ({span})" if span else name for name, span in groups.rules.items()]
        yield f"The table gave the status of {_label(marker)}: {', '.join(statuses)}."
    else:
        yield from _of_statuses(marker)


def _label(marker: Marker) -> str:
    return marker.label or "the stain"


def _of_cells(marker: Marker, used: Sequence[SpotResult], lessons: Lessons) -> str:
    """Untaught, the software finds epithelium, and cannot tell whether that is tumour."""
    start = f"{marker.label or 'The stain'} was read in the {_STAINED_PARTS[marker.stain]} of"
    if marker.cells != "tumour":
        return f"{start} {_OTHER_CELLS[marker.cells]}."
    known = sum(
        result.replicate.confirmed_tumour or lessons.weights(result.spot) is not None
        for result in used
    )
    if used and known == len(used):
        return f"{start} tumour cells, as a reader had taught or confirmed them."
    if known:
        return (
            f"{start} epithelial cells, which a reader had taught or confirmed as tumour on "
            f"{known} of {len(used)} spots."
        )
    return f"{start} epithelial cells; benign and malignant epithelium were not told apart."


def _of_thresholds(
    marker: Marker, spots: Sequence[SpotResult], *, was_fitted: bool
) -> Iterator[str]:
    chromogens = {result.spot.run.chromogen for result in spots}
    names = [name for key, name in (("dab", "DAB"), ("red", "red chromogen")) if key in chromogens]
    if was_fitted:
        source = "calibrated against a reader's scores"
    elif marker.thresholds == USUAL_THRESHOLDS[marker.stain] and not marker.is_calibrated:
        source = "the software's defaults"
    else:
        source = "set for this laboratory's stain"
    yield (
        f"The thresholds of {' or '.join(names)} optical density were {source}: cells were "
        f"{_thresholds(marker.thresholds)}."
    )
    for slide, of_slide in {result.slide: result.marker for result in spots}.items():
        if of_slide.controls.gain != 1:
            gain = of_slide.controls.gain
            yield f"On the slide {slide}, its controls corrected the densities {gain:.2f}-fold."
        if of_slide.thresholds != marker.thresholds:
            yield f"On the slide {slide}, cells were {_thresholds(of_slide.thresholds)}."


def _of_batches(results: Results, marker: Marker, spots: Sequence[SpotResult]) -> Iterator[str]:
    if results.contents.marker_protocol(marker.key):
        yield "The protocol of an earlier study was applied, with the settings given here."
    slide_ids = [
        slide_id
        for slide_id in dict.fromkeys(result.spot.slide_id for result in spots)
        if slide_id in results.batches
    ]
    if not slide_ids:
        return
    with_model = results.batches[slide_ids[0]].with_model
    usual = "that study's slides" if with_model else "the marker's other slides"
    yield f"Each slide's densities were compared with those of {usual}."
    for slide_id in slide_ids:
        slide = results.slide_names[slide_id]
        correction = results.contents.correction(slide_id)
        if correction and correction.gain != 1:
            yield (
                f"Those of the slide {slide} were multiplied by {correction.gain:g}, to match its "
                f"{correction.basis}."
            )
        was_accepted = correction is not None and correction.basis == "accepted"
        if slide_id in results.batch_doubts or was_accepted:
            yield f"The slide {slide} differed in density, and that was not corrected."


def _thresholds(thresholds: Thresholds) -> str:
    lowest = f"from {thresholds.positive:g}" if thresholds.positive else "as the network judged"
    return (
        f"positive {lowest}, moderate from {thresholds.moderate:g} and strong from "
        f"{thresholds.strong:g}"
    )


def _of_statuses(marker: Marker) -> Iterator[str]:
    source = ""
    if marker.key in GUIDELINES and not marker.cutoffs:
        source = f" ({RULE_SETS.get(marker.rules) or GUIDELINES[marker.key]})"
    headline = marker.headline
    if headline.name == HER2_SCORE.name:
        yield f"{marker.label} was scored from 0 to 3+{source}. {_ISH_RULE}"
    elif headline.form == "words":
        text = (
            f"{marker.label} was read as {' or '.join(marker.statuses)}. It was absent under "
            f"{absent_under(headline):g}% positive, where other cells were stained"
        )
        if headline.name == P53_PATTERN.name:
            text += f", and overexpressed from {DIFFUSE:g}% of darkly stained nuclei"
        yield f"{text}."
    elif rules := status_rules(marker):
        groups = [
            rule if name[-1].isdigit() else f"{name} at {rule}" for name, rule in rules.items()
        ]
        *first, last = groups
        yield f"The status of {_label(marker)} was {', '.join(first)} and {last}{source}."
    if headline.name == CPS.name:
        yield (
            "The combined positive score (CPS) is the number of stained epithelial and immune "
            "cells for every 100 epithelial cells, up to 100."
        )
