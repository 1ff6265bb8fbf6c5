"""Charts of how a study's scores are spread. They are plain SVG, since every run writes them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from arrayscore.files.page import render_page
from arrayscore.files.report import CREATOR, Chart
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.her2 import STATUSES
from arrayscore.tissue.score.markers import Marker, in_usual_order
from arrayscore.tissue.score.scales import Scale

PERCENT_BINS = Scale(("<1", "1", "5", *map(str, range(10, 100, 10))), (1, 5, *range(10, 100, 10)))
DENSITY_BINS = Scale(
    ("0", "10", "30", "100", "300", "1000", "3000"), (10, 30, 100, 300, 1000, 3000)
)
Axis = tuple[Sequence[Any], list[Any]]  # the levels, and each spot's


def distributions(results: Results) -> list[Chart]:
    """Return each marker's charts, leaving out the controls."""
    scored, charts = defaultdict(list), []
    for own in results.spots.values():
        if own.answer.status == "scored" and own.place.core.role != "control":
            scored[own.marker_name].append(own.answer)
    for stain in in_usual_order(scored):
        marker, answers = results.marker(stain), scored[stain]
        for name, (levels, values) in _axes(marker, answers).items():
            total = Counter(values)
            referred = Counter(v for v, answer in zip(values, answers, strict=True) if answer.refer)
            if bars := [
                (at, total[at], referred[at]) for at in levels if total.keys() & set(levels)
            ]:
                title = f"{marker.label or 'Stain'}: {name.split(',')[0]}"
                template = Path(__file__).with_name("templates") / "bars.svg"
                svg = render_page(template, title=title, unit=name, bars=bars, creator=CREATOR)
                charts.append(Chart(title, svg.encode()))
    return charts


def _axes(marker: Marker, answers: Sequence[Answer]) -> dict[str, Axis]:
    def of(name: str, bins: Scale | None = None) -> list[Any]:
        values = [getattr(answer.scores, name) for answer in answers]
        return [bins.level(v) if bins and v is not None else v for v in values]

    if marker.is_her2:
        return {
            "score, 0 to 3+": (range(4), of("her2_score")),
            "status": (STATUSES, of("marker_status")),
        }
    axes: dict[str, Axis] = {
        "percent positive, from": (PERCENT_BINS.levels, of("percent_positive", PERCENT_BINS))
    }
    if marker.cells == "tumour":
        axes["Allred score"] = (0, *range(2, 9)), of("allred")
    else:
        axes["positive cells a mm², from"] = (
            DENSITY_BINS.levels,
            of("positive_per_mm2", DENSITY_BINS),
        )
    if status := marker.status:
        cuts = " and ".join(f"{cut:.6g}%" for cut in status.cuts)
        axes[f"status, cut at {cuts}"] = status.levels, of("marker_status")
    return axes
