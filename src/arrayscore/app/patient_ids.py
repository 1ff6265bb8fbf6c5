"""Giving a spot to a patient whose id a reader has typed."""

from arrayscore.errors import InputError
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.grid.cores import loose_id
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.study.log import Move


class UnknownPatientError(InputError):
    """The id is new to the study, so the reader must confirm it."""


def known_patients(results: Results) -> list[str]:
    """Return the study's patients, as the tables name them."""
    return list(dict.fromkeys(patient for patient, _ in results.patients))


def move_to_patient(results: Results, slide_id: int, typed: str, *, new: bool) -> Move:
    """Return the move to a known patient, or with ``new`` to one that no map has.

    An id from a map is stored as that map has it, so that it follows when blocks are told apart.
    """
    if not (typed := typed.strip()):
        raise InputError("Give the patient's id")
    wanted = loose_id(typed)
    for key in sorted(results.slides, key=lambda key: key != slide_id):
        array_map, prefix = results.slides[key].array_map, results.prefixes.get(key, "")
        prefixes = (prefix, "") if key == slide_id else (prefix,)
        for core in array_map.cores if array_map else ():
            if core.patient and any(loose_id(p + core.patient) == wanted for p in prefixes):
                return Move(patient=core.patient, named_by=key)
    known = known_patients(results)
    if same := [patient for patient in known if loose_id(patient) == wanted]:
        return Move(patient=same[0])
    if new:
        return Move(patient=typed)
    letters = plain(typed).replace("_", "")
    near = [patient for patient in known if plain(patient).replace("_", "").endswith(letters)]
    hint = f" Did you mean {listing(near, 3)}?" if near else ""
    raise UnknownPatientError(f"The study has no patient {typed}.{hint}")
