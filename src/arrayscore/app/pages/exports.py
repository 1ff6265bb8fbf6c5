"""All that can be taken out of a study: its report, its tables, its cells and a model."""

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import BaseModel

from arrayscore.app.addresses import Manager, Owner
from arrayscore.app.frame import study_page
from arrayscore.app.messages import for_page
from arrayscore.app.reports import EXPORTS, FIGURE, any_of, bring_up_to_date, written_file
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.sharing import pack_report
from arrayscore.tissue.export import cells
from arrayscore.tissue.export.score_cards import Json, marker_cards
from arrayscore.tissue.export.standing import counted
from arrayscore.tissue.study.folder import OUTPUTS, PICTURES

ZIP = "report.zip"
MODEL = "trained.model"
QUPATH = "qupath"
_OF_THE_REPORT = rf"{any_of(*OUTPUTS)}|{FIGURE}|{PICTURES}/\w[\w.-]*\.(jpg|png|svg)"
_EXPORTED = any_of(ZIP, MODEL, f"{QUPATH}/{cells.NAME}")

routes = APIRouter()


class Training(BaseModel):
    """The marker to learn from, or all."""

    marker: str = ""


@routes.get("/export")
def get_page(request: Request, address: Manager) -> HTMLResponse:
    """The page."""
    with address.study.turn() as live:
        markers = marker_cards(live.results)
    return study_page(request, address, "export.html", "results", markers=markers)


@routes.get("/export/study/{name:path}")
def get_output(address: Manager, name: str) -> FileResponse:
    """Serve the report as the study now stands, or something that it shows or links to."""
    if name in OUTPUTS:
        bring_up_to_date(address.study)
    return written_file(address.study, "", name, _OF_THE_REPORT)


@routes.get("/export/files/{name:path}")
def get_export(address: Manager, name: str) -> FileResponse:
    """Serve what an export has written."""
    return written_file(address.study, EXPORTS, name, _EXPORTED)


@routes.post("/export/zip")
def post_zip(address: Manager) -> Json:
    """Pack the report with its pictures and tables."""
    folder = address.study.folder
    bring_up_to_date(address.study)
    with open_live(folder) as live:
        pack_report(folder, live.results, folder / EXPORTS / ZIP)
    return {"said": [], "file": ZIP}


@routes.post("/export/cells")
def post_cells(address: Owner) -> Json:
    """Write the table of cells, and the files for QuPath."""
    from arrayscore.tissue.upkeep import export_study

    folder = address.study.folder.resolve() / EXPORTS / QUPATH
    paths = export_study(address.study.folder, folder)
    said = f"Wrote {counted(len(paths), 'file')} into {folder}"
    return {"said": [said], "file": f"{QUPATH}/{cells.NAME}"}


@routes.post("/export/model")
def post_model(address: Owner, body: Training) -> Json:
    """Make a model of the study's settings, and of what readers have decided and marked."""
    from arrayscore.tissue.teach import train

    path = address.study.folder.resolve() / EXPORTS / MODEL
    result = train(address.study.folder, path, marker=body.marker or None)
    parts = [f"It holds {part}: {about}" for part, about in result.tables[0].to_numpy()]
    return {"said": [f"Wrote {path}", *parts, *map(for_page, result.notes)], "file": MODEL}
