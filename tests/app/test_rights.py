"""What each kind of address may do."""

import json
import re
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from arrayscore.app import site
from arrayscore.app.addresses import Rights

# All that is not listed here must be refused. A route's values in braces are left as they stand.
FOR_BLIND_READERS = {
    *("/viewer/slides/{slide_id}", "/viewer/spots/{spot_id}"),
    "/viewer/tiles/{name}/{level}/{column}/{row}",
    "/scoring",
    *("/", "/desk", "/revision", "/study", "/queue", "/spots/{spot_id}", "/slides/{slide_id:int}"),
    *("/spots/{spot_id}/values", "/spots/{spot_id}/accept", "/undo", "/redo", "/reversal"),
    *(
        "/offers/{offer_id}",
        "/pictures/{name}",
    ),
}
FOR_READERS = FOR_BLIND_READERS | {
    "/validation/expected",
    *("/gallery", "/gallery/order", "/gallery/cards", "/gallery/accept"),
    *("/spots/{spot_id}/sections", "/spots/{spot_id}/carrying", "/spread"),
    *("/viewer/spots/{spot_id}/cells", "/spots/{spot_id}/corrections"),
    *("/spots/{spot_id}/trial", "/spots/{spot_id}/regions", "/spots/{spot_id}/marks", "/move"),
}
OF_RESULTS = {
    *("/results", "/results/patients", "/results/spots", "/results/table", "/markers"),
    *("/validation", "/validation/standing", "/validation/sample", "/validation/sample.csv"),
    *("/agreement", "/agreement/report", "/agreement/files/{name:path}"),
    *("/import", "/import/calibration", "/history", "/history/lines", "/history/reversal"),
    *("/export", "/export/zip", "/export/study/{name:path}", "/export/files/{name:path}"),
}
FOR_MANAGERS = FOR_READERS | OF_RESULTS | {"/thresholds", "/orientation"}


def status(address, method, path):
    body = json.dumps({}).encode() if method == "POST" else None
    url = address + re.sub(r"\{[^}]*\}", "1", path[1:])
    try:
        with urlopen(Request(url, body, {"Content-Type": "application/json"})) as answer:
            return answer.status
    except HTTPError as refusal:
        with refusal:
            return refusal.code


@pytest.mark.parametrize(
    ("rights", "allowed"),
    [
        (Rights.BLIND, FOR_BLIND_READERS),
        (Rights.READER, FOR_READERS),
        (Rights.MANAGER, FOR_MANAGERS),
    ],
)
def test_an_address_reaches_only_its_own_routes(app, study, rights, allowed):
    address = app.open(study, rights)
    reached = set()
    for page in site._PAGES:
        for route in page.routes.routes:
            if status(address, *route.methods, route.path) != 403:
                reached.add(route.path)
    assert reached == allowed


def test_no_page_of_a_reader_names_another_address(app, study):
    owners = app.open(study)
    for rights in (Rights.BLIND, Rights.READER, Rights.MANAGER):
        with urlopen(app.open(study, rights, "ben")) as page:
            text = page.read().decode()
        assert "Review" in text or rights == Rights.BLIND
        assert app.app.home_token not in text and owners.split("/")[-2] not in text
