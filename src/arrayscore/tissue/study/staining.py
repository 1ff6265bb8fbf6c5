"""Noticing a slide whose stain has failed, or is unlike that of its marker's other slides."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import median

from scipy.special import bdtr

from arrayscore.files.rows import plain
from arrayscore.tissue.score.scales import MARKERS
from arrayscore.tissue.study.verdicts import Row

MIN_SPOTS = 6
RARELY_NEGATIVE = ("er", "pr", "ki67")  # a tenth of an unselected cohort is positive, at the least


def stain_warnings(rows: Iterable[Row]) -> dict[int, str]:
    """Return a warning for each suspect slide, by slide id. Only the machine's values count."""
    spots: dict[str | None, dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row.get("nuclei"):
            spots[row["marker"]][row["slide_id"]].append(row)
    warnings = {}
    for marker, slides in spots.items():
        calls = {key: _calls(own) for key, own in slides.items()}
        controls = {key: _controls(own) for key, own in slides.items()}
        for key in slides:
            others = [other for other in slides if other != key and marker]
            found = _odd_rate(calls[key], [calls[other] for other in others], marker)
            found = found or _odd_control(
                controls[key], [controls[other] for other in others], marker
            )
            if found:
                warnings[key] = f"The slide's stain may have failed: {found}"
    return warnings


def _calls(rows: list[Row]) -> list[bool]:
    percents = [row["machine_percent_positive"] for row in rows if row["role"] != "control"]
    return [percent >= 1 for percent in percents if percent is not None]


def _controls(rows: list[Row]) -> dict[str, float]:
    """Over all nuclei, since a tonsil's are mostly not epithelial."""
    found = defaultdict(list)
    for row in rows:
        if row["role"] == "control" and row.get("percent_positive_all_nuclei") is not None:
            found[plain(row["core"] or "").rstrip("_0123456789")].append(
                row["percent_positive_all_nuclei"]
            )
    return {name: median(values) for name, values in found.items()}


def _odd_rate(own: list[bool], others: list[list[bool]], marker: str | None) -> str:
    if len(own) < MIN_SPOTS:
        return ""
    count, rates = sum(own), [sum(o) / len(o) for o in others if len(o) >= MIN_SPOTS]
    text = f"{count} of {len(own)} spots are positive"
    if rates:
        usual = min(max(median(rates), 0.05), 0.95)
        low = count / len(own) < usual / 2 and bdtr(count, len(own), usual) < 0.01
        high = count / len(own) > usual + 0.4 and bdtr(count - 1, len(own), usual) > 0.999
        if low or (high and len(rates) > 1):  # of two slides that differ, suspect the paler
            return f"{text}, against {median(rates):.0%} on other {MARKERS[marker or '']} slides"
    return text if marker in RARELY_NEGATIVE and count <= 0.1 * len(own) else ""


def _odd_control(own: dict[str, float], others: list[dict[str, float]], marker: str | None) -> str:
    for name, percent in own.items():
        elsewhere = [controls[name] for controls in others if name in controls]
        usual = median(elsewhere) if elsewhere else percent
        if (usual >= 10 and percent < usual / 4) or (percent > usual + 40 and len(elsewhere) > 1):
            return f"the {name} control is {percent:.0f}% positive, against {usual:.0f}% elsewhere"
        if marker == "ki67" and name == "tonsil" and percent < 1:
            return "the tonsil control is negative"
    return ""
