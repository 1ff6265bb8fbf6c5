"""Relating the study's scores to a clinical sheet."""

from dataclasses import asdict
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import BaseModel

from arrayscore.app import reports
from arrayscore.app.addresses import Owner
from arrayscore.app.frame import study_page
from arrayscore.app.messages import for_page
from arrayscore.app.pages.disk import typed_path
from arrayscore.files.follow_up.times import DAYS_IN
from arrayscore.files.report import PAGE
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.score.reasons import Doubt

# The statistics are imported only when they are asked for, since that takes seconds.

routes = APIRouter()


class Analysis(BaseModel):
    """A clinical sheet, and what its columns are. `outcomes` describes each field."""

    path: str
    patient: str
    time: str
    event: str
    sheet: str = ""
    start: str = ""
    endpoint: str = ""
    time_unit: str = ""
    adjust: list[str] = []
    describe: list[str] = []
    groups: list[str] = []
    labels: dict[str, str] = {}
    event_values: list[str] = []
    censored_values: list[str] = []
    unknown: dict[str, list[str]] = {}
    include_referred: bool = False
    search_cutoff: bool = False


@routes.get("/outcomes")
def get_page(request: Request, address: Owner) -> HTMLResponse:
    """The page."""
    folder = address.study.folder.resolve()
    with address.study.turn() as live:
        has_patients = bool(live.results.patients)
        in_doubt = {
            patient
            for (patient, _), result in live.results.patients.items()
            if result.spots_used and result.doubt not in (None, Doubt.SCORE)
        }
        slide_folders = [slide.path.parent for slide in live.results.slides.values()]
    return study_page(
        request,
        address,
        "outcomes.html",
        "results",
        has_patients=has_patients,
        in_doubt=len(in_doubt),
        units=list(DAYS_IN),
        at_hand={path.relative_to(folder).as_posix(): path for path in _sheets_at_hand(folder)},
        last_written=reports.last_written(folder / reports.OUTCOMES),
        data={"folder": str(slide_folders[0] if slide_folders else folder)},
    )


@routes.get("/outcomes/columns")
def get_columns(address: Owner, path: str) -> Json:
    """Return each sheet of a file with its columns, and their values."""
    from arrayscore.tissue.outcomes.sheet_view import sheet_views

    with address.study.turn() as live:
        patients = {patient for patient, _ in live.results.patients}
    views = sheet_views(typed_path(path), patients)
    sheets = [{"name": name, "columns": list(map(asdict, view))} for name, view in views.items()]
    return {"sheets": sheets}


@routes.post("/outcomes/report")
def post_report(address: Owner, body: Analysis) -> Json:
    """Write the report, and return its opening."""
    from arrayscore.tissue.outcomes import outcomes

    folder = address.study.folder
    with reports.drawing:
        written = outcomes(
            folder,
            folder / reports.OUTCOMES,
            clinical=typed_path(body.path),
            patient=body.patient,
            time=body.time,
            event=body.event,
            sheet=body.sheet,
            start=body.start,
            endpoint=body.endpoint,
            time_unit=body.time_unit,
            adjust=body.adjust,
            describe=body.describe,
            groups=body.groups,
            label=body.labels,
            event_value=body.event_values,
            censored_value=body.censored_values,
            unknown=body.unknown,
            include_referred=body.include_referred,
            search_cutoff=body.search_cutoff,
        )
    return {"answer": written.answer, "notes": [for_page(note) for note in written.notes]}


@routes.get("/outcomes/files/{name:path}")
def get_file(address: Owner, name: str) -> FileResponse:
    """Serve the report, or a file that it links to."""
    from arrayscore.tissue.outcomes.tables import TABLE_FILES

    pattern = f"{reports.any_of(PAGE, 'methods.md', *TABLE_FILES)}|{reports.FIGURE}"
    return reports.written_file(address.study, reports.OUTCOMES, name, pattern)


def _sheets_at_hand(folder: Path) -> list[Path]:
    """Return the clinical sheets that lie with the study, as the demo's does."""
    paths = [*folder.glob("*[cC]linical*"), *folder.glob("simulated/clinical*")]
    return sorted(path for path in paths if path.is_file() and path.name[0] not in ".~")
