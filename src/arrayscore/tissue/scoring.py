"""From slides and spot images to a study: plan the work, skip what is done, collect the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from arrayscore.parallel import Machines, Progress
from arrayscore.tissue.changes.additions import add_images, remarks
from arrayscore.tissue.changes.analysis import collect, is_done, record_failure
from arrayscore.tissue.changes.heirs import inherit
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.markers import set_combination, set_cutoff
from arrayscore.tissue.changes.outputs import write_outputs
from arrayscore.tissue.export.tables import PATIENT_COLUMNS, SPOT_COLUMNS, patient_row, spot_row
from arrayscore.tissue.inputs.options import ScoreOptions
from arrayscore.tissue.inputs.plan import Plan, make_plan
from arrayscore.tissue.study.log import Sitting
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
    scores: str | None = None,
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
    options = ScoreOptions(
        inputs=inputs,
        marker=marker,
        stain=stain,
        cells=cells,
        threshold=threshold,
        scores=scores,
        mpp=mpp,
        spot_diameter=spot_diameter,
        cutoff=cutoff,
        block=block,
        map=map,
        sheet=sheet,
        patients=patients,
        range=range,
        controls=controls,
        ids=ids,
        orientation=orientation,
        grid=grid,
        regions=regions,
        manifest=manifest,
        model=model,
        combine=combine,
    )
    with open_study(Path(study), create=True) as store:
        plan = make_plan(options, store, workers)
        return _run(store, plan, Machines(workers, scheduler), progress)


def set_options(
    study: Study, marker: str | None, cutoff: float | str | None, combine: str | None
) -> None:
    """Store a marker's cut-off and the way of combining replicates, where they are given."""
    if cutoff is not None:
        set_cutoff(study, marker, cutoff)
    if combine:
        set_combination(study, combine)


def _run(study: Study, plan: Plan, machines: Machines, progress: Progress | None) -> ScoredStudy:
    with study.transaction():
        additions = add_images(study, plan)
        for name, entries in additions.regions.items():
            study.decisions.add(Sitting(name.replace(":", " ")), entries, f"imported from {name}")
    spots = study.spots.every()
    failures = [record_failure(study, spots[key], problem) for key, problem in additions.unusable]
    wanted = [spots[key] for key in additions.spot_ids]
    waiting = [spot for spot in wanted if not is_done(study, spot)]
    failed = [failure for _, failure in collect(study, waiting, machines, progress) if failure]
    with study.transaction():
        inherit(study, additions.entered_ids)
    live = LiveStudy(study)
    write_outputs(live)
    results = live.results
    return ScoredStudy(
        pd.DataFrame(map(spot_row, results.spots.values()), columns=SPOT_COLUMNS),
        pd.DataFrame((patient_row(*p) for p in results.patients.items()), columns=PATIENT_COLUMNS),
        results.tally(),
        len(waiting) - len(failed),
        len(wanted) - len(waiting),
        [*sorted({*failures, *failed}), *plan.misnamed],
        additions.notices + remarks(results, plan, additions),
    )
