"""Finding what could be added to a study, and finding a study's own files again."""

import pytest

from arrayscore.errors import InputError
from arrayscore.tissue.changes.change import apply
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.runs import awaiting_analysis, propose_run
from arrayscore.tissue.inputs.candidates import find_candidates
from arrayscore.tissue.inputs.options import ScoreOptions
from arrayscore.tissue.inputs.plan import make_plan
from arrayscore.tissue.inputs.stored_slides import find_moved
from arrayscore.tissue.study.log import Sitting


def enter(live, **options):
    plan = make_plan(ScoreOptions(**options), live.study)
    apply(live, propose_run(live, Sitting("ann"), plan).change)


def test_a_folders_spots_are_one_candidate_for_each_marker(save, tmp_path):
    files = [save(f"scans/{name}.png") for name in ("A1_ER", "A2_ER", "A3_ER", "A1_PR", "A2_PR")]
    candidates, _ = find_candidates([tmp_path], in_study={files[2]})
    assert {
        (len(candidate.files), candidate.suggestion.marker, candidate.is_in_study)
        for candidate in candidates
    } == {(2, "er", False), (1, "er", True), (2, "pr", False)}


def test_a_manifest_beside_the_files_describes_only_those_that_were_chosen(save, tmp_path):
    first = save("scans/1.png")
    save("scans/2.png")
    manifest = tmp_path / "scans" / "slides.csv"
    manifest.write_text("path,marker\n1.png,ER\n2.png,PR\n")
    for chosen, markers in ((first, ["er"]), (tmp_path, ["er", "pr"]), (manifest, ["er", "pr"])):
        candidates, _ = find_candidates([chosen], set())
        assert [candidate.options.settings.marker for candidate in candidates] == markers
    manifest.write_text("some,other\ntable,here\n")
    assert find_candidates([first], set())[0][0].manifest is None
    with pytest.raises(InputError, match=r"slides\.csv"):
        find_candidates([manifest], set())


def test_moved_spot_files_keep_their_patients_and_a_namesake_is_not_taken(save, tmp_path):
    save("old/a.png", seed=1)
    save("old/b.png", seed=2)
    save("other/a.png", seed=3)
    map_path = tmp_path / "old" / "map.csv"
    map_path.write_text("image,patient\na.png,P1\nb.png,P2\n")
    with open_live(tmp_path / "study", create=True) as live:
        enter(live, inputs=map_path.parent, marker="er", mpp=0.5, map=map_path)
        before = {spot.id: spot.core.patient for spot in awaiting_analysis(live.study)}
        assert sorted(before.values()) == ["P1", "P2"]
        new_folder = map_path.parent.rename(tmp_path / "z new")
        with pytest.raises(InputError, match="none of the missing files"):
            find_moved(live.results.contents, tmp_path / "other")
        enter(live, rows=find_moved(live.results.contents, tmp_path))
        spots = awaiting_analysis(live.study)
        assert {spot.id: spot.core.patient for spot in spots} == before
        assert {spot.path.parent for spot in spots} == {new_folder}
        assert [patient for patient, marker in live.results.patients if marker == "er"] == [
            "P1",
            "P2",
        ]
