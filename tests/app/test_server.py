"""The desk as a running program: who gets in, how it ends, and what it does meanwhile."""

import http.client
import json
import signal
import sys
import time
from contextlib import closing
from urllib.error import HTTPError
from urllib.parse import urlsplit

import pandas as pd
import pytest

from tests.app.serving import call, give, serving


def test_only_its_own_page_gets_in_and_only_pictures_get_out(study):
    with serving(study, "--blind") as address:
        parts = urlsplit(address)

        def status(path, body=None, **headers):
            with closing(http.client.HTTPConnection(parts.netloc)) as connection:
                headers["Content-Type"] = "application/json"
                connection.request(
                    "POST" if body else "GET", path, body and json.dumps(body), headers
                )
                return connection.getresponse().status

        secret = parts.path
        seen = call(address, "spots/1")["state"]
        change = {"seen": seen, "values": {"percent_positive": "5"}}
        assert parts.hostname == "127.0.0.1"
        assert (
            status(f"{secret}spots/1/values", change) == status(f"{secret}pictures/1-1.jpg") == 200
        )
        assert status("/") == status("/wrong/queue") == status("/spots/1/values", change) == 403
        assert status(secret, Host="example.org") == 403
        assert status(f"{secret}spots/1/values", change, Origin="http://localhost:1") == 403
        assert status(f"{secret}spots/1/values", {"values": {}}) == 422
        assert status(f"{secret}spots/2/accept", {"seen": seen}) == 400
        assert status(f"{secret}static/desk/main.js") == status(f"{secret}shared/dom.js") == 200
        assert status(f"{secret}static/../report/main.js") == 404
        for name in ("../study.sqlite", "..%2Fspots.csv", "1-1.svg"):
            assert status(f"{secret}pictures/{name}") == 404


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"percent_positive": "101"}, "Percent positive"),
        ({"allred": "1"}, "Allred"),
        ({"her2_score": "2"}, "no such score"),
    ],
)
def test_a_refusal_is_a_plain_sentence_with_a_code(study, values, words):
    with serving(study) as address:
        with pytest.raises(HTTPError) as refusal:
            give(address, 1, **values)
        with refusal.value as response:
            answer = json.load(response)
    assert words in answer["error"] and "--" not in answer["error"]
    assert answer["code"].isupper()


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM", "SIGINT"])
def test_closing_the_terminal_leaves_the_report_current(study, name):
    with serving(study, stop=getattr(signal, name)) as address:
        give(address, 1, note="last words")
    assert "last words" in (study / "report.html").read_text(encoding="utf-8")
    spots = pd.read_excel(study / "scores.xlsx", "Spots", engine="openpyxl")
    assert "ann: last words" in set(spots.Note)


def test_the_tables_follow_while_the_desk_is_open(study):
    with serving(study) as address:
        give(address, 1, note="meanwhile")
        deadline = time.monotonic() + 60
        while "meanwhile" not in (study / "spots.csv").read_text(encoding="utf-8"):
            assert time.monotonic() < deadline
            time.sleep(0.1)
