"""What the commands print."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from arrayscore.tissue.changes.update import Update


def complain(message: str) -> None:
    """Print one line to standard error, with any control characters in file names disarmed."""
    print(_printable(message), file=sys.stderr)


def show(table: Any, notes: Iterable[str] = ()) -> None:
    """Print notes to standard error, then a data frame."""
    for note in notes:
        complain(f"note: {note}")
    print(*map(_printable, table.to_string(index=False, na_rep="").split("\n")), sep="\n")


def conclude(answer: Iterable[str], notes: Iterable[str] = ()) -> None:
    """Print notes to standard error, then a report's opening."""
    for note in notes:
        complain(f"note: {note}")
    for sentence in answer:
        print(_printable(sentence))


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else "?" for char in text)


@contextmanager
def progress_bar(label: str, *, resumes: bool = False) -> Iterator[Callable[[int, int], None]]:
    """Yield a function of (done, total) that draws a bar on standard error."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        label,
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    bar = progress.Progress(*columns, console=console)
    task = bar.add_task("")

    def update(done: int, total: int) -> None:
        if total:
            bar.update(task, completed=done, total=total)
            bar.start()

    try:
        yield update
    except KeyboardInterrupt:
        kept = " Finished spots are kept: run the same command to go on."
        complain(f"Stopped.{kept if resumes else ''}")
        raise
    finally:
        if bar.live.is_started:
            bar.stop()


def show_update(update: "Update", study: Path, *, dry_run: bool, changed: str = "") -> None:
    """Print a change's preview and, unless it was a dry run, what the study now holds.

    ``changed`` is the heading for the number of spots that it imported, marked or removed.
    """
    conclude(update.preview, dict.fromkeys(update.notes))
    if dry_run:
        print("This was a dry run: nothing was changed.")
        return
    if changed:
        print(f"{changed}: {update.changed}.")
    summarise(update.counts, study)


def summarise(counts: Counter[str], study: Path) -> None:
    """Print what a study holds, and where."""
    from arrayscore.tissue.export.standing import need_a_pathologist

    names = {
        "scored": "scored",
        "not_scored": "not scored",
        "unanalysed": "awaiting analysis",
        "missing": "empty",
        "failed": "failed",
    }
    parts = [f"{counts[status]} {name}" for status, name in names.items() if counts[status]]
    spots = f"{counts['all']} ({', '.join(parts)})" if parts else "0"
    waiting = need_a_pathologist(counts["referred"], counts["referred_patients"])
    print(f"Spots in the study: {spots}. {waiting}")
    print(f"Tables: {study / 'spots.csv'}, patients.csv and scores.xlsx")
    print(f"Report: {study / 'report.html'}")
