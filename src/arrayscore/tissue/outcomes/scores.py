"""The patients' scores, from a study or from a table in the shape of ``patients.csv``."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.files.records import Record, read_records
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.agreement.scores import STATUSES, status_rank
from arrayscore.tissue.agreement.statuses import BlindAgreement, blind_agreements
from arrayscore.tissue.changes.lessons import Lessons
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.grid.ids import tidy
from arrayscore.tissue.grid.maps import PATIENT
from arrayscore.tissue.inputs.marker_options import read_cutoffs
from arrayscore.tissue.inputs.score_cells import read_score, read_status, require_percents
from arrayscore.tissue.outcomes.messages import Notice, Problem
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.score.kinds import (
    ALLRED,
    CPS,
    H_SCORE,
    ISH,
    KINDS,
    PATTERNS,
    PERCENT,
    STATUS,
    ScoreKind,
)
from arrayscore.tissue.score.markers import (
    MARKERS,
    Marker,
    MarkerSettings,
    Thresholds,
    in_usual_order,
    marker_key,
    marker_of,
)
from arrayscore.tissue.score.reasons import Doubt
from arrayscore.tissue.score.scales import Scores

_HEADLINE_NAMES = dict.fromkeys([*(marker_of(key).headline.name for key in MARKERS), CPS.name])
# The scores by which some marker is analysed, and those that cohort.csv also passes on.
HEADLINES = tuple(KINDS[name] for name in _HEADLINE_NAMES if KINDS[name].form != "words")
PASSED_ON = (H_SCORE, ALLRED)
NUMBERS = tuple(kind.name for kind in (*HEADLINES, *PASSED_ON))
COLUMNS = ["patient", "marker", *NUMBERS, STATUS.name, "refer", "doubt"]

_HEADINGS = {
    "patient": PATIENT,
    "marker": (),
    **{kind.name: kind.headings for kind in (*HEADLINES, *PASSED_ON, ISH, *PATTERNS)},
    STATUS.name: ("status",),
    "refer": (),
    "doubt": (),
}
_NOT_REFERRED = ("", "false", "no", "0", "falsch", "faux")
_MAX_NUMBER = 1e6  # for a score that has no greatest value


@dataclass(frozen=True, kw_only=True)
class PatientScores:
    """A row of ``COLUMNS`` for each patient and marker. A marker without a name has the key ""."""

    title: str
    table: pd.DataFrame
    markers: dict[str, Marker]
    results: Results | None = None  # only a study has these two
    lessons: Lessons | None = None
    blind_agreements: list[BlindAgreement] = field(default_factory=list)
    # By marker's key, the thresholds that its last calibration set. They may have changed since.
    calibrated: dict[str, Thresholds] = field(default_factory=dict)
    statuses_given: bool = False  # by a table, whose cut-offs are not known
    notes: list[Message] = field(default_factory=list)

    def only(self, marker: str | None) -> "PatientScores":
        """Return the scores of one marker, by any of its names. With None, return them all."""
        key = marker_key(marker)
        if not key:
            return self
        if key not in self.markers:
            raise InputError(Problem.NO_SUCH_MARKER, marker=marker, known=listing(self.markers))
        table = self.table[self.table.marker == key]
        return replace(self, table=table, markers={key: self.markers[key]})

    def cut_at(self, cutoff: float | str) -> "PatientScores":
        """Return a table's scores of one marker, with statuses cut anew as `read_cutoffs` says."""
        if self.results:
            raise InputError(Problem.CUTOFF_FOR_STUDY)
        key, marker = next(iter(self.markers.items()))
        marker = marker_of(marker.key, MarkerSettings(cutoffs=read_cutoffs(cutoff)))
        if len(self.markers) > 1 or not marker.takes_cutoff:
            raise InputError(Problem.BAD_CUTOFF)
        statuses: Any = None
        if marker.status:
            statuses = self.table[PERCENT.name].map(marker.status.level, na_action="ignore")
        elif marker.cutoffs and marker.statuses:
            scale = marker.cutoffs.scale(marker.status_names)
            statuses = self.table[CPS.name].map(scale.level, na_action="ignore")
        if marker.cutoffs and marker.cutoffs.cuts and (statuses is None or statuses.isna().all()):
            raise InputError(Problem.BAD_CUTOFF)
        return replace(
            self,
            table=self.table.assign(marker_status=statuses),
            statuses_given=False,
            markers={key: marker},
            notes=[note for note in self.notes if note.code != Notice.GUIDELINES_USED],
        )


def read_scores(path: Path) -> PatientScores:
    """Read a study's folder, or a table."""
    if path.is_file() or path.suffix.lower() in (".csv", ".xlsx"):
        return _from_table(path)
    return _from_study(path)


def main_score(marker: Marker, table: pd.DataFrame) -> ScoreKind | None:
    """Return the score by which a marker is analysed: its headline, or else one that is there.

    A pattern has none: a line through the percent would mix up both abnormal ends of p53.
    """
    if marker.headline.form == "words" and table[STATUS.name].notna().any():
        return None
    for kind in (marker.headline, *HEADLINES):
        if kind.name in table and table[kind.name].notna().any():
            return kind
    return None


def _frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(NUMBERS, float))


