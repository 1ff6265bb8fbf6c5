"""Writing packs, and importing what comes back. The pack's own page is in test_pack_page.py."""

import io
import json
import re
import shutil
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from arrayscore.errors import InputError
from arrayscore.tissue import upkeep
from arrayscore.tissue.agreement.readers import reader_side
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.readings import decide
from arrayscore.tissue.changes.samples import blind_sample
from arrayscore.tissue.packs import import_pack_scores, write_pack
from arrayscore.tissue.packs.choice import Choice
from arrayscore.tissue.packs.messages import Notice, Problem
from arrayscore.tissue.packs.records import find_record
from arrayscore.tissue.packs.returns import MAX_MEGABYTES
from arrayscore.tissue.packs.writer import PAGE, write_zip
from arrayscore.tissue.results import actions
from arrayscore.tissue.scoring import score_spots
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.store import open_study

MANUAL = Path(__file__).parents[3] / "docs" / "readers.md"
LATER = "2026-03-02T09:00:00Z"


class Pack:
    """A written pack, which gives back files as its page does."""

    def __init__(self, study, path, reader="ben", **options):
        self.path = write_pack(study, path, reader, **options).path
        with zipfile.ZipFile(path) as archive:
            self.files = {name: archive.read(name) for name in archive.namelist()}
        data = re.search(r'<script id="data"[^>]*>(.*?)</script>', self.files[PAGE].decode())
        self.data = json.loads(data[1])
        with open_study(study) as opened:
            self.record = find_record(opened, self.data["id"])
        self.names = [spot.name.rpartition("/")[2] for spot in self.record.spots]

    def returned(self, decisions, saved="2026-03-01T09:00:00Z", file="back.json"):
        """``decisions`` are by the spot's name: its values, or "accepted"."""
        spots = []
        for name, values in decisions.items():
            is_accepted = values == "accepted"
            number = self.names.index(name) + 1
            spots.append(
                {"number": number, "values": {} if is_accepted else values, "accepted": is_accepted}
            )
        content = {"arrayscore_pack": 1, "pack": self.data["id"], "saved": saved, "spots": spots}
        self.path.with_name(file).write_text(json.dumps(content))
        return self.path.with_name(file)


def percent(text):
    return {"percent_positive": text}


def rows(study):
    return pd.read_csv(study / "spots.csv").set_index("spot")


def codes(update):
    return {getattr(note, "code", None) for note in update.notes}


def type_at_the_desk(study, name, **values):
    sitting = Sitting("ann")
    with open_live(study) as live:
        (spot_id,) = (key for key, spot in live.results.spots.items() if spot.spot.name == name)
        decide(live, sitting, spot_id, lambda spot: actions.give(spot, sitting, values), seen=None)


@contextmanager
def refused(problem):
    with pytest.raises(InputError) as refusal:
        yield
    assert refusal.value.message.code == problem


def test_a_blind_pack_is_the_stored_sample_and_holds_no_answer(study, tmp_path):
    first = Pack(study, tmp_path / "first.zip", blind=True, sample=8)
    with open_live(study) as live:
        assert {spot.spot_id for spot in first.record.spots} == set(blind_sample(live, 8))
        spot = live.results.spots[first.record.spots[0].spot_id].spot
    picture = Image.open(io.BytesIO(first.files[first.data["spots"][0]["picture"]]))
    assert picture.size == spot.box[2:]
    assert all(card.keys() == {"picture", "size_um", "marker"} for card in first.data["spots"])
    assert all(name == PAGE or name.endswith(".jpg") for name in first.files)

    second = Pack(study, tmp_path / "second.zip", blind=True, sample=8)
    assert len(first.names) > 11  # so that two shuffles are not the same by chance
    assert sorted(second.names) == sorted(first.names)
    assert second.names != first.names


