import shutil
import subprocess

import pandas as pd
import pytest

from arrayscore.expression import evaluate, opening, train
from arrayscore.simulate.matrix import draw_matrix

DRAWN = draw_matrix(60, 120, 2, signal=5)


@pytest.mark.parametrize(
    ("difference", "p", "advice"),
    [
        (-0.08, 0.01, "Use svm: it is 8.0 points better"),
        (0.08, 0.01, "Use default: no other method is clearly better, and it beats svm"),
        (-0.08, 0.2, "Use default: no other method is clearly better or worse"),
    ],
)
def test_another_method_is_advised_only_beyond_chance(difference, p, advice):
    row = {"question": "method", "first": "default", "second": "svm", "difference": difference}
    (sentence,) = opening.choice("default", pd.DataFrame([row | {"p_corrected_holm": p}]))
    assert sentence.startswith(advice)


def test_an_external_report_counts_the_genes_that_were_used(write, tmp_path):
    other = write("other", DRAWN.values.iloc[40:, :70], DRAWN.labels)
    files, model = write("m", DRAWN.values[:40], DRAWN.labels), tmp_path / "model"
    train(*files, model, shared_with=other[0])
    answer = evaluate(*other, tmp_path / "out", model=model).answer
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "model of 70 genes" in page and "with samples as the independent cases" in page
    assert "is better than always naming the largest class (50.0%)" in answer[0]


def test_a_report_prints_whole_and_its_links_and_figures_exist(
    write, tmp_path, browser_page, charts
):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    sheet, out = DRAWN.labels.to_frame().assign(batch=[1, 1, 2, 2] * 15), tmp_path / "out"
    options = {"methods": "tpm", "topics": 3, "genes": 60, "repeats": 2, "folds": 2}
    evaluate(*write("m", DRAWN.values, sheet), out, **options)
    browser_page.goto((out / "report.html").as_uri())
    browser_page.pdf(path=out / "report.pdf", prefer_css_page_size=True)
    text = subprocess.check_output(["pdftotext", "-raw", out / "report.pdf", "-"], text=True)
    text, pictures = " ".join(text.split()), browser_page.locator("img").all()
    titles = [picture.get_attribute("alt") for picture in pictures]
    assert all(word in text for word in [*pd.read_csv(out / "signature.csv").gene, *titles])
    assert len(list((out / "figures").glob("*.svg"))) == len(titles) == 9
    assert all((out / a.get_attribute("href")).exists() for a in browser_page.locator("a").all())