def _from_study(folder: Path) -> PatientScores:
    with open_live(folder) as live:
        results = live.results
        lessons = live.lessons
        agreements = blind_agreements(live)
        calibrated = {}
        for key in set(results.marker_names.values()):
            if calibration := live.study.calibrations.get(results.marker(key).key, None):
                calibrated[key or ""] = calibration.fitted
    if not results.patients:
        raise InputError(Problem.NO_PATIENTS, path=folder)

    keys = in_usual_order({key for _, key in results.patients})
    markers = {key or "": results.marker(key) for key in keys}
    rows = []
    for (patient, key), result in results.patients.items():
        row = {"patient": patient, "marker": key or "", **vars(result.scores)}
        rows.append({**row, "refer": result.refer, "doubt": result.doubt})
    return PatientScores(
        title=results.contents.title,
        table=_frame(rows),
        markers=markers,
        results=results,
        lessons=lessons,
        blind_agreements=agreements,
        calibrated=calibrated,
    )


def _from_table(path: Path) -> PatientScores:
    records = read_records(path, _HEADINGS, ["patient"])
    columns = records[0].cells
    has_status = STATUS.name in columns
    if not has_status and not any(kind.name in columns for kind in (*HEADLINES, *PATTERNS)):
        names = " or ".join(kind.name for kind in HEADLINES if kind.can_be_given)
        raise InputError(Problem.NO_SCORES, path=path, names=names)

    rows = [_row(record) for record in records]
    require_percents(path, rows)
    counts = Counter((row["patient"], row["marker"]) for row in rows)
    for record, row in zip(records, rows, strict=True):
        if not row["patient"] or counts[row["patient"], row["marker"]] > 1:
            raise record.error(Problem.NOT_ONE_ROW_EACH)

    keys = in_usual_order({row["marker"] for row in rows})
    markers = {key or "": marker_of(key or None) for key in keys}
    table, notes = _without_unlisted_scores(_frame(rows), markers, path)
    if not has_status:
        notes.append(Message(Notice.GUIDELINES_USED, file=path.name))
    if any(row["refer"] and not row["doubt"] for row in rows):
        notes.append(Message(Notice.DOUBT_NOT_GIVEN, file=path.name))
    return PatientScores(
        title=path.name, table=table, markers=markers, statuses_given=has_status, notes=notes
    )


def _without_unlisted_scores(
    table: pd.DataFrame, markers: dict[str, Marker], path: Path
) -> tuple[pd.DataFrame, list[Message]]:
    """Empty the scores on scales that their marker does not have, and say which."""
    table = table.copy()
    notes = []
    for kind in PASSED_ON:
        lacking = [key for key, marker in markers.items() if not marker.lists(kind.name)]
        is_unlisted = table.marker.isin(lacking) & table[kind.name].notna()
        if is_unlisted.any():
            labels = listing(markers[key].label for key in table.marker[is_unlisted].unique())
            notes.append(
                Message(Notice.SCORE_NOT_LISTED, file=path.name, score=kind.label, markers=labels)
            )
            table.loc[is_unlisted, kind.name] = np.nan
    return table, notes


def _row(record: Record) -> dict[str, Any]:
    name = record["marker"]
    # A study writes "unnamed (SLIDE)" for the stain of a slide that was given no marker.
    key = name if name.startswith("unnamed (") else marker_key(name, record.place("marker"))
    numbers = {kind.name: _number(record, kind) for kind in (*HEADLINES, *PASSED_ON)}
    ish = _cell(record, ISH)
    patterns = [word for kind in PATTERNS if (word := _cell(record, kind))]
    if STATUS.name in record.cells:
        status = read_status(record)
    elif patterns:
        status = patterns[0]
    else:
        status = _status_by_guideline(marker_of(key), Scores().having(numbers | {ISH.name: ish}))
    if status and status_rank(status) < 0:
        raise record.error(Problem.UNKNOWN_STATUS, status=status, statuses=", ".join(STATUSES))
    return {
        "patient": tidy(record["patient"]),
        "marker": key or "",
        **numbers,
        STATUS.name: status,
        "refer": plain(record["refer"]) not in _NOT_REFERRED,
        "doubt": _doubt(record),
    }


def _doubt(record: Record) -> Doubt | None:
    word = plain(record["doubt"])
    if word and word not in list(Doubt):
        raise record.error(Problem.UNKNOWN_DOUBT, doubt=word[:40], doubts=", ".join(Doubt))
    return Doubt(word) if word else None


def _cell(record: Record, kind: ScoreKind) -> Any:
    return read_score(kind.name, record[kind.name], record.place(kind.name))


def _number(record: Record, kind: ScoreKind) -> Any:
    """A score that makes a status must be one of its levels. Any other may be a mean of cores."""
    if kind.guideline:
        return _cell(record, kind)
    highest = int(kind.values[-1]) if kind.levels else min(kind.highest, _MAX_NUMBER)
    return record.number(kind.name, 0, highest)


def _status_by_guideline(marker: Marker, scores: Scores) -> str | None:
    if marker.status and scores.percent_positive is not None:
        return str(marker.status.level(scores.percent_positive))
    # Every guideline is asked, since a table with its score need not name the marker.
    for kind in HEADLINES:
        if kind.guideline:
            scores = kind.guideline.with_status(scores)
    return scores.marker_status
