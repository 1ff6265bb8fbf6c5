"""Bringing slides in line with their marker's others, by their controls or their counterstain."""

from dataclasses import replace

from arrayscore.errors import Code, InputError, Message
from arrayscore.tissue.changes.change import Change, propose
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.markers import settings_of
from arrayscore.tissue.inputs.marker_options import slides_named
from arrayscore.tissue.measure import counterstain
from arrayscore.tissue.results.batches import Comparison, is_far
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.stain_warnings import MIN_SPOTS
from arrayscore.tissue.score import controls
from arrayscore.tissue.score.markers import marker_key
from arrayscore.tissue.score.stain_levels import StainCorrection
from arrayscore.tissue.study.history import Kind, NewEvent
from arrayscore.tissue.study.log import Sitting

WAYS = ("controls", "counterstain", "accepting", "none")
LEAST_CHANGE = 0.02  # of a slide's densities, under which it is left alone


class Problem(Code):
    """Why a slide's stain is not corrected."""

    UNKNOWN_WAY = "<by>: {given!r} is not known; give one of {ways}"
    NO_SUCH_MARKER = "<marker>: no such slide is stained for {marker}; see <tissue batches>"
    NONE_DIFFERS = (
        "No slide differs from its marker's others, so none is corrected; to correct one all the "
        "same, name it with <slide>"
    )
    NOT_COMPARED = "{slide}: its marker has no other slide, and no model, to compare it with"
    SET_BY_ITS_CONTROLS = (
        "{slide}: its controls of known score have set its thresholds already, and it is not "
        "corrected twice"
    )
    NO_SHARED_CONTROL = (
        "{slide}: has no stained control that most of its marker's slides have too; name the "
        "controls alike in the maps, or give the slide its own thresholds"
    )
    NO_COUNTERSTAIN = (
        "{slide}: has too few unstained nuclei to measure its counterstain; correct it by controls"
    )
    NOT_ONLY_THE_SCANNER = (
        "{slide}: its counterstain has {counterstain:.0%} of the usual density, but its stain has "
        "{stain:.0%}, so more than the scanner differs; correct it by controls, or give it its own "
        "thresholds"
    )
    TOO_FAR_OFF = (
        "{slide}: has {ratio:.0%} of the usual density, which is too far off to correct; stain or "
        "scan it again"
    )


class Notice(Code):
    """What a correction does."""

    CORRECTED = "{slide}: its densities are multiplied by {gain:g}, by its {basis}"
    ACCEPTED = "{slide}: its difference is accepted as the tissue's own, and nothing is corrected"
    UNCORRECTED = "{slide}: its densities are as they were measured"
    ONLY_IF_THE_SCANNER = (
        "This correction is right only if the slides were stained alike and scanned differently. "
        "A paler haematoxylin says nothing of the marker's stain"
    )
    CALLS_STAY = (
        "Nuclei that were too faint to be seen as stained stay negative, so percent positive is "
        "not corrected"
    )
    STILL_DIFFERS = "{slide}: still differs, and its scores stay referred"


def propose_by_name(
    live: LiveStudy, sitting: Sitting, way: str, marker: str | None, slide: str | None
) -> Change:
    """Propose to correct a named slide, or all of a marker or of the study that differ.

    Where ``way`` is "none" and no slide is named, it is all that have a correction.
    """
    _check_way(way)
    results = live.results
    slide_ids = slides_named(results.slides, slide) if slide else list(results.slides)
    if marker:
        key = marker_key(marker)
        slide_ids = [slide_id for slide_id in slide_ids if results.markers[slide_id].key == key]
        if not slide_ids:
            raise InputError(Problem.NO_SUCH_MARKER, marker=marker)
    if way != "none":
        differing = [slide_id for slide_id in slide_ids if slide_id in results.batch_doubts]
        if not differing and not slide:
            raise InputError(Problem.NONE_DIFFERS)
        slide_ids = differing or slide_ids
    return propose_correction(live, sitting, way, slide_ids)


