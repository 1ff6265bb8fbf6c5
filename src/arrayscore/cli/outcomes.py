"""``arrayscore tissue outcomes``."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from arrayscore.cli import options
from arrayscore.cli.output import conclude

app = typer.Typer()


@app.command()
def outcomes(
    scores: Annotated[Path, Argument(metavar="STUDY|patients.csv", help="The patients' scores.")],
    output: options.Folder,
    clinical: Annotated[Path, Option(metavar="FILE", help="A table with a row for each patient.")],
    time: Annotated[str, Option(metavar="COLUMN", help="Time to the event or last follow-up.")],
    event: Annotated[str, Option(metavar="COLUMN", help="1 or a word such as dead; 0 if none.")],
    start: options.Start = None,
    endpoint: options.Endpoint = None,
    time_unit: options.TimeUnit = None,
    adjust: Annotated[
        str, Option(metavar="a,b", help="Columns to adjust the Cox models for.")
    ] = "",
    describe: Annotated[
        str, Option(metavar="a,b", help="Further columns for the table of patients.")
    ] = "",
    groups: options.Groups = "",
    label: Annotated[
        str, Option(metavar="COLUMN=NAME,…", help="Their names in figures and methods.")
    ] = "",
    patient: Annotated[str | None, Option(metavar="COLUMN", help="The column of ids.")] = None,
    sheet: options.Sheet = None,
    event_value: options.EventValue = "",
    censored_value: options.CensoredValue = "",
    unknown: options.Unknown = "",
    marker: Annotated[str | None, Option(metavar="NAME", help="Analyse only this marker.")] = None,
    cutoff: Annotated[
        str | None, Option(metavar="PERCENT", help="For a table of scores: 20, 1,50 or 'CPS 10'.")
    ] = None,
    search_cutoff: Annotated[
        bool, Option("--search-cutoff", help="Look for the best cut-off.")
    ] = False,
    include_referred: Annotated[
        bool, Option("--include-referred", help="Keep doubtful tissue, places and stains.")
    ] = False,
    seed: options.Seed = 0,
) -> None:
    """Relate the scores to survival, and write the tables, figures and methods for a paper."""
    given = dict(locals())
    from arrayscore.tissue.outcomes import outcomes as run

    found = run(**given)
    conclude(found.answer, found.notes)
    print(f"\nReport: {output / 'report.html'}")
