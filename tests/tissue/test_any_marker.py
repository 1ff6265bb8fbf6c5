"""Studies of markers other than ER, and of specimens that are no arrays."""

import numpy as np
import pandas as pd
import pytest
import tifffile

from arrayscore.app.desk import Desk
from arrayscore.errors import InputError
from arrayscore.tissue import score_spots, upkeep
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.study.log import Sitting


@pytest.fixture
def run(tmp_path):
    def score(folder="in", **options):
        return score_spots(tmp_path / folder, tmp_path / "s", mpp=0.5, workers=1, **options)

    return score


def test_a_new_marker_is_explained_once(save, run):
    save("in/a.png", stain="cytoplasm", percent=100), save("more/b.png", stain="cytoplasm")
    with pytest.raises(InputError, match="--stain"):
        run(marker="Survivin")
    run(marker="Survivin", stain="cytoplasmic")
    spots = run("more", marker="survivin").spots
    assert spots.percent_positive.tolist() == pytest.approx([100, 0], abs=5)


def test_stains_without_a_name_are_never_pooled(save, run, tmp_path):
    save("in/a.png", percent=100), save("more/a.png")
    (tmp_path / "map.csv").write_text("image,patient\na,P1")
    run(map=tmp_path / "map.csv")
    patients = run("more", map=tmp_path / "map.csv").patients
    assert patients.percent_positive.tolist() == pytest.approx([100, 0], abs=5)


def test_her2_takes_the_highest_core_and_ish_settles_a_2(save, run, command, tmp_path):
    for name, percent, dab in (("a", 0, 1), ("b", 95, 1.5), ("c", 70, 0.45)):
        save(f"in/{name}.png", stain="membrane", percent=percent, dab=dab)
    (tmp_path / "map.csv").write_text("image,patient\na,P1\nb,P1\nc,P2")
    patients = run(marker="HER2", map=tmp_path / "map.csv").patients
    assert patients.her2_score.tolist() == [3, 2] and patients.refer.all()
    assert "cores differ" in patients.reason[0]
    (tmp_path / "ish.csv").write_text("patient,HER2 score,ISH\nP2,2+,not amplified\nP1,,negative")
    assert command("tissue import s ish.csv --reader ann")[0] == 0
    discordant, settled = run().patients.itertuples()
    assert "ISH is not amplified" in discordant.reason
    assert (settled.marker_status, settled.refer) == ("negative", False)


def test_scores_of_one_kind_of_marker_do_not_pass_to_another(save, run, tmp_path):
    save("in/a.png", stain="membrane", percent=95, dab=1.5), save("in/b.png", percent=50)
    (tmp_path / "map.csv").write_text("image,patient\na,P1\nb,P2")
    run(marker="her2", map=tmp_path / "map.csv")
    with open_live(tmp_path / "s") as live:
        desk = Desk(live, Sitting("ann"))
        desk.accept(1), desk.give(2, {"her2_score": 2})
    outcome = run(marker="er")
    assert outcome.patients.refer.all() and set(outcome.spots.source) == {"machine"}
    assert run(marker="her2").spots.her2_score.tolist() == [3, 2]


def test_only_the_maps_tumour_counts_even_once_accepted(save, run, tmp_path):
    save("in/a.png"), save("in/b.png", percent=100), save("in/c.png", percent=90)
    rows = "a,P1,tumor\nb,P1,Adjacent normal\nc,P1,Lymph node metastasis"
    (tmp_path / "map.csv").write_text(f"image,patient,tissue\n{rows}")
    run(marker="er", map=tmp_path / "map.csv")
    with open_live(tmp_path / "s") as live:
        desk = Desk(live, Sitting("ann"))
        desk.accept(2), desk.give(3, {"percent_positive": 80.0})
    assert run().spots.used.tolist() == [True, False, False]


