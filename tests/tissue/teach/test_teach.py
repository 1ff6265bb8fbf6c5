import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from arrayscore.errors import InputError
from arrayscore.simulate.cohort import write_cohort
from arrayscore.tissue import score_spots
from arrayscore.tissue.inputs.model import load_model, save_model
from arrayscore.tissue.study.store import open_study
from arrayscore.tissue.teach import evaluate, train

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return write_cohort(tmp_path_factory.mktemp("cohort"), 48, diameter_um=240)


@pytest.fixture(scope="module")
def model(labels):
    train(labels, labels.with_name("model"), marker="er", workers=1)
    return labels.with_name("model")


def test_a_trained_model_classes_and_scores_new_spots(model, tmp_path):
    truth = pd.read_csv(write_cohort(tmp_path, 12, diameter_um=240, seed=1))
    plain = score_spots(tmp_path / "images", tmp_path / "s", mpp=0.5, workers=1).spots
    spots = score_spots(tmp_path / "images", tmp_path / "s", mpp=0.5, model=model).spots
    assert (spots.tissue_class == truth.tissue_class).mean() > 0.9
    assert (spots.status == "scored").tolist() == truth.quickscore_strength.notna().tolist()
    assert (spots.quickscore_proportion - truth.quickscore_proportion).abs().mean() < 0.7
    assert spots.nuclei.equals(plain.nuclei) and set(spots.marker) == {"er"}
    with pytest.raises(InputError, match="trained on er, not pr"):
        score_spots(tmp_path / "images", tmp_path / "s", mpp=0.5, marker="pr", model=model)


def test_a_mapping_does_not_run_on_another_detectors_nuclei(model, save, tmp_path):
    save_model(tmp_path / "old", replace(load_model(model), detector="0:other"))
    image = save("a.png", percent=90)
    outcome = score_spots(image, tmp_path / "s", mpp=0.5, model=tmp_path / "old", workers=1)
    assert outcome.spots.tissue_class[0] == "tumour" and "Train it again" in outcome.notices[0]
    with open_study(tmp_path / "s") as study:
        assert study.measurements.get(study.spots.every()[1])[1].levels == ()


def test_spots_unlike_the_training_set_are_referred(model, spot, tmp_path):
    rgb = spot(percent=50).rgb
    Image.fromarray(rgb).convert("L").save(tmp_path / "grey.png")
    Image.fromarray((255 * (rgb / 243).clip(0, 1) ** 4).astype(np.uint8)).save(
        tmp_path / "dark.png"
    )
    spots = score_spots(tmp_path, tmp_path / "s", mpp=0.5, model=model, workers=1).spots
    assert spots.refer.all() and spots.reason.str.contains("Unlike").all()


def test_evaluation_reports_every_method_and_never_tests_the_dictionarys_patients(labels, tmp_path):
    options = {"methods": "svm,mlp,glm,lda,fsh", "folds": 2, "repeats": 1, "workers": 1}
    evaluate(labels, tmp_path, mappings="ep_gaussian,mlp,direct", leave_one_out=True, **options)
    assert (pd.read_csv(tmp_path / "accuracy.csv").accuracy > 0.6).tolist() == [True] * 5
    tested = pd.read_csv(tmp_path / "predictions.csv").query("method == 'svm'").groupby("patient")
    assert 18 <= len(tested) <= 22 and set(tested.size()) == {2}
    assert (pd.read_csv(tmp_path / "scoring.csv").mean_error < 0.8).tolist() == [True] * 6
    assert "Learning curves" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_promises_need_enough_patients(labels, tmp_path):
    with pytest.raises(InputError, match=r"at least 69 patients .* there are 12"):
        train(labels, tmp_path / "m", missed_tumours=0.05)
    notes = train(
        labels, tmp_path / "m", missed_tumours=0.8, score_errors=0.8, method="glm", workers=1
    ).notes
    assert sum("95% confidence" in note for note in notes) == 2


def test_a_promise_refers_a_tumour_that_would_be_missed(labels, tmp_path):
    """The costs make the model slow to say tumour, so it calls some tumours normal."""
    table = pd.read_csv(labels)[["image", "tissue_class", "mpp"]]
    table.loc[table.index[table.tissue_class == "normal"][::3], "tissue_class"] = "tumour"
    (tmp_path / "costs.csv").write_text(",tumour,normal\ntumour,0,1\nnormal,200,0")
    table[table.tissue_class.isin(["tumour", "normal"])].to_csv(
        path := tmp_path / "l.csv", index=False
    )
    options = {"method": "glm", "max_entropy": 9, "costs": tmp_path / "costs.csv", "workers": 1}
    train(path, tmp_path / "m", images=labels.parent, missed_tumours=0.4, **options)
    promised = load_model(tmp_path / "m")
    careless = replace(promised, classifier=replace(promised.classifier, tumour_threshold=None))
    save_model(tmp_path / "n", careless)
    images = [labels.parent / name for name in table.image[table.tissue_class == "tumour"]]
    referred = [
        score_spots(images, tmp_path / "s", mpp=0.5, model=tmp_path / name, workers=1)
        .spots.reason.str.contains("may be tumour")
        .sum()
        for name in "mn"
    ]
    assert referred[0] > referred[1] == 0


