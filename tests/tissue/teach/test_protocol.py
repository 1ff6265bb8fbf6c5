"""A model file as a lab's whole protocol."""

from dataclasses import replace
from pathlib import Path

import pytest

from arrayscore.errors import InputError
from arrayscore.tissue import score_spots, upkeep
from arrayscore.tissue.batches import correct_slides
from arrayscore.tissue.changes.markers import settings_of
from arrayscore.tissue.export.settings import setting_words
from arrayscore.tissue.inputs.model import load_model, save_model
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.score.markers import MarkerSettings, Thresholds, marker_of
from arrayscore.tissue.score.protocol import PORTABLE, MarkerProtocol, Protocol, portable
from arrayscore.tissue.score.reader_fit import CHANCES, ReaderFit
from arrayscore.tissue.study.store import open_study
from arrayscore.tissue.teach import train

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture
def model(painter, tmp_path):
    """Of a study with ER, a marker of the lab's own, and no labels."""
    study = tmp_path / "first"
    options = {"cutoff": 70, "threshold": "0.2,0.5,0.72", "scores": "irs", "combine": "max"}
    score_spots(study=study, marker="er", **options, **painter.slide("a"))
    score_spots(study=study, marker="Sox10", stain="nuclear", cutoff=(5, 50), **painter.slide("b"))
    train(study, tmp_path / "lab.model")
    return tmp_path / "lab.model"


def settings(study):
    with open_study(study) as opened:
        return {key: portable(told) for key, told in opened.marker_settings().items()}


def said(outcome):
    return "\n".join(outcome.notices)


def test_a_new_study_gets_every_setting_and_says_so(model, painter, table, tmp_path):
    new = tmp_path / "new"
    slide = painter.slide("c")
    preview = said(score_spots(study=new, marker="er", model=model, dry_run=True, **slide))
    assert "gives ER: the cut-off 70%; the thresholds 0.2, 0.5, 0.72; the scales irs" in preview
    assert "gives Sox10: nuclear stain; the cut-offs 5% and 50%" in preview
    assert "spots by max" in preview and not new.exists()

    outcome = score_spots(study=new, marker="er", model=model, **slide)
    assert settings(new) == settings(tmp_path / "first")
    assert outcome.patients.marker_status.tolist() == ["negative"] * 6
    first = table(tmp_path / "first")
    assert outcome.spots.h_score.tolist() == [float(first[f"a/a{n}"]["h_score"]) for n in range(6)]
    assert "as dense as" not in said(outcome)

    model.unlink()
    later = score_spots(study=new, marker="sox10", **painter.slide("d"))
    assert later.patients.marker_status.iloc[-1] == "positive"
    upkeep.undo(new)
    upkeep.undo(new)
    assert not settings(new)


def test_the_studys_own_settings_and_the_commands_stay_and_are_named(model, painter, tmp_path):
    new = tmp_path / "new"
    slide = painter.slide("c")
    score_spots(study=new, marker="er", cutoff=20, combine="mean", **slide)
    score_spots(study=new, marker="sox10", stain="nuclear", **painter.slide("d"))
    analysed = painter.analysed
    notes = said(score_spots(study=new, model=model, scores="allred", **slide))
    assert "ER has the cut-off 20% here, where lab.model has the cut-off 70%" in notes
    assert "has the scales allred here" in notes and "gives ER: the thresholds" in notes
    assert "combined by mean here" in notes and "also holds sox10" in notes
    assert settings(new)["er"].cutoffs.cuts == (20,) and settings(new)["sox10"].cutoffs is None
    assert painter.analysed == analysed

    upkeep.rewrite(new, marker="er", threshold="default")
    assert "the usual thresholds here" in said(score_spots(study=new, model=model, **slide))
    assert settings(new)["er"].thresholds is None


def test_a_newer_model_replaces_what_the_older_one_brought(model, painter, tmp_path):
    new = tmp_path / "new"
    slide = painter.slide("c")
    score_spots(study=new, marker="er", model=model, **slide)
    upkeep.rewrite(tmp_path / "first", marker="er", cutoff=30)
    train(tmp_path / "first", model)
    notes = said(score_spots(study=new, model=model, **slide))
    assert "earlier model is no longer used" in notes and "gives ER: the cut-off 30%" in notes
    assert "keeps the settings that came" in said(score_spots(study=new, model="none", **slide))
    assert settings(new)["er"].cutoffs.cuts == (30,)


def test_thresholds_do_not_pass_to_another_part_of_the_cell(model, painter, tmp_path):
    new = tmp_path / "new"
    slide = painter.slide("c")
    score_spots(study=new, marker="er", stain="cytoplasm", **slide)
    assert "cytoplasm stain here" in said(score_spots(study=new, model=model, **slide))
    assert settings(new)["er"].thresholds is None


