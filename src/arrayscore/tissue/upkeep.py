"""What can be done to a study without analysing an image."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.files.atomic import replacing, require_writable
from arrayscore.files.report import FIGURES
from arrayscore.tissue.changes import spots as entering
from arrayscore.tissue.changes.assessor import derive, derive_taught
from arrayscore.tissue.changes.update import Update, written
from arrayscore.tissue.export import qupath
from arrayscore.tissue.export.cells import write_cells
from arrayscore.tissue.export.report import write_outputs
from arrayscore.tissue.inputs.marker_choice import choose_marker, read_told, store_told
from arrayscore.tissue.inputs.score_cells import Scored
from arrayscore.tissue.inputs.score_rows import Subject
from arrayscore.tissue.inputs.score_sheets import ScoreSheet, new_changes, read_sheet
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.measure.pictures import ENDINGS, PIXELS
from arrayscore.tissue.results.actions import last_action
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.score.markers import MarkerSettings, marker_key
from arrayscore.tissue.scoring import set_options
from arrayscore.tissue.study.folder import OUTPUTS, picture_stem, slide_picture
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.records import Spot
from arrayscore.tissue.study.store import open_study

_IMPORTED = "imported from "


def rewrite(
    folder: Path,
    marker: str | None = None,
    cutoff: float | str | None = None,
    combine: str | None = None,
    threshold: float | str | None = None,
    slide: str | None = None,
) -> Update:
    """Write the tables and the report."""
    with open_study(folder) as study:
        if slide and threshold is None:
            raise InputError("--slide: says whose --threshold to set; give that too")
        key, slides = marker_key(marker), list[int | None]()
        if cutoff is not None or threshold is not None:
            key, slides = choose_marker(study, marker, slide)
        with study.transaction():
            set_options(study, key, cutoff, combine)
            for own in slides:
                store_told(study, key, read_told(None, None, None, threshold), own)
        apart = study.marker_settings().get(key, MarkerSettings()).by_slide
        note = f"{len(apart)} slide(s) keep their own thresholds; change those with --slide"
        return written(study, notes=[note] * bool(apart and threshold is not None and not slide))


def remove_spots(folder: Path, paths: Sequence[Path]) -> Update:
    """Take images out of the tables."""
    with open_study(folder) as study:
        with study.transaction():
            removed = entering.remove(study, paths)
        return written(study, removed)


def export_study(folder: Path, output: Path) -> list[Path]:
    """Write the table of cells and files for QuPath, and return their paths."""
    with open_study(folder, write=False) as study:
        results, lessons = derive_taught(study)

        def taught_cells(spot: Spot) -> Measurement:
            return lessons.apply(spot, study.measurements.get(spot)[0])

        cells = write_cells(output, taught_cells, results.spots.values())
        return [cells, *qupath.export(results, taught_cells, output)]


def import_scores(folder: Path, sheet: ScoreSheet, sitting: Sitting) -> Update:
    """Store a spreadsheet's scores as one action of a reader's."""
    with open_study(folder) as study:
        results = derive(study)
        readings, notes = read_sheet(results, sheet)
        new = new_changes(results, sheet.path, readings, sitting)
        if count := sum(_overrules(results, sitting, *reading) for reading in readings):
            notes = [*notes, f"it overrules other readers on {count} spot(s); --undo takes it back"]
        with study.transaction():
            changes = [change for own in new for change in own]
            study.decisions.add(sitting, changes, _IMPORTED + sheet.path.name)
        return written(study, len(new), notes)


def _overrules(results: Results, sitting: Sitting, subject: Subject, values: Scored) -> bool:
    own = results.spots.get(subject.spot_id or 0)
    return any(
        entry.action.sitting.person != sitting.person and values[name] != entry.value
        for name, entry in (own.verdict.fields.items() if own else ())
        if name in values
    )


def undo_import(folder: Path, path: Path, sitting: Sitting) -> Update:
    """Take back the sitting's last import of a file."""
    with open_study(folder) as study:
        log = [e for e in study.decisions.log() if e.action.shown_because == _IMPORTED + path.name]
        if not (action := last_action(log, sitting)):
            raise InputError(
                f"{path}: {sitting.reader} has no import of it to take back; give the same "
                "--reader, --sitting and --not-blind as when it was imported"
            )
        with study.transaction():
            study.decisions.undo(sitting, action)
        return written(study, len({(e.spot_id, e.core) for e in log if e.action == action}))


def share_report(folder: Path, output: Path) -> int:
    """Write the report, with all that it shows and links to, as one zip. Returns its size."""
    if output.suffix.lower() != ".zip":
        raise InputError(f"{output}: the report is packed as a zip; end the name in .zip")
    require_writable(output)
    with open_study(folder) as study:
        results = derive(study)
        write_outputs(folder, results)
        stems = [picture_stem(own.spot.id, own.spot.run_id) for own in results.spots.values()]
        names = [*OUTPUTS, *(stem + end for stem in stems for end in (*ENDINGS, PIXELS))]
        for key, slide in results.slides.items():
            names += [slide_picture(key, label) for label in ("", *slide.fit.candidates)]
        paths = [*(folder / name for name in names), *sorted((folder / FIGURES).glob("*.svg"))]
        with replacing(output) as file, zipfile.ZipFile(file, "w") as archive:
            for path in (path for path in paths if path.is_file()):
                packing = zipfile.ZIP_STORED if path.suffix == ".jpg" else zipfile.ZIP_DEFLATED
                archive.write(path, Path(output.stem) / path.relative_to(folder), packing)
    return output.stat().st_size
