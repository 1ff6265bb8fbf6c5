"""Fixed measurements, so that tests of decisions do not depend on what the networks find."""

from dataclasses import replace

import numpy as np

from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.outputs import write_outputs
from arrayscore.tissue.measure.cell_table import cell_table
from arrayscore.tissue.measure.measurement import Extent, Masks
from arrayscore.tissue.score.evenness import FEWEST_STAINED
from arrayscore.tissue.study.store import open_study

GOLDEN_ANGLE = 2.39996
STRAY_STEP = 12  # on the right, one cell in so many is positive, or the stain would be uneven


def cells(width, percent, count):
    """Fill a disc evenly. One cell in six is stromal, and most positive ones lie on the left.

    With a ``count`` of 0, there are 120 cells and all are stromal.
    """
    order = np.arange((count or 100) * 6 // 5)
    radii = 0.4 * np.sqrt(order / len(order))
    x = 0.5 + radii * np.cos(order * GOLDEN_ANGLE)
    y = 0.5 + radii * np.sin(order * GOLDEN_ANGLE)
    epithelial = (order % 6 > 0) & (count > 0)
    leftmost_first = [row for row in np.argsort(x) if epithelial[row]]
    positive = np.zeros(len(order), bool)
    positive_count = round(count * percent / 100)
    if positive_count >= FEWEST_STAINED:
        positive[leftmost_first[::-STRAY_STEP][:positive_count]] = True
    others = [row for row in leftmost_first if not positive[row]]
    positive[others[: positive_count - positive.sum()]] = True
    columns = {"x": x * width, "y": y * width, "p_epithelial": epithelial, "p_positive": positive}
    return cell_table(columns | {"dab": 0.7 * positive})


def fix_measurements(folder, kinds):
    """Give each named spot (percent, epithelial cells, whether it is blurred)."""
    disc = np.hypot(*np.indices((50, 50)) - 24.5) < 21
    nothing = np.zeros_like(disc)
    with open_study(folder) as study:
        for spot in study.spots.every().values():
            if spot.name not in kinds:
                continue
            percent, count, blurred = kinds[spot.name]
            measurement, findings = study.measurements.get(spot)
            fixed = replace(
                measurement,
                nuclei=cells(measurement.width, percent, count),
                features=None,
                dab_map=None,
                masks=Masks(disc, disc, fat=nothing, blurred=disc & blurred, folded=nothing),
                extent=Extent(0.16, blurred_share=float(blurred)),
                brown_share=0.0,
            )
            with study.transaction():
                study.measurements.save(spot, fixed, findings)
        write_outputs(LiveStudy(study))
