"""The work of readers: ``review``, ``pack``, ``import``, and the commands that validate."""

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
Unreferred = Annotated[
    int | None,
    Option(
        "--sample",
        min=0,
        metavar="N",
        help="When blind, read the referred spots and N others. By default it is the sample from "
        "'tissue sample', or else 50.",
    ),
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
    sample: Unreferred = None,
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
    sample: Unreferred = None,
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
    validation: Annotated[
        bool | None,
        Option(
            "--validation/--not-validation",
            help="Whether a sheet only validates, and leaves the machine's scores in the tables. "
            "By default it does if it is of the sample from 'tissue sample'.",
        ),
    ] = None,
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
        of_sheets = {
            "sheet": sheet,
            "slide": slide,
            "score": score,
            "unknown": unknown,
            "validation": validation,
        }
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
            update = import_scores(study, given, who, validation=validation, dry_run=dry_run)
    changed = "Decisions taken back" if undo else "Decisions imported"
    show_update(update, study, dry_run=dry_run, changed=changed)


@app.command()
def sample(
    study: options.Study,
    marker: options.Marker = None,
    size: Annotated[int, Option(min=1, metavar="N", help="How many spots to draw.")] = 40,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE.csv", help="Also list them, to fill in and import."),
    ] = None,
    reader: options.Author = None,
    dry_run: options.DryRun = False,
) -> None:
    """Draw and store a random sample of a marker's spots, to score blind."""
    from arrayscore.files.atomic import require_writable
    from arrayscore.tissue import upkeep
    from arrayscore.tissue.changes.messages import Problem
    from arrayscore.tissue.export.blank_sheet import sheet_bytes

    if output and output.exists():
        raise InputError(Problem.LIST_EXISTS, path=output)
    if output:
        require_writable(output)
    update = upkeep.draw_sample(study, marker, size, reader=reader, dry_run=dry_run)
    show_update(update, study, dry_run=dry_run)
    if dry_run:
        return
    if output:
        output.write_bytes(sheet_bytes(upkeep.sample_sheet(study)))
        print(f"List to fill in: {output}")
    print("Score the sample with 'tissue review --blind' or 'tissue pack --blind'.")


@app.command()
def validation(study: options.Study) -> None:
    """Show how far each marker is validated, and how many statuses are expected to be wrong."""
    from arrayscore.tissue import upkeep

    rows = upkeep.validation(study)
    if rows.empty:
        print("The study has no spots.")
        return
    rows["blind"] = [max(by_reader.values(), default=0) for by_reader in rows.scored_blind]
    headings = {
        "label": "Marker",
        "sample": "Sample",
        "blind": "Scored blind",
        "intervals_from": "Intervals fitted to",
        "interval_width": "Their width",
        "referred": "Spots referred",
        "statuses": "Statuses",
        "expected_wrong": "Expected wrong",
    }
    notes = [
        f"{label}: the study was taught or corrected since; calibrate it again"
        for label in rows.label[rows.taught_since]
    ]
    if (rows.expected_wrong.notna() & (rows.intervals_from == 0)).any():
        notes.append("where no intervals are fitted, the number expected wrong is a rough guess")
    numbers = rows.astype({"interval_width": float, "expected_wrong": float})
    show(numbers[list(headings)].rename(columns=headings), notes)


@app.command()
def agreement(
    first: Annotated[str, Argument(metavar="A", help=_SIDE)],
    second: Annotated[str, Argument(metavar="B", help=_SIDE)],
    output: options.Folder,
    all_decisions: Annotated[
        bool, Option("--all-decisions", help="Against the machine, use unblinded decisions too.")
    ] = False,
    marker: Annotated[str | None, Option(metavar="NAME", help="Only this marker.")] = None,
    seed: options.Seed = 0,
) -> None:
    """Compare two readers, two sittings, or a reader and the machine."""
    from arrayscore.tissue.agreement import agreement as compare
    from arrayscore.tissue.agreement import readable

    result, notes = compare(
        first, second, output, all_decisions=all_decisions, marker=marker, seed=seed
    )
    show(readable(result[result.subset == "all"]), notes)
    print(f"\nReport: {output / 'report.html'}")
