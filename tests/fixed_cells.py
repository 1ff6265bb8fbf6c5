"""Fixed measurements, so that tests of decisions do not depend on what the networks find."""

from dataclasses import replace

import numpy as np
import pandas as pd

from arrayscore.tissue.changes.assessor import derive
from arrayscore.tissue.export.report import write_outputs
from arrayscore.tissue.measure.measurement import Extent, Masks
from arrayscore.tissue.measure.nuclei import with_calls
from arrayscore.tissue.study.store import open_study


def cells(width, percent, count):
    """Fill a disc evenly. One cell in six is stromal, and the positive ones lie on the left."""
    order = np.arange(count * 6 // 5)
    x, y = (0.4 * np.sqrt(order / len(order)) * f(order * 2.39996) + 0.5 for f in (np.cos, np.sin))
    epithelial = order % 6 > 0
    positive = np.zeros(len(order), bool)
    positive[[k for k in np.argsort(x) if epithelial[k]][: round(count * percent / 100)]] = True
    columns = {"x": x * width, "y": y * width, "p_epithelial": epithelial, "p_positive": positive}
    return with_calls(pd.DataFrame(columns | {"dab": 0.7 * positive}, dtype="float32"))


def fix_measurements(folder, kinds):
    """Give each named spot (percent, epithelial cells, whether it is blurred)."""
    disc = np.hypot(*np.indices((50, 50)) - 24.5) < 21
    with open_study(folder) as study:
        for spot in (spot for spot in study.spots.every().values() if spot.name in kinds):
            (found, findings), (percent, count, blurred) = (
                study.measurements.get(spot),
                kinds[spot.name],
            )
            nuclei = cells(found.width, percent, count or 100)
            found = replace(
                found,
                nuclei=nuclei if count else with_calls(nuclei.assign(p_epithelial=0.0)),
                features=None,
                masks=Masks(disc, disc, disc & False, disc & blurred, disc & False),
                extent=Extent(0.16, blurred_share=float(blurred)),
                brown_share=0.0,
            )
            with study.transaction():
                study.measurements.save(spot, found, findings)
        write_outputs(folder, derive(study))
