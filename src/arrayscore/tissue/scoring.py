"""``tissue score``: from slides and spot images to a study."""

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from arrayscore.parallel import Machines, Progress
from arrayscore.tissue.changes.additions import remarks
from arrayscore.tissue.changes.effects import effects_between
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.outputs import write_outputs
from arrayscore.tissue.changes.runs import RunOutcome, before_analysis, carry_out_run, propose_run
from arrayscore.tissue.changes.update import Update, overdue_effects
from arrayscore.tissue.export.tables import PATIENT_COLUMNS, SPOT_COLUMNS, patient_row, spot_row
from arrayscore.tissue.inputs.options import ScoreOptions
from arrayscore.tissue.inputs.plan import make_plan
from arrayscore.tissue.study.upgrade import author

File = str | Path


@dataclass(frozen=True, kw_only=True)
class ScoredStudy:
    """What a run did. The tables and ``counts`` cover the whole study, and the rest this run.

    Attributes:
        spots: The rows of ``spots.csv``.
        patients: The rows of ``patients.csv``.
        analysed: How many spots were analysed.
        reused: How many had been analysed by an earlier run.
        failures: A line for each image that failed.
        cancelled: Whether the run was stopped by ``cancel``. Running it again goes on from there.
        update: What was read, and which patients and decisions changed.
    """

    spots: pd.DataFrame
    patients: pd.DataFrame
    analysed: int
    reused: int
    failures: list[str]
    cancelled: bool
    update: Update

    @property
    def counts(self) -> Counter[str]:
        """The study's spots: ``all``, ``referred``, and those of each status."""
        return self.update.counts

    @property
    def notices(self) -> list[str]:
        """What was read, and anything else that is worth knowing."""
        return self.update.notes


def score_spots(
    inputs: Sequence[File] | File,
    study: File,
    *,
    marker: str | None = None,
    stain: str | None = None,
    cells: str | None = None,
    chromogen: str | None = None,
    threshold: float | str | None = None,
    scores: str | None = None,
    rules: str | None = None,
    mpp: float | None = None,
    spot_diameter: float | None = None,
    cutoff: float | str | Sequence[float] | None = None,
    block: str | None = None,
    map: File | None = None,
    sheet: str | None = None,
    patients: File | None = None,
    range: str | None = None,
    controls: str = "",
    ids: str = "",
    gaps: str = "",
    orientation: str | None = None,
    grid: File | None = None,
    array: int | None = None,
    area: Sequence[float] | str | None = None,
    specimen: bool | None = None,
    regions: File | None = None,
    manifest: File | None = None,
    model: File | None = None,
    combine: str | None = None,
    reader: str | None = None,
    dry_run: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> ScoredStudy:
    """Score slides and spot images into a study, and write its tables and report.

    The study remembers what it is told. An option that is left out stays as it was.

    Args:
        inputs: Slides, spot images, or folders of them.
        study: The study's folder, which may be new.
        marker: The stain of all the images, such as "er" or "ki67".
        stain: Where a new marker stains: "nuclear", "cytoplasm" or "membrane".
        cells: Those that are scored: "tumour", "other" or "all".
        chromogen: The colour of the stain: "dab", which is brown and the default, or "red".
        threshold: The DAB optical density from which a cell is positive; or three, for weak,
            moderate and strong, as "0.2,0.4,0.6"; or "default".
        scores: The scales that the marker is to have, such as "quickscore,allred".
        rules: For HER2: "breast", "gastric" or "gastric-biopsy".
        mpp: The size of a pixel in µm, if the files do not record it.
        spot_diameter: The spots' diameter in mm, from which to work out that size.
        cutoff: The percent positive that makes the marker's status, or several, as ``(1, 50)``.
            Also "cps:10" for PD-L1, "none" for no status, or "guideline".
        block: The block that the sections were cut from.
        map: The block's map, in Excel or CSV; or "none", to take it away.
        sheet: The sheet of that workbook.
        patients: A table from core id to patient, or "none".
        range: The cells of the sheet that are the map, such as "B2:M9".
        controls: More ids in the map that are controls, parted by commas.
        ids: Ids in the map that are patients, though they look unlike the rest.
        gaps: More texts in the map that mark a place without a core.
        orientation: How the map lies on the slide, if its gaps cannot tell.
        grid: A corrected ``grid.csv``, or QuPath's ``.qptma``.
        array: Which of a slide's several arrays is meant, from 1.
        area: Where that array lies: x, y, width and height in the slide's pixels. With "all", the
            whole slide is one array.
        specimen: True scores each file as one specimen, whatever it looks like. False looks for
            its grid again.
        regions: QuPath's annotations of what to score or to leave out.
        manifest: A table with a row of such options for each slide.
        model: A file from ``train``, or "none".
        combine: How a patient's spots are combined: "pool", "mean", "median" or "max".
        reader: Who is named in the history; by default the login name.
        dry_run: Only say what would change. No image is analysed.
        workers: How many processes to use; by default one for each core.
        scheduler: The address of a Dask cluster to work on instead.
        progress: Is called with the number of spots that are done, and of all to do.
        cancel: Set it, from any thread, to stop. The finished spots are kept.

    Raises:
        InputError: If nothing can be scored. An image that fails alone becomes a ``failed`` row.
    """
    options = ScoreOptions(
        inputs=inputs,
        marker=marker,
        stain=stain,
        cells=cells,
        chromogen=chromogen,
        threshold=threshold,
        scores=scores,
        rules=rules,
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
        gaps=gaps,
        orientation=orientation,
        grid=grid,
        array=array,
        area=area,
        specimen=specimen,
        regions=regions,
        manifest=manifest,
        model=model,
        combine=combine,
    )
    sitting = author(reader)
    with open_live(study, create=True) as live:
        plan = make_plan(options, live.study, workers)
        run = propose_run(live, sitting, plan)
        overdue, notes = overdue_effects(live)
        if dry_run:
            change = before_analysis(run)
            outcome = RunOutcome(failures=tuple(problem for _, problem in run.additions.unusable))
            results = change.results
            effects = change.effects
            notes += change.notices
        else:
            before = live.results
            outcome = carry_out_run(live, run, Machines(workers, scheduler), progress, cancel)
            notes += [*run.change.notices, *write_outputs(live)]
            results = live.results
            effects = effects_between(before, results)
    notes += remarks(results, plan, run.additions)
    spot_rows = [spot_row(result) for result in results.spots.values()]
    patient_rows = [patient_row(key, result) for key, result in results.patients.items()]
    return ScoredStudy(
        spots=pd.DataFrame(spot_rows, columns=SPOT_COLUMNS),
        patients=pd.DataFrame(patient_rows, columns=PATIENT_COLUMNS),
        analysed=outcome.analysed,
        reused=len(run.additions.spot_ids) - len(run.waiting),
        failures=[*outcome.failures, *plan.misnamed],
        cancelled=outcome.cancelled,
        update=Update(notes=notes, effects=effects, overdue=overdue, counts=results.tally()),
    )
