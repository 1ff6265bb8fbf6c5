import pytest

from arrayscore.tissue.measure.measurement import Extent
from arrayscore.tissue.score.class_rules import classify_spot
from arrayscore.tissue.score.reasons import Why, because


@pytest.mark.parametrize(
    ("groups", "fat_share", "expected", "doubtful"),
    [
        ([(600, 0.98), (400, 0.05)], 0, "epithelial", False),
        ([(150, 0.98), (100, 0.05)], 0.6, "epithelial", False),
        ([(300, 0.05), (2, 0.55)], 0, "stroma", False),
        ([(40, 0.05)], 0.7, "fat", False),
        ([(100, 0.05), (7, 0.95)], 0, "stroma", True),
        ([(2000, 0.3), (80, 0.6)], 0, "epithelial", True),
        ([(2000, 0.1), (120, 0.98)], 0, "epithelial", True),
        ([(2000, 0.02)], 0, "invalid", True),
    ],
)
def test_class_and_doubt(nuclei, groups, fat_share, expected, doubtful):
    table = nuclei(*((count, p, 0, 0) for count, p in groups))
    name, doubt = classify_spot(table, table.positive, Extent(0.28, fat_share))
    assert (name, bool(doubt)) == (expected, doubtful)


@pytest.mark.parametrize("epithelium", [0, 500])
def test_brown_nuclei_outside_the_epithelium_raise_doubt(nuclei, epithelium):
    table = nuclei((epithelium, 0.98, 0, 0), (200, 0.05, 0, 0), (60, 0.2, 1, 0.8))
    assert classify_spot(table, table.positive, Extent(0.28))[1] == because(
        Why.STAINED_STRAYS, 60, 60
    )
