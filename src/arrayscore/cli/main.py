"""The ``arrayscore`` command. Heavy modules load inside each command, to keep --help quick."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from arrayscore import __version__
from arrayscore.cli import (
    batches,
    expression,
    history,
    options,
    outcomes,
    reading,
    sections,
    teaching,
    tissue,
)
from arrayscore.cli.output import complain, conclude, progress_bar, show, summarise
from arrayscore.errors import InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (history.app, teaching.app, batches.app, reading.app, sections.app, outcomes.app):
    tissue.app.add_typer(commands)
app.add_typer(tissue.app, name="tissue")
app.add_typer(expression.app, name="expression")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"arrayscore {__version__}")
        raise typer.Exit


@app.callback()
def arrayscore(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Classify and score tissue and expression microarrays. For research use, not diagnosis."""


@app.command("app")
def open_app(
    study: Annotated[
        Path | None, typer.Argument(metavar="[STUDY]", help="A study folder to open at once.")
    ] = None,
    port: options.Port = 0,
    browser: options.Browser = True,
) -> None:
    """Open the app in your browser: from slides to results, on this machine only."""
    from arrayscore.app.server import serve_app

    serve_app(study, port=port, browser=browser)


@app.command()
def demo(output: options.Folder = Path("arrayscore-demo"), workers: options.Workers = None) -> None:
    """Draw a small simulated cohort and matrix, analyse them, and compare with the truth."""
    from arrayscore.simulate.demo import run_demo, run_expression_demo, run_outcomes_demo

    with progress_bar("Scoring", resumes=True) as progress:
        outcome, comparison = run_demo(output, workers=workers, progress=progress)
    print("Simulated ER, PR, HER2 and Ki-67 sections of one block. ER, beside its truth:\n")
    show(comparison)
    print()
    summarise(outcome.counts, output)
    print("\nA simulated expression matrix in three classes, cross-validated:\n")
    show(run_expression_demo(output / "expression").summary)
    print(f"\nReport: {output / 'expression' / 'report.html'}")
    print("\nThe block's patients, joined to a simulated clinical sheet:\n")
    conclude(run_outcomes_demo(output).answer)
    print(f"\nReport: {output / 'outcomes' / 'report.html'}")
    raise typer.Exit(1 if outcome.failures else 0)


def main() -> None:
    """Run the command line, turning bad input into one line and exit status 2."""
    try:
        app(prog_name="arrayscore")
    except InputError as error:
        complain(f"error: {error}")
        sys.exit(2)
    except OSError as error:
        complain(
            f"error: {error.filename or 'output'}: {error.strerror or error}; check the path, "
            "permissions and free space, close the file in other programs, and run again"
        )
        sys.exit(2)
