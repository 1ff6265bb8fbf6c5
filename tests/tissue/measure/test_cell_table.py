import numpy as np

from arrayscore.tissue import detect_nuclei
from arrayscore.tissue.measure.cell_table import CellType, cell_table, stored_columns

FIRST_RELEASE = {
    "x": [1, 2],
    "y": [3, 4],
    "p_epithelial": [0.9, 0.1],
    "p_positive": [0.2, 0.8],
    "dab": [0, 0.5],
}


def test_what_a_release_did_not_measure_is_filled_in_and_stays_unknown():
    cells = cell_table(FIRST_RELEASE)
    again = cell_table(stored_columns(cells))
    assert again.as_frame().equals(cells.as_frame())
    assert not again.has_compartments and np.isnan(again.haematoxylin).all()
    assert again.cell_type.tolist() == [CellType.TUMOUR, CellType.STROMA]
    assert not again.marked.any() and not again.taught


def test_detect_nuclei_has_the_documented_columns_and_all_are_stored(spot):
    frame = detect_nuclei(spot().rgb, mpp=0.5)
    assert " ".join(frame) == (
        "x y p_epithelial p_positive dab haematoxylin p_immune ground cytoplasm membrane ring rim "
        "radius_0 radius_45 radius_90 radius_135 radius_180 radius_225 radius_270 radius_315 "
        "area elongation epithelial positive"
    )
    assert cell_table(stored_columns(cell_table(frame))).as_frame().equals(frame)
