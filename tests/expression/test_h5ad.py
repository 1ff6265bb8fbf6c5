"""AnnData files. Those in h5ad/ were written by the release of anndata in their names.

Each holds the made-up VALUES and ANNOTATIONS below, with `label` and `gene_symbols` as categories.
Those of 0.12 also have `grade`, a nullable integer, and keep their ids as nullable strings.
"""

import gzip
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import sparse

from arrayscore.errors import InputError
from arrayscore.expression import read_expression
from arrayscore.expression.readers import matrix

VALUES = np.arange(12.0).reshape(4, 3)
SAMPLES = ["S1", "S2", "S3", "007"]
GENES = ["G1", "G2", "G3"]
ANNOTATIONS = {
    "label": ["pos", "nég", "", "pos"],
    "age": ["61.5", "", "40.0", "7.0"],
    "batch": ["1", "1", "2", "2"],
    "treated": ["True", "False", "True", "True"],
}


@pytest.fixture
def written_by(tmp_path):
    def unpack(name):
        packed = Path(__file__).with_name("h5ad") / f"{name}.h5ad.gz"
        path = tmp_path / "matrix.h5ad"
        path.write_bytes(gzip.decompress(packed.read_bytes()))
        return path

    return unpack


@pytest.mark.parametrize("name", ["0.7.8-csr", "0.12.19-dense", "0.12.19-csc"])
def test_files_that_anndata_wrote(written_by, name):
    expression = read_expression(written_by(name))
    assert expression.values.to_numpy().tolist() == VALUES.tolist()
    assert list(expression.values.index) == SAMPLES
    assert list(expression.values.columns) == GENES
    assert expression.annotations[list(ANNOTATIONS)].to_dict("list") == ANNOTATIONS
    assert expression.symbols == {"G1": "ESR1", "G3": "MKI67"}


def test_a_gap_in_whole_numbers_is_missing(written_by):
    annotations = read_expression(written_by("0.12.19-dense")).annotations
    assert list(annotations["grade"]) == ["1", "", "3", "2"]


def test_the_layout_before_release_0_7(tmp_path):
    values = sparse.csr_array(VALUES)
    with h5py.File(tmp_path / "old.h5ad", "w") as file:
        file["obs"] = np.rec.fromarrays(
            [np.array(SAMPLES, "S"), [1, 0, -1, 1], [5, 6, 7, 8]], names="index,label,reads"
        )
        file["var"] = np.rec.fromarrays([np.array(GENES, "S")], names="index")
        file["uns/label_categories"] = np.array(["neg", "pos"], "S")
        for part in ("data", "indices", "indptr"):
            file[f"X/{part}"] = getattr(values, part)
        file["X"].attrs["h5sparse_format"] = "csr"
    expression = read_expression(tmp_path / "old.h5ad")
    assert expression.values.to_numpy().tolist() == VALUES.tolist()
    assert expression.annotations.to_dict("list") == {
        "label": ["pos", "neg", "", "pos"],
        "reads": ["5", "6", "7", "8"],
    }


@pytest.mark.parametrize(
    ("name", "part", "content"),
    [
        ("0.7.8-csr", "X/indices", np.full(11, 10**9)),
        ("0.12.19-dense", "X", VALUES.T),
        ("0.12.19-dense", "obs/age", [1.0]),
        ("0.12.19-dense", "obs/label/codes", [0, 1, 9, 0]),
        ("0.12.19-dense", "var", [1, 2, 3]),
    ],
)
def test_parts_that_do_not_fit_together_are_refused(written_by, name, part, content):
    path = written_by(name)
    with h5py.File(path, "r+") as file:
        del file[part]
        file[part] = content
    with pytest.raises(InputError, match="cannot be read as h5ad"):
        read_expression(path)


def test_a_file_cut_short_is_refused(written_by):
    path = written_by("0.12.19-dense")
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="cannot be read as h5ad"):
        read_expression(path)


def test_a_file_without_a_matrix_is_refused(written_by):
    with pytest.raises(InputError, match="has no matrix X"):
        read_expression(written_by("0.12.19-no-x"))


def test_a_sparse_matrix_too_large_to_unpack_is_refused(written_by, monkeypatch):
    monkeypatch.setattr(matrix, "MAX_VALUES", 11)
    with pytest.raises(InputError, match="more than 11 values"):
        read_expression(written_by("0.12.19-csc"))


def test_without_the_extra_the_remedy_is_named(written_by, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InputError, match=r"pip install '\.\[h5ad\]'"):
        read_expression(written_by("0.12.19-dense"))
