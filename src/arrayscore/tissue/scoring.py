"""From slides and spot images to a study: plan the work, skip what is done, collect the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from arrayscore.errors import InputError
from arrayscore.files.rows import names_in
from arrayscore.parallel import Machines, Progress
from arrayscore.tissue.changes.analysis import collect, is_done, record_failure
from arrayscore.tissue.changes.heirs import inherit
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.maps import assign
from arrayscore.tissue.changes.outputs import write_outputs
from arrayscore.tissue.changes.spots import enter
from arrayscore.tissue.export import wording
from arrayscore.tissue.export.tables import PATIENT_COLUMNS, SPOT_COLUMNS, patient_row, spot_row
from arrayscore.tissue.grid.fit import read_orientation
from arrayscore.tissue.images.scale import check_mpp
from arrayscore.tissue.images.source import LARGEST_SPOT_MM2
from arrayscore.tissue.inputs.annotations import import_regions
from arrayscore.tissue.inputs.manifest import Request, read_manifest
from arrayscore.tissue.inputs.marker_choice import check_markers, read_told, store_told
from arrayscore.tissue.inputs.model_choice import keep_model, with_models
from arrayscore.tissue.inputs.past import remember
from arrayscore.tissue.inputs.plan import make_plan
from arrayscore.tissue.inputs.scans import Planned, Unusable
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.patients import COMBINATIONS
from arrayscore.tissue.score.markers import MarkerSettings, marker_key, marker_of
from arrayscore.tissue.study.records import Spot
from arrayscore.tissue.study.store import Study, open_study

File = str | Path


@dataclass(frozen=True)
class ScoredStudy:
    """What a run did. The tables and ``counts`` cover the whole study, the rest this run."""

    spots: pd.DataFrame
    patients: pd.DataFrame
    counts: Counter[str]
    analysed: int
    reused: int
    failures: list[str]
    notices: list[str]


def score_spots(
    inputs: Sequence[File] | File,
    study: File,
    *,
    marker: str | None = None,
    stain: str | None = None,
    cells: str | None = None,
    threshold: float | str | None = None,
    mpp: float | None = None,
    spot_diameter: float | None = None,
    cutoff: float | str | None = None,
    block: str | None = None,
    map: File | None = None,
    sheet: str | None = None,
    patients: File | None = None,
    range: str | None = None,
    controls: str = "",
    ids: str = "",
    orientation: str | None = None,
    grid: File | None = None,
    regions: File | None = None,
    manifest: File | None = None,
    model: File | None = None,
    combine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> ScoredStudy:
    """Score slides and spot images into the study folder, and write its tables and report.

    The arguments are those of ``arrayscore tissue score``; ``progress`` is called with the number
    of spots done and to do. Raises ``InputError`` if nothing can be scored. An image that fails
    on its own becomes a ``failed`` row.
    """
    _check_scale(mpp, spot_diameter)
    _check_options(cutoff, combine)
    given = [inputs] if isinstance(inputs, str | Path) else inputs
    files: dict[str, Any] = {"map": map, "patients": patients, "grid": grid, "regions": regions}
    paths: dict[str, Any] = {name: Path(path) for name, path in files.items() if path}
    request = Request(
        tuple(Path(path) for path in given),
        marker_key(marker),
        block,
        mpp,
        spot_diameter,
        sheet=sheet,
        range=range,
        told=read_told(marker, stain, cells, threshold),
        controls=names_in(controls),
        ids=names_in(ids),
        orientation=orientation and read_orientation(orientation),
        **paths,
    )
    requests = [request] if request.inputs or not manifest else []
    requests += read_manifest(Path(manifest), request) if manifest else []
    folder, trained = Path(study), Path(model) if model else None
    past = remember(folder)
    plan, notices, misnamed = make_plan(requests, past, workers)
    plan, more = with_models(plan, trained, past, folder)
    named = [(file.settings.marker, file.asked.told) for file in plan]
    more += check_markers(named, past.markers)
    if (stain or cells or threshold) and len({key for key, _ in named}) > 1:
        raise InputError(
            "--stain, --cells and --threshold belong to one marker; give them in the manifest"
        )
    if cutoff is not None and len({file.settings.marker for file in plan}) > 1:
        raise InputError(
            "--cutoff: belongs to one marker; set it with 'arrayscore tissue report --marker'"
        )
    with open_study(folder, create=True) as store:
        with store.transaction():
            for key, told, own in dict.fromkeys(
                (*pair, f.asked.own_threshold) for pair, f in zip(named, plan, strict=True)
            ):
                store_told(store, key, replace(told, cuts=None) if own else told)
            set_options(store, plan[0].settings.marker, cutoff, combine)
            keep_model(store, plan, trained)
        done = _run(store, plan, notices + more, Machines(workers, scheduler), progress)
    return replace(done, failures=done.failures + misnamed)


def set_options(
    study: Study, marker: str | None, cutoff: float | str | None, combine: str | None
) -> None:
    """Store a marker's cut-off and the way of combining replicates, where they are given."""
    _check_options(cutoff, combine)
    if cutoff is not None:
        before = study.marker_settings().get(marker, MarkerSettings())
        if marker_of(marker, before).is_her2:
            raise InputError(
                "--cutoff: HER2 is scored from 0 to 3+, and has no cut-off; see --threshold"
            )
        study.set_marker(
            marker, replace(before, cutoff=None if isinstance(cutoff, str) else cutoff)
        )
    if combine:
        study.set_setting("combine", combine)


