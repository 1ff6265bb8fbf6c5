import cv2
import numpy as np
import pytest

from arrayscore.tissue import detect_nuclei
from arrayscore.tissue.images.glass import white_balance
from arrayscore.tissue.measure import network
from benchmarks import accuracy
from benchmarks import data as sets
from training.matching import match


@pytest.mark.parametrize("mpp", [0.23, 0.5, 0.65])
def test_nuclei_are_found_in_the_pixels_of_the_input(spot, mpp):
    drawn, zoom = spot(percent=40), 0.5 / mpp
    found = detect_nuclei(
        cv2.resize(drawn.rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC), mpp=mpp
    )
    truth = (drawn.nuclei[["x", "y"]].to_numpy() + 0.5) * zoom - 0.5
    ours, theirs = match(found[["x", "y"]], truth, mpp=mpp)
    assert 2 * len(ours) / (len(found) + len(truth)) > 0.93
    assert (
        np.abs((found[["x", "y"]].to_numpy()[ours] - truth[theirs]).mean(axis=0)).max() * mpp < 0.4
    )
    for call in ("positive", "epithelial"):
        assert (found[call].to_numpy()[ours] == drawn.nuclei[call].to_numpy()[theirs]).mean() > 0.93
    assert found.dab[found.positive].median() == pytest.approx(0.7, abs=0.1)


@pytest.mark.parametrize("shape", [(1, 1, 3), (7, 300, 3), (200, 200, 3)])
def test_glass_has_no_nuclei(shape):
    found = detect_nuclei(np.full(shape, 240, np.uint8), mpp=0.25)
    assert found.empty
    assert (found.dtypes[["epithelial", "positive"]] == "bool").all()


def test_other_arrays_and_absurd_scales_are_refused(spot):
    with pytest.raises(ValueError, match="uint8"):
        detect_nuclei(spot().rgb / 255, mpp=0.5)
    with pytest.raises(ValueError, match="pixel size"):
        detect_nuclei(spot().rgb, mpp=352.8)


def test_tiles_leave_no_seams(spot, monkeypatch):
    image = white_balance(spot(percent=40).rgb[:611, :597], mpp=0.5)
    whole = network.predict_maps(image)
    monkeypatch.setattr(network, "TILE", 256)
    tiled = network.predict_maps(image)
    assert whole.centre.shape == (306, 299)
    assert whole.radii.shape == (8, 153, 150)
    assert np.abs(tiled.centre - whole.centre).max() < 0.05
    at_nuclei = whole.centre[::2, ::2] > 0.3
    assert np.abs(tiled.radii - whole.radii)[:, at_nuclei].mean() < 0.05  # µm


def test_the_weights_are_small():
    assert network.WEIGHTS.stat().st_size < 5e6


# The networks run in 8 bits, whose rounding differs between processors: each floor leaves room.
@pytest.mark.parametrize(
    ("name", "floor"), [("endonuke", 0.87), ("tmarker_prostate", 0.84), ("bcdata", 0.80)]
)
def test_detection_on_real_images(data, name, floor):
    assert accuracy.detection(detect_nuclei, sets.marked(name))[0] > floor


def test_real_tumour_is_epithelial_whether_brown_or_not(data):
    matched = accuracy.detection(detect_nuclei, sets.marked("tmarker_prostate"))[1]
    rates = matched[matched.cell == "tumour"].groupby("positive").epithelial.mean()
    assert rates.min() > 0.9
    assert np.ptp(rates) < 0.05


def test_restained_stroma_and_lymphocytes_are_not_epithelial(data):
    matched = accuracy.detection(detect_nuclei, sets.restained_breast(1))[1]
    assert matched.epithelial[matched.cell == "other"].mean() < 0.3


def test_brown_around_real_nuclei_is_not_positive(data):
    assert accuracy.share_positive(detect_nuclei, sets.spots("breast_epcam")) < 0.01
