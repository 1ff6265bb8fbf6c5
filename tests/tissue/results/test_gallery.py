"""The order of a gallery, and what accepting some of its spots would do."""

from arrayscore.tissue.results import actions
from arrayscore.tissue.results.gallery import bands, deeper_doubts
from arrayscore.tissue.study.log import Action, Entry
from tests.tissue.results.memory_study import ANN, MemoryStudy


def test_levels_make_the_bands_whatever_ish_says():
    study = MemoryStudy().add_slide("her2", ["P1", "P2", "P3"], [3, 2, 0]).start()
    study.give(ANN, 2, ish="amplified")
    listed = bands(study.results, "her2")
    ids = {band.label: [result.spot.id for result in spots] for band, spots in listed.items()}
    assert list(ids.items()) == [("0", [3]), ("2+", [2]), ("3+", [1])]


def test_replicates_that_disagree_need_the_desk():
    study = MemoryStudy().add_slide("er", ["P1", "P1", "P2"], [20, 90, 90]).start()
    results = study.results
    assert [bool(deeper_doubts(results, spot)) for spot in results.spots.values()] == [1, 1, 0]


def test_supposed_results_are_those_that_would_follow_and_change_nothing():
    study = MemoryStudy().add_slide("er", ["P1", "P1"], [20, 90]).start()
    entries = []
    for result in study.results.spots.values():
        entries += actions.accept(result, ANN)
    action = Action(id=1, sitting=ANN, time="")
    supposed = study.results.supposing([Entry(**vars(entry), action=action) for entry in entries])
    untouched = study.afresh()
    assert (study.results.spots, study.results.patients) == (untouched.spots, untouched.patients)
    assert untouched.patients["P1", "er"].refer and not supposed.patients["P1", "er"].refer
    study.store(ANN, entries)
    assert (supposed.spots, supposed.patients) == (study.results.spots, study.results.patients)
