"""Labelled spots, from a table or from the decisions in a study."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from arrayscore.errors import InputError
from arrayscore.files.records import Record, read_records
from arrayscore.files.rows import listing, plain, read_sheets
from arrayscore.tissue.changes.assessor import derive
from arrayscore.tissue.grid.maps import PATIENT
from arrayscore.tissue.images.read import fingerprint, recorded_mpp
from arrayscore.tissue.images.scale import MAX_MPP, MIN_MPP, check_mpp
from arrayscore.tissue.images.source import Source
from arrayscore.tissue.inputs.score_cells import SCORE_COLUMNS, read_table_scores
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.results.answers import hides_scores
from arrayscore.tissue.results.given import PERCENT, SCORES, scores_from
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import settle
from arrayscore.tissue.score.classes import EPITHELIAL, class_name
from arrayscore.tissue.score.classifier import Costs
from arrayscore.tissue.score.markers import marker_key
from arrayscore.tissue.score.regions import within_regions
from arrayscore.tissue.score.scales import Scores
from arrayscore.tissue.study.log import CLASS
from arrayscore.tissue.study.store import Study, open_study

PARTS = ("quickscore_proportion", "quickscore_strength")
IMAGE = ("file", "filename", "file_name", "path", "image_name")
_COLUMNS = {"image": IMAGE, "patient": PATIENT, "mpp": (), "marker": (), **SCORE_COLUMNS}


class TooFewLabelsError(InputError):
    """The labels of whole spots can teach nothing."""


@dataclass(frozen=True)
class Label:
    """One spot, and what a person said of it."""

    name: str
    source: Source
    identity: str  # equal for copies of one image
    patient: str
    marker: str | None
    tissue_class: str
    levels: dict[str, int]
    nuclear: tuple[float, float] | None = None  # its measurement, if a study holds that already


def read_labels(
    path: Path, *, mpp: float | None, marker: str | None, images: Path | None
) -> list[Label]:
    """Read a table or a study. With a ``marker``, spots of other markers are left out."""
    labels = _from_study(path) if path.is_dir() else _from_table(path, mpp, images)
    labels = [
        replace(own, marker=marker or own.marker)
        for own in labels
        if not marker or own.marker in (None, marker)
    ]
    if not labels:
        remedy = (
            "mark some cells, or give some spots a class or a score: an accepted answer is no label"
            if path.is_dir()
            else "check its rows"
        )
        raise TooFewLabelsError(f"{path}: holds no labelled {marker or 'tissue'} spot; {remedy}")
    return labels


def groups_of(labels: list[Label]) -> np.ndarray:
    """Number the patients. Copies of one image count as one, whatever their labels say."""
    first: dict[str, int] = {}
    groups = np.arange(len(labels))
    for k, label in enumerate(labels):
        for key in (
            label.identity,
            *([f"patient {plain(label.patient)}"] if label.patient else []),
        ):
            groups[groups == groups[k]] = groups[first.setdefault(key, k)]
    return groups


def read_costs(path: Path, classes: list[str]) -> Costs:
    """Read a matrix: true classes down its side, and calls and perhaps "refer" along its top."""
    rows = [
        row for _, sheet in read_sheets(path, 10**6) for row in sheet if sum(map(bool, row)) > 1
    ]
    header = [class_name(cell) for cell in rows[0]] if rows else []
    by_class = {
        class_name(row[0]): Record(path, k, dict(zip(header, row, strict=False)))
        for k, row in enumerate(rows[1:], 2)
    }
    columns = [*classes, *(["refer"] if "refer" in header else [])]
    if absent := [name for name in classes if name not in header[1:] or name not in by_class]:
        raise InputError(f"{path}: needs a row and a column for {listing(absent)}; add them")
    values = np.array(
        [[by_class[true].number(call, 0, 1e9) for call in columns] for true in classes], float
    )
    if np.isnan(values[np.eye(len(classes), len(columns)) == 0]).any():
        raise InputError(f"{path}: has empty cells; give every cost")
    values = np.nan_to_num(values)
    if (values.diagonal() > values[:, : len(classes)].min(axis=1)).any():
        raise InputError(f"{path}: a right call costs more than a wrong one; give costs, not gains")
    return Costs(values[:, : len(classes)], values[:, -1] if "refer" in header else None)


def _from_table(path: Path, mpp: float | None, images: Path | None) -> list[Label]:
    labels: dict[Path, Label] = {}
    records = read_records(path, _COLUMNS, ["image"])
    for record, scores in zip(records, read_table_scores(records), strict=True):
        name = record["image"].replace("\\", "/")
        places = [
            folder / f"{name}{ending}"
            for folder in ([images] if images else [path.parent, path.parent / "images"])
            for ending in ("", ".jpg", ".png", ".tif")
        ]
        image = next((place.resolve() for place in places if name and place.is_file()), None)
        if image is None:
            raise record.error(
                f"the image {name!r} does not exist; give paths from the table's folder, "
                "or --images"
            )
        levels = _levels(scores)
        counted = _levels({PERCENT: scores[PERCENT]} if PERCENT in scores else {}).get(PARTS[0])
        if counted and abs(levels[PARTS[0]] - counted) > 1:
            raise record.error("its percent and its proportion contradict each other; mend one")
        scale = check_mpp(
            record.number("mpp", MIN_MPP, MAX_MPP) or mpp or recorded_mpp(image), image.name
        )
        marker = marker_key(record["marker"], record.place("marker"))
        about = record["patient"], marker, str(scores.get(CLASS, ""))
        label = Label(name, Source(image, scale), fingerprint(image), *about, levels)
        if replace(labels.setdefault(image, label), name=name) != label:
            raise record.error(f"{name} is listed twice with different labels; keep one")
    return list(labels.values())


def _levels(given: Mapping[str, Any]) -> dict[str, int]:
    """Return the parts of the Quickscore that a person gave, or that follow from their scores."""
    scores = vars(scores_from({n: v for n, v in given.items() if n in SCORES}, None, Scores()))
    return {part: scores[part] for part in PARTS if scores[part] is not None}


def _from_study(folder: Path) -> list[Label]:
    with open_study(folder, write=False) as study:
        spots = derive(study).spots.values()
        found = (_label(study, own) for own in spots if own.entries and own.spot.measured)
        labels = [label for label in found if label.tissue_class or label.levels]
    if not {own.tissue_class for own in labels} & (EPITHELIAL - {"epithelial"}):
        return labels
    # Beside tumour, "epithelial" says nothing.
    return [
        replace(own, tissue_class="") if own.tissue_class == "epithelial" else own for own in labels
    ]


def _label(study: Study, own: SpotResult) -> Label:
    """What was accepted is the machine's own answer, so it cannot teach or test the machine."""
    spot, core, nuclear = own.spot, own.place.core, None
    verdict = settle([e for e in own.entries if e.how != "accepted"], own.marker.status)
    levels = {} if hides_scores(verdict) else _levels(verdict.scores)
    if levels and spot.run.detector == detector():
        measured, _ = study.measurements.get(spot)
        nuclear = within_regions(measured, verdict.regions, spot.corner).nuclear_scores
    if verdict.regions and not nuclear:  # measured again, it would be measured whole
        levels = {}
    patient = core.patient or (own.block and f"{own.block} {core.core or spot.name}") or ""
    about = spot.identity, patient, own.marker.key, verdict.tissue_class or ""
    return Label(f"{own.slide}/{spot.name}", spot.source, *about, levels, nuclear)
