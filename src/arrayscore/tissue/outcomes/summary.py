"""The sentences that open the report: whether each marker goes with the outcome."""

from collections.abc import Sequence

from arrayscore.files.report import p_is
from arrayscore.tissue.export.standing import need_a_pathologist
from arrayscore.tissue.outcomes.cohort import NO_SCORE, REFERRED, Cohort
from arrayscore.tissue.outcomes.models import EVENTS_A_TERM, SIGNIFICANT, Analysis, step_of
from arrayscore.tissue.results.cohort import Results


def opening(analyses: Sequence[Analysis], cohort: Cohort, results: Results | None) -> list[str]:
    """Return a sentence for each marker, and say who is still waiting for a pathologist."""
    sentences = []
    undecided = []
    for analysis in analyses:
        if analysis.key not in cohort.scores:  # the subtypes
            continue
        has_estimate = analysis.models.hazard_ratio.notna().any()
        if has_estimate and analysis.patients.event.sum() >= EVENTS_A_TERM:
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
    for scores in cohort.scores.values():
        is_referred = scores.refer.astype(bool)
        referred.update(scores.index[is_referred])
        left_out.update(scores.index[is_referred & scores.excluded.isin([REFERRED, NO_SCORE])])
    spots = results.spots.values() if results else ()
    spot_count = sum(spot.refer for spot in spots if (spot.marker_name or "") in cohort.scores)
    if left_out:
        sentences.append(need_a_pathologist(spot_count, len(referred)))
        sentences.append(f"For the markers in doubt, {len(left_out)} patient(s) are left out.")
    return sentences


def _finding(analysis: Analysis) -> str:
    # Each model's first term is the marker's.
    estimated = analysis.models.dropna(subset="hazard_ratio")
    by_model = estimated.drop_duplicates("model").set_index("model")
    first = by_model.iloc[0]

    if analysis.score and by_model.index[0] != "status":
        subject = f"Higher {analysis.label}"
        step = step_of(analysis.score).words
    else:
        subject = analysis.label
        step = first.term
    if first.p < SIGNIFICANT:
        direction = "worse" if first.hazard_ratio > 1 else "better"
        verdict = f"goes with a {direction} outcome"
    else:
        verdict = "shows no clear link with the outcome"
    clauses = [
        f"{subject} {verdict} (hazard ratio {first.hazard_ratio:.2f} {step}, "
        f"95% interval {first.low:.2f} to {first.high:.2f})"
    ]

    if "adjusted" in by_model.index:
        ratio = by_model.hazard_ratio["adjusted"]
        clauses.append(f"adjusted, it is {ratio:.2f} ({p_is(float(by_model.p['adjusted']))})")
    if analysis.patients.marker_status.nunique() > 1:
        verdict = "differ" if analysis.log_rank < SIGNIFICANT else "do not clearly differ"
        clauses.append(f"its statuses {verdict} (log-rank {p_is(analysis.log_rank)})")
    return f"{'; '.join(clauses)}."