def _check_scale(mpp: float | None, diameter: float | None) -> None:
    if mpp is not None and diameter is not None:
        raise InputError("--mpp and --spot-diameter both set the scale; give only one")
    if mpp is not None:
        check_mpp(mpp, "--mpp")


def _check_options(cutoff: float | str | None, combine: str | None) -> None:
    is_percent = isinstance(cutoff, int | float) and 0 < cutoff < 100
    if not is_percent and cutoff not in (None, "guideline"):
        raise InputError(
            f"--cutoff: {cutoff!r} is not a percentage between 0 and 100; give one such as 20, "
            "or guideline"
        )
    if combine not in (None, *COMBINATIONS):
        raise InputError(
            f"--combine: {combine!r} is not known; give one of {', '.join(COMBINATIONS)}"
        )


def _run(
    study: Study,
    plan: list[Planned],
    notices: list[str],
    machines: Machines,
    progress: Progress | None,
) -> ScoredStudy:
    with study.transaction():
        ids, replaced = enter(study, plan)
        notices += assign(study, plan, ids)
        spots, failures, wanted = study.spots.every(), [], []
        for file, own in zip(plan, ids, strict=True):
            if file.asked.own_threshold:
                store_told(study, file.settings.marker, file.asked.told, spots[own[0]].slide_id)
    for file, own in zip(plan, ids, strict=True):
        if isinstance(file.found, Unusable):
            failures.append(record_failure(study, spots[own[0]], file.found.problem))
        else:
            wanted += [spots[key] for key in own if spots[key].present]
    waiting = [spot for spot in wanted if not is_done(study, spot)]
    failed = [failure for _, failure in collect(study, waiting, machines, progress) if failure]
    with study.transaction():
        inherit(study, (key for own in ids for key in own))
    for file, own in zip(plan, ids, strict=True):
        if file.asked.regions and file.regions:
            name = file.asked.regions.name
            touched = import_regions(study, own, file.regions, name)
            notices.append(f"{name}: its regions touch {touched} spot(s)")
    live = LiveStudy(study)
    write_outputs(live)
    results = live.results
    return ScoredStudy(
        pd.DataFrame(map(spot_row, results.spots.values()), columns=SPOT_COLUMNS),
        pd.DataFrame((patient_row(*p) for p in results.patients.items()), columns=PATIENT_COLUMNS),
        results.tally(),
        len(waiting) - len(failed),
        len(wanted) - len(waiting),
        sorted({*failures, *failed}),
        notices + _remarks(results, plan, replaced),
    )


def _remarks(results: Results, plan: list[Planned], replaced: list[Spot]) -> list[str]:
    digests = {file.found.fingerprint for file in plan}
    lost = {s.path for s in replaced if s.fingerprint not in digests and not results.heirs[s.id]}
    notices = [f"{len(lost)} image(s) changed since the last run; their old results left the table"]
    notices = notices if lost else []
    notices += [wording.stranded(results.stranded)] if results.stranded else []
    for key in dict.fromkeys(file.settings.marker for file in plan):
        if cutoff := results.contents.marker(key).cutoff:
            notices.append(
                f"all {key or 'unmarked'} spots in this study use your cut-off of {cutoff:g}%"
            )
    for slide_id, warning in (*results.warnings.items(), *results.scales.items()):
        notices.append(f"{results.slide_names[slide_id]}: {wording.words(warning)}")
    if any(stain and not results.markers[key].key for key, stain in results.marker_names.items()):
        notices.append(
            "stains without a name could be different markers, so their slides are not pooled; "
            "name them with --marker"
        )
    for own in results.spots.values():
        if not own.spot.box and (own.machine.tissue_mm2 or 0) > LARGEST_SPOT_MM2:
            notices.append(
                f"{own.spot.path.name}: shows no grid of spots, and was scored as one specimen. If "
                "it is a microarray, remove it from the study and score it with --grid"
            )
    if results.prefixes:
        notices.append(
            "ids count from 1 in several blocks, so each block's are kept apart; "
            "say whose they are with --patients"
        )
    paths = {own.spot.path for own in results.spots.values()}
    if gone := sorted(path for path in paths if not path.exists()):
        notices.append(
            f"{len(gone)} image(s) are gone but their rows stay, such as {gone[0]}; "
            "'arrayscore tissue remove' drops rows"
        )
    return notices
