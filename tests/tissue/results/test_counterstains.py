"""Washed-out scans."""

import numpy as np
from PIL import Image

from arrayscore.simulate.spots import MPP, draw_spot
from arrayscore.tissue.results.counterstains import pale_spots
from arrayscore.tissue.scoring import score_spots


def test_a_washed_out_scan_is_referred_beside_another(tmp_path):
    plain = draw_spot(percent=50, diameter_um=260, epithelium=0.7).rgb
    (tmp_path / "in").mkdir()
    Image.fromarray(plain).save(tmp_path / "in/plain.png")
    Image.fromarray((255 * (plain / 255) ** 0.55).astype(np.uint8)).save(tmp_path / "in/washed.png")
    outcome = score_spots(tmp_path / "in", tmp_path / "study", marker="er", mpp=MPP, workers=1)
    reasons = outcome.spots.set_index("spot").reason
    assert "another scanner" in reasons["washed"]
    assert "counterstain" not in reasons["plain"]


def test_a_light_counterstain_is_left_alone_even_beside_one_dark_spot():
    assert not pale_spots(dict.fromkeys(range(20), 0.1) | {20: 0.4})
