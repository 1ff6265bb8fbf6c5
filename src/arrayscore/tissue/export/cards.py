"""What the report and the desk show of spots and slides, as JSON."""

from typing import Any

from arrayscore.tissue.export.tables import spot_row
from arrayscore.tissue.export.wording import words
from arrayscore.tissue.grid.fit import in_words
from arrayscore.tissue.measure.pictures import OVERLAY, PIXELS, THUMBNAIL, VIEW
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.markers import in_usual_order
from arrayscore.tissue.score.scales import OF_SOME_MARKERS, SHOWN
from arrayscore.tissue.study.folder import picture_stem, slide_picture
from arrayscore.tissue.study.log import ANSWER

Json = dict[str, Any]

ENDINGS = {"view": VIEW, "thumbnail": THUMBNAIL, "overlay": OVERLAY, "pixels": PIXELS}
_FROM_THE_ROW = (
    *("status", "tissue_class", "refer", "nuclei", "epithelial_nuclei", "positive_nuclei", *SHOWN),
    *("percent_positive_all_nuclei", "patient", "core", "role", "pixel_proportion"),
    *("pixel_strength", "machine_percent_positive", "machine_quickscore_strength"),
    *("reader", "class_reader", "score_reader", "reviewed", "note", "disagreement", "moved"),
    *(*OF_SOME_MARKERS, "used", "excluded_because"),
)


def blind_card(result: SpotResult) -> Json:
    """Return what shows nothing of any answer or patient."""
    spot, at = result.spot, result.spot.position
    card = {
        "id": spot.id,
        "slide_id": spot.slide_id,
        "slide": result.slide,
        "spot": spot.name,
        "block": result.block,
        "marker": result.marker_name,
        "picture": picture_stem(spot.id, spot.run_id) if spot.measured else None,
        "size_um": result.measured.size_um,
        **({"x": at.x, "y": at.y, "diameter": at.diameter} if at else {}),
    }
    return {name: value for name, value in card.items() if value is not None}


def spot_card(result: SpotResult) -> Json:
    """Return all that is shown of a spot. What does not exist is left out."""
    row, measured = spot_row(result), result.measured
    accepted = result.verdict.fields.get(ANSWER)
    by_machine = not result.verdict.has_scores and result.answer.status == measured.answer.status
    return blind_card(result) | {
        **{name: row[name] for name in _FROM_THE_ROW if row[name] not in (None, "")},
        "reasons": list(map(words, result.answer.reasons)),
        "posteriors": measured.posteriors if by_machine else {},
        "accepted_by": accepted.reader if accepted else "",
        "has_pixels": bool(result.machine.pixels),
    }


def slide_cards(results: Results) -> list[Json]:
    """Return what is shown of each whole slide, and of any mapped folder that has a warning."""
    cards = []
    for key, slide in results.slides.items():
        warning = results.warnings.get(key)
        if not slide.fingerprint and not (warning and slide.array_map):
            continue
        fits = [[label, slide_picture(key, label)] for label in slide.fit.candidates]
        cards.append(
            {
                **vars(slide.fit),
                "id": key,
                "lies": slide.fit.chosen and in_words(slide.fit.chosen),
                "name": results.slide_names[key],
                "warning": warning and words(warning),
                "marker": slide.settings.marker,
                "block": slide.settings.block,
                "settled_by": slide.orientation and slide.orientation.by,
                "bounds": slide.bounds,
                "picture": slide_picture(key),
                "candidates": fits if slide.fit.problem else [],
            }
        )
    return cards


def marker_labels(results: Results) -> dict[str, str]:
    """Return the names of the study's markers, by key."""
    return {
        key: results.marker(key).label
        for key in in_usual_order(set(results.marker_names.values()))
        if key
    }
