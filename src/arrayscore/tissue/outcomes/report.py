"""The chapters of the page that reports outcomes."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from arrayscore.files.report import Chapter, Link, p_is, p_value, percent
from arrayscore.files.survival_charts import ratio_with_interval
from arrayscore.learning.survival import Cut
from arrayscore.tissue.outcomes.charts import forest_plot, scores_by_slide, survival_curves
from arrayscore.tissue.outcomes.endpoint import Endpoint
from arrayscore.tissue.outcomes.flow import stage_of, steps_of
from arrayscore.tissue.outcomes.flow_chart import flow_chart
from arrayscore.tissue.outcomes.models import SIGNIFICANT, WITHOUT, Analysis
from arrayscore.tissue.outcomes.quality import UsedSpots, batch_effect, used_spots
from arrayscore.tissue.outcomes.scores import PatientScores
from arrayscore.tissue.outcomes.tables import Tables

MAX_LISTED = 20  # patients who were not matched
_TERMS = (
    "A Kaplan-Meier curve shows the share of patients who are still free of the event, in its 95% "
    "band; a tick is a patient whose follow-up ended without one. The log-rank test asks whether "
    "the curves differ. A Cox model gives a hazard ratio: above 1 the event comes sooner, and "
    "below 1 later. It assumes that the ratio is constant in time (proportional hazards), which a "
    "small p under “constant in time” denies."
)


def report_chapters(
    scores: PatientScores,
    analyses: Sequence[Analysis],
    tables: Tables,
    *,
    endpoint: Endpoint,
    notes: Sequence[str],
) -> list[Chapter]:
    """Return every chapter."""
    chapters = [
        _survival_chapter(analysis, endpoint, explain_terms=number == 0)
        for number, analysis in enumerate(analyses)
    ]
    labels = {
        analysis.key: analysis.label for analysis in analyses if analysis.key in scores.markers
    }
    chapters.append(_flow_chapter(tables.flow, labels))
    chapters.append(_patients_chapter(tables.characteristics, labels))
    if len(tables.unmatched):
        chapters.append(_unmatched_chapter(tables.unmatched))
    if tables.replicates is not None:
        chapters.append(_replicates_chapter(tables.replicates, labels))
    if scores.results:
        chapters.append(_batches_chapter(used_spots(scores.results, scores.markers), labels))

    methods = Link("A paragraph for a paper is in", "methods.md")
    cohort = Link("Each patient's row is in", "cohort.csv")
    chapters.append(Chapter("What was read", items=[list(notes), methods, cohort]))
    return chapters


def _survival_chapter(analysis: Analysis, endpoint: Endpoint, *, explain_terms: bool) -> Chapter:
    chapter = Chapter(f"{analysis.label} and outcome")
    if analysis.patients.empty:
        chapter.text = "No patient could be analysed."
    elif explain_terms:
        chapter.text = _TERMS
    if analysis.groups.rules:
        chapter.items.append(survival_curves(analysis, endpoint))
    if analysis.models.hazard_ratio.notna().any():
        chapter.items.append(forest_plot(analysis, endpoint))
    if len(analysis.models):
        chapter.items.append(_models_as_text(analysis))

    notes = []
    if pd.notna(analysis.median_follow_up):
        median = endpoint.duration(analysis.median_follow_up)
        notes.append(f"Median follow-up is {median}, by the reverse Kaplan-Meier method.")
    if analysis.referred and pd.notna(analysis.log_rank):
        notes.append(
            f"Log-rank {p_is(analysis.log_rank)}; without the {analysis.referred} referred, "
            f"{p_is(analysis.log_rank_without_referred)}."
        )
    notes += analysis.warnings
    if analysis.cut:
        notes.append(_searched_cut(analysis, analysis.cut))
    chapter.items.append(notes)
    return chapter


def _searched_cut(analysis: Analysis, cut: Cut) -> str:
    text = (
        f"The best cut-off that a search finds is {cut.value:g} or more. Allowing for the "
        f"search, {p_is(cut.p)}; the uncorrected {p_is(cut.p_uncorrected)} is too small, and "
        "must not be reported alone. Confirm such a cut-off in another cohort."
    )
    without = analysis.cut_without_referred
    if analysis.referred and without:
        text += f" Without the referred patients it is {without.value:g} ({p_is(without.p)})."
    return text


def _models_as_text(analysis: Analysis) -> pd.DataFrame:
    def ratio(row: Mapping[Any, Any], suffix: str = "") -> str:
        return ratio_with_interval(
            *(row[name + suffix] for name in ("hazard_ratio", "low", "high"))
        )

    rows = []
    for row in analysis.models.to_dict("records"):
        cells = {
            "Model": row["model"],
            "Term": analysis.term_words[row["term"]],
            "Hazard ratio (95% interval)": ratio(row),
            "p": p_value(row["p"]),
            "Patients": row["n"],
            "Events": row["events"],
            "p, constant in time": p_value(row["p_proportional"]),
        }
        if analysis.referred:
            without = ratio(row, WITHOUT)
            if pd.notna(row[f"p{WITHOUT}"]):
                without += f", {p_is(row[f'p{WITHOUT}'])}"
            cells[f"Without the {analysis.referred} referred"] = without
        rows.append(cells)
    return pd.DataFrame(rows)


def _flow_chapter(flow: pd.DataFrame, labels: dict[str, str]) -> Chapter:
    steps = sorted(flow.step.unique(), key=stage_of)
    counts = flow.pivot(index="step", columns="marker", values="count").loc[steps, list(labels)]
    counts = counts.fillna(0).astype(int).rename(columns=labels)
    diagrams = [flow_chart(label, steps_of(flow, key)) for key, label in labels.items()]
    return Chapter(
        "From cores to patients",
        "The flow that the REMARK guideline (McShane et al. 2005) asks for.",
        [*diagrams, counts.rename_axis(index="Step", columns=None).reset_index()],
    )


def _patients_chapter(characteristics: pd.DataFrame, labels: dict[str, str]) -> Chapter:
    text = "If those left out differ from those analysed, the results may not hold for all."
    chapter = Chapter("The patients", text)
    for key, rows in characteristics.groupby("marker", sort=False):
        headings = [labels[str(key)], "Analysed", "Left out"]
        chapter.items.append(rows.drop(columns="marker").set_axis(headings, axis=1))
    return chapter


def _unmatched_chapter(unmatched: pd.DataFrame) -> Chapter:
    shown = unmatched.head(MAX_LISTED).rename(columns=str.capitalize)
    link = Link(f"These are {len(shown)} of {len(unmatched)}. All are in", "unmatched.csv")
    return Chapter("Patients who were not matched", items=[shown, link])


def _replicates_chapter(replicates: pd.DataFrame, labels: dict[str, str]) -> Chapter:
    title = "Replicate cores"
    text = (
        "The intraclass correlation (ICC) is the share of the variation that lies between patients "
        "and not between one patient's cores. Near 1, a single core speaks for the tumour."
    )
    if replicates.empty:
        return Chapter(title, text, [["No patient has two usable cores."]])
    columns = {
        "Marker": replicates.marker.map(labels),
        "Patients with several cores": replicates.patients,
        "ICC": replicates.icc.map("{:.2f}".format).replace("nan", ""),
        "Median spread of the score": replicates.median_spread.map("{:.1f}".format),
        "All of one status": replicates.same_status.map(percent),
    }
    return Chapter(title, text, [pd.DataFrame(columns)])


def _batches_chapter(by_marker: dict[str, UsedSpots], labels: dict[str, str]) -> Chapter:
    text = (
        "Each dot is a spot. A slide or block that stands apart may be stained differently, or "
        "may hold another kind of patient."
    )
    chapter = Chapter("Batch effects", text)
    findings = []
    for key, spots in by_marker.items():
        chapter.items.append(scores_by_slide(spots, labels[key]))
        for batch in ("slide", "block"):
            p = batch_effect(spots, batch)
            if p is None:
                continue
            verdict = "differs" if p < SIGNIFICANT else "does not clearly differ"
            findings.append(
                f"{labels[key]} {verdict} between {batch}s (Kruskal-Wallis test, {p_is(p)})."
            )
    chapter.items.append(findings)
    return chapter
