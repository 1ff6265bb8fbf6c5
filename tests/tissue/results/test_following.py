"""Results that follow decisions one by one equal those that are built from the whole log."""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from arrayscore.errors import InputError
from arrayscore.tissue.study.log import PLACE, CoreName, Move, NewEntry
from tests.tissue.results.memory_study import ANN, BEN, BLIND_BEN, MemoryStudy

PATIENTS = ["P1", "P1", "P2"]
MOVES = [Move(to=1), Move(to=3), Move(to=6), Move(role="control")]
MOVES += [Move(patient=name) for name in ("P2", "p2", "P7")]
VALUES = [
    {"percent_positive": 5.0},
    {"her2_score": 1},
    {"ish": "amplified"},
    {"ish": None},
    {"tissue_class": "stroma"},
]
STEPS = st.tuples(
    st.sampled_from([ANN, BEN, BLIND_BEN]),
    st.integers(1, 6),
    st.sampled_from([*MOVES, *VALUES, "accept", "import", "undo", "undo"]),
)


def two_markers():
    study = MemoryStudy().add_slide("er", PATIENTS, [60, 0, 8])
    return study.add_slide("her2", PATIENTS, [2, 0, 3]).start()


def take_step(study, sitting, spot_id, step):
    if isinstance(step, Move):
        study.put(sitting, spot_id, PLACE, step)
    elif step == "accept":
        study.accept(sitting, spot_id)
    elif step == "import":
        core = CoreName("p1", replicate=spot_id % 2)
        study.store(sitting, [NewEntry("percent_positive", 20.0, "imported", None, 1, core)])
    elif step == "undo":
        study.undo()
    else:
        study.give(sitting, spot_id, **step)


@settings(max_examples=150, deadline=None)
@given(st.lists(STEPS, max_size=12))
def test_following_equals_starting_afresh(steps):
    study = two_markers()
    for step in steps:
        with suppress(InputError):
            take_step(study, *step)
        followed = study.results
        afresh = study.afresh()
        assert list(followed.spots.items()) == list(afresh.spots.items())
        assert list(followed.patients.items()) == list(afresh.patients.items())
        assert (followed.members, followed.attached) == (afresh.members, afresh.attached)
        assert followed.stranded == afresh.stranded


def test_a_decision_redoes_only_its_own_spot():
    study = two_markers()
    assert "another kind of marker" in study.put(ANN, 1, "her2_score", 2)["reason"]
    assert study.store(ANN, [NewEntry("percent_positive", 5.0, spot_id=2)]) == [2]


def test_decisions_that_are_in_no_table_are_named(tmp_path):
    study = two_markers()
    study.give(ANN, 4, her2_score=1)
    study.load(ANN, tmp_path / "s.csv", "marker,core,percent\ner,P2,30")
    study.remove(2)
    study.remap(1, ["P1", "P1", "P3"])
    assert study.results.stranded == ["core p2 of slide1", "slide2/A-1"]
