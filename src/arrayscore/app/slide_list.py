"""What the Slides page shows of a study: each slide's state, its markers, and what to do next."""

import zlib
from collections import defaultdict
from pathlib import Path

from arrayscore.app.messages import for_page
from arrayscore.files.rows import listing
from arrayscore.tissue.changes.additions import red_spots
from arrayscore.tissue.changes.batches import ways_for
from arrayscore.tissue.changes.map_changes import needs_a_word
from arrayscore.tissue.changes.runs import can_be_analysed
from arrayscore.tissue.export import wording
from arrayscore.tissue.export.batches import batch_rows
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.export.standing import need_a_pathologist
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.names import natural
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.kinds import CPS
from arrayscore.tissue.score.markers import MARKERS, MarkerSettings, in_usual_order
from arrayscore.tissue.score.reasons import Why, has_any
from arrayscore.tissue.study.records import Spot, StoredSlide

MOST_FAILURES = 20  # that are named for one slide


def study_view(results: Results) -> Json:
    """Return the slides and markers. No file is touched, so the turn is soon over."""
    on_slide = defaultdict(list)
    for result in results.spots.values():
        on_slide[result.spot.slide_id].append(result)
    in_use = in_usual_order({slide.settings.marker for slide in results.slides.values()})
    slides = sorted(
        results.slides.values(),
        key=lambda slide: (
            natural(slide.settings.block or ""),
            in_use.index(slide.settings.marker),
            natural(results.slide_names[slide.id]),
        ),
    )
    waiting = results.waiting()
    red_counts = red_spots(results)
    choices = dict.fromkeys([*in_use, *MARKERS, *results.contents.marker_settings])
    return {
        "slides": [
            _slide_card(results, slide, on_slide[slide.id]) | {"red_spots": red_counts[slide.id]}
            for slide in slides
        ],
        "markers": [_marker_card(results, key) for key in in_use if key],
        "batches": [
            row
            | {"id": slide_id, "ways": ways_for(results, slide_id)}
            | {"differs": slide_id in results.batch_doubts}
            for slide_id, row in batch_rows(results).items()
        ],
        "marker_choices": [results.contents.marker(key).label for key in choices if key],
        "combine": results.contents.combine,
        "referred": waiting.spots,
        "referred_words": need_a_pathologist(waiting.spots, len(waiting.patients)),
    }


def count_missing(files: list[Path]) -> int:
    """Count the files that are no longer where they were."""
    return sum(not file.exists() for file in files)


def _slide_card(results: Results, slide: StoredSlide, on_slide: list[SpotResult]) -> Json:
    spots = [result.spot for result in on_slide if result.spot.present]
    failed = [spot for spot in spots if spot.error]
    unscored = [spot for spot in spots if not spot.measured and not spot.error]
    waiting = [spot for spot in unscored if can_be_analysed(spot)]
    reasons = [results.warnings.get(slide.id), results.scales.get(slide.id)]
    warnings = [wording.words(reason) for reason in reasons if reason]
    if strays := [result.spot.name for result in on_slide if _lies_in_a_gap(result)]:
        warnings.append(
            f"The map has no core for the tissue at {listing(strays)}. "
            "Check how the map lies, and the grid"
        )
    if len(waiting) < len(unscored):
        warnings.append("Another release added it. To score the rest, choose Change and then Save")
    batch_doubt = results.batch_doubts.get(slide.id)
    look = f"{slide.fingerprint} {slide.area} {slide.path}"
    return {
        "id": slide.id,
        "name": results.slide_names[slide.id],
        "path": str(slide.path),
        "picture": f"slides/thumbnail?slide={slide.id}&look={zlib.crc32(look.encode())}",
        "marker": results.markers[slide.id].label,
        "block": slide.settings.block or "",
        "mpp": slide.settings.mpp,
        "chromogen": slide.settings.chromogen,
        "spots": len(spots),
        "grid": _grid_words(slide, [result.spot for result in on_slide]),
        "map": _map_card(slide, on_slide),
        "scored": sum(spot.measured for spot in spots),
        "waiting": len(waiting),
        "failed": len(failed),
        "can_retry": any(can_be_analysed(spot) for spot in failed),
        "failures": _failure_lines(failed),
        "warnings": warnings,
        "batch_warning": wording.words(batch_doubt) if batch_doubt else None,
    }


def _lies_in_a_gap(result: SpotResult) -> bool:
    """A reader's word on the spot lifts the doubt."""
    return result.spot.present and has_any(result.answer.reasons, Why.NOT_IN_MAP)


def _grid_words(slide: StoredSlide, spots: list[Spot]) -> str | None:
    """Several spot files have no grid to show."""
    if not slide.fingerprint:
        return "One piece" if len(spots) == 1 else None
    positions = [spot.position for spot in spots if spot.position]
    rows = max((position.row or 0 for position in positions), default=0)
    columns = max((position.column or 0 for position in positions), default=0)
    return f"{rows} × {columns}"


def _map_card(slide: StoredSlide, on_slide: list[SpotResult]) -> Json:
    patients = {result.place.core.patient for result in on_slide} - {None}
    state = "fitted"
    if not slide.array_map and not patients:
        state = "none"
    elif needs_a_word(slide):
        state = "doubtful"
    return {"state": state, "patients": len(patients)}


def _failure_lines(failed: list[Spot]) -> list[str]:
    """Say each cause once."""
    names_by_cause = defaultdict(list)
    for spot in failed:
        names_by_cause[for_page(spot.error or "")].append(spot.name)
    lines = []
    for cause, names in list(names_by_cause.items())[:MOST_FAILURES]:
        lines.append(cause if names[0] in cause else f"{listing(names)}: {cause}")
    return lines


def _marker_card(results: Results, key: str) -> Json:
    marker = results.contents.marker(key)
    settings = results.contents.marker_settings.get(key, MarkerSettings())
    thresholds = settings.thresholds
    densities = []
    if thresholds and thresholds.positive:
        densities = [thresholds.positive, thresholds.moderate, thresholds.strong]
    return {
        "label": marker.label,
        "stain": marker.stain,
        "cells": marker.cells,
        "takes_cutoff": marker.takes_cutoff,
        "rules": marker.rules,
        "rule_sets": marker.rule_sets,
        "has_status": bool(marker.statuses),
        "has_cps": marker.lists(CPS.name),
        "by_pattern": marker.statuses if marker.headline.form == "words" else (),
        "cutoff": marker.cutoffs.typed if marker.cutoffs else "",
        "cutoff_words": marker.cutoffs.worded if marker.cutoffs else "",
        "scales": list(marker.scales),
        "thresholds": densities,
        "slides_apart": len(settings.by_slide.keys() & results.slides.keys()),
        "has_model": bool(settings.model),
    }
