"""What names suggest of a slide's marker and block."""

from pathlib import Path

import pytest

from arrayscore.tissue.inputs.file_names import suggest, without_doubtful_blocks


def suggested(*names, own=()):
    paths = [Path("/scans", name) for name in names]
    suggestions = without_doubtful_blocks(suggest(paths, own))
    return [(suggestion.marker, suggestion.block) for suggestion in suggestions]


@pytest.mark.parametrize(
    ("name", "marker", "block"),
    [
        ("TMA3_Ki-67.svs", "ki67", "TMA 3"),
        ("tma03KI67 - 2021-03-04 10.11.12.ndpi", "ki67", None),
        ("Breast TMA-B PgR 40x.mrxs", "pr", "TMA B"),
        ("block_12a_c-erbB-2.svs", "her2", "12A"),
        ("BLK 7 HER-2 neu.ome.tif", "her2", "7"),
        ("MIB-1/TMA 2/A1.jpg", "ki67", "TMA 2"),
        ("CK5-6.tif", "ck5/6", None),
        ("CD4_5.tif", "cd4", None),
        ("CD31.tif", None, None),
        ("PD-L1 (22C3).svs", "pdl1", None),
        ("Oestrogen receptor.svs", "er", None),
        ("slide.tif", None, None),
        ("Müller liver prostate.svs", None, None),
        ("PR633.svs", None, None),  # a catalogue's number
        ("ER_PR.svs", None, None),
        ("ER/ER and PR.svs", None, None),
        ("ER positive/17.svs", None, None),
        ("HER2+ TMA1 Ki67.svs", "ki67", "TMA 1"),
        ("TMA 2019_40x.svs", None, None),
        ("TMA_20x.svs", None, None),
        ("TMA1 and TMA2 ER.svs", "er", None),
    ],
)
def test_a_name_suggests_only_what_it_plainly_says(name, marker, block):
    assert suggested(name) == [(marker, block)]


def test_a_folder_names_no_marker_if_one_of_its_files_names_another():
    assert suggested("ER/1.svs", "ER/2 PR.svs") == [(None, None), ("pr", None)]


def test_a_block_that_has_a_stain_twice_may_be_several():
    assert suggested("TMA1_A_ER.svs", "TMA1_B_ER.svs", "TMA1_B_PR.svs", "TMA2_ER.svs") == [
        ("er", None),
        ("er", None),
        ("pr", None),
        ("er", "TMA 2"),
    ]


def test_the_studys_own_markers_and_h_and_e_are_known():
    assert suggested("SOX-10.svs", own=["sox10"]) == [("sox10", None)]
    (suggestion,) = suggest([Path("/ER/TMA H&E.svs")])
    assert (suggestion.is_h_and_e, suggestion.marker, suggestion.block) == (True, None, None)
