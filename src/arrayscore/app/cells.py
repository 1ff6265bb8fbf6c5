"""A spot's cells as a viewer draws them: a packed column for each property, and the legend."""

import base64
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayscore.app.open_studies import OpenStudy
from arrayscore.errors import InputError
from arrayscore.tissue.changes.decisions import Problem
from arrayscore.tissue.changes.proposals import require_lowest_threshold
from arrayscore.tissue.export import looks
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.measure.outlines import DIRECTIONS, nucleus_outlines, territory_outlines
from arrayscore.tissue.measure.pictures import COLOURS, PIXELS
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.markers import Marker, Thresholds
from arrayscore.tissue.score.regions import kept_cells, points_on_image, within_regions
from arrayscore.tissue.score.teaching.marks import BRUSH_UM
from arrayscore.tissue.study.folder import picture_stem

# The bits of a cell's ``flags``.
FLAGS = {"incomplete": 1, "outside": 2, "marked": 4, "corrected": 8}
OUTLINE_STEP_UM = 0.125  # so that a byte holds the radius of any territory


def cells_view(study: OpenStudy, spot_id: int, thresholds: Thresholds | None = None) -> Json:
    """Return a measured spot's cells, in its image's pixels; with ``thresholds``, under those."""
    with study.turn() as live:
        result = live.spot(spot_id)
        spot = result.spot
        if not spot.measured:
            raise InputError(Problem.NO_CELLS)
        regions = result.verdict.regions
        version = live.assessor.key(spot, regions)
        measurement = live.assessor.taught_cells(spot)
        deleted = live.assessor.deleted_points(spot)
    marker = result.marker
    if thresholds:
        require_lowest_threshold(marker, thresholds)
        marker = replace(marker, thresholds=thresholds)
    whole = called(measurement, marker)
    scored = within_regions(whole, regions, spot.corner)
    cells = whole.nuclei
    shown = looks.looks_of(cells, marker)
    flags = np.zeros(len(cells), np.uint8)
    flags[shown.incomplete] |= FLAGS["incomplete"]
    flags[~kept_cells(whole, regions, spot.corner)] |= FLAGS["outside"]
    flags[cells.marked] |= FLAGS["marked"]
    flags[cells.stain_is_given] |= FLAGS["corrected"]
    x, y = points_on_image(whole, spot.corner).T
    nests = looks.nests_of(scored) if marker.cells != "tumour" else []
    return {
        "version": version,
        "columns": {
            "x": _packed(x, "<f4"),
            "y": _packed(y, "<f4"),
            "look": _packed(shown.indices, "u1"),
            "flags": _packed(flags, "u1"),
        },
        "outlines": _outlines(measurement, marker),
        "bits": FLAGS,
        "looks": _looks(marker),
        "deleted": deleted.round(1).tolist(),
        "nests": [(nest + spot.corner).round().tolist() for nest in nests],
        "counted": int(scored.nuclei.counted.sum()),
        "is_scored": result.measured.answer.status == result.answer.status == "scored",
        "shares": [vars(share) for share in looks.shares_of(scored, marker)],
        "pixels": picture_stem(spot.id, spot.run_id) + PIXELS if result.machine.pixels else None,
        "brush_um": BRUSH_UM,
    }


def _outlines(spot: Measurement, marker: Marker) -> Json:
    """Return the nuclei, and the territories of a stain outside them, as radii in steps."""
    cells = spot.nuclei

    def packed_radii(outlines: NDArray[np.float32]) -> str:
        radii_um = np.linalg.norm(outlines - cells.points[:, None], axis=2) * spot.mpp
        return _packed((radii_um / OUTLINE_STEP_UM).round().clip(max=255), "u1")

    territories = None
    if marker.stain != "nuclear":
        territories = packed_radii(territory_outlines(cells.points, cells.radii, mpp=spot.mpp))
    return {
        "directions": DIRECTIONS.tolist(),
        "step_um": OUTLINE_STEP_UM,
        "nuclei": packed_radii(nucleus_outlines(cells.points, cells.radii, mpp=spot.mpp)),
        "territories": territories,
    }


def _looks(marker: Marker) -> list[Json]:
    radii_um = looks.radii_um(marker)
    return [
        {
            "name": name,
            "words": looks.WORDS.get(name, name),
            "colour": COLOURS[name],
            "radius_um": radii_um[name],
            "is_outlined": radii_um[name] == looks.NUCLEUS_UM,
            "is_counted": name in looks.GRADES,
        }
        for name in looks.LOOKS
    ]


def _packed(column: NDArray[Any], dtype: str) -> str:
    return base64.b64encode(column.astype(dtype).tobytes()).decode()
