"""What a reader does at the desk. Each decision is stored before it is acknowledged."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from arrayscore.app import worklist
from arrayscore.app.messages import Problem
from arrayscore.errors import InputError
from arrayscore.tissue.changes import decisions, readings, undo
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.proposals import require_lowest_threshold
from arrayscore.tissue.changes.samples import blind_sample
from arrayscore.tissue.results import actions
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.marks import is_spread
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import Verdict
from arrayscore.tissue.score.assessment import Answer, assess
from arrayscore.tissue.score.controls import ControlReading
from arrayscore.tissue.score.markers import Thresholds
from arrayscore.tissue.score.teaching.marks import Mark
from arrayscore.tissue.study.history import Event, Kind
from arrayscore.tissue.study.log import Drawing, Given, NewEntry, Sitting

EntriesFor = Callable[[SpotResult], Sequence[NewEntry]]


class Desk:
    """One reader's sitting at a study that others may be changing. Threads must take turns.

    A decision's ``seen`` is the `state` in which its reader saw the spot, and it is refused if
    that has changed. Each returns the entries that it stored, which may be none.
    """

    def __init__(self, live: LiveStudy, sitting: Sitting, sample: int | None = None) -> None:
        self.live = live
        self.sitting = sitting
        self._sample_size = sample
        self._sample: dict[int, str] = {}
        self._sampled_from: Results | None = None

    @property
    def results(self) -> Results:
        """The study's results, as of the last `follow`."""
        return self.live.results

    @property
    def sample(self) -> dict[int, str]:
        """The ids of the spots that a blind sitting reads, each with why it is among them."""
        if self._sampled_from is not self.results:  # spots may have come or gone
            self._sample = blind_sample(self.live, self._sample_size)
            self._sampled_from = self.results
        return self._sample

    def read_validation_samples(self) -> None:
        """Let a blind sitting read those, whatever sample it was opened for."""
        self._sample_size = None
        self._sampled_from = None

    def follow(self) -> None:
        """Take in what others have decided or changed."""
        self.live.sync(measurements=False)

    def spot(self, spot_id: int) -> SpotResult:
        """Return a spot's result."""
        return self.live.spot(spot_id)

    def spot_name(self, spot_id: int) -> str:
        """Return a spot's name after its marker's, since each stain of a block has the same."""
        result = self.spot(spot_id)
        return f"{result.marker.label} {self.name_of(result)}".strip()

    def name_of(self, result: SpotResult) -> str:
        """Return what this sitting calls a spot. A spot file is often named after its patient."""
        if self.sitting.blind and not result.spot.position:
            return f"Spot {result.spot.id}"
        return result.spot.name

    def slide_name(self, slide_id: int) -> str:
        """Likewise for a slide, which may be a folder of spot files or a single one."""
        if self.sitting.blind and not self.results.slides[slide_id].bounds:
            return f"Slide {slide_id}"
        return self.results.slide_names[slide_id]

    def state(self, result: SpotResult) -> str:
        """Return a digest of what this sitting sees of a spot."""
        return readings.state_of(result, self.sitting)

    def verdict(self, result: SpotResult) -> Verdict:
        """Return the decisions on a spot that this sitting may see."""
        return actions.seen_by(result.entries, self.sitting, result.marker.status)

    def give(
        self, spot_id: int, values: Mapping[str, Given], seen: str | None = None
    ) -> list[NewEntry]:
        """Set a class, scores or a note, by name. None takes one back."""
        return self._decide(spot_id, seen, lambda spot: actions.give(spot, self.sitting, values))

    def accept(self, spot_id: int, seen: str | None = None) -> list[NewEntry]:
        """Store what is on screen as this reader's."""
        return self._decide(spot_id, seen, lambda spot: actions.accept(spot, self.sitting))

    def accept_newer(self, spot_id: int, seen: str | None = None) -> list[NewEntry]:
        """Take the machine's answer as it is now, in the place of one that was accepted."""
        return self._decide(spot_id, seen, lambda spot: actions.accept_newer(spot, self.sitting))

    def draw(self, spot_id: int, drawing: Drawing, seen: str | None = None) -> list[NewEntry]:
        """Add regions, or take them away."""
        self.refuse_if_blind()
        return self._decide(spot_id, seen, lambda spot: decisions.draw(spot, drawing))

    def mark(self, spot_id: int, mark: Mark, seen: str | None = None) -> list[NewEntry]:
        """Say what some cells are. No other spot changes."""
        self.refuse_if_blind()
        return self._decide(spot_id, seen, lambda spot: decisions.mark(self.live, spot, mark))

    def correct(
        self,
        spot_id: int,
        tool: decisions.Tool,
        point: tuple[float, float],
        seen: str | None = None,
    ) -> list[NewEntry]:
        """Add a cell at a point of the image, or flip or delete the one that is there."""
        self.refuse_if_blind()
        return self._decide(
            spot_id, seen, lambda spot: decisions.correct(self.live, spot, tool, point)
        )

    def try_thresholds(self, spot_id: int, thresholds: Thresholds) -> Answer:
        """Return the machine's answer under other thresholds."""
        self.refuse_if_blind()
        result = self.spot(spot_id)
        spot = result.spot
        require_lowest_threshold(result.marker, thresholds)
        if not spot.measured:
            raise InputError(decisions.Problem.NO_CELLS)
        marker = replace(  # as it would be once they are saved
            result.marker, thresholds=thresholds, is_calibrated=True, controls=ControlReading()
        )
        _, findings = self.live.study.measurements.get(spot)
        findings = self.live.assessor.usable_findings(spot, findings)
        cells = self.live.assessor.taught_cells(spot)
        assessment = assess(cells, marker, findings, result.verdict.regions, spot.corner)
        return assessment.answer

    def to_undo(self) -> Event:
        """Return this sitting's last change that is in force."""
        self.follow()
        return undo.last_change(self.live, self.sitting)

    def to_redo(self) -> Event:
        """Return this sitting's last undo, if it has made no change since."""
        self.follow()
        return undo.last_undo(self.live, self.sitting)

    def change_of(self, event: Event) -> Event:
        """Return the change that an undo took back. Any other event is its own change."""
        if event.undoes is None:
            return event
        events = self.live.study.history.events()
        return next(earlier for earlier in events if earlier.id == event.undoes)

    def reverse_at_once(self, event: Event) -> bool:
        """Take back a decision on one spot, or its undo. Any other change needs a preview.

        Returns whether it was done.
        """
        change = self.change_of(event)
        if change.kind != Kind.DECISION or is_spread(self.results.log, change.id):
            return False
        undo.reverse_decision(self.live, self.sitting, event)
        return True

    def refuse_if_blind(self) -> None:
        """Refuse what would show the machine's answer, or a patient, to a blind sitting."""
        if self.sitting.blind:
            raise InputError(Problem.BLIND)

    def shown_because(self, spot_id: int) -> str:
        """Say why the reader had a spot before them, which is stored with their decision."""
        if self.sitting.blind:
            return self.sample.get(spot_id, "chosen")
        rank = worklist.priority(self.results, self.spot(spot_id))
        return "chosen" if rank is None else worklist.PRIORITIES[rank]

    def _decide(self, spot_id: int, seen: str | None, entries_for: EntriesFor) -> list[NewEntry]:
        stored: list[NewEntry] = []

        def noted_entries(result: SpotResult) -> list[NewEntry]:
            stored.extend(entries_for(result))
            return stored

        self.follow()
        because = self.shown_because(spot_id)
        readings.decide(
            self.live, self.sitting, spot_id, noted_entries, seen=seen, shown_because=because
        )
        return stored
