import datetime

import numpy as np
import openpyxl
import pytest

from arrayscore.errors import InputError
from arrayscore.files.follow_up import FollowUpColumns, follow_up_records, read_follow_up

NAN = float("nan")


def read_file(path, sheet=None, **told):
    asked = FollowUpColumns(**{"time": "months", "event": "status", **told})
    records = follow_up_records(path, dict.fromkeys(asked.names, ()), sheet)
    return read_follow_up(records, [str(record.row) for record in records], asked)


@pytest.fixture
def read(tmp_path):
    """Read columns whose cells are parted by "|". Times and events are plain unless given."""

    def call(columns, **told):
        cells = {heading: text.split("|") for heading, text in columns.items()}
        count = len(next(iter(cells.values())))
        cells.setdefault("months", [str(10 + row) for row in range(count)])
        cells.setdefault("status", [str(1 - row % 2) for row in range(count)])
        rows = [cells, *zip(*cells.values(), strict=True)]
        path = tmp_path / "sheet.tsv"
        path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
        return read_file(path, **told)

    return call


def same(values, expected):
    return list(values) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("status", "1.0|0.0|NA"),
        ("OS", "1|0|unknown"),
        ("Distant recurrence (Yes/No)", "Yes|no|?"),
        ("Outcome", "DEAD|alive|n/a"),
        ("DFS_STATUS", "1:Recurred/Progressed|0:DiseaseFree|[Not Evaluated]"),
    ],
)
def test_plain_codings_of_events_are_read(read, heading, cells):
    assert same(read({heading: cells}, event=heading).outcome.event, [1, 0, NAN])


@pytest.mark.parametrize(
    ("heading", "none", "event"),
    [
        ("Disease free (Y/N)", "yes", "no"),
        ("NED", "1", "0"),
        ("In remission", "y", "n"),
        ("Rezidivfrei", "1", "0"),
        ("Vital status", "1", "0"),
        ("No recurrence", "1", "0"),
        ("Status (0=dead, 1=none)", "1", "0"),
        ("DFS", "yes", "no"),
        ("status", "1", "2"),
        ("status", "-", "+"),
    ],
)
def test_any_other_coding_is_asked_for(read, heading, none, event):
    columns = {heading: f"{none}|{event}|{none}"}
    with pytest.raises(InputError, match="--event-value"):
        read(columns, event=heading)
    assert same(read(columns, event=heading, event_values=(event,)).outcome.event, [0, 1, 0])


def test_two_kinds_of_event_are_asked_for(read):
    with pytest.raises(InputError, match="--event-value"):
        read({"status": "alive|relapsed|dead"})
    with pytest.raises(InputError, match=r"row 3.*'relapsed'"):
        read({"status": "alive|relapsed|dead"}, event_values=("dead",), censored_values=("alive",))


@pytest.mark.parametrize("cells", ["yes||||", "yes||||no"])
def test_many_empty_events_are_asked_for(read, cells):
    for told in ({}, {"event_values": ("yes",)}):
        with pytest.raises(InputError, match="--censored-value blank"):
            read({"status": cells}, **told)
    assert same(read({"status": cells}, censored_values=("blank",)).outcome.event, [1, 0, 0, 0, 0])
    assert read({"status": cells}, unknown="status=blank").outcome.event.isna().sum() >= 3


def test_a_code_among_events_is_not_taken_for_no_event(read):
    with pytest.raises(InputError, match="--unknown status=9"):
        read({"status": "1|2|9"}, event_values=("2",))


@pytest.mark.parametrize(
    ("cells", "code"),
    [("1|2|3|9|9|9", "9"), ("0|1|-1", "-1"), ("45|88|99|99", "99"), ("45|60|999", "999")],
)
def test_a_number_that_may_be_a_code_is_asked_for(read, cells, code):
    with pytest.raises(InputError, match=f"--unknown x={code}"):
        read({"x": cells}, covariates=("x",))
    numbers = [float(text) for text in cells.split("|")]
    assert same(read({"x": cells}, covariates=("x",), unknown="x=none").covariates.x, numbers)
    without = [NAN if number == int(code) else number for number in numbers]
    assert same(read({"x": cells}, covariates=("x",), unknown={"X": [code]}).covariates.x, without)


