"""Noticing a washed-out scan by its counterstain. Its stain reads weaker than it is."""

from collections.abc import Mapping
from statistics import median

from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.reasons import Reason, Why, because

# No density is too pale by itself, since many labs counterstain lightly.
LEAST_SHARE = 0.7  # of the marker's usual density; few real spots have less
FEWEST_SPOTS = 6  # of a slide that others are compared with
STRENGTH_MATTERS = 10  # the percent positive under which it moves an H-score by 20 at most


def pale_spots(slides: Mapping[int, Mapping[int, float]]) -> dict[int, Reason]:
    """Return the doubts about one marker's spots, given their counterstains by slide and spot."""
    ranked = sorted(density for spots in slides.values() for density in spots.values())
    if len(ranked) < 2:
        return {}
    # Only a spot in the paler half can be pale, and leaving out any of those leaves one median.
    of_other_spots = median(ranked[1:])
    slide_medians = {
        slide_id: median(spots.values())
        for slide_id, spots in slides.items()
        if len(spots) >= FEWEST_SPOTS
    }
    doubts = {}
    for slide_id, spots in slides.items():
        # A washed-out slide may hold most of the spots, so the other slides have their own say.
        others = [density for other, density in slide_medians.items() if other != slide_id]
        usual = max(of_other_spots, median(others or [0]))
        for spot_id, density in spots.items():
            if density < LEAST_SHARE * usual:
                doubts[spot_id] = because(Why.PALER_THAN_OTHERS, density / usual)
    return doubts


def rests_on_strength(answer: Answer) -> bool:
    """Say whether a spot has enough stain for its strength to decide any score."""
    return (answer.scores.percent_positive or 0) >= STRENGTH_MATTERS
