import pandas as pd
import pytest

from arrayscore.errors import InputError
from arrayscore.simulate.demo import run_demo


def test_the_demo_recovers_its_truth(tmp_path):
    outcome, printed = run_demo(tmp_path / "demo")
    spots = outcome.spots.set_index("spot")
    truth = pd.read_csv(tmp_path / "demo" / "truth.csv", index_col="spot")
    clean = ["A1", "A2", "A3", "A4", "B1"]
    assert spots.percent_positive[clean].tolist() == pytest.approx(
        truth.percent_positive[clean].tolist(), abs=6
    )
    assert spots.quickscore_strength[["A1", "A2", "A3", "A4"]].tolist() == [3, 2, 1, 0]
    assert spots.marker_status[["A1", "A4", "B1"]].tolist() == [
        "positive",
        "negative",
        "low positive",
    ]
    assert spots.tissue_class[["B4", "C1"]].tolist() == ["stroma", "fat"]
    assert spots.index[spots.refer].tolist() == ["B2", "B3", "C3", "C4"]
    for name, words in {"B2": "cut-off", "B3": "Too few", "C3": "Blur", "C4": "Folds"}.items():
        assert words in spots.reason[name]
    assert "low positive" in printed
    assert "<h1>Simulated" in (tmp_path / "demo" / "report.html").read_text(encoding="utf-8")


def test_the_demo_stays_out_of_a_real_study(tmp_path):
    (tmp_path / "study.sqlite").touch()
    with pytest.raises(InputError, match="holds other files"):
        run_demo(tmp_path)
