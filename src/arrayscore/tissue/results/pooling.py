"""The scores of a patient's spots taken together."""

from collections.abc import Sequence
from math import fsum

from arrayscore.tissue.score import kinds
from arrayscore.tissue.score.scales import Scale, Scores, scores_between

NARROW = 1.0  # points; a range such as "<1" is pooled with exact scores by its middle
# An abnormal p53 in any core counts, but a protein is lost only if it is lost in all.
_PREVAILING = (kinds.OVEREXPRESSED, kinds.NULL, kinds.WILD_TYPE, kinds.RETAINED, kinds.LOST)


def pool(parts: Sequence[Scores], cells: Sequence[int], status: Scale | None, how: str) -> Scores:
    """Return the scores of several spots taken together.

    Args:
        parts: Each spot's scores.
        cells: How many cells each stands for, or 0 where that is not known.
        status: The marker's cut-offs.
        how: ``pool``, which weighs them by their cells, or ``mean``, ``median`` or ``max``.
    """
    weights = pooling_weights(parts, cells, how)
    percents = [part.percent_positive for part in parts]
    if any(
        weight and percent is not None for percent, weight in zip(percents, weights, strict=True)
    ):
        percents = [_exact_percent(part) for part in parts]
    positives = []
    for part, exact, weight in zip(parts, percents, weights, strict=True):
        positives.append(weight * (part.middle if exact is None else exact))

    percent = _mean(percents, weights)
    # The spots' errors are largely shared, so their intervals are averaged and not narrowed.
    low = _mean([part.percent_low for part in parts], weights) or 0.0
    high = _mean([part.percent_high for part in parts], weights) or 0.0
    strength = _nearest(_mean([part.mean_intensity for part in parts], positives))
    if percent is None:
        implied = scores_between(low, high, strength, status)
    else:
        implied = scores_between(percent, percent, strength, status)

    pooled: dict[str, float | None] = {
        "epithelial_nuclei": sum(part.epithelial_nuclei or 0 for part in parts) or None,
        "percent_low": low,
        "percent_high": high,
        "h_score": _mean([part.h_score for part in parts], weights),
    }
    for name, by in ((kinds.PROPORTION.name, weights), (kinds.STRENGTH.name, positives)):
        mapped = [name in part.mapped for part in parts]
        if all(mapped) or (any(mapped) and percent is None):
            level = _nearest(_mean([getattr(part, name) for part in parts], by))
            if level is not None:
                pooled[name] = level
    if implied.allred is None and any(part.allred_given for part in parts):
        total = _nearest(_mean([part.allred for part in parts], weights))
        pooled["allred"] = 2 if total == 1 else total  # the scale has no 1
    return implied.having(pooled | _hot_spot(parts) | _densities(parts)).rounded()


def pool_cps(parts: Sequence[Scores], cells: Sequence[int], how: str) -> dict[str, float | None]:
    """Return the spots' combined positive score by its columns, or nothing if one lacks it."""
    if any(part.cps_low is None for part in parts):
        return {}
    pooled = pool([part.cps_as_percent for part in parts], cells, None, how)
    return {
        "cps": pooled.percent_positive,
        "cps_low": pooled.percent_low,
        "cps_high": pooled.percent_high,
    }


def patterns_of(parts: Sequence[Scores], kind: kinds.ScoreKind) -> list[str]:
    """Return the patterns that some spots have. The first stands for their patient."""
    seen = {getattr(part, kind.name) for part in parts}
    return [pattern for pattern in _PREVAILING if pattern in seen]


def pooling_weights(parts: Sequence[Scores], cells: Sequence[int], how: str) -> list[float]:
    """Return how much each spot counts. The arguments are those of `pool`."""
    if how == "pool":
        # A reader may score a spot in which the machine counted nothing.
        known = [count for count in cells if count]
        usual = sum(known) / len(known) if known else 1
        return [count or usual for count in cells]
    chosen = sorted(range(len(parts)), key=lambda index: parts[index].middle)
    if how == "max":
        chosen = chosen[-1:]
    elif how == "median":
        chosen = chosen[(len(parts) - 1) // 2 : len(parts) // 2 + 1]
    return [float(index in chosen) for index in range(len(parts))]


def _exact_percent(part: Scores) -> float | None:
    if part.positive_nuclei is not None and part.epithelial_nuclei:  # unrounded
        return 100 * part.positive_nuclei / part.epithelial_nuclei
    low, high = part.interval
    return part.middle if high - low <= NARROW else part.percent_positive


def _mean(values: Sequence[float | None], weights: Sequence[float]) -> float | None:
    """Return a weighted mean: None if a value with any weight is missing, and 0 with no weight."""
    terms = []
    for value, weight in zip(values, weights, strict=True):
        if not weight:
            continue
        if value is None:
            return None
        terms.append(value * weight)
    # Rounding keeps a mean that lies on a cut-off from falling a hair short of it.
    return round(fsum(terms) / fsum(weights), 10) if terms else 0.0


def _nearest(mean: float | None) -> int | None:
    """Round a mean of levels to a level, halves upwards."""
    return None if mean is None else int(mean + 0.5)


def _hot_spot(parts: Sequence[Scores]) -> dict[str, float | None]:
    percents = [part.hot_spot_percent for part in parts if part.hot_spot_percent is not None]
    return {kinds.HOT_SPOT.name: max(percents, default=None)}


def _densities(parts: Sequence[Scores]) -> dict[str, float | None]:
    """Pool each density by the area in which it was counted, and the distance by tumour cells."""
    measured = [part for part in parts if part.tumour_mm2 is not None]
    if not measured:
        return {}
    pooled: dict[str, float | None] = {}
    bases = {}
    for name in kinds.SPATIAL_BASES:
        values = [getattr(part, name) for part in measured]
        bases[name] = [value or 0 for value in values]
        pooled[name] = None if set(values) == {None} else sum(bases[name])
    whole = [sum(pair) for pair in zip(bases["tumour_mm2"], bases["stroma_mm2"], strict=True)]
    areas = {
        kinds.DENSITY.name: whole,
        kinds.TUMOUR_DENSITY.name: bases["tumour_mm2"],
        kinds.STROMA_DENSITY.name: bases["stroma_mm2"],
        kinds.INNER_DENSITY.name: bases["inner_margin_mm2"],
        kinds.OUTER_DENSITY.name: bases["outer_margin_mm2"],
    }
    for name, part_areas in areas.items():
        densities = [getattr(part, name) for part in measured]
        weights = [
            0.0 if density is None else area
            for density, area in zip(densities, part_areas, strict=True)
        ]
        pooled[name] = _mean(densities, weights) if any(weights) else None
    if any(bases["nest_cells"]):
        distances = [part.nearest_immune_um for part in measured]
        pooled[kinds.NEAREST_IMMUNE.name] = _mean(distances, bases["nest_cells"])
    return pooled
