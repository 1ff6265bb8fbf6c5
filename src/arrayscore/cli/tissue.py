"""``arrayscore tissue``."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from arrayscore.cli import options
from arrayscore.cli.output import complain, progress_bar, summarise

app = typer.Typer(help="Tissue microarrays stained with DAB.", no_args_is_help=True)

StudyFolder = Annotated[Path, Argument(metavar="STUDY", help="A study folder.")]
MAX_LINES = 10


def _number_or_word(text: str | None) -> float | str | None:
    try:
        return None if text is None else float(text.removesuffix("%"))
    except ValueError:
        return text


@app.command()
def score(
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", help="Spot images, or folders of them.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="STUDY", help="Study folder to create or add to.")
    ],
    marker: Annotated[
        str | None, Option(metavar="er|pr|ki67|p53", help="Sets the status and its cut-offs.")
    ] = None,
    mpp: Annotated[
        float | None,
        Option(metavar="X", help="Pixel size in µm; by default what the file records."),
    ] = None,
    spot_diameter: Annotated[
        float | None, Option(metavar="MM", help="Work out the pixel size from the spots' diameter.")
    ] = None,
    cutoff: Annotated[
        str | None,
        Option(
            metavar="PERCENT|guideline",
            help="Your own cut-off for this marker; the study keeps it.",
        ),
    ] = None,
    block: Annotated[
        str | None, Option(metavar="NAME", help="The block that these spots come from.")
    ] = None,
    workers: options.Workers = None,
) -> None:
    """Class and score each spot, and say which a pathologist should see.

    A second run resumes. Exit status: 0 done, 1 some images failed, 2 bad input.
    """
    from arrayscore.tissue.run import score_spots

    with progress_bar("Scoring", resumes=True) as progress:
        outcome = score_spots(
            inputs,
            output,
            marker=marker,
            mpp=mpp,
            spot_diameter=spot_diameter,
            cutoff=_number_or_word(cutoff),
            block=block,
            workers=workers,
            progress=progress,
        )
    for kind, lines in (("note", outcome.notices), ("failed", outcome.failures)):
        for line in lines[:MAX_LINES]:
            complain(f"{kind}: {line}")
        if len(lines) > MAX_LINES:
            complain(f"{kind}: and {len(lines) - MAX_LINES} more")
    print(f"Analysed {outcome.analysed}, reused {outcome.reused} from earlier runs.")
    summarise(outcome.counts, output)
    raise typer.Exit(1 if outcome.failures else 0)


@app.command()
def report(study: StudyFolder) -> None:
    """Write spots.csv and report.html again from a study. Needs no images."""
    from arrayscore.tissue.study.report import tally, write_outputs
    from arrayscore.tissue.study.store import open_study

    with open_study(study) as store:
        summarise(tally(write_outputs(store)), study)


@app.command()
def remove(
    study: StudyFolder,
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", help="Images or folders, as they were scored.")
    ],
) -> None:
    """Drop spots from a study's table and report. Scoring them again brings them back."""
    from arrayscore.tissue.study.store import open_study

    with open_study(study) as store:
        print(f"Removed {store.remove(inputs)}.")
    report(study)
