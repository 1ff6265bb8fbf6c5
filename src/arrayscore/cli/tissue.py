"""``arrayscore tissue``: scoring, and what is written from a study."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from arrayscore.cli import options
from arrayscore.cli.output import complain, conclude, progress_bar, show_update

app = typer.Typer(help="Tissue microarrays stained with DAB.", no_args_is_help=True)

MAX_LINES = 10
Map = Annotated[
    Path | None, Option(metavar="FILE", help="The block's map, in Excel or CSV; or none.")
]
Patients = Annotated[Path | None, Option(metavar="FILE", help="A table from core id to patient.")]
Block = Annotated[str | None, Option(metavar="NAME", help="The block that the sections are from.")]
Controls = Annotated[str, Option(metavar="A,B", help="More ids in the map that are controls.")]
Gaps = Annotated[str, Option(metavar="A,B", help="More texts in the map that mark no core.")]
Range = Annotated[
    str | None, Option(metavar="B2:M9", help="The cells of the sheet that are the map.")
]
Ids = Annotated[str, Option(metavar="A,B", help="Ids that are patients, though unlike the rest.")]
Orientation = Annotated[
    str | None, Option(metavar="NAME", help="How the map lies, if its gaps cannot tell.")
]
Grid = Annotated[Path | None, Option(metavar="FILE", help="A corrected grid.csv, or a .qptma.")]
Array = Annotated[int | None, Option(metavar="N", help="Which of a slide's arrays, from 1.")]
Area = Annotated[
    str | None,
    Option(metavar="X,Y,W,H|all", help="Where one array lies, in pixels; or the whole slide."),
]
Cutoff = Annotated[
    str | None,
    Option(
        metavar="PERCENT",
        help="Your cut-offs, such as 10, 1,50 or cps:10; none; or guideline. The study keeps them.",
    ),
]
Threshold = Annotated[
    str | None,
    Option(
        metavar="OD", help="DAB density from which a cell is positive; or three, as 0.2,0.4,0.6."
    ),
]
Scores = Annotated[
    str | None,
    Option(
        metavar="a,b", help="The marker's scales: quickscore, allred, irs, loss; none; default."
    ),
]
Rules = Annotated[
    str | None, Option(metavar="NAME", help="HER2's guideline: breast, gastric or gastric-biopsy.")
]
Combine = Annotated[
    str | None, Option(metavar="pool|mean|median|max", help="Of replicates; the study keeps it.")
]


@app.command()
def score(
    study: Annotated[
        Path, Option("--output", "-o", metavar="STUDY", help="Study folder to create or add to.")
    ],
    inputs: Annotated[
        list[Path] | None, Argument(metavar="INPUT", help="Slides, spot images, or folders.")
    ] = None,
    marker: options.Marker = None,
    stain: Annotated[
        str | None, Option(metavar="nuclear|cytoplasm|membrane", help="Where a new marker stains.")
    ] = None,
    cells: Annotated[
        str | None, Option(metavar="tumour|other|all", help="The cells that are scored.")
    ] = None,
    chromogen: Annotated[
        str | None, Option(metavar="dab|red", help="The stain's colour; at first dab, or brown.")
    ] = None,
    threshold: Threshold = None,
    scores: Scores = None,
    rules: Rules = None,
    mpp: options.Mpp = None,
    spot_diameter: Annotated[
        float | None, Option(metavar="MM", help="Work out the pixel size from the spots' diameter.")
    ] = None,
    map: Map = None,
    sheet: options.Sheet = None,
    patients: Patients = None,
    block: Block = None,
    range: Range = None,
    controls: Controls = "",
    ids: Ids = "",
    gaps: Gaps = "",
    orientation: Orientation = None,
    grid: Grid = None,
    array: Array = None,
    area: Area = None,
    specimen: Annotated[
        bool | None, Option(help="Score each file whole, and seek no grid; the study keeps it.")
    ] = None,
    regions: Annotated[
        Path | None, Option(metavar="FILE", help="QuPath annotations to score or leave out.")
    ] = None,
    manifest: Annotated[
        Path | None, Option(metavar="FILE", help="A table with a row for each slide.")
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE|none", help="From 'tissue train'; the study keeps it.")
    ] = None,
    cutoff: Cutoff = None,
    combine: Combine = None,
    reader: options.Author = None,
    dry_run: options.DryRun = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Class and score each spot and patient, and say which a pathologist should see.

    A second run resumes. Exit status: 0 done, 1 some images failed, 2 bad input, 130 stopped.
    """
    given: dict[str, Any] = locals() | {"inputs": inputs or [], "cutoff": _number_or_word(cutoff)}
    from arrayscore.tissue.scoring import score_spots

    with progress_bar("Scoring", resumes=True) as progress:
        outcome = score_spots(**given, progress=progress)
    for line in outcome.failures[:MAX_LINES]:
        complain(f"failed: {line}")
    if (more := len(outcome.failures) - MAX_LINES) > 0:
        complain(f"failed: and {more} more; see the report")
    if not dry_run:
        print(f"Analysed {outcome.analysed}, reused {outcome.reused} from earlier runs.")
    show_update(outcome.update, study, dry_run=dry_run)
    raise typer.Exit(1 if outcome.failures else 0)


