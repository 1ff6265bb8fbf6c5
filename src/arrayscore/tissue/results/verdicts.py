"""Which of a spot's entries are in force."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from arrayscore.tissue.results.given import PATIENT_SCORES, SCORES, go_together, narrowed
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.classes import EPITHELIAL
from arrayscore.tissue.score.kinds import ANYTHING, KINDS
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.score.scales import Scale
from arrayscore.tissue.study.log import ANSWER, CLASS, CORRECTIONS, NOTE, REGIONS, Drawing, Entry

JUDGED = (CLASS, *SCORES, ANSWER)


@dataclass(frozen=True)
class Verdict:
    """The entries in force on one spot."""

    fields: dict[str, Entry] = field(default_factory=dict)  # class, scores and accepted answer
    seconded: tuple[Entry, ...] = ()  # earlier readers' scores that a later one gave again
    notes: tuple[Entry, ...] = ()  # each reader's latest
    regions: tuple[Region, ...] = ()
    drawings: tuple[Entry, ...] = ()  # those that drew these regions at the desk
    corrections: tuple[Entry, ...] = ()  # of single cells
    passed_over: bool = False  # by a file of regions to score
    of_patient: dict[str, Entry] = field(default_factory=dict)  # results such as ISH
    disputed: tuple[Entry, ...] = ()  # each reader's word on such a result, if they differ

    @property
    def tissue_class(self) -> str | None:
        """The class that a reader gave."""
        return str(self.fields[CLASS].value) if CLASS in self.fields else None

    @property
    def accepted(self) -> Answer | None:
        """The machine's answer as a reader accepted it. It fills what the scores leave open."""
        value = self.fields[ANSWER].value if ANSWER in self.fields else None
        return value if isinstance(value, Answer) else None

    @property
    def scores(self) -> dict[str, Any]:
        """The scores that readers gave the spot, by name."""
        return {name: self.fields[name].value for name in SCORES if name in self.fields}

    @property
    def patient_scores(self) -> dict[str, Any]:
        """The results that readers gave its patient, by name."""
        return {name: entry.value for name, entry in self.of_patient.items()}

    @property
    def has_scores(self) -> bool:
        """Whether a reader has given or accepted scores. A class alone is neither."""
        return any(name != CLASS for name in self.fields)

    @property
    def is_decided(self) -> bool:
        """Whether a reader has a part in the spot's result, if only by a region or one cell."""
        return bool(self.fields or self.recounts)

    @property
    def recounts(self) -> tuple[Entry, ...]:
        """The entries by which readers changed what the machine counts."""
        return (*self.drawings, *self.corrections)

    @property
    def scored_since_patient_result(self) -> bool:
        """Whether a reader gave or accepted scores with the patient's results, or after them."""
        newest = self.latest((*SCORES, ANSWER))
        if newest is None:
            return False
        return all(age(newest) >= age(entry) for entry in self.of_patient.values())

    def latest(self, names: Iterable[str] = JUDGED) -> Entry | None:
        """Return the newest entry among some fields."""
        entries = (self.fields[name] for name in names if name in self.fields)
        return max(entries, key=age, default=None)


UNDECIDED = Verdict()


def age(entry: Entry) -> int:
    """Return a number that is greater for later actions."""
    return entry.action.id


def suits(entry: Entry, marker: Marker) -> bool:
    """Say whether an entry can be meant for a marker, and not for another that its slide had."""
    if isinstance(entry.value, Answer):
        return entry.value.status != "scored" or entry.value.read_as == marker.reading
    kind = KINDS.get(entry.field)
    return kind is None or kind.suits_any_marker or marker.lists(kind.name)


def settle(entries: Sequence[Entry], status: Scale | None) -> Verdict:
    """Settle a spot's entries that were not undone, given oldest first."""
    if not entries:
        return UNDECIDED
    drawings = [entry for entry in entries if entry.field == REGIONS]
    regions: tuple[Region, ...] = ()
    passed_over = False
    for entry in drawings:
        if isinstance(entry.value, Drawing):
            regions = redrawn(regions, entry.value)
            passed_over = entry.value.passed_over
    corrections = tuple(entry for entry in entries if entry.field == CORRECTIONS)
    reopened_at = max(map(age, (*drawings, *corrections)), default=0)
    notes = {entry.action.sitting.person: entry for entry in entries if entry.field == NOTE}
    admitted = _admitted(entries, reopened_at, status)
    fields = in_force(admitted, status)
    return Verdict(
        fields=fields,
        seconded=_seconded(admitted, fields),
        notes=tuple(entry for entry in notes.values() if entry.value),
        regions=regions,
        drawings=tuple(entry for entry in drawings if _drew_one_of(entry, regions)),
        corrections=corrections,
        passed_over=passed_over,
        of_patient=_patient_results(entries),
        disputed=tuple(entry for name in PATIENT_SCORES for entry in _dispute(entries, name)),
    )


def own_verdict(entries: Sequence[Entry], status: Scale | None) -> Verdict:
    """Settle entries as one person's, whose later sittings replace the earlier ones."""
    return replace(
        settle(entries, status),
        fields=in_force([entry for entry in entries if entry.field in JUDGED], status),
        of_patient=_latest([entry for entry in entries if entry.field in PATIENT_SCORES]),
    )


