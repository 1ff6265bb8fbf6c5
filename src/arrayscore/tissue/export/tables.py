"""``spots.csv`` and ``patients.csv``. Results become rows of plain values here, and only here."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from arrayscore.files.tables import write_csv
from arrayscore.tissue.export import wording
from arrayscore.tissue.results.patients import PatientResult
from arrayscore.tissue.results.spots import PatientKey, SpotResult
from arrayscore.tissue.results.verdicts import Verdict, age, overruled
from arrayscore.tissue.score.scales import OF_SOME_MARKERS, SHOWN
from arrayscore.tissue.study.folder import PATIENTS, TABLE
from arrayscore.tissue.study.log import ANSWER, CLASS

Row = dict[str, Any]

_MACHINE = (
    *("tissue_class", "percent_positive", "quickscore_proportion", "quickscore_strength"),
    *("allred", "h_score", "marker_status", "refer"),
)
_WITH_ENTROPY = (
    *("tissue_class", "quickscore_proportion", "quickscore_strength", "allred", "irs"),
    "marker_status",
)
SPOT_COLUMNS = (
    *("slide", "spot", "block", "marker", "patient", "role", "status", "tissue_class"),
    *("epithelial_nuclei", *SHOWN, "refer", "reason", "source"),
    *("core", "row", "column", "x", "y", "reader", "reviewed", "note", "regions"),
    *(f"machine_{name}" for name in _MACHINE),
    *("positive_nuclei", "nuclei", "percent_positive_all_nuclei", "tissue_mm2"),
    *("pixel_proportion", "pixel_strength", *(f"{name}_entropy" for name in _WITH_ENTROPY)),
    *("cutoff", "mpp", "duplicate_of", "image"),
    *("used", "excluded_because", "class_reader", "score_reader", "disagreement", "moved"),
    *(*OF_SOME_MARKERS, "machine_her2_score", "her2_score_entropy", "threshold"),
)
PATIENT_COLUMNS = (
    *("patient", "marker", "spots_total", "spots_used", "epithelial_nuclei", "tumour_confirmed"),
    *(*SHOWN, "refer", "reason", "source", "blocks", *OF_SOME_MARKERS),
)


def write_tables(
    folder: Path, spots: Iterable[SpotResult], patients: Mapping[PatientKey, PatientResult]
) -> None:
    """Write both tables."""
    write_csv(folder / TABLE, SPOT_COLUMNS, map(spot_row, spots))
    write_csv(folder / PATIENTS, PATIENT_COLUMNS, (patient_row(*pair) for pair in patients.items()))


def spot_row(result: SpotResult) -> Row:
    """Return a spot's values by column."""
    spot, place, answer, measured = result.spot, result.place, result.answer, result.measured
    first = result.machine.answer
    machine = vars(first) | vars(first.scores) | {"refer": first.refer}
    proportion, strength = (
        (round(v, 3) for v in measured.pixels) if measured.pixels else (None,) * 2
    )
    differing = overruled(result.entries, result.verdict, result.marker.status)
    return {
        "slide": result.slide,
        "spot": spot.name,
        "block": result.block,
        "marker": result.marker_name,
        "patient": place.core.patient,
        "role": place.core.role,
        "status": answer.status,
        "tissue_class": answer.tissue_class,
        **vars(answer.scores),
        "refer": answer.refer,
        "reason": wording.joined(answer.reasons),
        "core": place.core.core or None,
        "row": place.row,
        "column": place.column,
        "x": spot.position and spot.position.x,
        "y": spot.position and spot.position.y,
        **_readers(result.verdict),
        "note": wording.notes(result),
        **{f"machine_{name}": machine[name] for name in _MACHINE},
        "nuclei": measured.nuclei,
        "percent_positive_all_nuclei": measured.percent_positive_all_nuclei,
        "tissue_mm2": measured.tissue_mm2,
        "pixel_proportion": proportion,
        "pixel_strength": strength,
        **{f"{name}_entropy": value for name, value in measured.entropies.items()},
        "machine_her2_score": first.scores.her2_score,
        "threshold": result.marker.thresholds.positive,
        "cutoff": result.marker.cutoff,
        "mpp": spot.run.mpp,
        "duplicate_of": result.duplicate_of,
        "image": spot.stored_path,
        "used": not result.excluded_because,
        "excluded_because": wording.exclusion(result.excluded_because),
        "disagreement": "; ".join(f"{e.reader} {wording.deed(e)}" for e in differing) or None,
        "moved": wording.move(result),
    }


def patient_row(key: PatientKey, result: PatientResult) -> Row:
    """Return a patient's values by column."""
    return {
        "patient": key[0],
        "marker": key[1],
        **vars(result),
        **vars(result.scores),
        "refer": result.refer,
        "reason": wording.joined(result.reasons),
        "blocks": ", ".join(result.blocks),
    }


def _readers(verdict: Verdict) -> Row:
    def reader(*names: str) -> str | None:
        entry = verdict.latest(names)
        return entry.reader if entry else None

    scores = sorted((verdict.fields[name] for name in verdict.scores), key=age, reverse=True)
    said = {"accepted": verdict.accepted, "class": verdict.tissue_class, "scores": verdict.scores}
    return {
        "source": "reader" if verdict.fields else "machine",
        "reader": reader(*verdict.fields),
        "class_reader": reader(CLASS) or reader(ANSWER),
        "score_reader": ", ".join(dict.fromkeys(entry.reader for entry in scores))
        or reader(ANSWER),
        "reviewed": " and ".join(word for word, there in said.items() if there) or None,
        "regions": len(verdict.regions) or None,
    }
