"""Writing a study's report, with its tables and workbook."""

import json
from pathlib import Path
from typing import Any

from arrayscore.files.page import write_page
from arrayscore.files.report import write_figures
from arrayscore.tissue.export import wording
from arrayscore.tissue.export.cards import ENDINGS, marker_labels, slide_cards, spot_card
from arrayscore.tissue.export.distributions import distributions
from arrayscore.tissue.export.tables import patient_row, write_tables
from arrayscore.tissue.export.workbook import write_workbook
from arrayscore.tissue.measure.pictures import COLOURS, VIEW
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.study.folder import PICTURES, REPORT
from arrayscore.tissue.study.log import MARKS

TEMPLATE = Path(__file__).with_name("templates") / "report.html"

_OF_PATIENTS = (
    *("patient", "marker", "spots_used", "spots_total", "percent_positive", "her2_score"),
    *("positive_per_mm2", "marker_status", "refer", "reason"),
)


def write_outputs(folder: Path, results: Results) -> None:
    """Write the tables, the report and the workbook."""
    write_tables(folder, results.spots.values(), results.patients)
    write_report(folder, results)
    write_workbook(folder, results)


def write_report(folder: Path, results: Results) -> None:
    """Write the report and its figures."""
    charts = distributions(results)
    write_figures(folder, charts)
    write_page(
        folder / REPORT,
        TEMPLATE,
        kind="study",
        title=results.contents.title,
        answer=opening(results),
        counts=results.tally(),
        slides=len(set(results.slide_names.values())),
        stranded=results.stranded and wording.stranded(results.stranded),
        charts=charts,
        colours=legend(results),
        data={
            "spots": _spot_columns(folder, results),
            "patients": [
                {name: row[name] for name in _OF_PATIENTS if row[name] not in (None, "")}
                for row in (patient_row(*pair) for pair in results.patients.items())
            ],
            "slides": slide_cards(results),
            "markers": marker_labels(results),
            "endings": ENDINGS,
        },
    )


def opening(results: Results) -> list[str]:
    """Say what is left for a pathologist."""
    counts, everyone = results.tally(), {patient for patient, _ in results.patients}
    waiting = {key[0] for key, own in results.patients.items() if own.refer}
    spots = f"{counts['referred']} of the {counts['all'] - counts['missing']} spots with tissue"
    if not everyone:
        sentences = [f"{spots} need a pathologist.", "No map has said whose the spots are."]
    else:
        looked_at = (own for own in results.spots.values() if results.needs_a_look(own))
        stuck = waiting - {own.place.core.patient for own in looked_at}
        sentences = [
            f"{len(waiting)} of {len(everyone)} patients are still referred, and {spots} need a "
            "pathologist."
        ]
        if stuck and not any(own.fit.problem for own in results.slides.values()):
            sentences.append(
                f"Review cannot settle {len(stuck)} of those patients, who need an ISH result, a "
                "usable spot or a corrected id."
            )
    if unsettled := sum(bool(own.fit.problem or own.fit.unlike) for own in results.slides.values()):
        sentences.append(f"The map of {unsettled} slide(s) must be confirmed first.")
    return sentences + ["'arrayscore tissue review' opens the spots."] * bool(counts["referred"])


def legend(results: Results) -> dict[str, str]:
    """Return the colours that this study's overlays can have, by their meaning."""
    taught = any(entry.field == MARKS for entry in results.log)
    taught |= any(own.spot.run.trained for own in results.spots.values())
    membranes = any((m.stain, m.cells) == ("membrane", "tumour") for m in results.markers.values())
    unused = ["incomplete"] * (not membranes) + ["normal", "immune"] * (not taught)
    words = {"incomplete": "part of the membrane", "other": "not counted"}
    return {words.get(name, name): colour for name, colour in COLOURS.items() if name not in unused}


def _spot_columns(folder: Path, results: Results) -> dict[str, list[Any]]:
    """Lay cards out by column, with posteriors as text: a large report then opens far sooner."""
    drawn = {f"{PICTURES}/{path.name}" for path in (folder / PICTURES).glob(f"*{VIEW}")}
    cards = list(map(spot_card, results.spots.values()))
    for card, own in zip(cards, results.spots.values(), strict=True):
        card["queued"] = results.needs_a_look(own) or None
        card["posteriors"] = json.dumps(card["posteriors"], separators=(",", ":"))
        if f"{card.get('picture')}{VIEW}" not in drawn:
            card["picture"] = None
    names = dict.fromkeys(["id", *(name for card in cards for name in card)])
    return {name: [card.get(name) for card in cards] for name in names}
