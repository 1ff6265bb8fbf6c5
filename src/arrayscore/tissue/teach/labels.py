"""Labelled spots, from a table or from the decisions in a study."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from arrayscore.errors import InputError
from arrayscore.files.records import Record, read_records
from arrayscore.files.rows import listing, plain, read_sheets
from arrayscore.tissue.assessment import within_regions
from arrayscore.tissue.classify.names import EPITHELIAL, class_name
from arrayscore.tissue.classify.trained import Costs
from arrayscore.tissue.grid.maps import PATIENT
from arrayscore.tissue.images.read import fingerprint, recorded_mpp
from arrayscore.tissue.images.scale import MAX_MPP, MIN_MPP, check_mpp
from arrayscore.tissue.images.source import Source
from arrayscore.tissue.score.scales import QUICKSCORE_PROPORTION, marker_key
from arrayscore.tissue.study.readings import SCORE_COLUMNS, read_scores, require_percents
from arrayscore.tissue.study.store import box_corner, open_study
from arrayscore.tissue.study.tables import Tables

PARTS = ("quickscore_proportion", "quickscore_strength")
IMAGE = ("file", "filename", "file_name", "path", "image_name")
_COLUMNS = {"image": IMAGE, "patient": PATIENT, "mpp": (), "marker": (), **SCORE_COLUMNS}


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
        remedy = "review some spots first" if path.is_dir() else "check its rows"
        raise InputError(f"{path}: holds no labelled {marker or 'tissue'} spot; {remedy}")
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
    given = [read_scores(record) for record in records]
    require_percents(path, given)
    for record, scores in zip(records, given, strict=True):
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
        if "percent_positive" in scores:
            level = QUICKSCORE_PROPORTION.level(scores["percent_positive"])
            if abs(scores.setdefault(PARTS[0], level) - level) > 1:
                raise record.error("its percent and its proportion contradict each other; mend one")
        scale = check_mpp(
            record.number("mpp", MIN_MPP, MAX_MPP) or mpp or recorded_mpp(image), image.name
        )
        levels = {part: scores[part] for part in PARTS if part in scores}
        about = record["patient"], _marker(record), scores.get("tissue_class", "")
        label = Label(name, Source(image, scale), fingerprint(image), *about, levels)
        if replace(labels.setdefault(image, label), name=name) != label:
            raise record.error(f"{name} is listed twice with different labels; keep one")
    return list(labels.values())


def _marker(record: Record) -> str | None:
    try:
        return marker_key(record["marker"])
    except InputError as error:
        raise record.error(str(error).removeprefix("--")) from None


def _from_study(folder: Path) -> list[Label]:
    labels = []
    with open_study(folder, write=False) as study:
        tables = Tables(study)
        for key, row in tables.spots.items():
            spot = tables.stored[key]
            if row["source"] != "reader" or row["status"] == "missing" or not spot["mpp"]:
                continue
            measured, nuclear = study.measurement(key, spot["run_id"]), None
            if measured:
                corner = box_corner(spot)
                nuclear = within_regions(
                    measured, tables.histories[key].regions, corner
                ).nuclear_scores
            # A reader who gave only a class has not vouched for the machine's scores.
            levels = {
                p: row[p] for p in PARTS if row["reviewed"] != "class" and row.get(p) is not None
            }
            identity, name = (
                f"{spot['fingerprint']} {spot['x']} {spot['y']}",
                f"{row['slide']}/{row['spot']}",
            )
            patient = (
                row["patient"]
                or (row["block"] and f"{row['block']} {row['core'] or row['spot']}")
                or ""
            )
            labels.append(
                Label(
                    name,
                    study.source(spot),
                    identity,
                    patient,
                    row["marker"],
                    row["tissue_class"] or "",
                    levels,
                    nuclear,
                )
            )
    if {own.tissue_class for own in labels} & (
        EPITHELIAL - {"epithelial"}
    ):  # beside tumour, "epithelial" says nothing
        return [
            replace(own, tissue_class="") if own.tissue_class == "epithelial" else own
            for own in labels
        ]
    return labels