def test_immune_cells_are_counted_by_area_and_not_as_tumour(save, run, tmp_path):
    save("in/a.png", percent=10, epithelium=0.5, diameter_um=400)
    spot = run(marker="FOXP3").spots.iloc[0]
    parts = spot.tumour_per_mm2 * spot.tumour_mm2 + spot.stroma_per_mm2 * spot.stroma_mm2
    assert spot.positive_per_mm2 * spot.tissue_mm2 == pytest.approx(spot.positive_nuclei, abs=1)
    assert spot.positive_nuclei >= 15 and parts == pytest.approx(spot.positive_nuclei, abs=2)

    upkeep.export_study(tmp_path / "s", tmp_path / "out")
    cells = pd.read_csv(tmp_path / "out/cells.csv.gz")
    assert np.allclose(cells[["x_um", "y_um"]], cells[["x", "y"]] / 2, atol=0.1)
    assert ((cells.compartment == "tumour") == (cells.edge_um < 0)).all()
    positive = cells[cells.counted & cells.positive]
    in_band = positive.edge_um.between(-50, 0).sum()
    assert spot.inner_margin_per_mm2 * spot.inner_margin_mm2 == pytest.approx(in_band, abs=0.5)

    with open_live(tmp_path / "s") as live:
        Desk(live, Sitting("ann")).give(1, {"percent_positive": spot.percent_positive / 2})
    typed = run().spots.iloc[0]
    for name in ("positive_per_mm2", "inner_margin_per_mm2"):
        assert typed[name] == pytest.approx(spot[name] / 2, rel=0.01)
    assert spot.nearest_immune_um > 0 and pd.isna(typed.nearest_immune_um)


def test_a_threshold_needs_no_second_analysis_and_can_be_undone(save, run):
    save("in/a.png", percent=50, dab=0.3)
    usual, strict = run(marker="er").spots, run(threshold=0.8)
    assert strict.analysed == 0 and strict.spots.percent_positive[0] == 0
    assert run().spots.percent_positive[0] == 0
    assert run(threshold="default").spots.equals(usual)


@pytest.mark.parametrize("weak_counts", [True, False])
def test_calibration_follows_the_reader_only_if_it_gains(save, run, command, tmp_path, weak_counts):
    truth = {}
    for k, dab in enumerate((0.25, 0.9) * 3):
        save(f"in/a{k}.png", percent=30 + 10 * k, dab=dab)
        truth[f"a{k}"] = (30 + 10 * k) * (weak_counts or dab > 0.5)
    before = run(marker="er").spots.machine_percent_positive
    rows = "".join(f"{name},{percent}\n" for name, percent in truth.items())
    (tmp_path / "r.csv").write_text(f"spot,percent\n{rows}")
    assert command("tissue import s r.csv --reader ann")[0] == command("tissue calibrate s")[0] == 0
    after = run().spots.machine_percent_positive
    assert after.tolist() == pytest.approx(list(truth.values()), abs=6)
    assert after.equals(before) == weak_counts


def test_a_section_scored_in_tiles_counts_each_cell_once(spot, run, tmp_path):
    drawn = spot(percent=30, diameter_um=900, epithelium=0.55)
    strip = np.hstack([drawn.rgb[:, :1400], drawn.rgb[:, 500:1400], drawn.rgb[:, 500:]])
    description = f"Aperio Image Library\n{strip.shape[1]}x{len(strip)}|MPP = 0.5"
    padded = np.pad(strip, ((0, 4200), (0, 2400), (0, 0)), constant_values=242)
    options = {"tile": (256, 256), "description": description, "metadata": None}
    tifffile.imwrite(tmp_path / "a.svs", padded, **options)
    (found,) = run("a.svs", marker="ki67").spots.itertuples()
    x = drawn.nuclei.x[drawn.nuclei.epithelial]
    cells = (x < 1400).sum() + x.between(500, 1400).sum() + (x > 500).sum()
    assert found.epithelial_nuclei == pytest.approx(cells, rel=0.05)
    assert 27 < found.percent_positive < found.hot_spot_percent < 40
