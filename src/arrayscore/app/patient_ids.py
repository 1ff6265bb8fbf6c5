"""Giving a spot to a patient whose id a reader has typed."""

from arrayscore.app.messages import Problem
from arrayscore.errors import InputError
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.grid.cores import loose_id
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.study.log import Move


def known_patients(results: Results) -> list[str]:
    """Return the study's patients, as the tables name them."""
    return list(dict.fromkeys(patient for patient, _ in results.patients))


def move_to_patient(results: Results, slide_id: int, typed: str, *, new: bool) -> Move:
    """Return the move to a known patient, or with ``new`` to one that no map has."""
    typed = typed.strip()
    if not typed:
        raise InputError(Problem.NO_PATIENT_ID)
    if move := _move_by_map(results, slide_id, loose_id(typed)):
        return move
    known = known_patients(results)
    for patient in known:
        if loose_id(patient) == loose_id(typed):
            return Move(patient=patient)
    if new:
        return Move(patient=typed)
    similar = [patient for patient in known if _letters(patient).endswith(_letters(typed))]
    hint = f" Did you mean {listing(similar, 3)}?" if similar else ""
    raise InputError(Problem.UNKNOWN_PATIENT, patient=typed, hint=hint)


def _move_by_map(results: Results, slide_id: int, wanted: str) -> Move | None:
    """An id is stored as its map has it, so that it follows when blocks are told apart."""
    nearest_first = sorted(results.slides.values(), key=lambda slide: slide.id != slide_id)
    for slide in nearest_first:
        if not slide.array_map:
            continue
        prefixes = [results.prefixes.get(slide.id, "")]
        if slide.id == slide_id:
            prefixes.append("")
        for core in slide.array_map.cores:
            for prefix in prefixes:
                if core.patient and loose_id(prefix + core.patient) == wanted:
                    return Move(patient=core.patient, named_by=slide.id)
    return None


def _letters(patient: str) -> str:
    return plain(patient).replace("_", "")
