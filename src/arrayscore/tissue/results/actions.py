"""What a reader may give, and the entries that it makes. What changes nothing makes none.

The desk, the importer and Python all come through here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from arrayscore.errors import InputError
from arrayscore.files.rows import listing
from arrayscore.tissue.results.answers import hides_scores, is_open
from arrayscore.tissue.results.given import PATIENT_SCORES, SCORES, go_together, scores_from
from arrayscore.tissue.results.messages import Problem
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import Verdict, age, only_agrees, own_verdict, settle
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.classes import EPITHELIAL
from arrayscore.tissue.score.kinds import KINDS, PERCENT, PROPORTION, STATUS, STRENGTH, ScoreKind
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.reasons import Why, has_any
from arrayscore.tissue.score.scales import Scale, Scores
from arrayscore.tissue.study.log import (
    ANSWER,
    CLASS,
    NOTE,
    Between,
    CoreName,
    Entry,
    Given,
    NewEntry,
    PatientName,
    Sitting,
)


def of_sitting(entries: Sequence[Entry], sitting: Sitting) -> list[Entry]:
    """Return the entries that one sitting made."""
    return [entry for entry in entries if entry.action.sitting.key == sitting.key]


def seen_by(entries: Sequence[Entry], sitting: Sitting, status: Scale | None) -> Verdict:
    """Return the verdict that a sitting sees. A blind one sees only its own."""
    return settle(of_sitting(entries, sitting) if sitting.blind else entries, status)


def give(result: SpotResult, sitting: Sitting, values: Mapping[str, Given]) -> list[NewEntry]:
    """Return the entries for a class, scores or a note that a reader types on a spot.

    ``values`` are by the name of their field, and None clears a field. Raises `InputError` for
    what cannot be given.
    """
    check_values(result.marker, values)
    seen = seen_by(result.entries, sitting, result.marker.status)
    _check_strength(seen, sitting, values)
    entries = []
    for name, value in values.items():
        if not _is_new(seen, sitting, name, value):
            continue
        entry = NewEntry(name, value, spot_id=result.spot.id)
        if name in PATIENT_SCORES and result.place.patient_name:
            entry = for_patient(entry, result.place.patient_name)
        entries.append(entry)
    return entries


def accept(result: SpotResult, sitting: Sitting) -> list[NewEntry]:
    """Return the entries that store what is on screen, and no more, as accepted by a reader."""
    if sitting.blind:
        raise InputError(Problem.BLIND)
    if not result.spot.measured:
        raise InputError(Problem.NOTHING_TO_ACCEPT)
    verdict = result.verdict
    if _has_accepted(verdict, sitting, result.marker.status):
        return []
    shown: dict[str, Given | Answer] = {}
    if verdict.tissue_class in EPITHELIAL:
        shown[CLASS] = verdict.tissue_class
    if not hides_scores(verdict):
        shown |= verdict.scores
    values = {
        name: value for name, value in shown.items() if not _is_by(verdict.fields[name], sitting)
    }
    values[ANSWER] = _machines_part(result)
    return [NewEntry(name, value, "accepted", result.spot.id) for name, value in values.items()]


def newer_answer(result: SpotResult) -> Answer | None:
    """Return the machine's answer, if it has changed since a reader accepted it.

    That happens with new thresholds, marks or models. The accepted one stays in the tables.
    """
    verdict = result.verdict
    accepted = verdict.accepted
    if accepted is None or verdict.scores or hides_scores(verdict) or not result.spot.measured:
        return None
    machine = result.measured.answer
    if has_any(machine.reasons, Why.NOT_ANALYSED):
        return None
    machine = replace(machine, scores=result.marker.shown(machine.scores))
    if machine.status != accepted.status:
        return machine
    main_score = result.marker.main_score.name
    if getattr(accepted.scores, main_score) is None and getattr(machine.scores, main_score):
        return machine  # it was accepted before the marker had that score
    for kind in result.marker.scores:
        was = getattr(accepted.scores, kind.name, None)
        if kind != STATUS and was is not None and was != getattr(machine.scores, kind.name):
            return machine
    return None


def accept_newer(result: SpotResult, sitting: Sitting) -> list[NewEntry]:
    """Return the entry that puts the `newer_answer` in the place of the accepted one."""
    if sitting.blind:
        raise InputError(Problem.BLIND)
    machine = newer_answer(result)
    if machine is None:
        return []
    answer = replace(machine, reasons=(), class_confirmed=False)
    return [NewEntry(ANSWER, answer, "accepted", result.spot.id)]


def importing(
    earlier: Sequence[Entry], values: Mapping[str, Given], status: Scale | None
) -> list[NewEntry]:
    """Return the entries for a sheet's row, given the same sitting's entries on its subject."""
    before = own_verdict(earlier, status)
    standing = (*before.fields.values(), *before.notes, *before.of_patient.values())
    known = {entry.field: entry.value for entry in standing}
    new = {name for name, value in values.items() if known.get(name) != value}
    if not new.isdisjoint(SCORES):  # scores that stand in one row stay together
        new |= values.keys() - {NOTE}
    return [NewEntry(name, value, "imported") for name, value in values.items() if name in new]


def for_patient(entry: NewEntry, patient: PatientName) -> NewEntry:
    """Return an entry as a patient's own, which no map or move can give to another."""
    return replace(entry, core=CoreName("", patient=patient))


