"""Labelled spots, from a table or from the decisions in a study."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from arrayscore.errors import InputError
from arrayscore.files.records import Record, read_records
from arrayscore.files.rows import plain
from arrayscore.learning.arrays import Integers
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.grid.maps import PATIENT
from arrayscore.tissue.images.read import fingerprint, recorded_mpp
from arrayscore.tissue.images.scale import MAX_MPP, MIN_MPP, check_mpp
from arrayscore.tissue.images.source import Source
from arrayscore.tissue.inputs.score_cells import SCORE_COLUMNS, read_table_scores
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.results.answers import hides_scores
from arrayscore.tissue.results.given import SCORES, scores_from
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import settle
from arrayscore.tissue.score.classes import EPITHELIAL
from arrayscore.tissue.score.kinds import PERCENT, PROPORTION, STRENGTH
from arrayscore.tissue.score.markers import marker_key
from arrayscore.tissue.score.regions import within_regions
from arrayscore.tissue.score.scales import Scores
from arrayscore.tissue.study.log import CLASS
from arrayscore.tissue.study.store import Study
from arrayscore.tissue.teach.messages import Problem

PARTS = (PROPORTION.name, STRENGTH.name)  # of the Quickscore: the scores that can be learned
IMAGE_HEADINGS = ("file", "filename", "file_name", "path", "image_name")
_COLUMNS = {"image": IMAGE_HEADINGS, "patient": PATIENT, "mpp": (), "marker": (), **SCORE_COLUMNS}
_IMAGE_ENDINGS = ("", ".jpg", ".png", ".tif")  # tried in turn after a name in the table


class TooFewLabelsError(InputError):
    """The labels of whole spots can teach nothing."""


@dataclass(frozen=True, kw_only=True)
class Label:
    """One spot, and what a person said of it."""

    name: str
    source: Source
    identity: str  # equal for copies of one image
    patient: str
    marker: str | None
    tissue_class: str  # empty if none was given
    levels: dict[str, int]  # by part of the Quickscore
    nuclear: tuple[float, float] | None = None  # its measurement, if a study holds that already


def read_labels(
    path: Path, *, mpp: float | None, marker: str | None, images: Path | None
) -> list[Label]:
    """Read a table of images, or a study's folder.

    Parameters
    ----------
    mpp
        µm a pixel, for the rows of a table that give none.
    marker
        A marker's key. Spots of other markers are left out, and spots of none are given this one.
    images
        The folder of a table's images, if they do not lie beside it.
    """
    labels = _from_study(path) if path.is_dir() else _from_table(path, mpp, images)
    if marker:
        labels = [
            replace(label, marker=marker) for label in labels if label.marker in (None, marker)
        ]
    if not labels:
        problem = Problem.NO_LABELS_IN_STUDY if path.is_dir() else Problem.NO_LABELS_IN_TABLE
        raise TooFewLabelsError(problem, path=path, marker=marker or "tissue")
    return labels


def groups_of(labels: list[Label]) -> Integers:
    """Return the number of each label's patient.

    Copies of one image count as one patient, whatever their labels say.
    """
    groups = np.arange(len(labels))
    first_rows: dict[str, int] = {}
    for row, label in enumerate(labels):
        ties = [label.identity]
        if label.patient:
            ties.append(f"patient {plain(label.patient)}")
        for tie in ties:
            first_row = first_rows.setdefault(tie, row)
            groups[groups == groups[row]] = groups[first_row]
    return groups


def _from_table(path: Path, mpp: float | None, images: Path | None) -> list[Label]:
    folders = [images] if images else [path.parent, path.parent / "images"]
    records = read_records(path, _COLUMNS, ["image"])
    labels: dict[Path, Label] = {}
    for record, given in zip(records, read_table_scores(records), strict=True):
        label = _row_label(record, given, folders, mpp)
        earlier = labels.setdefault(label.source.path, label)
        if replace(earlier, name=label.name) != label:
            raise record.error(Problem.LISTED_TWICE, name=label.name)
    return list(labels.values())


def _row_label(
    record: Record, given: Mapping[str, Any], folders: list[Path], mpp: float | None
) -> Label:
    name = record["image"].replace("\\", "/")
    image = _find_image(name, folders)
    if image is None:
        raise record.error(Problem.NO_SUCH_IMAGE, name=name)

    levels = _levels(given)
    if PERCENT.name in given:
        implied = _levels({PERCENT.name: given[PERCENT.name]}).get(PROPORTION.name)
        if implied and abs(levels[PROPORTION.name] - implied) > 1:
            raise record.error(Problem.CONTRADICTORY_SCORES)

    image_mpp = record.number("mpp", MIN_MPP, MAX_MPP) or mpp or recorded_mpp(image)
    return Label(
        name=name,
        source=Source(image, check_mpp(image_mpp, image.name)),
        identity=fingerprint(image),
        patient=record["patient"],
        marker=marker_key(record["marker"], record.place("marker")),
        tissue_class=str(given.get(CLASS, "")),
        levels=levels,
    )


def _find_image(name: str, folders: list[Path]) -> Path | None:
    if not name:
        return None
    for folder in folders:
        for ending in _IMAGE_ENDINGS:
            path = folder / f"{name}{ending}"
            if path.is_file():
                return path.resolve()
    return None


def _levels(given: Mapping[str, Any]) -> dict[str, int]:
    """Return the parts of the Quickscore that a person gave, or that follow from their scores."""
    given_scores = {name: value for name, value in given.items() if name in SCORES}
    scores = vars(scores_from(given_scores, None, Scores()))
    return {part: scores[part] for part in PARTS if scores[part] is not None}


def _from_study(folder: Path) -> list[Label]:
    labels = []
    with open_live(folder) as live:
        for result in live.results.spots.values():
            if not (result.entries and result.spot.measured):
                continue
            label = _spot_label(live.study, result)
            if label.tissue_class or label.levels:
                labels.append(label)
    return _without_vague_classes(labels)


def _without_vague_classes(labels: list[Label]) -> list[Label]:
    """Beside tumour or normal, "epithelial" says nothing."""
    classes = {label.tissue_class for label in labels}
    if not classes & (EPITHELIAL - {"epithelial"}):
        return labels
    return [
        replace(label, tissue_class="") if label.tissue_class == "epithelial" else label
        for label in labels
    ]


def _spot_label(study: Study, result: SpotResult) -> Label:
    spot = result.spot
    # What was accepted is the machine's own answer, so it cannot teach or test the machine.
    entries = [entry for entry in result.entries if entry.how != "accepted"]
    verdict = settle(entries, result.marker.status)
    levels = {} if hides_scores(verdict) else _levels(verdict.scores)

    nuclear = None
    if levels and spot.run.detector == detector():
        measured, _ = study.measurements.get(spot)
        nuclear = within_regions(measured, verdict.regions, spot.corner).nuclear_scores
    if verdict.regions and not nuclear:
        levels = {}  # they are of its regions, and measured again it would be measured whole

    return Label(
        name=f"{result.slide}/{spot.name}",
        source=spot.source,
        identity=spot.identity,
        patient=_patient_of(result),
        marker=result.marker.key,
        tissue_class=verdict.tissue_class or "",
        levels=levels,
        nuclear=nuclear,
    )


def _patient_of(result: SpotResult) -> str:
    """Where the map names no patient, the sections of one core still belong together."""
    core = result.place.core
    if core.patient:
        return core.patient
    if result.block:
        return f"{result.block} {core.core or result.spot.name}"
    return ""
