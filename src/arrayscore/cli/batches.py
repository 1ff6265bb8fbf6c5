"""``arrayscore tissue batches`` and ``correct``."""

from typing import Annotated

import typer
from typer import Option

from arrayscore.cli import options
from arrayscore.cli.output import show, show_update

app = typer.Typer()


@app.command()
def batches(study: options.Study) -> None:
    """Compare each slide's counterstain, controls and stain with its marker's others."""
    from arrayscore.tissue.batches import compare_slides

    table = compare_slides(study)
    if table.empty:
        print("No marker has a second scored slide, or a model, to compare with.")
        return
    show(table)
    print("\nDensities are multiples of the usual one, after the gain of any correction.")


@app.command()
def correct(
    study: options.Study,
    by: Annotated[
        str,
        Option(
            metavar="controls|counterstain|accepting|none",
            help="Use the counterstain only where nothing but the scanner differs.",
        ),
    ],
    marker: Annotated[str | None, Option(metavar="NAME", help="Only this marker's.")] = None,
    slide: Annotated[str | None, Option(metavar="NAME", help="Only this slide.")] = None,
    reader: options.Author = None,
    dry_run: options.DryRun = False,
) -> None:
    """Bring the slides that differ in line with their marker's others."""
    from arrayscore.tissue.batches import correct_slides

    update = correct_slides(study, by, marker=marker, slide=slide, reader=reader, dry_run=dry_run)
    show_update(update, study, dry_run=dry_run)