@app.command()
def dearray(
    slide: Annotated[Path, Argument(metavar="SLIDE", help="A slide, or a picture of one.")],
    output: options.Folder,
    map: Map = None,
    sheet: options.Sheet = None,
    patients: Patients = None,
    block: Block = None,
    range: Range = None,
    controls: Controls = "",
    ids: Ids = "",
    gaps: Gaps = "",
    orientation: Orientation = None,
    grid: Grid = None,
    array: Array = None,
    area: Area = None,
) -> None:
    """Find a slide's spots, rows and columns, and write them for checking."""
    given = dict(locals())
    from arrayscore.tissue import dearraying
    from arrayscore.tissue.grid.messages import Notice

    positions, notes = dearraying.dearray(**given)
    arrays = [note for note in notes if note.code is Notice.ARRAY_WRITTEN]
    for note in notes:
        if note not in arrays:
            complain(f"note: {note}")
    if arrays:
        print("\n".join(arrays))
    else:
        print(f"{dearraying.in_figures(positions)}.\nGrid:    {output / 'grid.csv'}")
    print(f"Picture: {output / 'grid.jpg'}")


@app.command()
def report(
    study: options.Study,
    marker: options.Marker = None,
    cutoff: Cutoff = None,
    combine: Combine = None,
    threshold: Threshold = None,
    slide: options.Slide = None,
    scores: Scores = None,
    rules: Rules = None,
    reader: options.Author = None,
    dry_run: options.DryRun = False,
) -> None:
    """Write the tables and the report again, with any new setting. Needs no images."""
    from arrayscore.tissue.upkeep import rewrite

    update = rewrite(
        study,
        marker=marker,
        cutoff=_number_or_word(cutoff),
        combine=combine,
        threshold=threshold,
        slide=slide,
        scores=scores,
        rules=rules,
        reader=reader,
        dry_run=dry_run,
    )
    show_update(update, study, dry_run=dry_run)


@app.command()
def export(study: options.Study, output: options.Folder) -> None:
    """Write a table of all cells, and grids, scores and nuclei for QuPath."""
    from arrayscore.tissue.upkeep import export_study

    print(f"Wrote {len(export_study(study, output))} files to {output}")


@app.command()
def share(
    study: options.Study,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.zip", help="File to write.")],
) -> None:
    """Pack the report with its pictures and tables, to send to a colleague."""
    from arrayscore.tissue.upkeep import share_report

    conclude(share_report(study, output))
    size = output.stat().st_size
    print(
        f"Wrote {output} ({size / 1e6:.1f} MB). It holds patients' ids and pictures of their "
        "tissue."
    )


@app.command()
def remove(
    study: options.Study,
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT", help="Images or folders, as they were scored.")
    ],
    array: Array = None,
    reader: options.Author = None,
    dry_run: options.DryRun = False,
) -> None:
    """Drop spots from a study's tables and report. Scoring them again brings them back."""
    from arrayscore.tissue.upkeep import remove_spots

    update = remove_spots(study, inputs, array=array, reader=reader, dry_run=dry_run)
    show_update(update, study, dry_run=dry_run, changed="Spots removed")


def _number_or_word(text: str | None) -> float | str | None:
    try:
        return None if text is None else float(text.removesuffix("%"))
    except ValueError:
        return text
