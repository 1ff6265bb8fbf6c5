"""A marker's scores from the cells that it counts, with their posteriors and doubts."""

from dataclasses import replace

from arrayscore.tissue.score import cps, evenness, kinds, membranes, patterns, referral
from arrayscore.tissue.score.calling import CalledSpot
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.posterior import Posteriors, posterior_of
from arrayscore.tissue.score.reasons import Reason
from arrayscore.tissue.score.scales import QUICKSCORE_PROPORTION, Scores, clinical_scores
from arrayscore.tissue.score.spatial import densities, hot_spot


def graded(spot: CalledSpot, marker: Marker) -> tuple[Scores, Posteriors]:
    """Return the scores that follow from each cell's stain alone. Some cell must be counted.

    The only posterior that comes with them is that of the membrane rule, if the marker has it.
    """
    cells = spot.nuclei
    counted = cells.counted
    signals = cells.signal[counted & cells.stained]
    scores = clinical_scores(signals, int(counted.sum()), marker.status, _cuts(marker))
    if marker.lists(kinds.CPS.name):
        scores = cps.with_cps(scores, spot)
    if membranes.applies_to(marker):
        return membranes.with_membrane_score(scores, spot, marker)
    return scores, {}


def count(spot: CalledSpot, marker: Marker) -> tuple[Scores, Posteriors]:
    """Score a spot in which some cell is counted. The posteriors are of the marker's scores."""
    cells = spot.nuclei
    scores, of_membranes = graded(spot, marker)
    posterior = posterior_of(cells.p_counted, cells.p_stained, cells.signal, _cuts(marker))
    fit = marker.reader_fit
    percent = scores.middle
    cell_count = scores.epithelial_nuclei or 0
    ends = [*scores.interval]
    if fit:
        ends += fit.interval(percent, cell_count)
    if not fit or not fit.has_seen(percent):
        ends += posterior.interval()
    scores = replace(scores, percent_low=min(ends), percent_high=max(ends))
    scores = patterns.with_patterns(cps.widened(scores), cells, marker)
    scores = marker.with_status(scores)
    posteriors = posterior.ordinal_scores([kind.name for kind in marker.scores])
    if marker.status:
        posteriors[kinds.STATUS.name] = posterior.over(marker.status)
    if fit and fit.has_seen(percent):
        cut_from_percent = {
            kinds.STATUS.name: marker.status,
            kinds.PROPORTION.name: QUICKSCORE_PROPORTION,
        }
        for name, scale in cut_from_percent.items():
            if scale and name in posteriors:
                posteriors[name] = fit.over(scale, percent, cell_count)
    if marker.lists(kinds.HOT_SPOT.name):
        counted = cells.counted
        hottest = hot_spot(cells.points[counted], cells.stained[counted])
        scores = replace(scores, hot_spot_percent=hottest)
    if marker.lists(kinds.DENSITY.name):
        scores = scores.having(densities(spot))
    return scores, posteriors | of_membranes


def doubts_about(
    spot: CalledSpot, marker: Marker, scores: Scores, posteriors: Posteriors
) -> list[Reason]:
    """Return the reasons for a pathologist to check such scores."""
    reasons = []
    if marker.stain == "nuclear":
        reasons += referral.stain_reasons(spot, scores)
    # Where other cells are meant to be stained, their stain is no sign of tumour.
    if marker.stain == "nuclear" and marker.cells == "tumour" and not marker.patterns:
        reasons += referral.uncounted_stain(spot)
    if marker.cells == "tumour":  # immune cells gather in one place of their own accord
        reasons += evenness.uneven_stain(spot)
    reasons += referral.score_reasons(scores, posteriors, marker)
    if marker.stain != "nuclear" and marker.cells == "tumour":
        reasons += referral.stain_in_nuclei(spot)
    reasons += cps.crossed_cutoffs(scores, marker)
    reasons += patterns.doubts_about(scores, spot.nuclei, marker)
    if membranes.applies_to(marker):
        reasons += membranes.doubts_about(spot, marker, scores, posteriors)
    return reasons


def _cuts(marker: Marker) -> tuple[float, float]:
    return marker.thresholds.moderate, marker.thresholds.strong
