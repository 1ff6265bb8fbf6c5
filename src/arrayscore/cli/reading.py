"""``arrayscore tissue review``, ``import`` and ``agreement``: the work of human readers."""

import getpass
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from arrayscore.cli import options
from arrayscore.cli.output import show, show_update

app = typer.Typer()

SittingName = Annotated[
    str, Option("--sitting", metavar="NAME", help="Give a new name to score the same spots again.")
]
_SIDE = "A table, STUDY:machine, STUDY:READER or STUDY:READER@SITTING."


@app.command()
def review(
    study: options.Study,
    reader: Annotated[
        str | None, Option(metavar="NAME", help="Who decides; your login name by default.")
    ] = None,
    sitting: SittingName = "1",
    blind: Annotated[bool, Option("--blind", help="Hide the machine's answers.")] = False,
    sample: Annotated[
        int, Option(min=0, metavar="N", help="Unreferred spots to mix in when blind.")
    ] = 50,
    port: options.Port = 0,
    browser: options.Browser = True,
) -> None:
    """Open the review desk, on this machine only. Ctrl-C ends it."""
    from arrayscore.app.server import serve_desk
    from arrayscore.tissue.study.log import Sitting

    serve_desk(
        study,
        Sitting(reader or getpass.getuser(), sitting, blind),
        sample=sample,
        port=port,
        browser=browser,
    )


@app.command("import")
def import_sheet(
    study: options.Study,
    table: Annotated[Path, Argument(metavar="FILE", help="Scores, long or shaped like the map.")],
    reader: Annotated[str, Option(metavar="NAME", help="Who gave the scores.")],
    sitting: SittingName = "1",
    blind: Annotated[
        bool, Option("--blind/--not-blind", help="Whether the machine's answers were unknown.")
    ] = True,
    sheet: options.Sheet = None,
    slide: Annotated[str | None, Option(metavar="NAME", help="The slide that was scored.")] = None,
    score: Annotated[
        str | None,
        Option(metavar="NAME", help="What a map-shaped sheet holds: percent, allred, class…"),
    ] = None,
    unknown: Annotated[str, Option(metavar="9,99", help="Codes that mean no score.")] = "",
    undo: Annotated[bool, Option("--undo", help="Take back the last import of FILE.")] = False,
    dry_run: options.DryRun = False,
) -> None:
    """Store scores that you already have as a reader's decisions."""
    from arrayscore.tissue.inputs.score_sheets import ScoreSheet
    from arrayscore.tissue.study.log import Sitting
    from arrayscore.tissue.upkeep import import_scores, undo_import

    who = Sitting(reader, sitting, blind)
    if undo:
        update = undo_import(study, table, who, dry_run=dry_run)
        show_update(update, study, dry_run=dry_run, changed="Decisions taken back")
    else:
        given = ScoreSheet(table, sheet, slide, score, unknown)
        update = import_scores(study, given, who, dry_run=dry_run)
        show_update(update, study, dry_run=dry_run, changed="Decisions imported")


@app.command()
def agreement(
    first: Annotated[str, Argument(metavar="A", help=_SIDE)],
    second: Annotated[str, Argument(metavar="B", help=_SIDE)],
    output: options.Folder,
    all_decisions: Annotated[
        bool, Option("--all-decisions", help="Against the machine, use unblinded decisions too.")
    ] = False,
    seed: options.Seed = 0,
) -> None:
    """Compare two readers, two sittings, or a reader and the machine."""
    from arrayscore.tissue.agreement import agreement as compare
    from arrayscore.tissue.agreement import readable

    result, notes = compare(first, second, output, all_decisions=all_decisions, seed=seed)
    show(readable(result[result.subset == "all"]), [*notes, "Differences are B less A."])
    print(f"\nReport: {output / 'report.html'}")
