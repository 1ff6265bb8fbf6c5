"""``arrayscore tissue history``, ``undo`` and ``redo``."""

from datetime import datetime
from typing import Annotated

import typer
from typer import Option

from arrayscore.cli import options
from arrayscore.cli.output import conclude, show_update

app = typer.Typer()


@app.command()
def history(study: options.Study) -> None:
    """List who changed what, and when. The latest change is last."""
    from arrayscore.files.rows import listing
    from arrayscore.tissue import upkeep

    lines = []
    for event in upkeep.history(study).to_dict("records"):
        local_time = datetime.fromisoformat(event["time"]).astimezone()
        line = f"{event['number']:>4}  {local_time:%Y-%m-%d %H:%M}  "
        line += f"{event['reader']} {event['change']}"
        if event["patients"]:
            line += f". Patients changed: {listing(event['patients'])}"
        if not event["in_force"]:
            line += " (taken back)"
        lines.append(line)
    conclude(lines or ["The study has no history yet."])


@app.command()
def undo(
    study: options.Study,
    change: Annotated[
        int | None, Option(min=1, metavar="N", help="An earlier change, by its number in history.")
    ] = None,
    reader: options.Author = None,
    dry_run: options.DryRun = False,
) -> None:
    """Take back the last change that is still in force, whoever made it."""
    from arrayscore.tissue import upkeep

    show_update(upkeep.undo(study, change, reader=reader, dry_run=dry_run), study, dry_run=dry_run)


@app.command()
def redo(
    study: options.Study, reader: options.Author = None, dry_run: options.DryRun = False
) -> None:
    """Make the change again that was taken back last."""
    from arrayscore.tissue import upkeep

    show_update(upkeep.redo(study, reader=reader, dry_run=dry_run), study, dry_run=dry_run)
