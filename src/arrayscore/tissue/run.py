"""From slides and spot images to a study: plan the work, skip what is done, collect the rest."""

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from arrayscore.errors import InputError
from arrayscore.parallel import Machines, Progress, run_tasks
from arrayscore.tissue.analysis import Task, Tools, analyse, crashed
from arrayscore.tissue.grid.fit import read_orientation
from arrayscore.tissue.images.read import fingerprint
from arrayscore.tissue.images.scale import check_mpp
from arrayscore.tissue.manifest import Request, read_manifest
from arrayscore.tissue.plan import Plan, make_plan
from arrayscore.tissue.score.network import weights_fingerprint
from arrayscore.tissue.score.scales import marker_key
from arrayscore.tissue.study import patients, rows
from arrayscore.tissue.study.assigning import assign
from arrayscore.tissue.study.entering import Scan, enter
from arrayscore.tissue.study.pictures import ENDINGS, PIXELS
from arrayscore.tissue.study.qupath import import_regions
from arrayscore.tissue.study.report import write_outputs
from arrayscore.tissue.study.store import Study, open_study, picture_stem
from arrayscore.tissue.study.tables import Tables, tally

File = str | Path


@dataclass(frozen=True)
class Outcome:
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
    mpp: float | None = None,
    spot_diameter: float | None = None,
    cutoff: float | str | None = None,
    block: str | None = None,
    map: File | None = None,
    sheet: str | None = None,
    patients: File | None = None,
    controls: str = "",
    orientation: str | None = None,
    grid: File | None = None,
    regions: File | None = None,
    manifest: File | None = None,
    model: File | None = None,
    combine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """Score slides and spot images into the study folder, and write its tables and report.

    The arguments are those of ``arrayscore tissue score``; ``progress`` is called with the number
    of spots done and to do. Raises ``InputError`` if nothing can be scored. An image that fails
    on its own becomes a ``failed`` row.
    """
    _check_scale(mpp, spot_diameter)
    _check_options(cutoff, combine)
    given = [inputs] if isinstance(inputs, str | Path) else inputs
    files: dict[str, Any] = {"map": map, "patients": patients, "grid": grid, "regions": regions}
    request = Request(
        tuple(Path(path) for path in given),
        marker_key(marker),
        block,
        mpp,
        spot_diameter,
        sheet=sheet,
        controls=tuple(filter(None, (name.strip() for name in controls.split(",")))),
        orientation=orientation and read_orientation(orientation),
        **{name: Path(path) for name, path in files.items() if path},
    )
    requests = [request] if request.inputs or not manifest else []
    requests += read_manifest(Path(manifest), request) if manifest else []
    machines, tools = (
        Machines(workers, scheduler),
        Tools(weights_fingerprint(), remote=bool(scheduler)),
    )
    markers: list[str] = []
    if model:
        from arrayscore.tissue.model import load_model

        markers = load_model(model).markers
        tools = replace(tools, model=Path(model).resolve(), trained=fingerprint(Path(model)))
    plan = make_plan(requests, Path(study), machines)
    plan.scans = [_with_marker(scan, markers, model) for scan in plan.scans]
    if cutoff is not None and len({scan.marker for scan in plan.scans}) > 1:
        raise InputError(
            "--cutoff: belongs to one marker; set it with 'arrayscore tissue report --marker'"
        )
    with open_study(Path(study), create=True) as store:
        set_options(store, plan.scans[0].marker, cutoff, combine)
        return _run(store, plan, tools, machines, progress)


def set_options(
    study: Study, marker: str | None, cutoff: float | str | None, combine: str | None
) -> None:
    """Store a marker's cut-off and the way of combining replicates, where they are given."""
    _check_options(cutoff, combine)
    if cutoff is not None:
        study.set_cutoff(marker, None if isinstance(cutoff, str) else cutoff)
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
    if combine not in (None, *patients.COMBINATIONS):
        raise InputError(
            f"--combine: {combine!r} is not known; give one of {', '.join(patients.COMBINATIONS)}"
        )


def _with_marker(scan: Scan, markers: list[str], model: File | None) -> Scan:
    if markers and scan.marker and scan.marker not in markers:
        raise InputError(
            f"{model}: was trained on {' and '.join(markers)}, not {scan.marker}; "
            "train one on this marker, or score these slides without --model"
        )
    return replace(scan, marker=markers[0]) if len(markers) == 1 else scan


