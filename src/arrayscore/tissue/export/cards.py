"""What the report and the desk show of spots, patients and slides, as JSON."""

from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.export.tables import patient_row, spot_row
from arrayscore.tissue.export.wording import words
from arrayscore.tissue.grid.fit import in_words
from arrayscore.tissue.measure.pictures import OVERLAY, PIXELS, THUMBNAIL, VIEW
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.patients import PatientResult
from arrayscore.tissue.results.spots import PatientKey, SpotResult
from arrayscore.tissue.score import areas, kinds
from arrayscore.tissue.score.kinds import KINDS
from arrayscore.tissue.study.folder import picture_stem, slide_picture
from arrayscore.tissue.study.log import ANSWER
from arrayscore.tissue.study.records import StoredSlide

ENDINGS = {"view": VIEW, "thumbnail": THUMBNAIL, "overlay": OVERLAY, "pixels": PIXELS}

# The columns of the tables that pages show, besides the scores.
_SPOT_COLUMNS = (
    "patient",
    "core",
    "role",
    "status",
    "tissue_class",
    "refer",
    "percent_low",
    "percent_high",
    "cps_low",
    "cps_high",
    "nuclei",
    "epithelial_nuclei",
    "positive_nuclei",
    "percent_positive_all_nuclei",
    *areas.COLUMNS,
    "pixel_proportion",
    "pixel_strength",
    "reader",
    "class_reader",
    "score_reader",
    "reviewed",
    "note",
    "disagreement",
    "moved",
    "used",
    "excluded_because",
)
_PATIENT_COLUMNS = ("patient", "marker", "spots_used", "spots_total", "refer", "reason", "blocks")


def blind_card(result: SpotResult) -> Json:
    """Return what shows nothing of any answer or patient."""
    spot = result.spot
    card: Json = {
        "id": spot.id,
        "slide_id": spot.slide_id,
        "slide": result.slide,
        "spot": spot.name,
        "block": result.block,
        "marker": result.marker_name,
        "size_um": result.measured.size_um,
    }
    if spot.measured:
        card["picture"] = picture_stem(spot.id, spot.run_id)
    if spot.position:
        card["x"] = spot.position.x
        card["y"] = spot.position.y
        card["diameter"] = spot.position.diameter
    return without_gaps(card)


def spot_card(result: SpotResult) -> Json:
    """Return all that is shown of a spot. What does not exist is left out."""
    row = spot_row(result)
    names = [*_SPOT_COLUMNS, *(kind.name for kind in result.marker.scores)]
    if row["reader"]:
        for kind in (result.marker.main_score, kinds.STRENGTH):
            if result.marker.lists(kind.name):
                names.append(f"machine_{kind.name}")
    card = blind_card(result) | without_gaps({name: row.get(name) for name in names})
    card["reasons"] = [words(reason) for reason in result.answer.reasons]
    card["posteriors"] = _posteriors(result)
    card["has_pixels"] = bool(result.machine.pixels)
    if accepted := result.verdict.fields.get(ANSWER):
        card["accepted_by"] = accepted.reader
    return card


def patient_card(patient_key: PatientKey, result: PatientResult) -> Json:
    """Return what is shown of one patient's result for one marker."""
    row = patient_row(patient_key, result)
    card = without_gaps({name: row.get(name) for name in (*_PATIENT_COLUMNS, *KINDS)})
    if result.awaits_analysis:
        card["awaits_analysis"] = True
    return card


def slide_card(results: Results, slide: StoredSlide) -> Json:
    """Return what is shown of a slide, and of how its map lies."""
    fit = slide.fit
    warning = results.warnings.get(slide.id) or results.batch_doubts.get(slide.id)
    candidates = []
    if fit.problem:
        for label in fit.candidates:
            candidates.append([label, slide_picture(slide.id, label, fit.pictures)])
    return {
        "id": slide.id,
        "name": results.slide_names[slide.id],
        "marker": slide.settings.marker,
        "block": slide.settings.block,
        "bounds": slide.bounds,
        "picture": slide_picture(slide.id),
        "warning": warning and words(warning),
        "chosen": fit.chosen,
        "lies": fit.chosen and in_words(fit.chosen),
        "proposed": fit.proposed,
        "candidates": candidates,
        "problem": fit.problem,
        "unlike": fit.unlike,
        "unmatched": fit.unmatched,
    }


def slide_cards(results: Results) -> list[Json]:
    """Return each whole slide, and any mapped folder of spot files that has a warning."""
    cards = []
    for slide in results.slides.values():
        has_warning = slide.id in results.warnings or slide.id in results.batch_doubts
        if slide.fingerprint or (slide.array_map and has_warning):
            cards.append(slide_card(results, slide))
    return cards


def is_unsettled(slide: StoredSlide) -> bool:
    """Say whether a slide's map awaits a reader's word."""
    return bool(slide.fit.problem or slide.fit.unlike or slide.fit.unmatched)


def without_gaps(card: Json) -> Json:
    """Leave out what is empty, so that a script can ask whether a card has it."""
    return {name: value for name, value in card.items() if value not in (None, "")}


def _posteriors(result: SpotResult) -> Json:
    """The machine's chances are shown only beside the machine's own scores."""
    if result.verdict.has_scores or result.answer.status != result.measured.answer.status:
        return {}
    return {
        name: posterior
        for name, posterior in result.measured.posteriors.items()
        if name not in KINDS or result.marker.lists(name)
    }
