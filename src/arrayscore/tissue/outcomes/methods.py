"""``methods.md``: a paragraph for a paper, from what was really done."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from arrayscore import __version__
from arrayscore.learning.survival import PERMUTATIONS
from arrayscore.tissue.agreement.statuses import BlindAgreement
from arrayscore.tissue.changes.lessons import Lessons
from arrayscore.tissue.export.standing import counted, spots_and_patients
from arrayscore.tissue.outcomes import flow
from arrayscore.tissue.outcomes.cohort import NO_CORE, Cohort
from arrayscore.tissue.outcomes.endpoint import Endpoint
from arrayscore.tissue.outcomes.methods_of_markers import of_marker, of_table_statuses
from arrayscore.tissue.outcomes.models import Analysis
from arrayscore.tissue.outcomes.references import REFERENCES
from arrayscore.tissue.outcomes.scores import PatientScores
from arrayscore.tissue.outcomes.subtypes import PR_HIGH
from arrayscore.tissue.results.answers import hides_scores
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.verdicts import Verdict

_COMBINATIONS = {
    "pool": "pooling their cells",
    "mean": "their mean",
    "median": "their median",
    "max": "the highest",
}


def methods_text(
    scores: PatientScores,
    cohort: Cohort,
    analyses: Sequence[Analysis],
    flow_table: pd.DataFrame,
    endpoint: Endpoint,
) -> str:
    """Return the paragraphs as Markdown, with the references that they cite."""
    of_markers = [analysis for analysis in analyses if analysis.key in scores.markers]
    paragraphs: list[Iterable[str]] = []
    if scores.results and scores.lessons:
        results = scores.results
        paragraphs.append(_of_scoring(results, scores))
        for key, marker in scores.markers.items():
            was_fitted = scores.calibrated.get(key) == marker.thresholds
            sentences = list(of_marker(results, scores.lessons, key, marker, was_fitted=was_fitted))
            for agreement in scores.blind_agreements:
                if agreement.key == (marker.key or ""):
                    sentences += _of_blind_agreement(agreement)
            paragraphs.append(sentences)
        paragraphs.append(
            [
                *_of_other_markers(results, scores),
                *_of_teaching(results, scores.lessons),
                *_of_review(results),
            ]
        )
    else:
        paragraphs.append(_of_a_table(scores, of_markers))
    paragraphs.append(_of_patients(cohort, of_markers, flow_table, endpoint))
    paragraphs.append(_of_statistics(cohort, analyses))

    text = "\n\n".join(" ".join(sentences) for sentences in paragraphs)
    text = re.sub(r"<(?! )", "&lt;", text)  # users' text stays text
    cited = "".join(f"- {name}. {title}\n" for name, title in REFERENCES.items() if name in text)
    return f"# Methods\n\n{text}\n\n## References\n\n{cited}"


def _of_a_table(scores: PatientScores, analyses: Sequence[Analysis]) -> Iterator[str]:
    yield f"Scores were read from a table and analysed with arrayscore {__version__}."
    for analysis in analyses:
        marker = scores.markers[analysis.key]
        yield from of_table_statuses(marker, analysis.groups, are_given=scores.statuses_given)


def _of_scoring(results: Results, scores: PatientScores) -> Iterator[str]:
    markers = scores.markers
    runs = [
        result.spot.run
        for result in results.spots.values()
        if result.spot.measured and (result.marker_name or "") in markers
    ]
    pixel_sizes = " and ".join(f"{mpp:.3g}" for mpp in sorted({run.mpp or 0 for run in runs}))
    networks = ", ".join(sorted({run.detector for run in runs}))
    yield (
        f"{len(runs)} spots, scanned at {pixel_sizes} µm a pixel, were scored with arrayscore "
        f"{__version__}, whose neural networks (version {networks}) find nuclei and tell "
        "epithelium from other cells."
    )
    if any(marker.headline.combined != "highest" for marker in markers.values()):
        combination = _COMBINATIONS[results.contents.combine]
        yield f"Percentages of replicate cores were combined by {combination}."


def _of_other_markers(results: Results, scores: PatientScores) -> Iterator[str]:
    others = dict.fromkeys(
        result.marker.label or "an unnamed stain"
        for result in results.spots.values()
        if (result.marker_name or "") not in scores.markers
    )
    if others:
        yield f"The study also held {_in_a_row(list(others))}, which this paragraph counts too."


def _in_a_row(names: Sequence[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def _of_teaching(results: Results, lessons: Lessons) -> Iterator[str]:
    if any(result.spot.run.trained for result in results.spots.values()):
        yield "A model trained on earlier labels was applied."
    marks_by_spot = [count for count in lessons.counts.values() if count]
    if not marks_by_spot:
        yield "No cells were marked to correct the cell types in this study."
        return
    yield (
        f"The cell types were corrected with {sum(marks_by_spot)} marked cells on "
        f"{len(marks_by_spot)} spots."
    )
    for (_, marker_key), course in lessons.courses.items():
        if course.weights is not None:
            label = results.contents.marker(marker_key).label or "the stain"
            yield (
                f"For {label}, a classifier taught with them was applied to all spots; its "
                f"balanced accuracy on marks of held-out patients was {course.held_out:.0%}."
            )


def _of_review(results: Results) -> Iterator[str]:
    at_first = results.unreviewed().waiting()
    referred = spots_and_patients(at_first.spots, len(at_first.patients))
    yield f"The software referred {referred} to a pathologist."

    corrected = sum(bool(result.verdict.corrections) for result in results.spots.values())
    if corrected:
        yield f"A reader added, deleted or flipped single cells on {counted(corrected, 'spot')}."
    verdicts = [result.verdict for result in results.spots.values() if result.verdict.fields]
    if verdicts:
        yield _of_verdicts(verdicts)
    elif not corrected:
        yield "No reader changed or accepted a spot's result."

    waiting = results.waiting()
    left = spots_and_patients(waiting.spots, len(waiting.patients))
    if (verdicts or left != referred) and (waiting.spots or waiting.patients):
        yield f"At the time of this analysis, {left} still needed a pathologist."


def _of_verdicts(verdicts: Sequence[Verdict]) -> str:
    readers = set()
    counts = Counter[str]()
    for verdict in verdicts:
        readers |= {entry.action.sitting.person for entry in verdict.fields.values()}
        if hides_scores(verdict) or not verdict.has_scores:
            counts["classed"] += 1
        elif verdict.scores:
            counts["scored"] += 1
        else:
            counts["accepted"] += 1
    return (
        f"{counted(len(readers), 'reader')} decided {counted(len(verdicts), 'spot')}: "
        f"{counts['scored']} were given scores, {counts['accepted']} were accepted as scored, "
        f"and {counts['classed']} were only classed."
    )


def _of_blind_agreement(agreement: BlindAgreement) -> Iterator[str]:
    who = "a blinded reader" if agreement.readers == 1 else f"{agreement.readers} blinded readers"
    weighed = ", on spots weighed by their chance of being sampled" if agreement.is_weighed else ""
    yield f"For {agreement.label}, the software was compared with {who}{weighed}."
    status = agreement.status
    if not status.empty:
        kappa = _estimate(status, "kappa", ".2f")
        yield (
            f"The status was the same on {_estimate(status, 'agreement', '.0%')} of "
            f"{counted(status.n.iloc[0], 'spot')}"
            + (f", and Cohen's kappa was {kappa}." if kappa else ".")
        )
    if icc := _estimate(agreement.percent, "icc", ".2f"):
        yield (
            f"For percent positive, on {agreement.percent.n.iloc[0]} spots, the intraclass "
            f"correlation (two-way, absolute agreement) was {icc}, and the mean difference, "
            f"software less reader, was {_estimate(agreement.percent, 'mean_difference', '.1f')} "
            "points."
        )
    if agreement.was_calibrated_on:
        yield (
            "Its thresholds were calibrated on those spots, so each was compared by thresholds "
            "fitted without its patient."
        )
    if agreement.was_taught_on:
        yield "Spots of patients on whom it was taught were compared without those patients' marks."


def _estimate(measures: pd.DataFrame, name: str, form: str) -> str:
    """Return a measure with its interval, as far as either could be worked out."""
    if name not in measures.index or pd.isna(measures.value[name]):
        return ""
    text = format(measures.value[name], form)
    low, high = measures.low[name], measures.high[name]
    if low < high:
        text += f" (95% CI {low:{form}} to {high:{form}})"
    return text


def _of_patients(
    cohort: Cohort, analyses: Sequence[Analysis], flow_table: pd.DataFrame, endpoint: Endpoint
) -> Iterator[str]:
    unit = f", in {endpoint.unit}" if endpoint.unit else ""
    yield f"The endpoint was {endpoint.in_a_sentence}{unit}."
    for analysis in analyses:
        steps = flow.steps_of(flow_table, analysis.key)
        if flow.CORES_ON_MAP in steps:
            cores = f"{steps[flow.CORES_USED]} of {counted(steps[flow.CORES_ON_MAP], 'core')}"
            yield f"For {analysis.label}, {cores} were used{_left_out(steps, flow.CORES_LEFT_OUT)}."
        patients = counted(steps[flow.PATIENTS_WITH_CORE], "patient")
        text = (
            f"The analysis of {analysis.label} had {steps[flow.PATIENTS_ANALYSED]} of {patients}"
            f"{_left_out(steps, flow.PATIENTS_LEFT_OUT)}, with "
            f"{counted(steps[flow.EVENTS], 'event')}"
        )
        if pd.notna(analysis.median_follow_up):
            text += f" and a median follow-up of {endpoint.duration(analysis.median_follow_up)}"
        if analysis.referred:
            text += f"; {analysis.referred} of those analysed still awaited review"
        yield f"{text}."
        for model, terms in analysis.models.groupby("model", sort=False):
            if lacking := len(analysis.patients) - terms.n.iloc[0]:
                yield f"Its {model} model left out {lacking} more for a missing value."
    if without_core := cohort.unmatched.unmatched.eq(NO_CORE).sum():
        yield f"Of the patients in the clinical sheet, {without_core} had no core."
    if any(analysis.referred for analysis in analyses):
        yield (
            "No patient was left out for a doubt about the score alone, such as its nearness to a "
            "cut-off; each analysis was repeated without the patients who awaited review."
        )
    if cohort.subtypes.subtype.notna().any():
        yield (
            f"Surrogate subtypes follow Goldhirsch et al. 2013, with PR high from {PR_HIGH:g}% and "
            f"Ki-67 high from {cohort.ki67_high:g}%; the results gave a subtype for "
            f"{cohort.subtypes.subtype.count()} of {len(cohort.subtypes)} patients."
        )
        if flagged := cohort.subtypes.subtype_flag.count():
            yield f"ER-negative, PR-positive tumours ({flagged}) were given no subtype."


def _left_out(steps: dict[str, int], stage: str) -> str:
    reasons = [f"{why}, {count}" for why, count in flow.reasons_at(steps, stage).items()]
    return f" (left out: {'; '.join(reasons)})" if reasons else ""


def _of_statistics(cohort: Cohort, analyses: Sequence[Analysis]) -> Iterator[str]:
    yield (
        "Survival was estimated by the Kaplan-Meier method, with pointwise 95% intervals on the "
        "log-log scale, and compared by the log-rank test. Median follow-up was estimated by the "
        "reverse Kaplan-Meier method."
    )
    for analysis in analyses:
        if analysis.groups.is_median_split:
            halves = " and ".join(analysis.groups.rules.values())
            yield f"For its curves, {analysis.label} was split at the median ({halves})."
    adjusted = ""
    if cohort.adjusted_for:
        traits = _in_a_row([cohort.labels[heading] for heading in cohort.adjusted_for])
        adjusted = f", alone and adjusted for {traits} in patients with complete data"
    yield (
        f"Cox models were fitted with the handling of ties of Efron 1977{adjusted}, and "
        "proportional hazards were checked by the score test of Grambsch and Therneau 1994, on "
        "the Kaplan-Meier scale of time."
    )
    if any(analysis.cut for analysis in analyses):
        yield (
            "A cut-off was sought by the largest log-rank statistic between the 10th and 90th "
            f"percentiles, and its p-value corrected by {PERMUTATIONS:,} permutations."
        )
    for analysis in analyses:
        if analysis.cut and analysis.score:
            cut = f"{analysis.cut.value:g}{analysis.score.unit}"
            yield (
                f"For {analysis.label}, that cut-off was {cut} or more "
                f"(corrected p = {analysis.cut.p:.2g})."
            )
    yield "P-values are two-sided, and not corrected for the number of markers."
    yield "Reporting follows REMARK (McShane et al. 2005)."
