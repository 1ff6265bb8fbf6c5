"""``tissue pack``, and ``tissue import`` of what comes back."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from arrayscore.errors import InputError, Option
from arrayscore.tissue.changes.imports import last_from_file
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.undo import propose_reversal
from arrayscore.tissue.changes.update import Update, carry_out
from arrayscore.tissue.packs.choice import Choice
from arrayscore.tissue.packs.imports import propose_pack_import
from arrayscore.tissue.packs.messages import Problem
from arrayscore.tissue.packs.returns import read_returned
from arrayscore.tissue.packs.writer import Progress, WrittenPack, write_zip
from arrayscore.tissue.study.history import Kind
from arrayscore.tissue.study.log import Sitting


def write_pack(
    study: str | Path,
    output: str | Path,
    reader: str,
    *,
    sitting: str = "1",
    blind: bool = False,
    spots: str | None = None,
    names: Sequence[str] = (),
    marker: str | None = None,
    slide: str | None = None,
    sample: int | None = None,
    progress: Progress | None = None,
) -> WrittenPack:
    """Write a zip in which someone elsewhere can score spots. It names no patient.

    Args:
        study: The study's folder.
        output: The zip to write.
        reader: Who will score. Their decisions are stored under this name.
        sitting: A new name lets the same reader score the same spots again.
        blind: Leave out the machine's answers, and shuffle the spots.
        spots: "referred", "sample" (that of blind sittings) or "all". By default a blind pack has
            the sample, and any other the referred spots.
        names: Single spots in place of those, such as "A-1" or "er/A-1".
        marker: Only this marker's spots.
        slide: Only this slide's spots.
        sample: How many unreferred spots to mix with the referred ones. By default the sample is
            the validation sample if one was drawn, and otherwise has 50.
        progress: Called with the number of spots that are done, and of all.
    """
    who = Sitting(reader.strip(), sitting, blind)
    choice = Choice(spots=spots, names=names, marker=marker, slide=slide, sample=sample)
    with open_live(study) as live:
        return write_zip(
            lambda: nullcontext(live), Path(output), who, choice, progress or _no_progress
        )


def import_pack_scores(
    study: str | Path,
    file: str | Path,
    *,
    reader: str | None = None,
    sitting: str | None = None,
    blind: bool | None = None,
    dry_run: bool = False,
) -> Update:
    """Store the file that came back from a pack, as one change of the pack's reader.

    ``reader``, ``sitting`` and ``blind`` are not needed. If given, they must be the pack's.
    """
    with open_live(study) as live:
        change = propose_pack_import(live, Path(file))
        _require_sitting(Path(file), change.event.sitting, reader, sitting, blind)
        return carry_out(live, change, dry_run=dry_run, changed=change.spot_count)


def undo_pack_scores(study: str | Path, file: str | Path, *, dry_run: bool = False) -> Update:
    """Take back the last import of a file that came back from a pack."""
    with open_live(study) as live:
        sitting = read_returned(live.study, Path(file)).record.sitting
        target = last_from_file(live, sitting, Kind.IMPORT, Path(file))
        spot_ids = {entry.spot_id for entry in live.results.log if entry.action.id == target.id}
        change = propose_reversal(live, sitting, target)
        return carry_out(live, change, dry_run=dry_run, changed=len(spot_ids))


def _require_sitting(
    path: Path, of_pack: Sitting, reader: str | None, sitting: str | None, blind: bool | None
) -> None:
    if reader is not None and reader.strip().casefold() != of_pack.person:
        option = Option("reader")
    elif sitting is not None and sitting.casefold() != of_pack.name.casefold():
        option = Option("sitting")
    elif blind is not None and blind != of_pack.blind:
        option = Option("blind" if blind else "not-blind")
    else:
        return
    raise InputError(Problem.OTHER_SITTING, path=path, reader=of_pack.reader, option=option)


def _no_progress(done: int, total: int) -> None:
    pass