def test_costs_move_the_call(labels, tmp_path):
    (tmp_path / "costs.csv").write_text(
        ";T;N;S;F\nTumor;0;1e6;1e6;1e6\nN;1;0;1;1\nS;1;1;0;1\nF;1;1;1;0"
    )
    evaluate(
        labels,
        tmp_path,
        methods="svm",
        mappings="direct",
        folds=2,
        repeats=1,
        curves=False,
        costs=tmp_path / "costs.csv",
        workers=1,
    )
    assert set(pd.read_csv(tmp_path / "predictions.csv").prediction) == {"tumour"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("image,class\n001.jpg,T\nnone.jpg,N", "row 3: the image 'none.jpg'"),
        ("Scores\n\nImage;Proportion\n001.jpg;7", "row 4: proportion is '7'"),
        ("image,strength\n001.jpg,2.5", "row 2: .* whole number"),
        ("image,class\n001.jpg,T\n002.jpg,tumor\n003.jpg,Tumour", "every row is tumour"),
        ("image,class\n001.jpg,T\n001.jpg,N", "row 3: .* twice"),
        ("name,class\n001.jpg,T", "header row with image"),
    ],
)
def test_bad_labels_get_their_row(labels, tmp_path, text, words):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=words):
        train(tmp_path / "labels.csv", tmp_path / "m", mpp=0.5, images=labels.with_name("images"))


@pytest.mark.parametrize("form", ["points", "geojson", "mask"])
def test_the_pixel_labeller_learns_from_each_form_of_marks(save, spot, tmp_path, form):
    image, nuclei = save("train.png", percent=50), spot(percent=50).nuclei.query("epithelial")
    (tmp_path / "labels.csv").write_text("image\ntrain.png")
    (marks := tmp_path / "marks").mkdir()
    stains = np.where(nuclei.positive, "Positive", "Negative")
    if form == "points":
        nuclei.assign(image=image.name, stain=stains).to_csv(marks := tmp_path / "points.csv")
    elif form == "mask":
        mask = np.zeros((640, 640), np.uint8)
        for row in nuclei.itertuples():
            cv2.circle(mask, (round(row.x), round(row.y)), 8, (1 + row.positive,), -1)
        Image.fromarray(mask).save(marks / "train.png")
    else:
        shapes = [
            ("Point", [x, y], f"Tumor: {s}")
            for x, y, s in zip(nuclei.x, nuclei.y, stains, strict=True)
        ]
        shapes.append(("Polygon", [[[0, 0], [640, 0], [640, 640], [0, 640]]], "Region*"))
        features = [
            {
                "type": "Feature",
                "geometry": {"type": kind, "coordinates": at},
                "properties": {"classification": {"name": name}},
            }
            for kind, at, name in shapes
        ]
        (marks / "train.geojson").write_text(json.dumps(features))
    train(
        tmp_path / "labels.csv", tmp_path / "m", mpp=0.5, nuclei=marks, measure="pixels", workers=1
    )
    save("new/a.png", percent=30, seed=3)
    spots = score_spots(
        tmp_path / "new", tmp_path / "s", mpp=0.5, model=tmp_path / "m", workers=1
    ).spots
    assert spots.pixel_proportion[0] == pytest.approx(0.3, abs=0.12)
    assert len(list((tmp_path / "s/pictures").glob("*-pixels.png"))) == 1


def test_format_1_still_opens(save, tmp_path):
    assert load_model(FIXTURES / "tissue-v1.model").pixels is not None
    save("in/a.png", percent=90, dab=0.9), save("in/b.png", kind="fat")
    spots = score_spots(
        tmp_path / "in", tmp_path / "s", mpp=0.5, model=FIXTURES / "tissue-v1.model", workers=1
    ).spots
    assert spots.tissue_class.tolist() == ["tumour", "fat"]
    assert (spots.quickscore_proportion[0], spots.quickscore_strength[0]) == (6, 3)


def test_format_2_still_opens(save, tmp_path):
    model = load_model(FIXTURES / "tissue-v2.model")
    assert np.shape(model.lessons["er"].weights) == (67, 3)
    save("in/a.png", percent=90, dab=0.9), save("in/b.png", kind="fat")
    options = {"mpp": 0.5, "model": FIXTURES / "tissue-v2.model", "workers": 1}
    spots = score_spots(tmp_path / "in", tmp_path / "s", **options).spots
    assert spots.tissue_class.tolist() == ["tumour", "fat"]


def test_real_grey_tiles_get_a_class_and_no_score(data, tmp_path):
    folder = data / "classes" / "colorectal"
    table = pd.read_csv(folder / "labels.csv")
    table[::5].to_csv(tmp_path / "labels.csv", index=False)
    train(tmp_path / "labels.csv", tmp_path / "m", mpp=0.58, images=folder, workers=1)
    new = table[2::25].assign(key=lambda t: t.image.str.removesuffix(".png"))
    spots = score_spots(
        [folder / name for name in new.image],
        tmp_path / "s",
        mpp=0.58,
        model=tmp_path / "m",
        workers=1,
    ).spots
    truth = new.set_index("key").tissue_class[spots.slide + "/" + spots.spot].to_numpy()
    assert (spots.tissue_class == truth).mean() > 0.85
    assert spots.percent_positive.isna().all() and spots.refer.mean() < 0.4