def _run(
    study: Study, plan: Plan, tools: Tools, machines: Machines, progress: Progress | None
) -> Outcome:
    ids, replaced = enter(study, plan.scans, tools.trained)
    notices = plan.notices + assign(study, plan.scans, ids)
    if replaced:
        notices.append(
            f"{replaced} image(s) changed since the last run; their old results left the table"
        )
    spots, failures, tasks, reused = {spot["id"]: spot for spot in study.spots()}, [], [], 0
    for scan, own in zip(plan.scans, ids, strict=True):
        if scan.path in plan.regions:
            name, regions = plan.regions[scan.path]
            notices.append(
                f"{name}: its regions touch {import_regions(study, own, regions, name)} spot(s)"
            )
        seal = scan.stamp.split()[0] if scan.positions else scan.fingerprint
        for spot in (spots[key] for key in own):
            if scan.problem:
                study.save_failure(spot["id"], spot["run_id"], scan.problem)
                failures.append(f"{scan.path.parent}{os.sep}{scan.problem}")
            elif _is_done(study, spot):
                reused += 1
            elif json.loads(spot["position"] or "{}").get("present", True):
                tasks.append(Task(spot["id"], spot["run_id"], study.source(spot), seal))
    failed = _collect(study, tasks, tools, machines, progress)
    tables = Tables(study)
    write_outputs(tables)
    return Outcome(
        pd.DataFrame(tables.spots.values(), columns=rows.COLUMNS),
        pd.DataFrame(tables.patients.values(), columns=patients.COLUMNS),
        tally(tables.spots.values()),
        len(tasks) - len(failed),
        reused,
        sorted({*failures, *failed}),
        notices + _remarks(tables, {scan.marker for scan in plan.scans}),
    )


def _is_done(study: Study, spot: sqlite3.Row) -> bool:
    stem = picture_stem(spot["id"], spot["run_id"])
    return bool(spot["measured"]) and all((study.folder / (stem + end)).exists() for end in ENDINGS)


def _collect(
    study: Study, tasks: list[Task], tools: Tools, machines: Machines, progress: Progress | None
) -> list[str]:
    """Store each result as it arrives, and return the failures."""
    failures, work = [], partial(analyse, tools)
    for task, result in run_tasks(
        work,
        tasks,
        machines,
        progress=progress,
        crashed=crashed,
        prepare=partial(_with_earlier, study),
    ):
        if isinstance(result, str):
            study.save_failure(task.spot_id, task.run_id, result)
            failures.append(f"{task.source.path.parent}{os.sep}{result}")
            continue
        study.save(task.spot_id, task.run_id, *result)
        query = "SELECT run_id FROM results WHERE spot_id = ? AND run_id != ?"
        for (run_id,) in study.database.execute(query, (task.spot_id, task.run_id)).fetchall():
            for ending in (*ENDINGS, PIXELS):
                (study.folder / (picture_stem(task.spot_id, run_id) + ending)).unlink(
                    missing_ok=True
                )
    return failures


def _with_earlier(study: Study, task: Task) -> Task:
    """Hand over nuclei that the same network found in the same pixels, under any trained model."""
    row = study.database.execute(
        """SELECT old.id FROM results JOIN runs AS old ON old.id = run_id
        JOIN runs AS new ON new.id = ?
        WHERE spot_id = ? AND error IS NULL AND (old.model, old.version) = (new.model, new.version)
        AND json_extract(old.settings, '$.mpp') = json_extract(new.settings, '$.mpp')""",
        (task.run_id, task.spot_id),
    ).fetchone()
    return replace(task, earlier=study.measurement(task.spot_id, row[0])) if row else task


def _remarks(tables: Tables, markers: set[str | None]) -> list[str]:
    notices = [
        f"all {marker or 'unmarked'} spots in this study use your cut-off of {cutoff:g}%"
        for marker, cutoff in tables.cutoffs.items()
        if marker in markers
    ]
    notices += [f"{tables.slide_names[key]}: {text}" for key, text in tables.warnings.items()]
    if tables.prefixes:
        notices.append(
            "ids count from 1 in several blocks, so each block's are kept apart; "
            "say whose they are with --patients"
        )
    paths = {tables.study.absolute(spot["path"]) for spot in tables.stored.values()}
    if gone := sorted(path for path in paths if not path.exists()):
        notices.append(
            f"{len(gone)} image(s) are gone but their rows stay, such as {gone[0]}; "
            "'arrayscore tissue remove' drops rows"
        )
    return notices
