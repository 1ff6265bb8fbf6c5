"""``spots.csv`` and ``patients.csv``. Results become rows of plain values here, and only here."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from arrayscore.files.tables import write_csv
from arrayscore.tissue.export import wording
from arrayscore.tissue.results import credit
from arrayscore.tissue.results.patients import PatientResult
from arrayscore.tissue.results.spots import PatientKey, SpotResult
from arrayscore.tissue.score import areas
from arrayscore.tissue.score.kinds import KINDS, SPATIAL_BASES
from arrayscore.tissue.score.scales import SHOWN
from arrayscore.tissue.study.folder import PATIENTS, TABLE

Row = dict[str, Any]

OF_SOME_MARKERS = (
    *(name for name, kind in KINDS.items() if kind.has_column and name not in SHOWN),
    "cps_low",
    "cps_high",
    *SPATIAL_BASES,
)
SPOT_COLUMNS = (
    *("slide", "spot", "block", "marker", "patient", "role", "status", "tissue_class"),
    *("epithelial_nuclei", *SHOWN, "refer", "reason", "source"),
    *("core", "row", "column", "x", "y", "reader", "reviewed", "note", "regions"),
    *("machine_tissue_class", "machine_percent_positive", "machine_quickscore_proportion"),
    *("machine_quickscore_strength", "machine_allred", "machine_h_score"),
    *("machine_marker_status", "machine_refer"),
    *("positive_nuclei", "nuclei", "percent_positive_all_nuclei", "tissue_mm2"),
    *("pixel_proportion", "pixel_strength", "tissue_class_entropy"),
    *("quickscore_proportion_entropy", "quickscore_strength_entropy", "allred_entropy"),
    *("irs_entropy", "marker_status_entropy"),
    *("cutoff", "mpp", "duplicate_of", "image"),
    *("used", "excluded_because", "class_reader", "score_reader", "disagreement", "moved"),
    *(*OF_SOME_MARKERS, "machine_her2_score", "her2_score_entropy", "threshold"),
    *("machine_cps", "machine_p53_pattern", "machine_loss_pattern"),
    *(*areas.COLUMNS, "chromogen"),
)
PATIENT_COLUMNS = (
    *("patient", "marker", "spots_total", "spots_used", "epithelial_nuclei", "tumour_confirmed"),
    *(*SHOWN, "refer", "reason", "source", "blocks", *OF_SOME_MARKERS),
    *(*areas.COLUMNS, "doubt"),
)
_MACHINE_SCORES = [name for name in KINDS if f"machine_{name}" in SPOT_COLUMNS]


def write_tables(
    folder: Path, spots: Iterable[SpotResult], patients: Mapping[PatientKey, PatientResult]
) -> None:
    """Write both tables."""
    write_csv(folder / TABLE, SPOT_COLUMNS, map(spot_row, spots))
    patient_rows = (patient_row(key, result) for key, result in patients.items())
    write_csv(folder / PATIENTS, PATIENT_COLUMNS, patient_rows)


def spot_row(result: SpotResult) -> Row:
    """Return a spot's values by column. A scale that its marker does not list is None."""
    spot = result.spot
    answer = result.answer
    excluded_because = result.excluded_because
    cutoffs = result.marker.cutoffs
    return {
        **_place_columns(result),
        "status": answer.status,
        "tissue_class": answer.tissue_class,
        **vars(answer.scores),
        "refer": result.refer,
        "reason": "; ".join(spot_reasons(result)),
        **_reader_columns(result),
        **_machine_columns(result),
        "threshold": result.marker.thresholds.positive,
        "cutoff": cutoffs and (cutoffs.only_percent or cutoffs.typed),
        "mpp": spot.run.mpp,
        "chromogen": spot.run.chromogen,
        **areas.area_percents(result.measured.areas),
        "duplicate_of": result.duplicate_of,
        "image": spot.stored_path,
        "used": not excluded_because,
        "excluded_because": wording.exclusion(excluded_because),
    }


def spot_reasons(result: SpotResult) -> list[str]:
    """Return a spot's reasons in words. One that is referred always says why."""
    sentences = [wording.words(reason) for reason in result.answer.reasons]
    if result.refer and not result.answer.refer:
        sentences.append("Its patient is referred")
    return sentences


def patient_row(key: PatientKey, result: PatientResult) -> Row:
    """Return a patient's values by column."""
    patient, marker_name = key
    return {
        "patient": patient,
        "marker": marker_name,
        **vars(result),
        **vars(result.scores),
        **areas.area_percents(result.areas),
        "refer": result.refer,
        "reason": wording.joined(result.reasons),
        "doubt": result.doubt and result.doubt.value,
        "blocks": ", ".join(result.blocks),
    }


def _place_columns(result: SpotResult) -> Row:
    place = result.place
    position = result.spot.position
    return {
        "slide": result.slide,
        "spot": result.spot.name,
        "block": result.block,
        "marker": result.marker_name,
        "patient": place.core.patient,
        "role": place.core.role,
        "core": place.core.core or None,
        "row": place.row,
        "column": place.column,
        "x": position.x if position else None,
        "y": position.y if position else None,
        "moved": wording.move(result),
    }


def _reader_columns(result: SpotResult) -> Row:
    verdict = result.verdict
    status = result.marker.status
    parts = {
        "accepted": verdict.accepted,
        "class": verdict.tissue_class,
        "scores": verdict.scores,
        "regions": verdict.drawings,
        "cells": verdict.corrections,
    }
    overruled = credit.overruled(result.entries, verdict, status)
    disagreements = [f"{entry.reader} {wording.deed(entry)}" for entry in overruled]
    return {
        "source": "reader" if verdict.is_decided else "machine",
        "reader": credit.last_reader(verdict),
        "class_reader": credit.class_reader(verdict),
        "score_reader": ", ".join(credit.score_readers(verdict, status)) or None,
        "reviewed": " and ".join(word for word, given in parts.items() if given) or None,
        "regions": len(verdict.regions) or None,
        "note": wording.notes(result),
        "disagreement": "; ".join(disagreements) or None,
    }


def _machine_columns(result: SpotResult) -> Row:
    marker = result.marker
    machine = result.machine.answer
    measured = result.measured
    row = {
        "machine_tissue_class": machine.tissue_class,
        "machine_refer": machine.refer,
        "nuclei": measured.nuclei,
        "percent_positive_all_nuclei": measured.percent_positive_all_nuclei,
        "tissue_mm2": measured.tissue_mm2,
        "pixel_proportion": round(measured.pixels[0], 3) if measured.pixels else None,
        "pixel_strength": round(measured.pixels[1], 3) if measured.pixels else None,
    }
    for name in _MACHINE_SCORES:
        row[f"machine_{name}"] = getattr(machine.scores, name) if marker.lists(name) else None
    for name, entropy in measured.entropies.items():
        if name not in KINDS or marker.lists(name):
            row[f"{name}_entropy"] = entropy
    return row
