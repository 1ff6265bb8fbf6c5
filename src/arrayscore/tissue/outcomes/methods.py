"""``methods.md``: a paragraph for a paper, from what was really done."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from arrayscore import __version__
from arrayscore.learning.survival import PERMUTATIONS
from arrayscore.tissue.agreement.readers import first_blind_sitting, reader_case
from arrayscore.tissue.changes.lessons import Lessons
from arrayscore.tissue.export.standing import spots_and_patients
from arrayscore.tissue.outcomes.cohort import REFERRED, Cohort
from arrayscore.tissue.outcomes.models import Analysis
from arrayscore.tissue.outcomes.references import GUIDELINES, REFERENCES, RULE_SETS
from arrayscore.tissue.outcomes.scores import PatientScores
from arrayscore.tissue.results.answers import hides_scores
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.verdicts import Verdict
from arrayscore.tissue.score.markers import Marker

_STAINED_PARTS = {"nuclear": "nuclei", "cytoplasm": "cytoplasm", "membrane": "membranes"}
_SCORED_CELLS = {"tumour": "tumour cells", "other": "cells other than tumour", "all": "all cells"}
_COMBINATIONS = {
    "pool": "pooling their cells",
    "mean": "their mean",
    "median": "their median",
    "max": "the highest",
}


def methods_text(scores: PatientScores, cohort: Cohort, analyses: Sequence[Analysis]) -> str:
    """Return the paragraph as Markdown, with the references that it cites."""
    if scores.results and scores.lessons:
        sentences = [
            *_of_scoring(scores.results, scores.markers),
            *_of_teaching(scores.results, scores.lessons),
            *_of_review(scores.results),
            *_of_blind_agreement(scores.results),
        ]
    else:
        sentences = list(_of_a_table(scores.markers))
    sentences += _of_patients(cohort, analyses)
    sentences += _of_statistics(cohort, analyses)

    text = " ".join(sentences).replace("<", "&lt;")
    cited = "".join(f"- {name}. {title}\n" for name, title in REFERENCES.items() if name in text)
    return f"# Methods\n\n{text}\n\n## References\n\n{cited}"


def _of_a_table(markers: dict[str, Marker]) -> Iterator[str]:
    yield f"Scores were read from a table and analysed with arrayscore {__version__}."
    for marker in markers.values():
        if marker.cutoffs:
            yield f"{marker.label} status was cut at {marker.cutoffs.worded}."


def _of_scoring(results: Results, markers: dict[str, Marker]) -> Iterator[str]:
    runs = [result.spot.run for result in results.spots.values() if result.spot.measured]
    pixel_sizes = " and ".join(f"{mpp:.3g}" for mpp in sorted({run.mpp or 0 for run in runs}))
    networks = ", ".join(sorted({run.detector for run in runs}))
    yield (
        f"{len(runs)} spots, scanned at {pixel_sizes} µm a pixel, were scored with arrayscore "
        f"{__version__}, whose neural networks (version {networks}) find nuclei and tell "
        "epithelium from other cells."
    )
    for key, marker in markers.items():
        yield _of_thresholds(results, key, marker)
        yield from _of_status(marker)
    if any(marker.headline.combined != "highest" for marker in markers.values()):
        combination = _COMBINATIONS[results.contents.combine]
        yield f"Percentages of replicate cores were combined by {combination}."


def _of_thresholds(results: Results, marker_key: str, marker: Marker) -> str:
    thresholds = marker.thresholds
    if thresholds.positive:
        lowest = f"from a DAB optical density of {thresholds.positive:g}"
    else:
        lowest = "by the built-in rule"
    text = (
        f"{marker.label or 'The stain'} was read in the {_STAINED_PARTS[marker.stain]} of "
        f"{_SCORED_CELLS[marker.cells]}, which were positive {lowest}, moderate from a density of "
        f"{thresholds.moderate:g} and strong from {thresholds.strong:g}"
    )
    slides_differ = any(
        slide_marker.thresholds != thresholds
        for slide_id, slide_marker in results.markers.items()
        if (results.marker_names[slide_id] or "") == marker_key
    )
    if slides_differ:
        text += "; some slides had thresholds of their own"
    return f"{text}."


def _of_status(marker: Marker) -> Iterator[str]:
    source = ""
    if marker.key in GUIDELINES and not marker.cutoffs:
        source = f" ({RULE_SETS.get(marker.rules) or GUIDELINES[marker.key]})"
    headline = marker.headline
    if marker.cutoffs and marker.statuses:
        yield f"Its status was cut at {marker.cutoffs.worded}."
    elif headline.form == "words":
        yield (
            f"It was read as {' or '.join(marker.statuses)}; an unstained tumour counted only "
            "where other cells were stained."
        )
    elif headline.guideline:
        text = (
            f"It was scored from {headline.levels[0].label} to {headline.levels[-1].label}{source}"
        )
        if headline.combined == "highest":
            text += ", and each patient took the highest core"
        yield f"{text}."
    elif marker.status:
        cuts = " and ".join(f"{cut:.6g}%" for cut in marker.status.cuts)
        yield f"Its status was cut at {cuts}{source}."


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
        yield f"Single cells were added, deleted or flipped by a reader on {corrected} spot(s)."
    verdicts = [result.verdict for result in results.spots.values() if result.verdict.fields]
    if verdicts:
        yield _of_verdicts(verdicts)
    elif not corrected:
        yield "No spot was reviewed by a reader."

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
        f"{len(readers)} reader(s) decided {len(verdicts)} spots: {counts['scored']} were given "
        f"scores, {counts['accepted']} were accepted as scored, and {counts['classed']} were only "
        "classed."
    )


def _of_blind_agreement(results: Results) -> Iterator[str]:
    agreed: dict[str, list[bool]] = {result.marker.label: [] for result in results.spots.values()}
    for result in results.spots.values():
        case = reader_case(result, first_blind_sitting(result.entries))
        readers_status = case.scores.marker_status if case and case.scores else None
        machines_status = result.machine.answer.scores.marker_status
        if readers_status and machines_status:
            agreed[result.marker.label].append(readers_status == machines_status)
    for label, spots in agreed.items():
        if spots:
            yield (
                f"For {label}, a blinded reader and the software gave the same status on "
                f"{np.mean(spots):.0%} of {len(spots)} spots."
            )


def _of_patients(cohort: Cohort, analyses: Sequence[Analysis]) -> Iterator[str]:
    for analysis in analyses:
        if analysis.key not in cohort.scores:  # the subtypes
            continue
        everyone = cohort.scores[analysis.key]
        analysed = analysis.patients
        text = (
            f"For {analysis.label}, {len(analysed)} of {len(everyone)} patients were analysed, "
            f"with {analysed.event.sum():.0f} events"
        )
        left_out = (everyone.excluded == REFERRED).sum()
        if left_out:
            text += f"; {left_out} were left out as still awaiting review"
        if analysed.refer.any():
            text += f"; {analysed.refer.sum()} of them were still awaiting review"
        yield f"{text}."
    if cohort.subtypes.notna().any():
        yield "Surrogate subtypes follow Goldhirsch et al. 2013."


def _of_statistics(cohort: Cohort, analyses: Sequence[Analysis]) -> Iterator[str]:
    yield "Survival was estimated by the Kaplan-Meier method and compared by the log-rank test."
    adjusted = ""
    if cohort.adjusted_for:
        traits = ", ".join(cohort.adjusted_for)
        adjusted = f", alone and adjusted for {traits} in patients with complete data"
    yield (
        f"Cox models were fitted with the handling of ties of Efron 1977{adjusted}, and "
        "proportional hazards were checked as in Grambsch and Therneau 1994."
    )
    if any(analysis.cut for analysis in analyses):
        yield (
            "A cut-off was sought by the largest log-rank statistic between the 10th and 90th "
            f"percentiles, and its p-value corrected by {PERMUTATIONS:,} permutations."
        )
    yield "P-values are two-sided, and not corrected for the number of markers."
    yield "Reporting follows REMARK (McShane et al. 2005)."
