"""How every command ends: its change is applied, unless it is a dry run, and the tables follow."""

from collections import Counter
from dataclasses import dataclass, field

from arrayscore.errors import Message
from arrayscore.files.rows import listing
from arrayscore.tissue.changes.change import Change, apply
from arrayscore.tissue.changes.effects import Effects
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.messages import Notice
from arrayscore.tissue.changes.old_tables import COUNTED, effects_since_written, spots_with_other
from arrayscore.tissue.changes.outputs import write_outputs
from arrayscore.tissue.changes.previews import preview_lines
from arrayscore.tissue.export import wording
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.study.folder import backup_folder


@dataclass(frozen=True, kw_only=True)
class Update:
    """What a command did to a study or, in a dry run, what it would do.

    Attributes:
        notes: What was read, and anything else that is worth knowing.
        effects: Which patients, spots and decisions the change itself alters.
        overdue: How the tables in the folder were behind before it, as after an upgrade.
        counts: The study's spots afterwards: ``all``, ``referred``, and those of each status.
        changed: How many spots it imported, marked or removed.
    """

    notes: list[str]
    effects: Effects = field(default_factory=Effects)
    overdue: Effects = field(default_factory=Effects)
    counts: Counter[str]
    changed: int = 0

    @property
    def preview(self) -> list[str]:
        """Its effects in sentences."""
        if behind := overdue_lines(self.overdue):
            return [*behind, "Apart from that:", *preview_lines(self.effects)]
        return preview_lines(self.effects)


def carry_out(live: LiveStudy, change: Change, *, dry_run: bool, changed: int = 0) -> Update:
    """Apply a change and write the outputs; or in a dry run, only say what that would do."""
    overdue, notes = overdue_effects(live)
    notes += change.notices
    if not dry_run:
        apply(live, change)
        notes += write_outputs(live)
    return Update(
        notes=[*notes, *stranded_notes(change.results)],
        effects=change.effects,
        overdue=overdue,
        counts=change.results.tally(),
        changed=changed,
    )


def open_for_reading(live: LiveStudy) -> list[str]:
    """Upgrade a study if need be, and bring its outputs up to date. Returns what to tell."""
    overdue, notes = overdue_effects(live)
    notes += write_outputs(live)
    return [*notes, *overdue_lines(overdue)]


def overdue_effects(live: LiveStudy) -> tuple[Effects, list[str]]:
    """Return what writing the tables changes by itself, and notes on any upgrade."""
    effects = effects_since_written(live)
    notes: list[str] = []
    folder = live.study.folder.name
    if old_format := live.study.old_format:
        copy = backup_folder(old_format)
        notes.append(Message(Notice.WILL_UPGRADE, folder=folder, old_format=old_format, copy=copy))
        if effects is None:
            notes.append(Message(Notice.NO_TABLE_TO_COMPARE, folder=folder))
        if live.lessons.marks and (names := spots_with_other(live, COUNTED)):
            notes.append(Message(Notice.MARKS_REACH_OTHERWISE, folder=folder, names=listing(names)))
    return effects or Effects(), notes


def overdue_lines(overdue: Effects) -> list[str]:
    """Say how the tables were behind, if they were."""
    if not overdue.patients and not overdue.spots:
        return []
    return [Message(Notice.TABLES_WERE_BEHIND), *(f"  {line}" for line in preview_lines(overdue))]


def stranded_notes(results: Results) -> list[str]:
    """Say which decisions are stored but in no table, if any are."""
    return [wording.stranded(results.stranded)] if results.stranded else []
