"""One row per spot, derived from the store."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from arrayscore import __version__
from arrayscore.tissue.pipeline import Assessment, assess
from arrayscore.tissue.score.network import weights_fingerprint
from arrayscore.tissue.score.scales import status_scale
from arrayscore.tissue.study.store import Study, picture_stem

COLUMNS = (
    *("slide", "spot", "block", "marker", "patient", "role", "status", "tissue_class"),
    *("epithelial_nuclei", "percent_positive", "percent_low", "percent_high"),
    *("quickscore_proportion", "quickscore_strength", "allred", "h_score", "irs"),
    *("marker_status", "refer", "reason", "source"),
    *("positive_nuclei", "nuclei", "percent_positive_all_nuclei", "tissue_mm2"),
    *("quickscore_proportion_entropy", "quickscore_strength_entropy", "allred_entropy"),
    *("irs_entropy", "marker_status_entropy", "cutoff", "mpp", "duplicate_of", "image"),
)

Row = dict[str, Any]


def spot_rows(study: Study) -> list[Row]:
    """Return ``COLUMNS`` for every spot, and what else the report shows."""
    spots, cutoffs = study.spots(), study.cutoffs()
    paths = {spot["id"]: study.absolute(spot["path"]) for spot in spots}
    slides = _slide_names(path.parent for path in paths.values())
    names = {key: f"{slides[path.parent]}/{path.name}" for key, path in paths.items()}
    same_name = Counter(path.with_suffix("") for path in paths.values())
    same_bytes = defaultdict(list)
    for spot in spots:
        same_bytes[spot["fingerprint"]].append(spot["id"])

    rows = []
    for spot in sorted(spots, key=lambda spot: _natural(names[spot["id"]])):
        path, cutoff = paths[spot["id"]], cutoffs.get(spot["marker"])
        measurement = study.measurement(spot["id"], spot["run_id"])
        result = (
            assess(measurement, status_scale(spot["marker"], cutoff))
            if measurement
            else _unmeasured(spot["error"])
        )
        has_tissue = result.status in ("scored", "not_scored")
        twins = [
            names[key]
            for key in same_bytes[spot["fingerprint"]][:4]
            if has_tissue and key != spot["id"]
        ]
        doubts = [f"Duplicate: the same image as {', '.join(twins)}"] if twins else []
        if same_name[path.with_suffix("")] > 1:
            doubts.append(f"Duplicate name: {path.name} differs from another only in its ending")
        if (spot["model"], spot["version"]) != (weights_fingerprint(), __version__):
            doubts.append(
                f"Measured by another model or release ({spot['version']}): score it again"
            )
        reasons = [*result.reasons, *doubts]
        rows.append(
            {
                **{name: spot[name] for name in ("block", "marker", "patient", "role", "mpp")},
                **{
                    name: round(value, 3) if isinstance(value, float) else value
                    for name, value in result.values.items()
                },
                "slide": slides[path.parent],
                "spot": path.stem,
                "image": spot["path"],
                "status": result.status,
                "tissue_class": result.tissue_class,
                "refer": result.refer or bool(doubts),
                "reason": "; ".join(reasons),
                "reasons": reasons,
                "source": "machine",
                "cutoff": cutoff,
                "duplicate_of": ", ".join(twins),
                "posteriors": result.posteriors,
                "picture": picture_stem(spot["id"], spot["run_id"]),
                "size_um": measurement
                and [
                    round(side * measurement.mpp, 1)
                    for side in (measurement.width, measurement.height)
                ],
            }
        )
    return rows


def _unmeasured(error: str | None) -> Assessment:
    if error:
        return Assessment("failed", None, True, [error])
    return Assessment("not_scored", None, True, ["Not analysed yet: score its folder again"])


def _slide_names(folders: Iterable[Path]) -> dict[Path, str]:
    """Name each folder by its path below the folder that holds them all."""
    distinct = set(folders)
    if len({folder.anchor for folder in distinct}) != 1:
        return {folder: folder.as_posix() for folder in distinct}
    top = Path(os.path.commonpath([folder.parent for folder in distinct]))
    return {folder: folder.relative_to(top).as_posix() for folder in distinct}


def _natural(name: str) -> tuple[list[str | int], str]:
    """Sort key that puts A2 before A10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
