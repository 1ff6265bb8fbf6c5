"""Clinical columns among the genes are never learned from."""

import numpy as np
import pandas as pd
import pytest

from arrayscore.errors import InputError
from arrayscore.expression import train
from arrayscore.expression.cohort import Origin
from arrayscore.expression.labelling import load_labelled
from arrayscore.simulate.matrix import draw_follow_up, draw_matrix

VALUES, LABELS, _ = draw_matrix(30, 60, 2, signal=3)
LOGS = np.log2(VALUES)
FOLLOW_UP = draw_follow_up(1.0 * (LABELS == "type A"))
SMALL = np.random.default_rng(0).uniform(0, 9, 30).round(2)
COLUMNS = {"time": "time", "event": "event"}


def load(matrix, labels=FOLLOW_UP, expected=(), **options):
    return load_labelled(Origin(matrix, labels, **COLUMNS, **options), {}, expected)


@pytest.mark.parametrize(
    "heading", ["DFS.m", "Recur", "OS_MONTHS", "days_to_last_follow_up", "t.dmfs", "EFS time"]
)
def test_a_second_endpoint_is_known_by_its_heading(heading):
    cohort = load(LOGS.assign(**{heading: SMALL}).join(FOLLOW_UP), None)
    assert np.array_equal(cohort.genes.values, LOGS)
    assert any(heading in note for note in cohort.notes)


def test_genes_with_such_names_stay():
    names = ["EFS", "OS9", "OS-9", "AGER", "deaD", "TIMELESS", "T", "programmed cell death 1"]
    assert len(load(LOGS.assign(**dict.fromkeys(names, SMALL))).genes.names) == 60 + len(names)


def test_a_column_past_any_log_is_no_gene_among_logs():
    assert len(load(LOGS.assign(weight=60 + SMALL)).genes.names) == 60
    assert len(load(VALUES.assign(high=60 + SMALL)).genes.names) == 61
    assert len(load(LOGS.round().assign(high=60 + SMALL.round())).genes.names) == 61


def test_a_column_that_the_labels_have_too_is_no_gene():
    matrix = LOGS.assign(npi=SMALL)
    assert len(load(matrix, FOLLOW_UP.assign(npi=SMALL)).genes.names) == 60
    assert len(load(matrix, FOLLOW_UP.assign(npi=SMALL > 4)).genes.names) == 61
    whole = LOGS.join(FOLLOW_UP)
    assert len(load(whole, whole).genes.names) == 60


def test_such_a_column_can_still_be_the_label_or_a_models_gene():
    cohort = load_labelled(Origin(LOGS.assign(relapse=np.arange(30) % 2), "relapse"), {})
    assert cohort.labels == ["0", "1"] * 15
    assert len(load(LOGS.assign(Recur=SMALL), expected=["RECUR"]).genes.names) == 61


def test_a_difference_of_dates_is_read_as_days():
    days = pd.to_timedelta(np.arange(30) * 36 + 12, unit="h")
    cohort = load(LOGS, FOLLOW_UP.assign(time=days), adjust=None)
    assert cohort.outcome.target.time == pytest.approx(np.arange(30) * 1.5 + 0.5)


def test_a_clinical_column_that_never_varies(tmp_path):
    clinical = FOLLOW_UP.assign(stage=1, size=SMALL)
    with pytest.raises(InputError, match="every sample has the same stage"):
        train(LOGS, clinical, tmp_path / "m", **COLUMNS, adjust="stage")
    notes = train(LOGS, clinical, tmp_path / "m", **COLUMNS, adjust="stage,size").notes
    assert any("no help to the clinical model: stage" in note for note in notes)