def in_force(entries: Sequence[Entry], status: Scale | None) -> dict[str, Entry]:
    """Take each field's latest entry, less the scores that newer ones contradict."""
    fields = _latest(entries)
    scores = [fields[name] for name in SCORES if name in fields]
    for entry in _contradicted(scores, status):
        del fields[entry.field]
    if ANSWER in fields and only_agrees(fields[ANSWER].value) and fields.keys().isdisjoint(SCORES):
        del fields[ANSWER]  # the scores that it agreed with were taken back
    return fields


def only_agrees(accepted: object) -> bool:
    """Say whether an accepted answer holds none of the machine's scores.

    That is so where a reader's scores were on screen in their place.
    """
    if not isinstance(accepted, Answer) or accepted.status != "scored":
        return False
    return all(getattr(accepted.scores, name, None) is None for name in SCORES)


def redrawn(regions: Sequence[Region], drawing: Drawing) -> tuple[Region, ...]:
    """Return a spot's regions after a drawing."""
    if drawing.replaces == "imported":
        return (*drawing.regions, *(region for region in regions if not region.imported))
    if drawing.replaces == "all":
        return drawing.regions
    return (*regions, *drawing.regions)


def _latest(entries: Sequence[Entry]) -> dict[str, Entry]:
    """Return the latest entry of each field that was not cleared."""
    latest: dict[str, Entry] = {}
    for entry in entries:
        standing = latest.get(entry.field)
        agrees = entry.how == "accepted" and standing is not None and standing.value == entry.value
        if entry.field == ANSWER or not agrees:  # a value stays with the reader who gave it
            latest[entry.field] = entry
    return {name: entry for name, entry in latest.items() if entry.value is not None}


def _seconded(entries: Sequence[Entry], fields: Mapping[str, Entry]) -> tuple[Entry, ...]:
    """Return the entries that gave a score the very value which it has had ever since."""
    seconded = []
    for name in SCORES:
        standing = fields.get(name)
        if standing is None:
            continue
        earlier = [entry for entry in entries if entry.field == name and age(entry) < age(standing)]
        for entry in reversed(earlier):
            if entry.value != standing.value:
                break
            if entry.how != "accepted":
                seconded.append(entry)
    return tuple(seconded)


def _contradicted(scores: Sequence[Entry], status: Scale | None) -> list[Entry]:
    """Return the scores that newer ones contradict."""
    if len(scores) < 2:
        return []
    set_aside = []
    spans = ANYTHING
    for action_id in sorted({age(entry) for entry in scores}, reverse=True):
        together = [entry for entry in scores if age(entry) == action_id]
        # Scores that were given together cannot set each other aside: they are referred.
        muddled = not go_together({entry.field: entry.value for entry in together}, status)
        of_newer = spans
        for entry in together:
            if narrowed(of_newer if muddled else spans, entry.field, entry.value, status):
                spans = narrowed(spans, entry.field, entry.value, status) or spans
            else:
                set_aside.append(entry)
    return set_aside


def _admitted(entries: Sequence[Entry], reopened_at: int, status: Scale | None) -> list[Entry]:
    """Leave out what a later recount has reopened, and what a blind sitting may not change."""
    admitted: list[Entry] = []
    for entry in entries:
        if entry.field not in JUDGED or entry.how == "compared":
            continue
        if entry.how == "accepted" and age(entry) < reopened_at:
            continue
        if not _is_blind_typing(entry) or _fills_a_gap(entry, admitted, status):
            admitted.append(entry)
    return admitted


def _patient_results(entries: Sequence[Entry]) -> dict[str, Entry]:
    admitted: list[Entry] = []
    for entry in entries:
        if entry.field not in PATIENT_SCORES:
            continue
        if _is_blind_typing(entry) and entry.field in _latest(_of_other_sittings(admitted, entry)):
            continue
        admitted.append(entry)
    return _latest(admitted)


def _dispute(entries: Sequence[Entry], name: str) -> list[Entry]:
    """Return each reader's word on a patient's result, if they contradict each other.

    A reader who can see the contradiction ends it, by giving the result again or by clearing it.
    """
    words: dict[str, Entry] = {}

    def differ() -> bool:
        return len({word.value for word in words.values()}) > 1

    for entry in entries:
        if entry.field != name:
            continue
        person = entry.action.sitting.person
        ends_it = entry.value is None or (entry.how == "typed" and differ())
        if ends_it and not _is_blind_typing(entry):
            words.clear()
        words.pop(person, None)
        if entry.value is not None:
            words[person] = entry
    return list(words.values()) if differ() else []


def _is_blind_typing(entry: Entry) -> bool:
    return entry.action.sitting.blind and entry.how == "typed"


def _of_other_sittings(entries: Sequence[Entry], entry: Entry) -> list[Entry]:
    sitting = entry.action.sitting.key
    return [other for other in entries if other.action.sitting.key != sitting]


def _fills_a_gap(entry: Entry, earlier: Sequence[Entry], status: Scale | None) -> bool:
    """Say whether a blind entry leaves all that other sittings have decided as it is."""
    others = Verdict(in_force(_of_other_sittings(earlier, entry), status))
    if entry.field in others.fields or others.accepted:
        return False
    if entry.value is None:
        return True
    if entry.field == CLASS:
        return entry.value in EPITHELIAL or not others.scores
    if others.tissue_class not in (None, *EPITHELIAL):
        return False
    return go_together(others.scores | {entry.field: entry.value}, status)


def _drew_one_of(entry: Entry, regions: Sequence[Region]) -> bool:
    if not isinstance(entry.value, Drawing):
        return False
    return any(not region.imported and region in regions for region in entry.value.regions)
