"""Readers' decisions. An action is a group of entries, each of which sets one field."""

from dataclasses import dataclass
from typing import Literal

from arrayscore.errors import Code, InputError
from arrayscore.tissue.grid.fit import MapCell
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.corrections import Correction
from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.score.teaching.marks import Mark

# The fields that are no scores. A score's field is the name of its kind.
CLASS = "tissue_class"
NOTE = "note"
ANSWER = "answer"  # the machine's, as a reader accepted it
REGIONS = "regions"
MARKS = "marks"
CORRECTIONS = "corrections"
PLACE = "place"

UPGRADE = "before the upgrade"  # the sitting that restates what a study of format 1 showed

# What is "compared" was imported only to validate and calibrate, and reaches no table.
How = Literal["typed", "accepted", "imported", "carried", "compared"]


class Problem(Code):
    """What can be wrong with a sitting."""

    NOT_A_READER = "<reader>: {name!r} cannot name a reader; give a person's name"


@dataclass(frozen=True)
class Sitting:
    """Who is deciding, on which occasion, and whether the machine's answers are hidden."""

    reader: str
    name: str = "1"
    blind: bool = False

    def __post_init__(self) -> None:
        if not self.person or self.person == "machine" or ":" in self.reader:
            raise InputError(Problem.NOT_A_READER, name=self.reader)

    @property
    def person(self) -> str:
        """The reader's name, whatever its case."""
        return self.reader.strip().casefold()

    @property
    def key(self) -> tuple[str, str, bool]:
        """What is equal for the same sitting."""
        return self.person, self.name.casefold(), self.blind


@dataclass(frozen=True)
class Between:
    """A percent that was given as a range, such as "<1"."""

    low: float
    high: float


@dataclass(frozen=True)
class Drawing:
    """Regions that are added, after the earlier ones of some kind are taken away.

    ``passed_over`` says that an imported file has regions to score, but none on this spot.
    """

    regions: tuple[Region, ...]
    replaces: Literal["none", "imported", "all"] = "none"
    passed_over: bool = False


@dataclass(frozen=True)
class Marking:
    """Marks that are added. They replace earlier ones from the same named ``source``.

    With ``spreads``, they and the spot's earlier marks may teach other spots, as all did in
    format 2.
    """

    marks: tuple[Mark, ...]
    source: str = ""
    spreads: bool = True


@dataclass(frozen=True)
class Correcting:
    """Corrections of single cells. They replace earlier ones from the same named ``source``."""

    corrections: tuple[Correction, ...]
    source: str = ""


@dataclass(frozen=True)
class Move:
    """To the place of the spot ``to``, perhaps its own; or else to a patient or a role."""

    to: int | None = None
    patient: str | None = None
    role: str = "patient"
    named_by: int | None = None  # the slide whose map has this patient, if not the spot's own


@dataclass(frozen=True)
class PatientName:
    """A patient's id as her map has it, with its block if the ids count from 1 in each block."""

    id: str
    block: str = ""


@dataclass(frozen=True)
class CoreName:
    """A core of a slide's map: its id, which of that id's cores it is, and its cell.

    The cell is counted from the map's own corner. With ``patient``, it names her and no core.
    """

    core: str
    replicate: int = 0
    cell: MapCell | None = None
    by_patient: bool = False  # the id is the patient's, and not the core's
    patient: PatientName | None = None


Given = int | float | str | Between | None  # a class, a score or a note; None takes it back
Value = Given | Answer | Drawing | Marking | Correcting | Move
VALUE_TYPES: dict[str, type] = {
    ANSWER: Answer,
    REGIONS: Drawing,
    MARKS: Marking,
    CORRECTIONS: Correcting,
    PLACE: Move,
}


@dataclass(frozen=True)
class NewEntry:
    """One field of a spot or of a slide.

    With ``core`` it is that core's or that patient's, wherever they lie. The spot or the slide
    then only says where it was given.
    """

    field: str
    value: Value
    how: How = "typed"
    spot_id: int | None = None
    slide_id: int | None = None
    core: CoreName | None = None


@dataclass(frozen=True)
class Action:
    """One key at the desk, or one import."""

    id: int
    sitting: Sitting
    time: str
    shown_because: str = ""


@dataclass(frozen=True, kw_only=True)
class Entry(NewEntry):
    """A change as it was stored."""

    action: Action
    undone: bool = False

    @property
    def reader(self) -> str:
        """Who made it."""
        return self.action.sitting.reader
