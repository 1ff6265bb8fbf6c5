"""``arrayscore tissue review``, ``import`` and ``agreement``: the work of human readers."""

import getpass
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from arrayscore.cli import options
from arrayscore.cli.output import show
from arrayscore.cli.tissue import report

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
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="A free one by default.")] = 0,
    browser: Annotated[bool, Option(help="Open a browser.")] = True,
) -> None:
    """Open the review desk, on this machine only. Ctrl-C ends it."""
    from arrayscore.review.server import serve
    from arrayscore.tissue.study.decisions import Sitting

    serve(
        study,
        Sitting(reader or getpass.getuser(), sitting, blind),
        sample=sample,
        port=port,
        browser=browser,
    )


@app.command("import")
def import_scores(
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
        Option(metavar="percent|proportion|strength|class", help="What a map-shaped sheet holds."),
    ] = None,
    unknown: Annotated[str, Option(metavar="9,99", help="Codes that mean no score.")] = "",
) -> None:
    """Store scores that you already have as a reader's decisions."""
    from arrayscore.tissue.study.decisions import Sitting
    from arrayscore.tissue.upkeep import import_reader

    who = Sitting(reader, sitting, blind)
    added = import_reader(study, table, who, sheet=sheet, slide=slide, score=score, unknown=unknown)
    print(f"Decisions imported: {added}.")
    report(study)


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
    from arrayscore.tissue.agreement import compare

    result, notes = compare.agreement(first, second, output, all_decisions=all_decisions, seed=seed)
    show(compare.readable(result[result.subset == "all"]), [*notes, "Differences are B less A."])
    print(f"\nReport: {output / 'report.html'}")
