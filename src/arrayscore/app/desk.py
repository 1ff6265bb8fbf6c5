"""What a reader does at the desk. Each decision is committed before it is acknowledged."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from arrayscore.app import worklist
from arrayscore.app.relearning import Relearning
from arrayscore.errors import InputError
from arrayscore.tissue.changes.assessor import derive_taught
from arrayscore.tissue.changes.fits import orient, positions_of
from arrayscore.tissue.export.overlay import draw_overlay
from arrayscore.tissue.grid.fit import MapFit, every_fit
from arrayscore.tissue.inputs.marker_choice import set_thresholds
from arrayscore.tissue.results import actions
from arrayscore.tissue.results.given import HER2, PERCENT, PROPORTION, STRENGTH, go_together
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import Verdict, redrawn
from arrayscore.tissue.score.assessment import Answer, assess
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.markers import Thresholds
from arrayscore.tissue.score.teaching.marks import ERASE, UNMARKED, Mark, marked_cells
from arrayscore.tissue.study.log import (
    ISH,
    MARKS,
    ORIENTATION,
    PLACE,
    REGIONS,
    THRESHOLDS,
    Adjustment,
    Drawing,
    Entry,
    Given,
    Marking,
    Move,
    NewEntry,
    Sitting,
    Turn,
)
from arrayscore.tissue.study.records import Orientation
from arrayscore.tissue.study.store import Study


class Desk:
    """One reader's sitting at an open study. Not safe for threads."""

    def __init__(self, study: Study, sitting: Sitting, sample: int = 50) -> None:
        self.study, self.sitting = study, sitting
        self._derive()
        self.blind = worklist.blind_spots(self.results, sample) if sitting.blind else {}

    def spot(self, key: int) -> SpotResult:
        """Return a spot's result as it now stands."""
        if key not in self.results.spots:
            raise InputError("The study has no such spot; reload the page")
        self.teaching.refresh(key)
        return self.results.spots[key]

    def seen(self, own: SpotResult) -> Verdict:
        """Return the decisions on a spot that this sitting may see."""
        return actions.seen_by(own.entries, self.sitting, own.marker.status)

    def give(self, key: int, values: Mapping[str, Given]) -> None:
        """Set a class, scores or a note. None takes one back."""
        own = self.spot(key)
        if values.keys() & {HER2, ISH} and not own.marker.is_her2:
            raise InputError("This spot is not stained for HER2")
        if values.get(STRENGTH) is not None:
            fields = self.seen(own).fields
            mine = (fields[name] for name in (PERCENT, PROPORTION) if name in fields)
            shares = {e.field: e.value for e in mine if e.action.sitting.key == self.sitting.key}
            shares |= {n: values[n] for n in (PERCENT, PROPORTION, STRENGTH) if n in values}
            if not go_together({n: v for n, v in shares.items() if v is not None}, None):
                raise InputError(
                    f"Strength {values[STRENGTH]} contradicts your percent or proportion; "
                    "change that first"
                )
        self._store(own, actions.typing(own.entries, self.sitting, values, own.marker.status))

    def accept(self, key: int) -> None:
        """Store what is on screen as this reader's."""
        own = self._open(key)
        if not own.spot.measured:
            raise InputError("The machine has no answer for this spot")
        answer, status = own.measured.answer, own.marker.status
        self._store(own, actions.accepting(own.verdict, answer, self.sitting, status))

    def draw(self, key: int, drawing: Drawing) -> None:
        """Add regions, or take them away."""
        own = self._open(key)
        if redrawn(own.verdict.regions, drawing) != own.verdict.regions:
            self._store(own, [NewEntry(REGIONS, drawing)])

    def mark(self, key: int, mark: Mark) -> None:
        """Say what some cells are. The other spots follow as `Relearning` catches up."""
        own = self._open(key)
        if not own.spot.measured:
            raise InputError("This spot has no cells to mark")
        found, before = self.study.measurements.get(own.spot)[0], self.lessons.marks.get(key, ())
        old, new = (
            marked_cells(found, m, own.spot.corner).cells for m in (before, (*before, mark))
        )
        if (old != new).any():
            self._store(own, [NewEntry(MARKS, Marking((mark,)))])
        elif (
            mark.cell != ERASE
            and (marked_cells(found, [mark], own.spot.corner).cells == UNMARKED).all()
        ):
            raise InputError("No nucleus was found there; click on one that has a ring")

    def preview(self, key: int, cuts: Thresholds) -> tuple[Answer, bytes]:
        """Return the machine's answer and overlay under other thresholds. Nothing is stored."""
        own = self._open(key)
        _require_lowest(own, cuts)
        if not own.spot.measured:
            raise InputError("This spot has no cells")
        found, findings = self.study.measurements.get(own.spot)
        cells, marker = self.lessons.apply(own.spot, found), replace(own.marker, thresholds=cuts)
        answer = assess(cells, marker, findings, own.verdict.regions, own.spot.corner).answer
        return answer, draw_overlay(called(cells, marker), marker)

    def adjust(self, key: int, cuts: Thresholds | None, *, slide_only: bool) -> None:
        """Set the thresholds of a spot's slide, or of its marker; or forget them."""
        own = self._open(key)
        _require_lowest(own, cuts)
        slide_id, marker, changes = own.spot.slide_id, own.marker.key, []
        wanted: dict[int | None, Thresholds | None] = (
            {slide_id: cuts} if slide_only else {None: cuts, slide_id: None}
        )
        with self.study.transaction():
            for slide, new in wanted.items():
                if (before := set_thresholds(self.study, marker, slide, new)) != new:
                    changes.append(
                        NewEntry(
                            THRESHOLDS, Adjustment(marker, slide, new, before), slide_id=slide_id
                        )
                    )
            added = self.study.decisions.add(self.sitting, changes)
        self.teaching.follow([*self.results.log, *added])

    def move(self, key: int, move: Move) -> None:
        """Give a spot another place, patient or role; or with its own id, its place on the map."""
        own = self._open(key)
        if not own.spot.present:
            raise InputError("This place is empty, so there is nothing to move; choose a spot")
        if move.to is not None:
            if self.spot(move.to).spot.slide_id != own.spot.slide_id:
                raise InputError("A spot can only move within its own slide")
            for other in self.results.spots.values():
                if other is not own and other.place.moved_to and other.place.moved_to.id == move.to:
                    raise InputError(f"{other.spot.name} was moved to that place; move it first")
        standing = [entry.value for entry in own.entries if entry.field == PLACE][-1:]
        if standing != [move] or own.place.doubt:
            self._store(own, [NewEntry(PLACE, move)])

    def confirm_place(self, key: int) -> None:
        """Say that a spot is right where it now is, whether the map or a reader put it there."""
        own = self._open(key)
        if not own.place.moved_by:
            self.move(key, Move(key))

    def fits(self, slide_id: int) -> list[MapFit]:
        """Return the ways in which a slide's map could lie."""
        array_map = self.results.slides[slide_id].array_map
        return every_fit(positions_of(self.study, slide_id), array_map) if array_map else []

    def orient(self, slide_id: int, label: str) -> None:
        """Confirm one of a slide's fits."""
        self._require_open_eyes()
        slide = self.results.slides.get(slide_id)
        if not slide or label not in [fit.label for fit in self.fits(slide_id)]:
            raise InputError("That is not one of this slide's fits; open the slide again")
        before = slide.orientation
        if not before or before.label != label or slide.fit.unlike:
            turn = Turn(label, (before.label, before.by) if before else None)
            with self.study.transaction():
                (entry,) = self.study.decisions.add(
                    self.sitting, [NewEntry(ORIENTATION, turn, slide_id=slide_id)]
                )
                orient(self.study, slide_id, Orientation(label, entry.reader))
            self._derive()

    def undo(self) -> list[Entry]:
        """Take back this sitting's last action, which stays in the log. Returns its entries."""
        log = self.results.log
        if not (action := actions.last_action(log, self.sitting)):
            raise InputError("You have no decision to undo")
        entries = [entry for entry in log if entry.action.id == action.id]
        turn, slide = entries[0].value, self.results.slides.get(entries[0].slide_id or 0)
        with self.study.transaction():
            self.study.decisions.undo(self.sitting, action)
            for old in (entry.value for entry in entries if isinstance(entry.value, Adjustment)):
                now = set_thresholds(self.study, old.marker, old.slide, old.before)
                if now != old.thresholds:  # a later change stands
                    set_thresholds(self.study, old.marker, old.slide, now)
            # A later word on the slide, or a new map, stands.
            if (
                isinstance(turn, Turn)
                and slide
                and slide.orientation == Orientation(turn.label, action.sitting.reader)
            ):
                orient(self.study, slide.id, Orientation(*turn.before) if turn.before else None)
        if isinstance(turn, Turn):
            self._derive()
        else:
            self.teaching.follow(
                [replace(e, undone=True) if e.action.id == action.id else e for e in log]
            )
        return entries

    def _derive(self) -> None:
        self.results, self.lessons = derive_taught(self.study)
        self.teaching = Relearning(self.study, self.results, self.lessons)

    def _open(self, key: int) -> SpotResult:
        self._require_open_eyes()
        return self.spot(key)

    def _require_open_eyes(self) -> None:
        if self.sitting.blind:
            raise InputError("That needs the machine's answer, which a blind sitting hides")

    def _store(self, own: SpotResult, changes: Sequence[NewEntry]) -> None:
        rank = None if self.sitting.blind else worklist.priority(self.results, own)
        why = self.blind.get(own.spot.id, "chosen") if rank is None else worklist.PRIORITIES[rank]
        with self.study.transaction():
            placed = [replace(change, spot_id=own.spot.id) for change in changes]
            added = self.study.decisions.add(self.sitting, placed, why)
        self.teaching.follow([*self.results.log, *added])


def _require_lowest(own: SpotResult, cuts: Thresholds | None) -> None:
    if cuts and not cuts.positive and own.marker.stain != "nuclear":
        raise InputError("This marker needs a density from which a cell is positive")
