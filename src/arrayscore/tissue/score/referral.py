"""Why a scored spot should go to a pathologist, in plain words."""

from arrayscore.learning.referral import entropy
from arrayscore.tissue.score.posterior import Distribution
from arrayscore.tissue.score.scales import Scale

MIN_NUCLEI = 100
# Over 1 bit, which a spot reaches just by lying on the border between two neighbouring levels.
MAX_ENTROPY = 1.25
MAX_BLURRED_SHARE = 0.2
MAX_FOLDED_SHARE = 0.03
MAX_BROWN_SHARE = 0.85
MAX_MPP = 1.0


def quality_reasons(*, blurred_share: float, folded_share: float, mpp: float) -> list[str]:
    """Return the faults of the image itself."""
    reasons = []
    if mpp > MAX_MPP:
        reasons.append(
            f"The scan is too coarse to count nuclei reliably ({mpp:.2g} microns a pixel)"
        )
    elif blurred_share > MAX_BLURRED_SHARE:
        reasons.append(f"Blur: {blurred_share:.0%} of the tissue is out of focus")
    if folded_share > MAX_FOLDED_SHARE:
        reasons.append(f"Folds: {folded_share:.0%} of the tissue looks folded or covered")
    return reasons


def stain_reasons(scores: dict[str, float], brown_share: float) -> list[str]:
    """Return the doubt about a stain that hardly stands out from brown surroundings."""
    weak = scores["percent_positive"] >= 1 and scores["quickscore_strength"] == 1
    if weak and brown_share > MAX_BROWN_SHARE:
        return ["Weak stain on a brown ground: it may be background, or the colours may be off"]
    return []


def score_reasons(
    count: int,
    interval: tuple[float, float],
    posteriors: dict[str, Distribution],
    status: Scale | None,
) -> list[str]:
    """Return the doubts about the scores of ``count`` epithelial nuclei."""
    reasons = []
    low, high = interval
    if count < MIN_NUCLEI:
        reasons.append(f"Too few nuclei: {count} epithelial, where {MIN_NUCLEI} are needed")
    if crossed := [f"{cut:.6g}%" for cut in (status.cuts if status else ()) if low < cut <= high]:
        reasons.append(
            f"The interval of percent positive, {low:.1f} to {high:.1f}%, "
            f"crosses the cut-off at {' and '.join(crossed)}"
        )
    if count < MIN_NUCLEI:
        return reasons  # the entropy would only say so again
    # Under 1% the spot is negative, and the strength of a few stray nuclei decides nothing.
    for part in ("proportion", "strength") if high >= 1 else ("proportion",):
        distribution = posteriors[f"quickscore_{part}"]
        if entropy(list(distribution.values())) > MAX_ENTROPY:
            likely = [level for level, p in distribution.items() if p > 0.03]
            reasons.append(
                f"High entropy: Quickscore {part} could be anything from {likely[0]} to "
                f"{likely[-1]}"
            )
    return reasons
