"""Noticing a washed-out spot among those of its slide, or its folder, by its counterstain."""

from collections.abc import Mapping
from statistics import median

from arrayscore.tissue.score.reasons import Reason, Why, because

# No density is too pale by itself, since many labs counterstain lightly.
LEAST_SHARE = 0.7  # of the usual density; few real spots have less


def pale_spots(counterstains: Mapping[int, float]) -> dict[int, Reason]:
    """Return the doubts about one slide's spots, given their counterstains by id."""
    ranked = sorted(counterstains.values())
    if len(ranked) < 2:
        return {}
    # Only a spot in the paler half can be pale, and leaving out any of those leaves one median.
    usual = median(ranked[1:])
    return {
        spot_id: because(Why.PALER_THAN_OTHERS, density / usual)
        for spot_id, density in counterstains.items()
        if density < LEAST_SHARE * usual
    }
