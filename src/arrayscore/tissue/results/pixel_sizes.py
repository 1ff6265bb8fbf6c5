"""Noticing a wrong pixel size, by the width that it gives the nuclei."""

from collections.abc import Sequence
from statistics import median

from arrayscore.tissue.score.assessment import Assessment
from arrayscore.tissue.score.reasons import Reason, Why, because
from arrayscore.tissue.study.records import Settings, Spot

# In µm. Half and twice the true size fall beyond these on most tissue.
NARROWEST = 3.9
WIDEST = 9.2
# A JPEG's dpi overflows under 0.39 µm a pixel, and then reads at least twice that.
WIDEST_BY_DPI = 7.5
# One or two spots may just hold small lymphocytes, or a pleomorphic tumour.
FEW_SPOTS = 3
SLACK_OF_FEW = 1.1


def scale_warning(spots: Sequence[tuple[Spot, Assessment]], settings: Settings) -> Reason | None:
    """Return a warning if the nuclei of a slide, or a folder of spots, have an unlikely width."""
    widths = []
    paths = set()
    for spot, machine in spots:
        if machine.nuclear_width:
            widths.append(machine.nuclear_width)
            paths.add(spot.path)
    if not widths:
        return None
    slack = SLACK_OF_FEW if len(widths) < FEW_SPOTS else 1
    has_jpeg = any(path.suffix.lower() in (".jpg", ".jpeg") for path in paths)
    widest = WIDEST_BY_DPI if has_jpeg and not settings.mpp_given else WIDEST * slack
    width = median(widths)
    if NARROWEST / slack < width < widest:
        return None
    return because(Why.ODD_SCALE, settings.mpp or 0, width)
