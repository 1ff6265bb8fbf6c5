"""What the desk's page may send, and what each request means."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from arrayscore.app import proposals
from arrayscore.app.desk import Desk
from arrayscore.app.messages import Problem
from arrayscore.app.offers import Proposal
from arrayscore.app.patient_ids import move_to_patient
from arrayscore.errors import InputError
from arrayscore.tissue.inputs.marker_options import HIGHEST_DAB, LOWEST_DAB
from arrayscore.tissue.inputs.score_cells import read_score, read_scores
from arrayscore.tissue.score.markers import Marker, Thresholds
from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.score.teaching.marks import BRUSH_UM, Mark
from arrayscore.tissue.study.log import CLASS, NOTE, Drawing, Given, Move

Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]  # in the pixels of the slide or spot file
Points = Annotated[list[tuple[Coordinate, Coordinate]], Field(max_length=20_000)]
Density = Annotated[float, Field(ge=LOWEST_DAB, le=HIGHEST_DAB)]


class Body(BaseModel):
    """What any page sends. A field that is not known is refused."""

    model_config = ConfigDict(extra="forbid")


class Decision(Body):
    """``seen`` is the state in which the reader saw the spot."""

    seen: str


class Acceptance(Decision):
    """With ``newer``, the machine's answer as it is now replaces one that was accepted."""

    newer: bool = False


class Values(Decision):
    """A class, scores or a note, by name and as they were typed. An empty one is taken back."""

    values: dict[str, Annotated[str, Field(max_length=2000)]]

    def read(self, marker: Marker) -> dict[str, Given]:
        """Read them as a sheet's cells are read. The marker says which scores there are."""
        values: dict[str, Given] = {}
        for name, text in self.values.items():
            kind = marker.kind(name)
            if name == NOTE:
                values[name] = text or None
            elif name == CLASS:
                values[name] = read_score(name, text, "The class")
            elif kind and kind.can_be_given:
                values |= read_scores(name, text, kind.label)
            else:
                raise InputError(Problem.NO_SUCH_SCORE)
        return values


class Outline(Decision):
    """A region to score alone or to skip; or the word to clear all regions."""

    kind: Literal["score", "skip", "clear"]
    ring: Points = []

    def drawing(self) -> Drawing:
        """Return it as it is stored."""
        if self.kind == "clear":
            return Drawing((), "all")
        if len(set(self.ring)) < 3:
            raise InputError(Problem.OPEN_OUTLINE)
        region = Region(self.kind, (tuple(self.ring),))
        return Drawing((region,))


class Stroke(Decision):
    """One click, or with ``brush`` the points of a stroke."""

    cell: Literal["tumour", "normal", "stroma", "immune", "none"]
    points: Annotated[Points, Field(min_length=1)]
    brush: bool = False

    def mark(self) -> Mark:
        """Return it as it is stored."""
        return Mark(self.cell, tuple(self.points), BRUSH_UM if self.brush else 0.0)


class Sliders(Body):
    """The DAB densities from which a cell is positive, moderate and strong."""

    positive: Density | None = None
    moderate: Density
    strong: Density

    def thresholds(self) -> Thresholds:
        """Return them in rising order."""
        higher = Thresholds(None, self.moderate, max(self.moderate, self.strong))
        return higher.starting_at(self.positive) if self.positive else higher


class NewThresholds(Body):
    """For a spot's marker or slide. Without thresholds, the usual ones return."""

    spot_id: int
    scope: Literal["marker", "slide", "usual"]
    thresholds: Sliders | None = None

    def propose(self, desk: Desk) -> Proposal:
        """Work out what it would do."""
        if self.thresholds is None:
            return proposals.propose_usual_thresholds(desk, self.spot_id)
        thresholds = self.thresholds.thresholds()
        slide_only = self.scope == "slide"
        return proposals.propose_thresholds(desk, self.spot_id, thresholds, slide_only=slide_only)


class NewOrientation(Body):
    """One of a slide's fits."""

    slide_id: int
    label: str

    def propose(self, desk: Desk) -> Proposal:
        """Work out what it would do."""
        return proposals.propose_orientation(desk, self.slide_id, self.label)


class NewPlace(Body):
    """A spot's place, patient or role. ``to`` the spot itself leaves it where it now is."""

    spot_id: int
    to: int | None = None
    back: bool = False  # to its own place on the map
    patient: str = Field("", max_length=200)
    new: bool = False  # the reader has confirmed that no map has this patient
    role: Literal["patient", "control", "unassigned"] = "patient"

    def propose(self, desk: Desk) -> Proposal:
        """Work out what it would do."""
        desk.refuse_if_blind()  # or a refusal could name patients
        return proposals.propose_move(desk, self.spot_id, self._move(desk))

    def _move(self, desk: Desk) -> Move | None:
        if self.to == self.spot_id:
            return None
        if self.back:
            return Move(self.spot_id)
        if self.to is not None:
            return Move(self.to)
        if self.role != "patient":
            return Move(role=self.role)
        slide_id = desk.spot(self.spot_id).spot.slide_id
        return move_to_patient(desk.results, slide_id, self.patient, new=self.new)


class Reversal(Body):
    """The sitting's next undo or redo, where that reaches beyond one spot."""

    kind: Literal["undo", "redo"]

    def propose(self, desk: Desk) -> Proposal:
        """Work out what it would do."""
        event = desk.to_undo() if self.kind == "undo" else desk.to_redo()
        return proposals.propose_to_reverse(desk, event)
