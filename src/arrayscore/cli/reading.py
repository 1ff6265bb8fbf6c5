"""``arrayscore tissue review``, ``pack``, ``import`` and ``agreement``: the work of readers."""

import getpass
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from arrayscore import errors
from arrayscore.cli import options
from arrayscore.cli.output import conclude, progress_bar, show, show_update
from arrayscore.errors import InputError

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


@app.command()
def pack(
    study: options.Study,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.zip", help="Pack to write.")],
    reader: Annotated[str, Option(metavar="NAME", help="Who will score.")],
    sitting: SittingName = "1",
    blind: Annotated[bool, Option("--blind", help="Leave out the machine's answers.")] = False,
    spots: Annotated[
        str | None,
        Option(metavar="referred|sample|all", help="Referred by default; the sample if blind."),
    ] = None,
    spot: Annotated[
        list[str] | None, Option(metavar="NAME", help="A spot, such as er/A-1. Repeat it for more.")
    ] = None,
    marker: Annotated[str | None, Option(metavar="NAME", help="Only this marker.")] = None,
    slide: options.Slide = None,
    sample: Annotated[int, Option(min=0, metavar="N", help="Unreferred spots in the sample.")] = 50,
) -> None:
    """Write spots for someone elsewhere to score, with nothing installed and no patient ids."""
    from arrayscore.tissue.packs import write_pack

    with progress_bar("Writing the pack") as progress:
        written = write_pack(
            study,
            output,
            reader,
            sitting=sitting,
            blind=blind,
            spots=spots,
            names=spot or (),
            marker=marker,
            slide=slide,
            sample=sample,
            progress=progress,
        )
    lines = [
        f"Pack for {reader}: {output} ({written.megabytes:.1f} MB). Spots in it: {written.spots}.",
        "They unpack it, open its page, and send back one small file.",
        "Give that file to 'arrayscore tissue import'.",
    ]
    conclude(lines, written.notes)


@app.command("import")
def import_file(
    study: options.Study,
    table: Annotated[
        Path,
        Argument(metavar="FILE", help="Scores, long or shaped like the map; or a pack's file."),
    ],
    reader: Annotated[
        str | None, Option(metavar="NAME", help="Who gave the scores. A pack's file needs none.")
    ] = None,
    sitting: Annotated[
        str | None, Option(metavar="NAME", help="Give a new name to score the same spots again.")
    ] = None,
    blind: Annotated[
        bool | None,
        Option(
            "--blind/--not-blind",
            help="Whether the machine's answers were unknown. A sheet is blind by default.",
        ),
    ] = None,
    sheet: options.Sheet = None,
    slide: Annotated[str | None, Option(metavar="NAME", help="The slide that was scored.")] = None,
    score: Annotated[
        str | None,
        Option(metavar="NAME", help="What a map-shaped sheet or a lone column holds: percent…"),
    ] = None,
    unknown: Annotated[str, Option(metavar="9,99", help="Codes that mean no score.")] = "",
    undo: Annotated[bool, Option("--undo", help="Take back the last import of FILE.")] = False,
    dry_run: options.DryRun = False,
) -> None:
    """Store scores that you already have, or that came back from a pack, as a reader's."""
    from arrayscore.tissue.inputs.score_sheets import ScoreSheet
    from arrayscore.tissue.packs import import_pack_scores, undo_pack_scores
    from arrayscore.tissue.packs.messages import Problem
    from arrayscore.tissue.packs.returns import is_from_a_pack
    from arrayscore.tissue.study.log import Sitting
    from arrayscore.tissue.upkeep import import_scores, undo_import

    if is_from_a_pack(table):
        of_sheets = {"sheet": sheet, "slide": slide, "score": score, "unknown": unknown}
        for name, value in of_sheets.items():
            if value:
                raise InputError(Problem.NOT_A_SHEET, path=table, option=errors.Option(name))
        if undo:
            update = undo_pack_scores(study, table, dry_run=dry_run)
        else:
            update = import_pack_scores(
                study, table, reader=reader, sitting=sitting, blind=blind, dry_run=dry_run
            )
    elif reader is None:
        raise InputError(Problem.NEEDS_READER, path=table)
    else:
        who = Sitting(reader, sitting or "1", blind is not False)
        if undo:
            update = undo_import(study, table, who, dry_run=dry_run)
        else:
            given = ScoreSheet(table, sheet, slide, score, unknown)
            update = import_scores(study, given, who, dry_run=dry_run)
    changed = "Decisions taken back" if undo else "Decisions imported"
    show_update(update, study, dry_run=dry_run, changed=changed)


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