@pytest.mark.parametrize("cells", ["6|7|8|9", "-1.5|-1|2", "300|999|1400"])
def test_a_nine_among_its_neighbours_is_a_value(read, cells):
    assert read({"x": cells}, covariates=("x",)).covariates.x.notna().all()


def test_a_code_for_one_column_takes_no_value_of_another(read):
    columns = {"months": "9|20|999", "grade": "1|9|2"}
    with pytest.raises(InputError, match="as in grade=9"):
        read(columns, covariates=("grade",), unknown="9,999")
    found = read(columns, covariates=("grade",), unknown="grade=9,999")
    assert same(found.outcome.time, [9, 20, NAN])
    assert "In grade, unknown are 9 (1)." in found.notes


def test_words_among_numbers_are_asked_for(read):
    columns = {"grade": "1|2|ND|GX"}
    with pytest.raises(InputError, match=r"row 4.*'ND'.*--unknown.*--groups"):
        read(columns, covariates=("grade",))
    assert same(
        read(columns, covariates=("grade",), unknown="nd").covariates.grade, [1, 2, NAN, NAN]
    )
    groups = read(columns, covariates=("grade",), groups=("grade",)).covariates.grade
    assert groups.dropna().tolist() == ["1", "2", "ND"]


@pytest.mark.parametrize(
    "cells", ["20150828|20121102", "2015-08-28|", "28.08.2015|1.1.2016", "42244|41215", "2015|2012"]
)
def test_dates_are_no_lengths_of_follow_up(read, cells):
    with pytest.raises(InputError, match="--start"):
        read({"months": cells})


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y", "%Y-%m-%d 00:00"]
)
def test_two_dates_give_the_time(read, form):
    days = np.random.default_rng(0).integers(0, 4000, 20)
    start = datetime.date(2005, 3, 4)
    ends = [(start + datetime.timedelta(int(count))).strftime(form) for count in days]
    columns = {"from": "|".join([start.strftime(form)] * 20), "to": "|".join(ends)}
    assert same(read(columns, start="from", time="to", time_unit="days").outcome.time, list(days))
    in_months = read(columns, start="from", time="to")
    assert same(in_months.outcome.time, list(days * 12 / 365.25))
    assert in_months.time_unit == "months"


@pytest.mark.parametrize(
    ("ends", "message"),
    [
        ("03/04/2015|05/06/2016", "the day or the month"),
        ("2015-04-03|2001-01-01", "row 3.*before the start"),
        ("2015-04-03|31/12/15", "row 3.*one form"),
    ],
)
def test_doubtful_dates_are_refused(read, ends, message):
    with pytest.raises(InputError, match=message):
        read({"from": "2010-01-01|2010-01-01", "to": ends}, start="from", time="to")


def test_groups_have_one_spelling_and_an_empty_column_is_refused(read):
    assert set(read({"x": "Late|Late|LATE.|early"}, covariates=("x",)).covariates.x) == {
        "Late",
        "early",
    }
    with pytest.raises(InputError, match="no known value"):
        read({"x": "|NA"}, covariates=("x",))


def test_the_unit_is_the_headings_or_the_users(read):
    assert read({"RFS_MO": "1|2"}, time="RFS_MO").time_unit == "months"
    assert read({"time": "1|2"}, time="time").time_unit is None
    assert read({"time": "1|2"}, time="time", time_unit="Year").time_unit == "years"
    with pytest.raises(InputError, match="--time-unit"):
        read({"months": "1|2"}, time_unit="years")


def test_of_two_sheets_that_fit_one_must_be_named(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["A note on the study"])
    for name, months in (("old", 5), ("new", 50)):
        sheet = book.create_sheet(name)
        sheet.append(["months", "status"])
        sheet.append([months, 1])
    book.save(path := tmp_path / "clinical.xlsx")
    with pytest.raises(InputError, match=r"old, new.*--sheet"):
        read_file(path)
    assert read_file(path, "new").outcome.time.tolist() == [50]