def calibrate(study, made_for):
    errors = tuple(0.05 * chance for chance in CHANCES)
    fit = ReaderFit(
        bias=(0, 0, 0),
        edge=1,
        errors=errors,
        own_share=None,
        lowest=5,
        highest=90,
        spots=40,
        made_for=made_for,
        detector=detector(),
    )
    with open_study(study) as opened, opened.transaction():
        opened.set_marker("er", replace(settings_of(opened, "er"), reader_fit=fit))


def test_fitted_intervals_go_with_their_thresholds(model, painter, tmp_path):
    calibrate(tmp_path / "first", ("nuclear tumour", 0.2, 0.5, 0.72))
    train(tmp_path / "first", model)
    options = {"marker": "er", "model": model, **painter.slide("c")}
    assert "irs; intervals fitted to 40 spots" in said(
        score_spots(study=tmp_path / "a1", **options)
    )
    assert settings(tmp_path / "a1") == settings(tmp_path / "first")
    notes = said(score_spots(study=tmp_path / "a2", threshold=0.3, **options))
    assert "the built-in intervals here" in notes and "irs; intervals" not in notes

    own = tmp_path / "a3"
    score_spots(study=own, **options | {"model": None})
    calibrate(own, marker_of("er").basis)
    assert "the usual thresholds here" in said(score_spots(study=own, **options))
    assert marker_of("er", settings(own)["er"]).reader_fit


def test_a_model_of_several_markers_asks_which_one(model, painter, tmp_path):
    slide = painter.slide("c")
    with pytest.raises(InputError, match="holds er and sox10; say with --marker"):
        score_spots(study=tmp_path / "new", model=model, **slide)
    train(tmp_path / "first", model, marker="er")
    assert score_spots(study=tmp_path / "new", model=model, **slide).spots.marker[0] == "er"


def test_slides_unlike_the_models_are_referred_and_brought_in_line(model, painter, table, tmp_path):
    new = tmp_path / "new"
    slide = painter.slide("c", dab=0.5, counterstain=0.5) | {"mpp": 0.35}
    outcome = score_spots(study=new, marker="er", model=model, **slide)
    assert "50% as dense as on the slides that the model was made on" in said(outcome)
    assert "made on slides of 0.5 µm a pixel" in said(outcome) and outcome.spots.refer.all()
    correct_slides(new, "counterstain")
    assert table(new)["c/c2"]["h_score"] == table(tmp_path / "first")["a/a2"]["h_score"]
    assert "stay in the study: c" in "".join(train(new, tmp_path / "next.model").notes)
    assert load_model(tmp_path / "next.model").protocol.markers.keys() == {"er", "sox10"}


def test_a_study_with_nothing_to_keep_is_refused(painter, tmp_path):
    score_spots(study=tmp_path / "s", marker="er", **painter.slide("a"))
    with pytest.raises(InputError, match="or set a cut-off"):
        train(tmp_path / "s", tmp_path / "m")


def test_every_setting_that_a_model_holds_is_worded():
    assert setting_words("er", MarkerSettings()).keys() == set(PORTABLE) - {"label"}


def test_an_older_model_says_what_it_lacks_and_its_classes_go_on(painter, tmp_path):
    old = FIXTURES / "tissue-v2.model"
    notes = said(score_spots(study=tmp_path / "s", model=old, cutoff=20, **painter.slide("a")))
    for words in ("cell types are left out", "Quickscore is left out", "holds no thresholds"):
        assert words in notes
    assert "gives ER: classes of spots\n" in notes
    notes = "".join(train(tmp_path / "s", tmp_path / "m").notes)
    assert "own model are kept" in notes and "cell types of an earlier release" in notes
    kept = load_model(tmp_path / "m")
    assert kept.classifier.classes == load_model(old).classifier.classes and kept.outdated


def test_classes_learned_on_one_marker_stay_off_another(save, tmp_path):
    """The lesson makes the model run on Ki-67, where its classifier must have no say."""
    model = load_model(FIXTURES / "tissue-v2.model")
    lesson = replace(model.lessons["er"], detector=detector(), weights=[[0.0] * 3] * 67)
    protocol = Protocol({"ki67": MarkerProtocol(MarkerSettings())}, labelled=("er",))
    save_model(tmp_path / "m", replace(model, lessons={"ki67": lesson}, protocol=protocol))
    options = {"model": tmp_path / "m", "mpp": 0.5, "workers": 1}
    image = save("a.png", percent=90, dab=0.9)
    for marker, tissue_class in {"er": "tumour", "ki67": "epithelial"}.items():
        spots = score_spots(image, tmp_path / "s", marker=marker, **options).spots
        assert spots.tissue_class[0] == tissue_class


def test_format_3_opens():
    kept = load_model(FIXTURES / "tissue-v3.model").protocol.markers["er"]
    assert kept.settings.thresholds == Thresholds(0.2, 0.5, 0.72)
    assert kept.settings.cutoffs.cuts == (70,) and kept.levels.patients.spots == 6
