"""The sentences that open the report: whether each marker goes with the outcome."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from arrayscore.files.report import p_is
from arrayscore.tissue.export.standing import need_a_pathologist
from arrayscore.tissue.outcomes.cohort import IN_DOUBT, NO_SCORE, Cohort
from arrayscore.tissue.outcomes.models import EVENTS_A_TERM, SIGNIFICANT, WITHOUT, Analysis, step_of
from arrayscore.tissue.results.cohort import Results


def opening(analyses: Sequence[Analysis], cohort: Cohort, results: Results | None) -> list[str]:
    """Return a sentence for each marker, and say who is still waiting for a pathologist."""
    sentences = []
    undecided = []
    for analysis in analyses:
        if analysis.key not in cohort.scores:  # the subtypes
            continue
        has_estimate = analysis.models.hazard_ratio.notna().any()
        can_be_compared = has_estimate or pd.notna(analysis.log_rank)
        if can_be_compared and analysis.patients.event.sum() >= EVENTS_A_TERM:
            sentences.append(_finding(analysis))
        else:
            undecided.append(analysis.label)
    if undecided:
        sentences.append(
            "There are too few events, or too little variation, to say anything of "
            f"{', '.join(undecided)}."
        )

    referred: set[str] = set()
    left_out: set[str] = set()
    kept: set[str] = set()
    for scores in cohort.scores.values():
        referred.update(scores.index[scores.refer])
        is_left_out = scores.excluded.isin([NO_SCORE, *IN_DOUBT.values()])
        left_out.update(scores.index[scores.refer & is_left_out])
        kept.update(scores.index[scores.refer & (scores.excluded == "")])
    spots = results.spots.values() if results else ()
    spot_count = sum(spot.refer for spot in spots if (spot.marker_name or "") in cohort.scores)
    if referred:
        sentences.append(need_a_pathologist(spot_count, len(referred)))
    if left_out:
        sentences.append(
            f"{_patients_are(len(left_out))} left out for a marker whose tissue, place or stain is "
            "in doubt."
        )
    if kept:
        sentences.append(
            f"{_patients_are(len(kept))} analysed as scored so far, and each result is also given "
            "without those who are referred."
        )
    return sentences


def _patients_are(count: int) -> str:
    return "1 patient is" if count == 1 else f"{count} patients are"


def _finding(analysis: Analysis) -> str:
    """A marker is judged by its score where it has one, and otherwise by all its statuses."""
    clauses = []
    by_score = _score_terms(analysis)
    if "continuous" in by_score:
        clauses += _of_score(analysis, by_score)
    if pd.notna(analysis.log_rank) and not (clauses and analysis.groups.is_median_split):
        subject = "its statuses" if clauses else f"The groups of {analysis.label}"
        verdict = "differ" if analysis.log_rank < SIGNIFICANT else "do not clearly differ"
        test = f"log-rank {p_is(analysis.log_rank)}"
        if analysis.referred:
            test += f"; without the referred, {p_is(analysis.log_rank_without_referred)}"
        clauses.append(f"{subject} {verdict} ({test})")
    return f"{'; '.join(clauses)}." if clauses else f"{analysis.label} gives no estimate."


def _score_terms(analysis: Analysis) -> dict[str, dict[Any, Any]]:
    """Return the score's row in each model that could estimate it."""
    rows = analysis.models.dropna(subset="hazard_ratio").to_dict("records")
    name = analysis.score.name if analysis.score else None
    return {row["model"]: row for row in rows if row["term"] == name}


def _of_score(analysis: Analysis, by_model: dict[str, dict[Any, Any]]) -> list[str]:
    alone = by_model["continuous"]
    if alone["p"] < SIGNIFICANT:
        verdict = f"goes with a {'worse' if alone['hazard_ratio'] > 1 else 'better'} outcome"
    else:
        verdict = "shows no clear link with the outcome"
    step = step_of(analysis.score).words if analysis.score else ""
    figures = (
        f"hazard ratio {alone['hazard_ratio']:.2f} {step}, "
        f"95% interval {alone['low']:.2f} to {alone['high']:.2f}"
    )
    clauses = [f"Higher {analysis.label} {verdict} ({figures}{_without(analysis, alone)})"]
    if adjusted := by_model.get("adjusted"):
        figures = f"{p_is(adjusted['p'])}{_without(analysis, adjusted)}"
        clauses.append(f"adjusted, it is {adjusted['hazard_ratio']:.2f} ({figures})")
    return clauses


def _without(analysis: Analysis, row: dict[Any, Any]) -> str:
    if not analysis.referred:
        return ""
    ratio = row[f"hazard_ratio{WITHOUT}"]
    return f"; without the referred, {f'{ratio:.2f}' if pd.notna(ratio) else 'not estimable'}"