def check_values(marker: Marker, values: Mapping[str, Given]) -> None:
    """Refuse any value that a reader cannot give a spot of this marker."""
    for name, value in values.items():
        if name not in (CLASS, NOTE, *KINDS):
            known = [kind.name for kind in marker.scores if kind.can_be_given]
            raise InputError(
                Problem.UNKNOWN_FIELD, name=name, known=", ".join([CLASS, *known, NOTE])
            )
        if value is None or name == NOTE:
            continue
        if name == CLASS:
            if not isinstance(value, str) or not value.strip():
                raise InputError(Problem.NOT_A_CLASS, value=value)
        elif name == STATUS.name:
            _check_status(marker, value)
        else:
            _check_listed(marker, KINDS[name])
            _check_range(KINDS[name], value)


def _check_status(marker: Marker, value: Given) -> None:
    if not marker.statuses:
        raise InputError(Problem.NO_STATUSES, value=value)
    if value not in marker.statuses:
        raise InputError(Problem.NOT_A_STATUS, value=value, statuses=listing(marker.statuses))


def _check_listed(marker: Marker, kind: ScoreKind) -> None:
    if marker.takes(kind.name):
        return
    names = {
        "marker": marker.label or "This stain",
        "score": kind.short if kind is PERCENT else kind.label,
        "main_score": marker.main_score.short if marker.takes_cutoff else marker.main_score.label,
    }
    if not kind.can_be_given:
        raise InputError(Problem.ONLY_WORKED_OUT, **names)
    if not kind.scale:
        raise InputError(Problem.OF_ANOTHER_MARKER, **names)
    raise InputError(Problem.SCALE_NOT_LISTED, scale=kind.scale, **names)


def _check_range(kind: ScoreKind, value: Given) -> None:
    if kind.levels:
        if value not in kind.values:
            levels = ", ".join(level.label for level in kind.levels)
            raise InputError(Problem.NOT_A_LEVEL, score=kind.label, value=value, levels=levels)
        return
    if isinstance(value, Between):
        fits = kind.takes_ranges and 0 <= value.low <= value.high <= kind.highest
    else:
        fits = isinstance(value, int | float) and 0 <= value <= kind.highest
    if not fits:
        raise InputError(Problem.OUT_OF_RANGE, score=kind.label, value=value, highest=kind.highest)


def _check_strength(seen: Verdict, sitting: Sitting, values: Mapping[str, Given]) -> None:
    """Refuse a strength that would set aside the same sitting's percent, as a stray key might."""
    strength = values.get(STRENGTH.name)
    if strength is None:
        return
    together: dict[str, object] = {STRENGTH.name: strength}
    for name in (PERCENT.name, PROPORTION.name):
        standing = seen.fields.get(name)
        if name in values:
            together[name] = values[name]
        elif standing and standing.action.sitting.key == sitting.key:
            together[name] = standing.value
    given = {name: value for name, value in together.items() if value is not None}
    if not go_together(given, None):
        raise InputError(Problem.STRENGTH_CONTRADICTS, strength=strength)


def _is_new(seen: Verdict, sitting: Sitting, name: str, value: Given) -> bool:
    if name == NOTE:
        notes = [entry.value for entry in seen.notes if _is_by(entry, sitting)]
        return value != (notes[0] if notes else None)
    if name in PATIENT_SCORES:
        ends_a_dispute = any(entry.field == name for entry in seen.disputed)
        return ends_a_dispute or value != seen.patient_scores.get(name)
    standing = seen.fields.get(name)
    if standing is None:
        return value is not None
    is_this_sittings = standing.how == "typed" and standing.action.sitting.key == sitting.key
    if standing.value != value or not is_this_sittings:
        return True
    # A class and a score that exclude each other are settled by which came last.
    if name == CLASS:
        return value not in EPITHELIAL and not hides_scores(seen)
    return hides_scores(seen) or not seen.scored_since_patient_result


def _is_by(entry: Entry, sitting: Sitting) -> bool:
    return entry.action.sitting.person == sitting.person


def _has_accepted(verdict: Verdict, sitting: Sitting, status: Scale | None) -> bool:
    """Say whether this reader has accepted the spot, and accepting it again would add nothing."""
    standing = verdict.fields.get(ANSWER)
    if standing is None or not _is_by(standing, sitting):
        return False
    if not verdict.scored_since_patient_result:
        return False
    later = [entry for entry in verdict.fields.values() if age(entry) > age(standing)]
    if hides_scores(verdict) or not later:
        return True
    if only_agrees(standing.value) or not go_together(verdict.scores, status):
        return False
    return all(_is_by(entry, sitting) for entry in later)


def _machines_part(result: SpotResult) -> Answer:
    """Return as much of the machine's answer as is on screen."""
    verdict = result.verdict
    marker = result.marker
    if verdict.accepted and not only_agrees(verdict.accepted):
        return verdict.accepted
    machine = result.measured.answer
    scores = marker.shown(machine.scores)
    if verdict.scores and not hides_scores(verdict):
        # The readers' scores stand in its place. It gives only a main score that they leave open.
        kept = ["epithelial_nuclei"]
        given = marker.with_status(scores_from(verdict.scores, marker.status, Scores()))
        if is_open(given, marker):
            kept += [marker.main_score.name, "percent_low", "percent_high"]
        scores = Scores().having({name: getattr(scores, name) for name in kept})
    return replace(machine, reasons=(), scores=scores, class_confirmed=False)