def propose_correction(live: LiveStudy, sitting: Sitting, way: str, slide_ids: list[int]) -> Change:
    """Propose to correct some slides in one of the `WAYS`, in place of any earlier correction."""
    _check_way(way)
    with live.draft() as draft:
        results = live.results
        notices: list[str] = []
        names = []
        for slide_id in slide_ids:
            correction = correction_of(results, slide_id, way)
            key = results.markers[slide_id].key
            settings = settings_of(draft, key)
            if correction == settings.corrections.get(slide_id):
                continue
            corrections = dict(settings.corrections)
            corrections.pop(slide_id, None)
            if correction:
                corrections[slide_id] = correction
            settings = replace(settings, corrections=corrections)
            if _unsettles_intervals(results, slide_id, correction):
                settings = replace(settings, reader_fit=None)
            draft.set_marker(key, settings)
            names.append(results.slide_names[slide_id])
            notices.append(_about(names[-1], correction))
        if names and way == "counterstain":
            notices.append(Message(Notice.ONLY_IF_THE_SCANNER))
        by_network = any(not results.markers[each].thresholds.positive for each in slide_ids)
        if names and way == "controls" and by_network:
            notices.append(Message(Notice.CALLS_STAY))
        details = {"slides": names, "way": way}
        event = NewEvent(sitting=sitting, kind=Kind.CORRECTION, details=details)
        change = propose(live, draft, event, notices)
    notices = list(change.notices)
    for slide_id in slide_ids:
        if way != "none" and slide_id in change.results.batch_doubts:
            notices.append(Message(Notice.STILL_DIFFERS, slide=results.slide_names[slide_id]))
    return replace(change, notices=tuple(notices))


def ways_for(results: Results, slide_id: int) -> list[str]:
    """Return the ways that a page offers for a slide."""
    if slide_id not in results.batch_doubts:
        return ["none"] if results.contents.correction(slide_id) else []
    ways = []
    for way in ("controls", "counterstain"):
        try:
            if correction_of(results, slide_id, way) != results.contents.correction(slide_id):
                ways.append(way)
        except InputError:
            continue
    return [*ways, "none" if results.contents.correction(slide_id) else "accepting"]


def correction_of(results: Results, slide_id: int, way: str) -> StainCorrection | None:
    """Return what would bring a slide in line, or refuse a way that its densities speak against."""
    if way == "none":
        return None
    name = results.slide_names[slide_id]
    if slide_id in results.contents.controls:
        raise InputError(Problem.SET_BY_ITS_CONTROLS, slide=name)
    if slide_id not in results.batches:
        raise InputError(Problem.NOT_COMPARED, slide=name)
    if way == "accepting":
        return StainCorrection("accepted")
    measured = _as_measured(results.batches[slide_id], results.contents.correction(slide_id))
    if way == "controls":
        if measured.controls is None:
            raise InputError(Problem.NO_SHARED_CONTROL, slide=name)
        gain = _gain(name, measured.controls, controls.MOST_GAIN)
        return StainCorrection("controls", gain) if gain else None
    if measured.counterstain is None:
        raise InputError(Problem.NO_COUNTERSTAIN, slide=name)
    stain = measured.controls
    if stain is None and measured.patients_spots >= MIN_SPOTS:
        stain = measured.patients
    if stain and is_far(stain / measured.counterstain):
        raise InputError(
            Problem.NOT_ONLY_THE_SCANNER,
            slide=name,
            counterstain=measured.counterstain,
            stain=stain,
        )
    gain = _gain(name, measured.counterstain, counterstain.MOST_GAIN)
    return StainCorrection("counterstain", gain) if gain else None


def _unsettles_intervals(
    results: Results, slide_id: int, correction: StainCorrection | None
) -> bool:
    """Say whether a new correction moves percents that a marker's intervals were fitted to.

    A model's intervals stay: they speak of its slides, with which this one is brought in line.
    """
    marker = results.markers[slide_id]
    protocol = results.contents.marker_protocol(marker.key)
    if protocol and protocol.settings.reader_fit == marker.reader_fit:
        return False
    before = results.contents.correction(slide_id)
    old_gain = before.gain if before else 1
    new_gain = correction.gain if correction else 1
    return old_gain != new_gain and bool(marker.thresholds.positive)


def _check_way(way: str) -> None:
    if way not in WAYS:
        raise InputError(Problem.UNKNOWN_WAY, given=way[:60], ways=", ".join(WAYS))


def _as_measured(comparison: Comparison, correction: StainCorrection | None) -> Comparison:
    if correction is None:
        return comparison
    return replace(
        comparison,
        counterstain=_divided(comparison.counterstain, correction.counterstain_gain),
        controls=_divided(comparison.controls, correction.gain),
        patients=_divided(comparison.patients, correction.gain),
    )


def _divided(ratio: float | None, gain: float) -> float | None:
    return None if ratio is None else ratio / gain


def _gain(slide: str, ratio: float, most: float) -> float | None:
    if not 1 / most <= ratio <= most:
        raise InputError(Problem.TOO_FAR_OFF, slide=slide, ratio=ratio)
    return round(1 / ratio, 2) if abs(ratio - 1) >= LEAST_CHANGE else None


def _about(slide: str, correction: StainCorrection | None) -> Message:
    if correction is None:
        return Message(Notice.UNCORRECTED, slide=slide)
    if correction.basis == "accepted":
        return Message(Notice.ACCEPTED, slide=slide)
    return Message(Notice.CORRECTED, slide=slide, gain=correction.gain, basis=correction.basis)
