"""Reasons and decisions in words."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from arrayscore.errors import Message, filled
from arrayscore.files.rows import listing
from arrayscore.tissue.export.messages import Notice
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import only_agrees
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.kinds import HER2_SCORE, KINDS, PATTERNS, PERCENT
from arrayscore.tissue.score.reasons import MISPLACED, Reason, Why
from arrayscore.tissue.score.teaching.marks import ERASE
from arrayscore.tissue.study.log import (
    CLASS,
    NOTE,
    Between,
    Correcting,
    Drawing,
    Marking,
    Move,
    NewEntry,
)

_NO_DAB = {
    "he": "The stain is pink, as H&E is, not haematoxylin and DAB: no DAB score. If "
    "it is a red chromogen, set the chromogen to red",
    "red": "The stain looks like a red chromogen, not DAB: to score it, set the chromogen to red",
    "brown": "The stain looks brown, not red: to score it, set the chromogen to DAB",
    "greyscale": "The image is greyscale, so DAB cannot be told from haematoxylin: no DAB score",
    "fluorescence": "The image is fluorescence, not brightfield: no DAB score",
}
_FAILED_STAIN = "The slide's stain may have failed: "
_INTERVAL = "The interval of percent positive, {0:.1f} to {1:.1f}%, crosses "


def _crossing(low: float, high: float, *cuts: float) -> str:
    crossed = " and ".join(f"{cut:.6g}%" for cut in cuts)
    return f"{_INTERVAL.format(low, high)}the cut-off at {crossed}"


def _cps_crossing(low: float, high: float, *cuts: float) -> str:
    crossed = " and ".join(f"{cut:.6g}" for cut in cuts)
    return f"The interval of the CPS, {low:.1f} to {high:.1f}, crosses the cut-off at {crossed}"


def _differs(subject: str, cause: str, ratio: float, beside: str) -> str:
    usual = "the slides that the model was made on" if beside == "model" else "the other slides"
    return (
        f"{subject} {ratio:.0%} as dense as on {usual}, as from {cause}: strength may read too "
        f"{'low' if ratio < 1 else 'high'}"
    )


def _patterns_differ(*patterns: str) -> str:
    return f"The cores differ: {' and '.join(patterns)}"


def _her2_close(lower: int, higher: int) -> str:
    return (
        f"HER2 is a close call between {HER2_SCORE.worded(lower)} and {HER2_SCORE.worded(higher)}"
    )


def _her2_rests_on_stain(lower: int, higher: int) -> str:
    return (
        f"HER2 could be {HER2_SCORE.worded(lower)} or {HER2_SCORE.worded(higher)}, as labs' stains "
        "differ: check it, or calibrate the thresholds"
    )


def _her2_differs(lowest: int, highest: int) -> str:
    levels = f"from {HER2_SCORE.worded(lowest)} to {HER2_SCORE.worded(highest)}"
    return f"The cores differ in HER2, {levels}"


def _ish_unexpected(level: int) -> str:
    return (
        f"HER2 is {HER2_SCORE.worded(level)}, but ISH is amplified: confirm the score, or clear ISH"
    )


def _ish_disputed(*words: str) -> str:
    return f"The ISH results contradict each other ({', '.join(words)}): confirm one, or clear it"


def _similar(*ids: str) -> str:
    return f"It may be the same patient as {listing(ids)}: spell ids alike"


_WORDS: dict[Why, str | Callable[..., str]] = {
    Why.COARSE: "The scan is too coarse to count nuclei reliably ({0:.2g} microns a pixel)",
    Why.BLUR: "Blur: {0:.0%} of the tissue is out of focus",
    Why.FOLDS: "Folds: {0:.0%} of the tissue looks folded or covered",
    Why.DUPLICATE: "Duplicate: the same image as {0}",
    Why.DUPLICATE_NAME: "Duplicate name: {0} differs from another only in its ending",
    Why.FAILED: "{0}",
    Why.NOT_ANALYSED: "Not analysed yet: score it again",
    Why.NO_TISSUE: "No tissue at this position",
    Why.NO_DAB: _NO_DAB.__getitem__,
    Why.CLASSED_WITHOUT_DAB: _NO_DAB.__getitem__,
    Why.OTHER_DETECTOR: "Measured by another model than this marker's other spots: score it again",
    Why.CELL_TYPE: "Cell type is doubtful: {0} of {1} nuclei look epithelial, {2} clearly so",
    Why.STAINED_STRAYS: "Cell type is doubtful: {0} of {1} positive nuclei do not look epithelial",
    Why.UNCOUNTED_STAIN: "{0} positive nuclei were not counted, but may be tumour: with them, "
    "{1:.0f}% would be positive",
    Why.TRACE_OF_EPITHELIUM: "Too few nuclei look epithelial to call it epithelium: {0}",
    Why.MOSTLY_NORMAL: "By your teaching, {0} cells are normal epithelium and {1} are tumour: "
    "check that the glands are benign",
    Why.TAUGHT_AWAY: "{0} cells looked epithelial, and after your teaching hardly any do: check "
    "the spot and the marks",
    Why.PALE: "The counterstain is too pale to rule out epithelium",
    Why.STAIN_OUTSIDE_NUCLEI: "The stain lies in the cytoplasm or membranes of {0:.0%} of the "
    "tumour cells, but this marker is scored in nuclei: check the marker and the slide",
    Why.STAIN_IN_NUCLEI: "{0:.0%} of the positive cells have a stained nucleus, whose edge can "
    "pass for cytoplasm or a membrane: check the score, the marker and the slide",
    Why.NO_EPITHELIUM: "No epithelium to score",
    Why.CLASSED_AS: "Classed as {0}",
    Why.NOT_ASSESSABLE: "Not assessable",
    Why.CLASS_HIDES_EPITHELIUM: "Classed as {0}, yet {1} nuclei look epithelial",
    Why.CLASS_LACKS_EPITHELIUM: "Classed as {0}, yet only {1} nuclei look epithelial",
    Why.OTHER_STAIN: "Unlike the model's training spots, which had another stain",
    Why.UNLIKE_TRAINING: "Unlike the spots that the model was trained on",
    Why.UNCERTAIN_CLASS: "The class is uncertain ({0} {1:.0%}, {2} {3:.0%})",
    Why.MAY_BE_TUMOUR: "It may be tumour (a chance of {0:.1%}), which is too likely to pass over",
    Why.COSTLY_CLASS: "A wrong class would cost more than a look",
    Why.FEW_NUCLEI: "Too few nuclei: {0} were counted, where {1} are needed",
    Why.CROSSES_CUTOFF: _crossing,
    Why.CPS_CROSSES_CUTOFF: _cps_crossing,
    Why.STAIN_FAILED: "The stain may have failed: the tumour has hardly any, and only {0} of {1} "
    "other cells have it. Give the pattern, or class it as not assessable",
    Why.NEARLY_ABSENT: "{0:.1f}% of the larger tumour nuclei are stained: check whether the "
    "stain is absent, in all of the tumour or a part",
    Why.NEARLY_OVEREXPRESSED: "{0:.0f}% of the tumour cells are more than weakly stained: check "
    "whether it is overexpressed, in all of the tumour or a part",
    Why.FAINTER_THAN_CONTROLS: "The tumour's stain is much fainter than that of the other cells, "
    "which can mean loss",
    Why.UNCERTAIN_SCORE: "The score is uncertain: its Quickscore {0} may be from {1} to {2}",
    Why.WIDE_INTERVAL: "The score is uncertain: percent positive may be from {0:.0f} to {1:.0f}%",
    Why.STAIN_IN_ONE_PART: "Uneven stain: one side, with {0:.0%} of the cells, has hardly any, "
    "while {1:.0%} of the rest are positive. If the antibody missed it, leave it out with a region",
    Why.STAIN_AT_RIM: "Uneven stain: {0:.0%} of the cells at the rim are positive, and {1:.0%} of "
    "those inside. It may be an edge artefact",
    Why.PALER_THAN_OTHERS: "The counterstain has {0:.0%} of its density on this slide's other "
    "spots, as from another scanner: the stain's strength may read too low",
    Why.HER2_EQUIVOCAL: "HER2 is 2+, which is equivocal: confirm it, and give an ISH result",
    Why.HER2_CLOSE: _her2_close,
    Why.HER2_RESTS_ON_STAIN: _her2_rests_on_stain,
    Why.MEMBRANES_OBSCURED: "A dense stain fills {0:.0%} of the tumour cells, and may hide their "
    "membranes",
    Why.SET_BY_CONTROLS: "By the slide's controls, the thresholds are {0:g} times the usual ones",
    Why.HER2_CORES_DIFFER: _her2_differs,
    Why.ISH_UNEXPECTED: _ish_unexpected,
    Why.ISH_DISPUTED: _ish_disputed,
    Why.ISH_DISAGREES: "HER2 looks 3+, but ISH is not amplified: check the score",
    Why.OTHER_MARKER: "A reader scored it as another kind of marker, which is set aside",
    Why.NEEDS_ISH: "HER2 is 2+, and there is no ISH result",
    Why.BROWN_GROUND: "The tissue is brown all over, so stained nuclei are hard to tell from "
    "background",
    Why.STAIN_OUT_OF_RANGE: "Its stain is unlike that of the spots that the model was trained on",
    Why.PROMISED_ERRORS: "The Quickscore is too uncertain for the promised rate of errors",
    Why.MAPPING_FAR_OFF: "The trained proportion, {0}, is far from the counted {1:.0f}%",
    Why.FEW_POSITIVE: _FAILED_STAIN + "{0} of {1} spots are positive",
    Why.ODD_RATE: _FAILED_STAIN + "{0} of {1} spots are positive, against {2:.0%} on other {3} "
    "slides",
    Why.ODD_CONTROL: _FAILED_STAIN + "the {0} control is {1:.0f}% positive, against {2:.0f}% "
    "elsewhere",
    Why.CONTROLS_FAILED: _FAILED_STAIN + "its controls do not have the scores that the map gives",
    Why.CONTROLS_DIFFER: partial(_differs, "The slide's controls are", "another batch"),
    Why.COUNTERSTAIN_DIFFERS: partial(_differs, "The slide's counterstain is", "another scanner"),
    Why.STRENGTH_DIFFERS: partial(_differs, "The slide's stain is", "another batch"),
    Why.STAIN_CORRECTED: "The slide's densities were multiplied by {0:g}, by its {1}",
    Why.NEGATIVE_TONSIL: _FAILED_STAIN + "the tonsil control is negative",
    Why.UNLIKE_ITS_BLOCK: "Its slide does not look like {0}, which has the same map: it may be of "
    "another block, or lie another way",
    Why.NOT_SHOWN_TO_MATCH: "Its slide could not be shown to match {0}, which has the same map: "
    "confirm that it is of that block, and how it lies",
    Why.MODEL_NOT_USED: "The trained model did not class or map this specimen, which was measured "
    "in tiles",
    Why.PASSED_OVER: "The imported regions leave this spot out: the reader may have seen no tumour",
    Why.ODD_SCALE: "The pixel size may be wrong: at {0:g} µm a pixel, nuclei are {1:.1f} µm wide, "
    "where 4 to 8 is usual. Score it again with the scanner's own figure",
    Why.DOUBTFUL_PLACE: "{0}",
    Why.PLACE_GONE: "The place that it was moved to is gone",
    Why.PLACE_TAKEN: "Its position is doubtful: {0} was moved there",
    Why.CORE_WITHOUT_PATIENT: "The map says “{0}” here, which is no known patient",
    Why.NOT_IN_MAP: "The map has no core at this position",
    Why.NO_SCORE_GIVEN: "The reader gave a class, but no score yet",
    Why.STATUS_OPEN: "The reader's score leaves the status open: give a percent, or the marker's "
    "own score or pattern",
    Why.SCORES_CONTRADICT: "The reader's scores contradict each other",
    Why.SCORE_WITHOUT_EPITHELIUM: "It was given a score, but is classed as {0}",
    Why.NO_USABLE_SPOT: "No usable spot",
    Why.ALL_AWAIT_REVIEW: "No usable spot; {0} {0:awaits|await} review",
    Why.SPOTS_LEFT_OUT: "{0} referred {0:spot was|spots were} left out",
    Why.REPLICATES_DISAGREE: "Replicates disagree: {0:.1f} to {1:.1f}% positive",
    Why.CPS_DISAGREES: "Replicates disagree: their CPS is from {0:.1f} to {1:.1f}",
    Why.PATTERNS_DIFFER: _patterns_differ,
    Why.POOLED_CROSSES_CUTOFF: _INTERVAL + "a cut-off",
    Why.POOLED_FEW_NUCLEI: "Too few nuclei: {0} epithelial",
    Why.MAY_BE_BENIGN: "1 to 10% positive, which benign ducts could explain: confirm that it is "
    "tumour",
    Why.MAP_NOT_SETTLED: "The map of {0} is not settled",
    Why.CORE_IN_SEVERAL_BLOCKS: "Core {0} is in {1} blocks: give {2} a block column",
    Why.SIMILAR_ID: _similar,
}
BATCH_FINDINGS = {
    Why.CONTROLS_DIFFER: "Its controls differ",
    Why.COUNTERSTAIN_DIFFERS: "Its counterstain differs",
    Why.STRENGTH_DIFFERS: "Its patients' stain differs",
}
_EXCLUSIONS = {
    Why.CONTROL: "control",
    Why.NO_PATIENT: "no patient",
    Why.NO_TISSUE: "no tissue",
    Why.STAIN_FAILED: "failed stain",
    Why.NOT_TUMOUR: "no tumour",
    Why.NOT_ASSESSABLE: "not assessable",
    **dict.fromkeys((Why.FAILED, Why.NOT_ANALYSED), "not analysed"),
    **dict.fromkeys((Why.COARSE, Why.BLUR, Why.FOLDS), "poor image"),
    **dict.fromkeys((Why.DUPLICATE, Why.DUPLICATE_NAME), "duplicate"),
    **dict.fromkeys(MISPLACED, "doubtful place"),
}
_VERBS = {
    "typed": "gave",
    "imported": "imported",
    "accepted": "accepted",
    "compared": "imported, only to validate,",
    "carried": "carried over",
}


def words(reason: Reason) -> str:
    """Return a reason as a sentence without its full stop."""
    form = _WORDS[reason.why]
    text = filled(form, *reason.values) if isinstance(form, str) else form(*reason.values)
    return f"{reason.spot}: {text}" if reason.spot else text


def joined(reasons: Iterable[Reason]) -> str:
    """Return reasons as one cell of a table."""
    return "; ".join(map(words, reasons))


def exclusion(why: Why | None) -> str | None:
    """Say in a word or two why a spot does not count for a patient."""
    if why is None:
        return None
    return _EXCLUSIONS.get(why, "awaits review")


def stranded(names: Sequence[str]) -> Message:
    """Say that the decisions on some spots, cores or patients are stored, but in no table."""
    return Message(Notice.STRANDED, count=len(names), names=listing(names))


def typed(value: Any) -> str:
    """Return a score as a reader would type it."""
    if isinstance(value, float):
        return f"{value:g}"
    if not isinstance(value, Between):
        return str(value)
    if value.low == 0:
        return f"<{round(value.high, 2):g}"
    if value.high == 100:
        return f">{round(value.low, 2):g}"
    return f"{value.low:g}-{value.high:g}"


def deed(entry: NewEntry) -> str:
    """Say what an entry did."""
    value = entry.value
    if isinstance(value, Answer):
        return _acceptance(value)
    if isinstance(value, Drawing):
        return "carried regions over" if entry.how == "carried" else _drawing(value)
    if isinstance(value, Marking):
        if not value.marks:
            return "taught the study from the marks"
        cell_types = dict.fromkeys(mark.cell for mark in value.marks if mark.cell != ERASE)
        return f"marked cells as {', '.join(cell_types)}" if cell_types else "took marks away"
    if isinstance(value, Correcting):
        return _correcting(value)
    if isinstance(value, Move):
        return _move(value)
    return _field_given(entry)


def move(result: SpotResult) -> str | None:
    """Say who gave a spot another place or patient, and whose it was by the map."""
    place = result.place
    if not place.moved_by:
        return None
    owner = result.spot.core.patient or result.spot.core.core or "nobody"
    verb = f"moved it to {place.moved_to.name}" if place.moved_to else "reassigned it"
    return f"{place.moved_by} {verb}; the map has {owner} at its own place"


def notes(result: SpotResult) -> str:
    """Join each reader's latest note, with its author, unless it is the deciding reader's alone."""
    written = result.verdict.notes
    if not written:
        return ""
    last = result.verdict.latest()
    if (
        len(written) == 1
        and last
        and last.action.sitting.person == written[0].action.sitting.person
    ):
        return str(written[0].value)
    return "; ".join(f"{note.reader}: {note.value}" for note in written)


def _acceptance(answer: Answer) -> str:
    if only_agrees(answer):
        return "accepted the scores that were given"
    for kind in KINDS.values():
        level = getattr(answer.scores, kind.name) if kind.guideline or kind in PATTERNS else None
        if level is not None:
            return f"accepted the machine's {kind.short} {kind.worded(level)}"
    if answer.scores.percent_positive is None:
        return "accepted the machine's answer"
    return f"accepted the machine's {PERCENT.worded(answer.scores.percent_positive)}"


def _drawing(drawing: Drawing) -> str:
    if drawing.passed_over:
        return "gave regions for other spots, and none to score here"
    return "drew a region" if drawing.regions else "took the regions away"


def _correcting(correcting: Correcting) -> str:
    if len(correcting.corrections) != 1:
        return f"corrected {len(correcting.corrections)} cells"
    correction = correcting.corrections[0]
    if correction.adds:
        return f"added a {correction.deed.removeprefix('add ')} cell"
    return "deleted a cell" if correction.deed == "delete" else f"called a cell {correction.deed}"


def _move(new_place: Move) -> str:
    if new_place.to:
        return "set its place"
    if new_place.patient:
        return f"gave it to {new_place.patient}"
    return "gave it to the controls" if new_place.role == "control" else "gave it to nobody"


def _field_given(entry: NewEntry) -> str:
    kind = KINDS.get(entry.field)
    if entry.value is None:
        return f"took back the {kind.short if kind else entry.field.replace('_', ' ')}"
    if entry.field == NOTE:
        return f"noted “{entry.value}”"
    verb = _VERBS[entry.how]
    if entry.field == CLASS and entry.value == "invalid":
        return f"{verb} “can't assess”"
    if entry.field == CLASS or kind is None:
        return f"{verb} the class {entry.value}"
    if kind.unit:
        return f"{verb} {typed(entry.value)}{kind.unit}"
    return f"{verb} {kind.short} {typed(entry.value)}"
