"""Handing a study's grids, scores and nuclei to QuPath, and taking its regions."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from arrayscore.errors import InputError
from arrayscore.files.atomic import write_atomically
from arrayscore.files.rows import listing, plain
from arrayscore.files.tables import as_text
from arrayscore.tissue.grid.cores import Core
from arrayscore.tissue.grid.exchange import write_grid, write_qptma
from arrayscore.tissue.images.shapes import contains, read_shapes
from arrayscore.tissue.images.slide import Box
from arrayscore.tissue.study.decisions import Sitting, append, histories
from arrayscore.tissue.study.entering import stored_positions
from arrayscore.tissue.study.pictures import COLOURS
from arrayscore.tissue.study.store import Study, box_corner
from arrayscore.tissue.study.tables import Tables
from arrayscore.tissue.study.verdicts import SCORES, Row

NUCLEUS_UM = 3.5
_EXPORTED = ("status", "tissue_class", "epithelial_nuclei", *SCORES, "refer", "reason")
_SCORE = ("", "tumor", "tumour", "region", "include", "score", "invasive", "malignant", "roi")
_SKIP = (
    "ignore",
    "exclude",
    "skip",
    "stroma",
    "necrosis",
    "normal",
    "benign",
    "dcis",
    "fold",
    "artefact",
    "artifact",
    "other",
    "immune_cells",
    "fat",
)


def export(tables: Tables, folder: Path) -> list[Path]:
    """Write each slide's grid, scores and nuclei, and each spot file's nuclei."""
    study, written = tables.study, []
    for key, slide in tables.slides.items():
        rows = [row for row in tables.spots.values() if row["slide_id"] == key]
        name = re.sub(r"[/:]", "_", tables.slide_names[key])
        if not slide["fingerprint"]:
            for row in rows:
                written.append(folder / name / f"{row['spot']}.geojson")
                _write_nuclei(written[-1], tables, [row], (0, 0, 0, 0))
            continue
        bounds, positions = json.loads(slide["bounds"]), list(stored_positions(study, key).values())
        paths = [
            folder / f"{name}{end}"
            for end in (".qptma", "-scores.txt", "-nuclei.geojson", "-grid.csv")
        ]
        cases = {row["spot"]: row["patient"] or "" for row in rows}
        write_qptma(paths[0], Path(slide["path"]).name, bounds, positions, cases)
        # With a Case ID column, QuPath would give each row to every core of that patient.
        lines = [["core", *_EXPORTED]] + [
            [row["spot"], *(_text(row.get(n)) for n in _EXPORTED)] for row in rows if row["row"]
        ]
        write_atomically(paths[1], "".join("\t".join(line) + "\n" for line in lines))
        _write_nuclei(paths[2], tables, rows, bounds)
        write_grid(
            paths[3], positions, {r["spot"]: Core(r["core"], r["patient"], r["role"]) for r in rows}
        )
        written += paths
    return written


def read_regions(path: Path, bounds: Box) -> list[dict[str, Any]]:
    """Read annotations as regions to score or to skip, in the pixels of the whole canvas."""
    shapes = [
        shape for shape in read_shapes(path) if shape.is_annotation and len(shape.rings[0]) > 2
    ]
    if not shapes:
        raise InputError(f"{path}: holds no outline; export the annotations as GeoJSON")
    if unknown := {s.name for s in shapes if plain(s.name) not in (*_SCORE, *_SKIP)}:
        raise InputError(
            f"{path}: it is not clear whether to score or leave out "
            f"{listing(sorted(unknown))}; class the annotations as Tumor or Ignore*"
        )
    corner = (0, 0) if path.suffix.lower() == ".xml" else bounds[:2]
    return [
        {
            "kind": "score" if plain(s.name) in _SCORE else "skip",
            "imported": True,
            "rings": [(ring + corner).round(1).tolist() for ring in s.rings],
        }
        for s in shapes
    ]


def import_regions(study: Study, ids: list[int], regions: list[dict[str, Any]], name: str) -> int:
    """Replace each spot's imported regions by those that touch it, and count the spots touched."""
    past, touched = histories(study), 0
    with study.database:
        for spot in (row for key in ids for row in study.spots(key)):
            own = [region for region in regions if _touches(region["rings"], spot["outline"])]
            wanted = own + [
                region for region in past[spot["id"]].regions if not region.get("imported")
            ]
            if wanted != past[spot["id"]].regions:
                append(study, spot["id"], Sitting(name), "regions", regions=wanted)
            touched += bool(own)
    return touched


def _touches(rings: list[Any], outline: str | None) -> bool:
    if outline is None:
        return True
    edge = np.array(json.loads(outline), float)
    inner = np.vstack(
        [edge.mean(axis=0) + share * (edge - edge.mean(axis=0)) for share in (0, 0.3, 0.6, 0.8)]
    )
    # Its rim is left out, so that a neighbour's outline that grazes it does not count.
    return bool(
        contains(rings, inner).any() or contains([inner[-len(edge) :]], np.array(rings[0])).any()
    )


def _text(value: Any) -> str:
    value = str(value).lower() if isinstance(value, bool) else value
    return "" if value is None else as_text(" ".join(str(value).replace('"', "'").split()))


def _write_nuclei(path: Path, tables: Tables, rows: list[Row], bounds: Box) -> None:
    turn = np.linspace(0, 2 * np.pi, 9)
    ring, features = np.column_stack([np.cos(turn), np.sin(turn)]).round(6), []
    for row in rows:
        spot = tables.stored[row["id"]]
        if not (measured := tables.study.measurement(spot["id"], spot["run_id"])):
            continue
        corner = np.array(box_corner(spot)) - bounds[:2] + 0.5
        nuclei = measured.nuclei
        outlines = (
            nuclei[["x", "y"]].to_numpy(float)[:, None] + corner + ring * NUCLEUS_UM / measured.mpp
        )
        kinds = np.where(
            nuclei.epithelial, np.where(nuclei.positive, "positive", "negative"), "other"
        )
        for outline, kind, dab in zip(
            outlines.round(1).tolist(), kinds, nuclei.dab.tolist(), strict=True
        ):
            about = {"name": kind.title(), "color": list(bytes.fromhex(COLOURS[kind][1:]))}
            properties = {
                "objectType": "detection",
                "classification": about,
                "measurements": {"DAB OD": round(dab, 3)},
            }
            geometry = {"type": "Polygon", "coordinates": [outline]}
            features.append(
                json.dumps(
                    {"type": "Feature", "geometry": geometry, "properties": properties},
                    separators=(",", ":"),
                )
            )
    write_atomically(
        path, '{"type":"FeatureCollection","features":[' + ",\n".join(features) + "]}\n"
    )
