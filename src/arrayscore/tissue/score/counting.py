"""A marker's scores from the cells that it counts, with their posteriors and doubts."""

from dataclasses import replace

from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.score import referral
from arrayscore.tissue.score.her2 import her2_reasons, with_status
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.membranes import membrane_score
from arrayscore.tissue.score.posterior import Distribution, score_posterior
from arrayscore.tissue.score.reasons import Reason
from arrayscore.tissue.score.scales import Scores, clinical_scores
from arrayscore.tissue.score.spatial import densities, hot_spot

Posteriors = dict[str, Distribution]


def count(spot: Measurement, marker: Marker) -> tuple[Scores, Posteriors]:
    """Score a spot whose cells have been called."""
    status, cuts = marker.status, (marker.thresholds.moderate, marker.thresholds.strong)
    cells = spot.nuclei[spot.nuclei.epithelial]
    scores = clinical_scores(cells.dab[cells.positive].to_numpy(), len(cells), status, cuts)
    posterior = score_posterior(spot.nuclei, cuts=cuts)
    posteriors, ends = posterior.ordinal_scores(), (*posterior.interval(), *scores.interval)
    scores = replace(scores, percent_low=min(ends), percent_high=max(ends))
    if status:
        posteriors["marker_status"] = posterior.over(status)
    if marker.is_her2:
        level, posteriors["her2_score"] = membrane_score(cells.dab, cells.ring, marker.thresholds)
        scores = with_status(replace(scores, her2_score=level))
    if marker.has_hot_spot:
        scores = replace(scores, hot_spot_percent=hot_spot(cells))
    return scores.having(densities(spot) if marker.cells != "tumour" else {}), posteriors


def doubts_about(
    spot: Measurement, marker: Marker, scores: Scores, posteriors: Posteriors
) -> list[Reason]:
    """Return the reasons for a pathologist to check such scores."""
    reasons = referral.stain_reasons(spot, scores) if marker.stain == "nuclear" else []
    if scores.her2_score is not None:
        return [
            *referral.few_cells(scores),
            *her2_reasons(scores.her2_score, posteriors["her2_score"]),
        ]
    if marker.cells != "tumour" and not marker.status:  # its result is a density, with no levels
        return [*reasons, *referral.few_cells(scores)]
    return [*reasons, *referral.score_reasons(scores, posteriors, marker)]
