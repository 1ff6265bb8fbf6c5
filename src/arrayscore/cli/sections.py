"""``arrayscore tissue carry``."""

from typing import Annotated

import typer
from typer import Option

from arrayscore.cli import options
from arrayscore.cli.output import show_update

app = typer.Typer()


@app.command()
def carry(
    study: options.Study,
    marker: Annotated[
        str | None, Option(metavar="NAME", help="The marker on whose sections they were given.")
    ] = None,
    slide: options.Slide = None,
    spot: Annotated[
        str | None, Option(metavar="NAME", help="Only from this spot, or this patient's spots.")
    ] = None,
    to: Annotated[str | None, Option(metavar="a,b", help="Only to these markers.")] = None,
    only: Annotated[str | None, Option(metavar="regions|class", help="By default both.")] = None,
    reader: options.Author = None,
    dry_run: options.DryRun = False,
) -> None:
    """Carry readers' regions and classes from one section of each core to the others."""
    from arrayscore.tissue.sections import carry_over

    update = carry_over(
        study, marker, slide, spot=spot, to=to, only=only, reader=reader, dry_run=dry_run
    )
    show_update(update, study, dry_run=dry_run, changed="Spots that got something")
