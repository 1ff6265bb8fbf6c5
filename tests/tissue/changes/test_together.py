"""Readers, commands and a scoring run work on one study at once."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from arrayscore.errors import InputError
from arrayscore.tissue import score_spots, upkeep
from arrayscore.tissue.changes.change import apply
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.readings import state_of
from arrayscore.tissue.changes.samples import blind_sample
from arrayscore.tissue.changes.settings import NewSettings, propose_settings
from arrayscore.tissue.study.log import Sitting
from tests.tissue.changes.conftest import give_percent, spot_id


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda lab: lab.type_percent("B-5", 10, reader="ben"),
        lambda lab: upkeep.rewrite(lab.folder, threshold=0.9),
        lambda lab: lab.swap_in_map("SIM-2", "SIM-4"),
        lambda lab: lab.score(marker="pr"),
    ],
)
def test_a_decision_is_refused_if_its_spot_has_changed(lab, meanwhile):
    with open_live(lab.folder) as live:

        def seen():
            return state_of(live.spot(spot_id(live, "B-5")), Sitting("ann"))

        first_seen = seen()
        meanwhile(lab)
        with pytest.raises(InputError, match="changed since you saw it"):
            give_percent(live, "ann", "B-5", 55, first_seen)
        give_percent(live, "ann", "B-5", 55, seen())
        assert live.spot(spot_id(live, "B-5")).answer.scores.percent_positive == 55


def test_a_decision_on_another_spot_gets_in_nobodys_way(lab, table):
    with open_live(lab.folder) as live:
        seen = state_of(live.spot(spot_id(live, "B-5")), Sitting("ann"))
        change = propose_settings(live, Sitting("ann"), NewSettings(combine="max"))
        lab.type_percent("A-1", 10, reader="ben")
        give_percent(live, "ann", "B-5", 55, seen)
        apply(live, change)
        assert live.results.patients["SIM-1", "er"].scores.percent_positive == 92
    upkeep.rewrite(lab.folder)
    assert [table(lab.folder)[f"slide/{name}"]["reader"] for name in ("A-1", "B-5")] == [
        "ben",
        "ann",
    ]


def test_a_change_is_refused_if_its_preview_no_longer_holds(lab):
    with open_live(lab.folder) as live:
        change = propose_settings(live, Sitting("ann"), NewSettings(cutoff=20))
        upkeep.rewrite(lab.folder, threshold=0.9, reader="ben")
        tables = lab.tables()
        with pytest.raises(InputError, match="ben changed the study meanwhile"):
            apply(live, change)
    upkeep.rewrite(lab.folder)
    assert lab.tables() == tables


def test_many_readers_and_commands_at_once_lose_nothing(lab, table):
    def read(spot_name):
        with open_live(lab.folder) as live:
            for percent in range(1, 21):
                give_percent(live, f"reader of {spot_name}", spot_name, percent)
        upkeep.rewrite(lab.folder)

    names = ["A-1", "A-2", "B-5"]
    with ThreadPoolExecutor(4) as pool:
        work = [pool.submit(read, name) for name in names]
        work.append(pool.submit(upkeep.rewrite, lab.folder, cutoff=10))
    for done in work:
        done.result()
    rows = [table(lab.folder)[f"slide/{name}"] for name in names]
    assert [(row["percent_positive"], row["cutoff"]) for row in rows] == [("20.0", "10.0")] * 3
    assert not list(lab.folder.glob("*edited*"))


def test_a_run_is_watched_and_cancelled_while_others_work(save, tmp_path, table):
    for index in range(4):
        save(f"in/{index}.png", percent=20 * index)
    study, cancel = tmp_path / "study", threading.Event()

    def score(**options):
        return score_spots(tmp_path / "in", study, mpp=0.5, marker="er", workers=1, **options)

    def watch(done, total):
        if (done, total) == (2, 4):
            with open_live(study) as live:
                assert live.results.tally()["scored"] == 2
                give_percent(live, "ann", "1", 55)
            upkeep.rewrite(study, cutoff=30)
            with pytest.raises(InputError, match="another run"):
                score(block="2")
            cancel.set()

    stopped = score(progress=watch, cancel=cancel)
    assert (stopped.cancelled, stopped.analysed) == (True, 2)
    assert table(study)["in/1"]["percent_positive"] == "55.0"
    resumed = score()
    assert (resumed.cancelled, resumed.analysed, resumed.reused) == (False, 2, 2)
    assert set(resumed.spots.cutoff) == {30} and resumed.spots.block.isna().all()


def test_every_reader_gets_the_same_blind_sample(lab):
    def sample():
        with open_live(lab.folder) as live:
            referred = {
                key for key, spot in live.results.spots.items() if spot.machine.answer.refer
            }
            return list(blind_sample(live, 3).items()), referred

    first, referred = sample()
    assert [why for _, why in first].count("random sample") == 3
    upkeep.rewrite(lab.folder, cutoff=70)
    second, now_referred = sample()
    assert now_referred != referred and second == first
