"""Writing a study's report."""

import json
from pathlib import Path
from typing import Any

from arrayscore.errors import Code, Message
from arrayscore.files.page import write_page
from arrayscore.files.report import write_figures
from arrayscore.tissue.export import wording
from arrayscore.tissue.export.cards import (
    ENDINGS,
    patient_card,
    slide_cards,
    spot_card,
)
from arrayscore.tissue.export.distributions import distributions
from arrayscore.tissue.export.looks import legend
from arrayscore.tissue.export.pair_views import report_views
from arrayscore.tissue.export.score_cards import every_score_card, marker_cards
from arrayscore.tissue.export.standing import standing
from arrayscore.tissue.export.tables import spot_reasons
from arrayscore.tissue.measure.pictures import VIEW
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.pairs import cohort_readings, every_pair
from arrayscore.tissue.study.folder import PICTURES, REPORT

TEMPLATE = Path(__file__).with_name("templates") / "report.html"


class Notice(Code):
    """What the report's opening says of a command."""

    HOW_TO_REVIEW = "<tissue review> opens the spots."


def write_report(folder: Path, results: Results) -> None:
    """Write the report and its figures into a study's folder."""
    charts = distributions(results)
    markers = cohort_readings(results)
    pairs = every_pair(markers)
    pair_views = report_views(pairs)
    write_figures(folder, [*charts, *(view.chart for view in pair_views)])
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
        markers=markers,
        pairs=pairs,
        pair_views=pair_views,
        colours=legend(results),
        data={
            "spots": _spot_columns(folder, results),
            "patients": [patient_card(*pair) for pair in results.patients.items()],
            "slides": slide_cards(results),
            "markers": marker_cards(results),
            "scores": every_score_card(),
            "endings": ENDINGS,
        },
    )


def opening(results: Results) -> list[str]:
    """Return the sentences that say what is left for a pathologist."""
    sentences = standing(results)
    if results.waiting().spots:
        sentences.append(Message(Notice.HOW_TO_REVIEW))
    return sentences


def _spot_columns(folder: Path, results: Results) -> dict[str, list[Any]]:
    """Lay cards out by column, with posteriors as text: a large report then opens far sooner."""
    drawn = {f"{PICTURES}/{path.name}" for path in (folder / PICTURES).glob(f"*{VIEW}")}
    cards = []
    names = {"id": None}  # in the order in which they are met
    for result in results.spots.values():
        card = spot_card(result)
        card["reasons"] = spot_reasons(result)
        card["posteriors"] = json.dumps(card["posteriors"], separators=(",", ":"))
        if f"{card.get('picture')}{VIEW}" not in drawn:
            card["picture"] = None
        cards.append(card)
        names |= dict.fromkeys(card)
    return {name: [card.get(name) for card in cards] for name in names}
