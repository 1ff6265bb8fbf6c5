"""A slide of another block must never give its scores to this block's patients."""

import shutil

import numpy as np
import pandas as pd
import pytest

from arrayscore.simulate.slides import write_slide
from arrayscore.tissue import score_spots
from arrayscore.tissue.changes.fits import fit_slides, orient
from arrayscore.tissue.grid.blocks import mismatches
from arrayscore.tissue.grid.sections import Likeness
from arrayscore.tissue.study.folder import slide_picture
from arrayscore.tissue.study.records import Orientation
from arrayscore.tissue.study.store import open_study
from benchmarks import sections

PLACES = sorted(set(np.ndindex(4, 5)) - {(0, 1), (0, 2), (3, 4)})  # 17 cores; the gaps settle it
OWN = ["er", "pr"]
FOREIGN = ["ki67", "p53"]


def doubted(blocks, confirmed=(), in_use=()):
    """Each letter is a slide, and names its block. Too little is left of "?" to compare."""

    def compare(one, other):
        if "?" in (blocks[one], blocks[other]):
            return Likeness()
        return Likeness(score=10 if blocks[one] == blocks[other] else 0, cores=17)

    return sorted(mismatches(range(len(blocks)), compare, confirmed=confirmed, in_use=in_use))


@pytest.mark.parametrize(
    ("blocks", "confirmed", "in_use", "expected"),
    [
        ("A", [], [], []),
        ("AAA", [], [], []),
        ("AABB", [], [0, 1], [2, 3]),
        ("BBAA", [], [2, 3], [0, 1]),
        ("AAB", [], [], [0, 1, 2]),  # in one run, nothing says which block is meant
        ("AABB", [], [0, 1, 2, 3], [0, 1, 2, 3]),
        ("AB", [], [0], [0, 1]),
        ("AABBB", [], [0, 1], [0, 1, 2, 3, 4]),
        ("A?", [], [0], [1]),
        ("BBAA", [2], [0, 1], [0, 1]),  # a reader outweighs the order of scoring
        ("ABBB", [0], [], [1, 2, 3]),
        ("AA?", [2], [0, 1], []),
        ("AABB", [0, 2], [], []),
    ],
)
def test_which_slides_are_trusted(blocks, confirmed, in_use, expected):
    assert doubted(blocks, confirmed, in_use) == expected


def test_a_far_section_is_reached_through_a_nearer_one():
    def compare(one, other):
        return Likeness(score=10 if abs(one - other) == 1 else 0, cores=17)

    assert mismatches([0, 2, 1], compare, confirmed=[], in_use=[0]) == {}


def test_small_sections_match_and_other_blocks_do_not():
    matched = sections.trials((3, 6), pairs=40, seed=1).map(lambda result: result.is_match)
    assert matched.near.all()
    assert not matched.foreign.any()


@pytest.fixture(scope="module")
def slides(tmp_path_factory, spot):
    """Two sections each of two blocks that have one design, and its map."""
    folder = tmp_path_factory.mktemp("blocks")
    grid = np.full((4, 5), "", object)
    for number, place in enumerate(PLACES):
        grid[place] = f"P{100 + number}"
    (folder / "map.csv").write_text("\n".join(",".join(row) for row in grid))
    for markers, first_seed in ((OWN, 100), (FOREIGN, 200)):
        for marker, percent in zip(markers, (20, 70), strict=True):
            images = {
                place: spot(epithelium=0.6, diameter_um=150, percent=percent, seed=seed).rgb
                for seed, place in enumerate(PLACES, first_seed)
            }
            write_slide(folder / f"{marker}.tif", images, mpp=0.5, turn=percent / 20)
    return folder


def score(slides, study, markers):
    """Score slides as block 1 in one run. Returns the markers that count for some patient."""
    rows = [
        {"path": slides / f"{marker}.tif", "marker": marker, "map": slides / "map.csv"}
        for marker in markers
    ]
    manifest = study.with_name("manifest.csv")
    pd.DataFrame(rows).to_csv(manifest, index=False)
    spots = score_spots([], study, manifest=manifest, block="1", workers=1).spots
    return set(spots.marker[spots.used])


def referred(study):
    slides = study.slides.current().values()
    return {slide.path.stem for slide in slides if slide.fit.unlike or slide.fit.unmatched}


@pytest.fixture(scope="module")
def mixed(slides, tmp_path_factory):
    """A study that was given the block's own sections, and then each foreign slide."""
    study = tmp_path_factory.mktemp("mixed") / "study"
    counting = [score(slides, study, markers) for markers in (OWN, FOREIGN[:1], FOREIGN[1:])]
    return study, counting


@pytest.fixture
def copy(mixed, tmp_path_factory):
    return shutil.copytree(mixed[0], tmp_path_factory.mktemp("copy") / "study")


def test_slides_of_another_block_do_not_vouch_for_each_other(mixed):
    assert mixed[1] == [set(OWN)] * 3


def test_scoring_them_all_again_changes_no_trust(slides, copy):
    assert score(slides, copy, FOREIGN + OWN) == set(OWN)


def test_confirming_one_slide_decides_for_its_block(copy):
    with open_study(copy) as study, study.transaction():
        (slide,) = [slide for slide in study.slides.current().values() if slide.path.stem == "p53"]
        assert referred(study) == set(FOREIGN)
        orient(study, slide.id, Orientation(slide.fit.chosen, "A reader"))
        assert referred(study) == set(OWN)


def test_a_slide_is_cleared_when_its_rival_leaves_the_block(slides, tmp_path):
    study = tmp_path / "study"
    assert score(slides, study, ["ki67", "er"]) == set()
    spots = score_spots(slides / "ki67.tif", study, block="2", workers=1).spots
    assert set(spots.marker[spots.used]) == {"er"}


def test_the_pictures_of_another_map_have_other_names(copy):
    with open_study(copy) as study, study.transaction():
        slide = study.slides.get(1)
        study.slides.set_orientation(slide.id, Orientation("turn180", "A reader"))
        names = set()
        for core_id in ("P100", "P999"):
            cells = slide.array_map.cells
            cells[0, 0] = cells[0, 0]._replace(core=core_id)
            study.slides.set_map(slide.id, slide.array_map, None)
            fit_slides(study, {slide.id})
            fit = study.slides.get(slide.id).fit
            names.add(slide_picture(slide.id, fit.candidates[0], fit.pictures))
        assert len(names) == 2
        assert all(study.read_file(name) for name in names)
