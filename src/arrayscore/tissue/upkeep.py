"""What can be done to a study without analysing an image."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.tissue.run import set_options
from arrayscore.tissue.score.scales import marker_key
from arrayscore.tissue.study import entering, qupath, readings
from arrayscore.tissue.study.decisions import Sitting
from arrayscore.tissue.study.report import write_outputs
from arrayscore.tissue.study.store import open_study
from arrayscore.tissue.study.tables import Tables, tally


def rewrite(
    folder: Path,
    marker: str | None = None,
    cutoff: float | str | None = None,
    combine: str | None = None,
) -> Counter[str]:
    """Write the tables and the report, and return the counts of spots."""
    with open_study(folder) as study:
        markers, key = {slide["marker"] for slide in study.slides().values()}, marker_key(marker)
        key = next(iter(markers)) if not key and len(markers) == 1 else key
        if cutoff is not None and key not in markers:
            raise InputError(
                "--cutoff: belongs to one of the study's markers; name it with --marker"
            )
        set_options(study, key, cutoff, combine)
        tables = Tables(study)
        write_outputs(tables)
    return tally(tables.spots.values())


def remove_spots(folder: Path, paths: Sequence[Path]) -> int:
    """Take images out of the tables, and return the number of their spots."""
    with open_study(folder) as study:
        return entering.remove(study, paths)


def export_study(folder: Path, output: Path) -> list[Path]:
    """Write files for QuPath, and return their paths."""
    with open_study(folder, write=False) as study:
        return qupath.export(Tables(study), output)


def import_reader(
    folder: Path,
    path: Path,
    sitting: Sitting,
    *,
    sheet: str | None = None,
    slide: str | None = None,
    score: str | None = None,
    unknown: str = "",
) -> int:
    """Store a spreadsheet's scores as a reader's, and return how many were new."""
    with open_study(folder) as study:
        tables = Tables(study)
        return readings.import_scores(
            tables, path, sitting, sheet=sheet, slide=slide, score=score, unknown=unknown
        )
