"""The files in a study's folder."""

from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.tissue.study.messages import Problem

STORE = "study.sqlite"
PICTURES = "pictures"
MODELS = "models"
TABLE = "spots.csv"
PATIENTS = "patients.csv"
WORKBOOK = "scores.xlsx"
REPORT = "report.html"
OUTPUTS = (TABLE, PATIENTS, WORKBOOK, REPORT)

UPGRADE_LOCK = ".lock"  # earlier releases hold this for as long as they have the study open
SCORING_LOCK = ".scoring.lock"
OUTPUTS_LOCK = ".outputs.lock"


def picture_stem(spot_id: int, run_id: int) -> str:
    """Return the path of a measurement's pictures within the study, less their endings."""
    return f"{PICTURES}/{spot_id}-{run_id}"


def slide_picture(slide_id: int, fit: str = "", pictures: str = "") -> str:
    """Return the path of a slide's overview within the study, or of one fit of its map.

    ``pictures`` is the digest of the map and the grid that a fit's picture shows.
    """
    parts = ["slide", str(slide_id)]
    if fit:
        parts.append(fit.replace(":", "-"))
    if fit and pictures:
        parts.append(pictures)
    return f"{PICTURES}/{'-'.join(parts)}.jpg"


def model_copy(fingerprint: str) -> str:
    """Return the path within the study of its copy of a trained model."""
    return f"{MODELS}/{fingerprint[:16]}.model"


def backup_folder(version: int) -> str:
    """Return where a study keeps its store and tables as they were before an upgrade."""
    return f"before-upgrade-from-format-{version}"


def require_free(folder: Path) -> None:
    """Refuse a folder for a new study if anything in it would be overwritten."""
    for name in (*OUTPUTS, PICTURES):
        if (folder / name).exists():
            raise InputError(Problem.WOULD_OVERWRITE, path=folder / name)
    if folder.is_file():
        raise InputError(Problem.IS_A_FILE, folder=folder)


def is_pictures_folder(folder: Path) -> bool:
    """Say whether a folder holds some study's own pictures, which are not spots."""
    return folder.name == PICTURES and (folder.parent / STORE).exists()


def remove_partial_files(folder: Path, *patterns: str) -> None:
    """Remove what a program left half written when it was killed.

    The caller must hold the lock under which the files that match ``patterns`` are written.
    """
    for pattern in map(Path, patterns):
        for path in (folder / pattern.parent).glob(f".{pattern.name}.*.partial"):
            path.unlink(missing_ok=True)
