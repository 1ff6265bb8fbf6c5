"""Which of a spot's entries are in force."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from arrayscore.tissue.results.given import ANYTHING, HER2, SCORES, go_together, narrowed
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.classes import EPITHELIAL
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.score.scales import Scale
from arrayscore.tissue.study.log import ANSWER, CLASS, ISH, NOTE, REGIONS, Drawing, Entry

JUDGED = (CLASS, *SCORES, ANSWER)


@dataclass(frozen=True)
class Verdict:
    """The entries in force on one spot."""

    fields: dict[str, Entry] = field(default_factory=dict)  # class, scores and accepted answer
    notes: tuple[Entry, ...] = ()  # each reader's latest
    regions: tuple[Region, ...] = ()
    ish: str | None = None  # a result from the laboratory, and no score of this spot
    passed_over: bool = False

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
        """The scores that readers gave, by name."""
        return {name: self.fields[name].value for name in SCORES if name in self.fields}

    @property
    def has_scores(self) -> bool:
        """Whether a reader has given or accepted scores. A class alone is neither."""
        return bool(self.fields.keys() - {CLASS})

    def latest(self, names: Iterable[str] = JUDGED) -> Entry | None:
        """Return the newest entry among some fields."""
        entries = (self.fields[name] for name in names if name in self.fields)
        return max(entries, key=age, default=None)


def age(entry: Entry) -> int:
    """Return a number that is greater for later actions."""
    return entry.action.id


def suits(entry: Entry, marker: Marker) -> bool:
    """Say whether an entry can be meant for a marker, and not for another that its slide had."""
    if not isinstance(answer := entry.value, Answer):
        return marker.is_her2 or entry.field not in (HER2, ISH)
    return answer.status != "scored" or answer.read_as == marker.reading


def settle(entries: Sequence[Entry], status: Scale | None) -> Verdict:
    """Settle a spot's entries that were not undone, given oldest first."""
    drawings = [entry for entry in entries if entry.field == REGIONS]
    reopened = age(drawings[-1]) if drawings else 0
    admitted: list[Entry] = []
    for entry in entries:
        if entry.field not in JUDGED or (entry.how == "accepted" and age(entry) < reopened):
            continue
        if not _is_blind_typing(entry) or _fills_a_gap(entry, admitted, status):
            admitted.append(entry)
    notes = {entry.action.sitting.person: entry for entry in entries if entry.field == NOTE}
    ish = [entry.value for entry in entries if entry.field == ISH]
    kept = tuple(entry for entry in notes.values() if entry.value)
    return Verdict(
        _in_force(admitted, status),
        kept,
        _regions(drawings),
        str(ish[-1]) if ish and ish[-1] else None,
        _passed_over(drawings),
    )


def own_verdict(entries: Sequence[Entry], status: Scale | None) -> Verdict:
    """Settle entries as one person's, whose later sittings replace the earlier ones."""
    judged = [entry for entry in entries if entry.field in JUDGED]
    return replace(settle(entries, status), fields=_in_force(judged, status))


def overruled(entries: Sequence[Entry], verdict: Verdict, status: Scale | None) -> list[Entry]:
    """Return each reader's own last word, where the verdict now says otherwise."""
    judged = [entry for entry in entries if entry.field in JUDGED]
    people, found = dict.fromkeys(entry.action.sitting.person for entry in judged), []
    for person in people if len(people) > 1 else ():
        own = _in_force([e for e in judged if e.action.sitting.person == person], status)
        for name, entry in own.items():
            if name == ANSWER:
                rejected = CLASS in own and own[CLASS].value not in EPITHELIAL
                lost = bool(verdict.scores) and not own.keys() & set(SCORES) and not rejected
            else:
                lost = name not in verdict.fields or verdict.fields[name].value != entry.value
            found += [entry] * lost
    return found


def _in_force(entries: Sequence[Entry], status: Scale | None) -> dict[str, Entry]:
    """Take each field's latest entry, less the scores that newer ones contradict."""
    latest = {entry.field: entry for entry in entries}
    fields = {name: entry for name, entry in latest.items() if entry.value is not None}
    scores, spans = [fields[name] for name in SCORES if name in fields], ANYTHING
    for action in sorted(set(map(age, scores)), reverse=True):
        own = [entry for entry in scores if age(entry) == action]
        # Scores that were given together cannot set each other aside: they are referred.
        muddled = not go_together({entry.field: entry.value for entry in own}, status)
        newer = spans
        for entry in own:
            if narrowed(newer if muddled else spans, entry.field, entry.value, status):
                spans = narrowed(spans, entry.field, entry.value, status) or spans
            else:
                del fields[entry.field]
    return fields


def _is_blind_typing(entry: Entry) -> bool:
    return entry.action.sitting.blind and entry.how == "typed"


def _fills_a_gap(entry: Entry, earlier: Sequence[Entry], status: Scale | None) -> bool:
    """Say whether a blind entry leaves all that other sittings have decided as it is."""
    own = entry.action.sitting.key
    others = Verdict(_in_force([e for e in earlier if e.action.sitting.key != own], status))
    if entry.field in others.fields or others.accepted:
        return False
    if entry.value is None:
        return True
    if entry.field == CLASS:
        return entry.value in EPITHELIAL or not others.scores
    scorable = others.tissue_class in (None, *EPITHELIAL)
    return scorable and go_together(others.scores | {entry.field: entry.value}, status)


def _passed_over(drawings: Sequence[Entry]) -> bool:
    last = drawings[-1].value if drawings else None
    return isinstance(last, Drawing) and last.passed_over


def _regions(drawings: Sequence[Entry]) -> tuple[Region, ...]:
    regions: tuple[Region, ...] = ()
    for drawing in (entry.value for entry in drawings if isinstance(entry.value, Drawing)):
        regions = redrawn(regions, drawing)
    return regions


def redrawn(regions: Sequence[Region], drawing: Drawing) -> tuple[Region, ...]:
    """Return a spot's regions after a drawing."""
    if drawing.replaces == "imported":
        return (*drawing.regions, *(region for region in regions if not region.imported))
    return (*(regions if drawing.replaces == "none" else ()), *drawing.regions)