def test_no_name_or_note_gets_into_a_pack_and_changed_pixels_get_no_score(tmp_path, save):
    study = tmp_path / "SECRET study"
    first = save("SECRET folder/SECRET-1.png", percent=40)
    shutil.copy(first, first.with_name("SECRET-2.png"))
    save("SECRET folder/SECRET-3.png", percent=70)
    score_spots([first.parent], study, marker="ER", block="SECRET", mpp=0.5, workers=1)
    type_at_the_desk(study, "SECRET-3", note="SECRET note")
    pack = Pack(study, tmp_path / "pack.zip", spots="all")
    for name, content in pack.files.items():
        assert b"secret" not in (name.encode() + content).lower()
    assert Notice.DOUBT_WITHHELD.value in pack.data["spots"][0]["answer"]["reasons"]

    save("SECRET folder/SECRET-3.png", percent=0)
    with pytest.raises(InputError, match="SECRET-3"):
        write_pack(study, tmp_path / "stale.zip", "ben", spots="all")
    assert not list(tmp_path.glob("*stale*"))
    score_spots([first.parent], study, workers=1)
    returned = pack.returned({"SECRET-1": percent("33"), "SECRET-3": percent("77")})
    assert Notice.TISSUE_GONE in codes(import_pack_scores(study, returned))
    assert rows(study).percent_positive["SECRET-1"] == 33
    assert pd.isna(rows(study).reader["SECRET-3"])

    score_spots([first.parent], study, marker="PR", workers=1)
    with refused(Problem.ALL_CHANGED):
        import_pack_scores(study, pack.returned({"SECRET-1": percent("34")}, LATER))


def test_a_blind_pack_fills_gaps_and_agreement_uses_all_of_it(study, tmp_path):
    pack = Pack(study, tmp_path / "pack.zip", blind=True, names=["A-1", "slide/B-5"])
    type_at_the_desk(study, "A-1", percent_positive=5.0)
    returned = pack.returned({"A-1": percent("90"), "B-5": percent("20")})
    assert import_pack_scores(study, returned).changed == 2
    assert list(rows(study).percent_positive[["A-1", "B-5"]]) == [5, 20]
    with open_live(study) as live:
        side = reader_side(live.results, "study", "ben", against_machine=True, all_decisions=False)
    assert sorted(case.given["percent_positive"] for case in side.cases) == [20, 90]


def test_later_files_add_only_what_is_new(study, tmp_path):
    pack = Pack(study, tmp_path / "pack.zip", names=["A-1", "B-5", "C-4"])
    first = pack.returned({"A-1": percent("90"), "B-5": percent("20"), "C-4": "accepted"})
    import_pack_scores(study, first)
    type_at_the_desk(study, "A-1", percent_positive=5.0)
    lines = len(upkeep.history(study))
    assert import_pack_scores(study, first).changed == 0
    assert len(upkeep.history(study)) == lines

    second = pack.returned({"A-1": {}, "B-5": {}, "C-4": percent("<1")}, LATER, "second.json")
    assert import_pack_scores(study, second).changed == 2
    table = rows(study)
    assert table.percent_positive["A-1"] == 5  # taking his own back leaves hers
    assert pd.isna(table.reader["B-5"])
    assert pd.isna(table.percent_positive["C-4"]) and table.percent_high["C-4"] <= 1
    assert import_pack_scores(study, second).changed == 0
    with refused(Problem.OLDER_FILE):
        import_pack_scores(study, first)


def test_an_accepted_answer_is_what_the_pack_showed_and_stays_with_its_tissue(study, tmp_path):
    pack = Pack(study, tmp_path / "pack.zip", names=["A-1", "B-5"])
    before = rows(study)
    type_at_the_desk(study, "B-5", percent_positive=1.5)
    upkeep.rewrite(study, marker="er", threshold=1.4)
    with open_live(study) as live:
        (slide,) = live.results.slides.values()
    score_spots([slide.path], study, orientation="mirror-turn180", workers=1)
    assert rows(study).percent_positive["A-1"] != before.percent_positive["A-1"]
    assert rows(study).patient["A-1"] != before.patient["A-1"]

    update = import_pack_scores(study, pack.returned({"A-1": "accepted", "B-5": "accepted"}))
    assert {Notice.ANSWER_CHANGED, Notice.OVERRULES} <= codes(update)
    for name, card in zip(pack.names, pack.data["spots"], strict=True):
        assert rows(study).percent_positive[name] == card["answer"]["percent"]
    assert "ann" in rows(study).disagreement["B-5"]


