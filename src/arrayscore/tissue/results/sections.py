"""Which spots are sections of one core."""

from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult


def other_stains(results: Results, result: SpotResult) -> list[SpotResult]:
    """Find the same core on the other slides of its block, or of its map."""

    def block_of(spot: SpotResult) -> object:
        return spot.block or results.slides[spot.spot.slide_id].array_map

    place = result.place
    if not place.core.core:
        return []
    if place.core.patient:  # her few spots are known, which spares a walk through all
        spot_ids: list[int] = []
        for marker_name in dict.fromkeys(results.marker_names.values()):
            spot_ids += results.members.get((place.core.patient, marker_name), ())
    else:
        places = results.places.items()
        spot_ids = [spot_id for spot_id, other in places if other.core.core == place.core.core]
    candidates = [results.spots[spot_id] for spot_id in spot_ids]
    return [
        other
        for other in candidates
        if other.place.map_cell == place.map_cell
        and other.place.core == place.core
        and other.spot.slide_id != result.spot.slide_id
        and other.spot.present
        and block_of(other) == block_of(result)
    ]
