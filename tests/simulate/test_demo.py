import pandas as pd
import pytest

from arrayscore.errors import InputError
from arrayscore.simulate.demo import run_demo


def test_the_demo_recovers_its_truth(demo):
    folder, outcome, _ = demo
    spots = outcome.spots.merge(pd.read_csv(folder / "truth.csv")).set_index("drawn_as")
    clean = spots.loc[["strong", "moderate", "weak", "negative", "low positive"]]
    assert clean.percent_positive.tolist() == pytest.approx(clean.true_percent.tolist(), abs=6)
    assert clean.quickscore_strength.tolist()[:4] == [3, 2, 1, 0]
    assert clean.patient.tolist() == ["SIM-1", "SIM-2", "SIM-3", "SIM-4", "SIM-5"]
    assert not clean.refer[:4].any()
    assert spots.tissue_class[["stroma", "fat"]].tolist() == ["stroma", "fat"]
    faults = {"at the cut-off": "cut-off", "few cells": "Too few", "out of focus": "Blur"}
    for name, words in (faults | {"folded": "Folds"}).items():
        assert spots.refer[name] and words in spots.reason[name]
    patients = outcome.patients.set_index("patient")
    assert list(patients.index[patients.refer]) == ["SIM-5", "SIM-6", "SIM-7", "SIM-8"]
    assert patients.loc["SIM-7", ["spots_total", "spots_used"]].tolist() == [2, 0]
    assert "<h1>Simulated" in (folder / "report.html").read_text(encoding="utf-8")


def test_the_demo_stays_out_of_a_real_study(tmp_path):
    (tmp_path / "study.sqlite").touch()
    with pytest.raises(InputError, match="holds other files"):
        run_demo(tmp_path)