def test_a_bad_file_is_refused_whole(study, tmp_path):
    other_study = shutil.copytree(study, tmp_path / "other")
    pack = Pack(study, tmp_path / "pack.zip", blind=True, names=["A-1", "B-5"])
    lines = len(upkeep.history(study))
    for values, problem in [
        ("accepted", Problem.NOT_IN_PACK),
        ({"her2_score": "2"}, Problem.NOT_IN_PACK),
        ({"place": "1"}, Problem.NOT_IN_PACK),
        ({"tissue_class": "=cmd"}, Problem.NOT_IN_PACK),
        (percent("101"), Problem.BAD_VALUE),
        ({"allred": "1"}, Problem.BAD_VALUE),
        (percent(40), Problem.NOT_FROM_A_PACK),
        ({"note": "n" * 2001}, Problem.NOT_FROM_A_PACK),
    ]:
        with refused(problem):
            import_pack_scores(study, pack.returned({"A-1": percent("5"), "B-5": values}))

    path = pack.returned({"A-1": percent("5"), "B-5": percent("6")})
    with refused(Problem.OTHER_STUDY):
        import_pack_scores(other_study, path)
    good = path.read_text()
    for text, problem in [
        (good[:-9], Problem.NOT_FROM_A_PACK),
        ("[" * 100_000, Problem.NOT_FROM_A_PACK),
        (good.replace(pack.data["id"], "../study"), Problem.NOT_FROM_A_PACK),
        (good.replace('"number": 1', '"number": 0'), Problem.NOT_FROM_A_PACK),
        (good.replace('"number": 1', '"number": 2'), Problem.NOT_FROM_A_PACK),
        (good + " " * MAX_MEGABYTES * 10**6, Problem.TOO_LARGE),
    ]:
        path.write_text(text)
        with refused(problem):
            import_pack_scores(study, path)
    with refused(Problem.IS_THE_PACK):
        import_pack_scores(study, pack.path)
    with refused(Problem.NO_SCORES):
        import_pack_scores(study, pack.returned({}))
    assert len(upkeep.history(study)) == lines


def test_pictures_are_written_outside_the_turn(study, tmp_path, monkeypatch):
    turns = []
    turns_when_written = []
    write = zipfile.ZipFile.writestr

    def noting(*arguments):
        turns_when_written.append(len(turns))
        write(*arguments)

    @contextmanager
    def turn():
        turns.append(live)
        yield live
        turns.pop()

    monkeypatch.setattr(zipfile.ZipFile, "writestr", noting)
    steps = []
    with open_live(study) as live:
        choice = Choice(names=["A-1", "B-5"])
        write_zip(turn, tmp_path / "p.zip", Sitting("ben"), choice, lambda *at: steps.append(at))
    assert steps == [(0, 2), (1, 2), (2, 2)]
    assert set(turns_when_written) == {0}


def test_the_manuals_packs_hold_the_spots_that_it_says(study, tmp_path, command):
    study = study.rename(tmp_path / "study")
    lines = re.findall(r"^arrayscore (tissue pack .*)", MANUAL.read_text(encoding="utf-8"), re.M)
    for line in lines:
        assert command(line)[0] == 0, line

    def picture_count(name):
        with zipfile.ZipFile(tmp_path / name) as archive:
            return sum(file.endswith(".jpg") for file in archive.namelist())

    table = rows(study)
    assert 0 < picture_count("ben.zip") == table.refer.sum() < picture_count("dana.zip")
    assert picture_count("dana.zip") == (table.status != "missing").sum()


def test_the_commands(study, tmp_path, command):
    study = study.rename(tmp_path / "study")
    for options, words in [
        ("-o pack.html", "ends in .zip"),
        ("-o pack.zip --spots some", "referred, sample or all"),
        ("-o pack.zip --marker pr", "it has ER"),
        ("-o pack.zip --slide other", "it has slide"),
        ("-o pack.zip --spot Z-9", "name one as slide/"),
    ]:
        status, error = command(f"tissue pack study --reader ben {options}")
        assert status != 0 and words in error
    assert command("tissue pack study -o pack.zip --reader ben --spot A-1 --spot B-5")[0] == 0
    assert len(zipfile.ZipFile(io.BytesIO((tmp_path / "pack.zip").read_bytes())).namelist()) == 5

    pack = Pack(study, tmp_path / "pack.zip", sitting="2", names=["A-1"])
    pack.returned({"A-1": percent("12")}, file="renamed.txt")
    for options in ("--reader carl", "--blind", "--sitting 1", "--slide slide"):
        status, error = command(f"tissue import study renamed.txt {options}")
        assert status != 0 and f"leave out {options.split()[0]}" in error
    assert command("tissue import study renamed.txt --dry-run")[0] == 0
    assert pd.isna(rows(study).reader["A-1"])
    assert command("tissue import study renamed.txt")[0] == 0
    assert rows(study).reader["A-1"] == "ben"
    assert command("tissue import study renamed.txt --undo")[0] == 0
    assert pd.isna(rows(study).reader["A-1"])
    assert "--reader" in command("tissue import study study/spots.csv")[1]
