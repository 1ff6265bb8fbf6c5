"""``methods.md``: a paragraph for a paper, from what was really done."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from arrayscore import __version__
from arrayscore.learning.survival import PERMUTATIONS
from arrayscore.tissue.changes.lessons import Lessons
from arrayscore.tissue.outcomes.cohort import REFERRED, Cohort
from arrayscore.tissue.outcomes.models import Analysis
from arrayscore.tissue.outcomes.scores import Scored
from arrayscore.tissue.results.answers import hides_scores, reviewed
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.verdicts import JUDGED, own_verdict
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.markers import Marker

REFERENCES = {
    "Allison et al. 2020": (
        "Estrogen and progesterone receptor testing in breast cancer: ASCO/CAP guideline update. "
        "J Clin Oncol."
    ),
    "Wolff et al. 2018": (
        "HER2 testing in breast cancer: ASCO/CAP clinical practice guideline focused update. J "
        "Clin Oncol."
    ),
    "Nielsen et al. 2021": (
        "Assessment of Ki67 in breast cancer: updated recommendations from the International "
        "Ki67 in Breast Cancer Working Group. J Natl Cancer Inst."
    ),
    "Goldhirsch et al. 2013": (
        "Personalizing the treatment of women with early breast cancer: highlights of the St "
        "Gallen International Expert Consensus. Ann Oncol."
    ),
    "McShane et al. 2005": (
        "Reporting recommendations for tumor marker prognostic studies (REMARK). J Natl Cancer "
        "Inst."
    ),
    "Efron 1977": "The efficiency of Cox's likelihood function for censored data. J Am Stat Assoc.",
    "Grambsch and Therneau 1994": (
        "Proportional hazards tests and diagnostics based on weighted residuals. Biometrika."
    ),
}
_GUIDELINES = {
    "er": "Allison et al. 2020",
    "pr": "Allison et al. 2020",
    "ki67": "Nielsen et al. 2021",
}
_PARTS = {"nuclear": "nuclei", "cytoplasm": "cytoplasm", "membrane": "membranes"}
_CELLS = {"tumour": "tumour cells", "other": "cells other than tumour", "all": "all cells"}
_COMBINED = {
    "pool": "pooling their cells",
    "mean": "their mean",
    "median": "their median",
    "max": "the highest",
}


def methods(
    scored: Scored, cohort: Cohort, analyses: Sequence[Analysis], adjusted_for: Sequence[str]
) -> str:
    """Return the text, with the references that it cites."""
    if scored.results and scored.lessons:
        sentences = [
            *_scoring(scored.results, scored.markers),
            *_teaching(scored.results, scored.lessons),
            *_review(scored.results),
        ]
    else:
        sentences = [f"Scores were read from a table and analysed with arrayscore {__version__}."]
        sentences += [
            f"{m.label} status was cut at {m.cutoff:g}%."
            for m in scored.markers.values()
            if m.cutoff
        ]
    text = " ".join([*sentences, *_statistics(cohort, analyses, adjusted_for)])
    cited = "".join(f"- {name}. {title}\n" for name, title in REFERENCES.items() if name in text)
    return f"# Methods\n\n{text.replace('<', '&lt;')}\n\n## References\n\n{cited}"


def _scoring(results: Results, markers: dict[str, Marker]) -> Iterator[str]:
    measured = [own.spot for own in results.spots.values() if own.spot.measured]
    sizes = " and ".join(f"{size:.3g}" for size in sorted({spot.run.mpp or 0 for spot in measured}))
    networks = ", ".join(sorted({spot.run.detector for spot in measured}))
    yield (
        f"{len(measured)} spots, scanned at {sizes} µm a pixel, were scored with arrayscore "
        f"{__version__}, whose neural networks (version {networks}) find nuclei and tell "
        "epithelium from other cells."
    )
    for key, marker in markers.items():
        cuts = marker.thresholds
        lowest = (
            f"from a DAB optical density of {cuts.positive:g}"
            if cuts.positive
            else "by the built-in rule"
        )
        own = {
            m.thresholds
            for k, m in results.markers.items()
            if (results.marker_names[k] or "") == key
        } - {cuts}
        yield (
            f"{marker.label or 'The stain'} was read in the {_PARTS[marker.stain]} of "
            f"{_CELLS[marker.cells]}, which were positive {lowest}, moderate from a density of "
            f"{cuts.moderate:g} and strong from "
            f"{cuts.strong:g}{'; some slides had thresholds of their own' * bool(own)}."
        )
        if marker.is_her2:
            yield (
                "It was scored from 0 to 3+ (Wolff et al. 2018), and each patient took the "
                "highest core."
            )
        elif marker.status:
            source = "" if marker.cutoff else f" ({_GUIDELINES[key]})"
            yield (
                "Its status was cut at "
                f"{' and '.join(f'{cut:.6g}%' for cut in marker.status.cuts)}{source}."
            )
    if not all(marker.is_her2 for marker in markers.values()):
        yield (
            "Percentages of replicate cores were combined by "
            f"{_COMBINED[results.contents.combine]}."
        )


def _teaching(results: Results, lessons: Lessons) -> Iterator[str]:
    if any(own.spot.run.trained for own in results.spots.values()):
        yield "A model trained on earlier labels was applied."
    if not (counts := [count for count in lessons.counts.values() if count]):
        yield "No cells were marked to correct the cell types in this study."
        return
    yield (
        f"The cell types were corrected by a classifier taught with {sum(counts)} marked cells on "
        f"{len(counts)} spots."
    )
    for (_, key), course in lessons.courses.items():
        if course.held_out is not None:
            label = results.contents.marker(key).label or "the stain"
            yield (
                f"For {label}, its balanced accuracy on marks of held-out patients was "
                f"{course.held_out:.0%}."
            )


def _review(results: Results) -> Iterator[str]:
    spots = list(results.spots.values())
    decided = [own.verdict for own in spots if own.verdict.fields]
    readers = {entry.action.sitting.person for own in decided for entry in own.fields.values()}
    kinds = Counter(
        "class"
        if hides_scores(own) or not own.has_scores
        else "typed"
        if own.scores
        else "accepted"
        for own in decided
    )
    yield (
        f"The software referred {sum(own.machine.answer.refer for own in spots)} spots for review."
    )
    yield (
        f"{len(readers)} reader(s) decided {len(decided)} spots: {kinds['typed']} were given "
        f"scores, {kinds['accepted']} were accepted as scored, and {kinds['class']} were only "
        "classed."
        if decided
        else "No spot was reviewed by a reader."
    )
    pairs = []
    for own in spots:
        blind = [e for e in own.entries if e.field in JUDGED and e.action.sitting.blind]
        first = [e for e in blind if e.action.sitting.key == blind[0].action.sitting.key]
        theirs = reviewed(
            Answer("not_scored", None), own_verdict(first, own.marker.status), own.marker
        )
        pairs.append(
            (own.marker.label, theirs.scores.marker_status, own.machine.answer.scores.marker_status)
        )
    for label in dict.fromkeys(label for label, *_ in pairs):
        if same := [a == b for name, a, b in pairs if name == label and a and b]:
            yield (
                f"For {label}, a blinded reader and the software gave the same status on "
                f"{np.mean(same):.0%} of {len(same)} spots."
            )


def _statistics(
    cohort: Cohort, analyses: Sequence[Analysis], adjusted_for: Sequence[str]
) -> Iterator[str]:
    for own in (own for own in analyses if own.key in cohort.markers):
        table = cohort.markers[own.key]
        waiting, kept = (table.excluded == REFERRED).sum(), own.patients.refer.sum()
        yield (
            f"For {own.label}, {len(own.patients)} of {len(table)} patients were analysed, with "
            f"{own.patients.event.sum():.0f} events"
            + f"; {waiting} were left out as still awaiting review" * bool(waiting)
            + f"; {kept} of them were still awaiting review" * bool(kept)
            + "."
        )
    if cohort.subtypes.notna().any():
        yield "Surrogate subtypes follow Goldhirsch et al. 2013."
    adjusted = (
        f", alone and adjusted for {', '.join(adjusted_for)} in patients with complete data"
        if adjusted_for
        else ""
    )
    yield (
        "Survival was estimated by the Kaplan-Meier method and compared by the log-rank test. "
        f"Cox models were fitted with the handling of ties of Efron 1977{adjusted}, and "
        "proportional hazards were checked as in Grambsch and Therneau 1994."
    )
    if any(own.cut for own in analyses):
        yield (
            "A cut-off was sought by the largest log-rank statistic between the 10th and 90th "
            f"percentiles, and its p-value corrected by {PERMUTATIONS:,} permutations."
        )
    yield (
        "P-values are two-sided, and not corrected for the number of markers. Reporting follows "
        "REMARK (McShane et al. 2005)."
    )
