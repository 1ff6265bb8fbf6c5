"""Files as sequencing pipelines, scanners and public repositories write them."""

from unicodedata import normalize

import h5py
import numpy as np
import pandas as pd
import pytest

from arrayscore.errors import InputError
from arrayscore.expression import evaluate, read_expression
from arrayscore.expression.cohort import Origin, load_cohort

GENES, SAMPLES = [f"GENE{k}" for k in range(12)], [f"S{k + 1:02}" for k in range(6)]
MATRIX = pd.DataFrame(np.random.default_rng(0).poisson(300, (12, 6)), GENES, SAMPLES)
LABELS = ["pos", "neg", "neg", "pos", "pos", "neg"]
PATIENTS = [f"TCGA-A{k}-A00{k}" for k in range(6)]
TUMOURS = [f"{patient}-01" for patient in PATIENTS]


def tabs(frame, corner="gene", **options):
    return frame.to_csv(sep="\t", index_label=corner, lineterminator="\n", **options)


def named(ids):
    return MATRIX.set_axis(ids, axis=1)


def sheet(ids=SAMPLES, labels=LABELS, header="sample\tlabel"):
    return "\n".join([header, *map("\t".join, list(zip(ids, labels, strict=True))[::-1])])


def interleaved(columns):
    """Follow each sample by other columns. ``columns`` makes them from its number and id."""
    parts = [pd.DataFrame(columns(k, name), GENES) for k, name in enumerate(SAMPLES)]
    return pd.concat(parts, axis=1)


@pytest.fixture
def load(tmp_path):
    def cohort(matrix, labels=None, name="labels.txt"):
        (tmp_path / "matrix.txt").write_text(matrix, encoding="utf-8")
        (tmp_path / name).write_text(labels or sheet(), encoding="utf-8")
        return load_cohort(Origin(tmp_path / "matrix.txt", tmp_path / name), {})

    return cohort


PLACES = pd.DataFrame({"Chr": "chr1;chr1", "Start": "1;50", "End": 90, "Strand": "+"}, GENES)
BAMS = named([f"/data/aln/{name}.sorted.bam" for name in SAMPLES])
CALLED = interleaved(lambda k, name: {name: MATRIX[name], "call": "P"})
DESCRIBED = CALLED.reset_index(names="Gene Accession Number").set_axis(["kinase", "orphan"] * 6)
EXPORTS = {
    "htseq-count": (
        tabs(MATRIX) + "__no_feature" + "\t9000" * 6 + "\n__ambiguous" + "\t70" * 6,
        sheet(),
        "unassigned reads and not genes: __no_feature, __ambiguous",
    ),
    "STAR": (
        tabs(MATRIX).replace("\n", "\nN_unmapped" + "\t9000" * 6 + "\n", 1),
        sheet(),
        "N_unmapped",
    ),
    "featureCounts": (
        '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "g.gtf"\n'
        + tabs(PLACES.assign(Length=900).join(BAMS), "Geneid"),
        sheet(),
        "S06 was taken to be /data/aln/S06.sorted.bam",
    ),
    "Illumina through R": (
        tabs(
            interleaved(lambda k, s: {s: MATRIX[s], "Detection.Pval" + f".{k}" * (k > 0): 0.01}),
            "ID_REF",
        ),
        sheet(),
        "not as samples: Detection.Pval, Detection.Pval.1",
    ),
    "MAS5": (
        tabs(
            interleaved(
                lambda k, s: {
                    f"{s}_Signal": MATRIX[s],
                    f"{s}_Detection": "P",
                    f"{s}_Detection p-value": 0.01,
                }
            ),
            "Probe Set ID",
        ),
        sheet(),
        "S06 was taken to be S06_Signal",
    ),
    "MAS5 with descriptions": (tabs(DESCRIBED, "Gene Description"), sheet(), "Gene Description"),
    "whole barcodes": (
        tabs(named([f"{name}A-11R-A056-07" for name in TUMOURS]), ""),
        sheet(TUMOURS),
        "TCGA-A5-A005-01 was taken to be TCGA-A5-A005-01A-11R-A056-07",
    ),
    "cBioPortal": (
        tabs(
            pd.DataFrame({"Entrez_Gene_Id": range(12)}, GENES).join(named(TUMOURS)), "Hugo_Symbol"
        ),
        "#Patient Identifier\tSubtype\n#The patient.\tSubtype\n#STRING\tSTRING\n#1\t1\n"
        + sheet(PATIENTS, header="PATIENT_ID\tSUBTYPE"),
        "on the column 'PATIENT_ID'",
    ),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_gives_the_same_cohort_and_says_how(load, export):
    matrix, labels, note = EXPORTS[export]
    cohort = load(matrix, labels)
    assert (cohort.labels, cohort.genes.names) == (LABELS, GENES)
    np.testing.assert_array_equal(cohort.genes.values, MATRIX.T)
    assert note in " ".join(cohort.notes)


def test_xena_has_its_genes_under_the_word_sample(tmp_path):
    (tmp_path / "m.tsv").write_text(tabs(named(TUMOURS), "sample"))
    assert list(read_expression(tmp_path / "m.tsv").values.index) == TUMOURS


@pytest.mark.parametrize(
    "text", [tabs(MATRIX, header=False), "Xist\t5\nActb\t900\nMyc\t40\n__no_feature\t70\n"]
)
def test_counts_without_a_header_are_refused(tmp_path, text):
    (tmp_path / "m.tsv").write_text(text)
    with pytest.raises(InputError, match="put a row of sample ids above it"):
        read_expression(tmp_path / "m.tsv")


def test_counts_without_gene_ids_are_refused(load):
    with pytest.raises(InputError, match="put a column of gene ids"):
        load(tabs(MATRIX, index=False))


def test_accents_match_however_they_are_stored(load):
    ids, labels = [f"Zoë {k}" for k in range(6)], ["sévère", "bénin"] * 3
    cohort = load(
        tabs(named([normalize("NFD", name) for name in ids])),
        sheet(ids, [normalize("NFD", labels[0]), *labels[1:]]),
    )
    assert cohort.labels == labels


def test_numbered_samples_are_joined_on_the_column_of_ids(load):
    matrix = tabs(named(range(1, 7)) + 0.5)
    rows = [f"{order}\t{k + 1}\t{LABELS[k]}" for k, order in enumerate([3, 1, 2, 6, 4, 5])]
    cohort = load(matrix, "\n".join(["run_order\tpatient\tlabel", *rows]))
    assert cohort.labels == LABELS and "on the column 'patient'" in cohort.notes[0]
    with pytest.raises(InputError, match="could both hold"):
        load(matrix, "\n".join(["run_order\tchip\tlabel", *rows]))


def test_an_id_that_fits_two_samples_or_normal_tissue_labels_none(load):
    ids = [*TUMOURS[:3], f"{PATIENTS[3]}-11", f"{PATIENTS[4]}-01", f"{PATIENTS[4]}-06"]
    cohort = load(tabs(named(ids)), sheet(PATIENTS))
    assert cohort.samples == TUMOURS[:3]
    assert "3 samples have no label" in " ".join(cohort.notes)


def test_a_sample_of_zeros_is_left_out_and_named(load):
    cohort = load(tabs(MATRIX.assign(S03=0)))
    assert "S03" not in cohort.samples and "were left out: S03." in " ".join(cohort.notes)


@pytest.mark.parametrize(
    "cell", ["age: 4{k}; er: {label}; grade: 2", "er={label}", "{key}: {label}"]
)
def test_geo_characteristics_in_any_spelling(tmp_path, cell):
    cells = [cell.format(k=k, label=n, key=["er", "ER"][k // 4]) for k, n in enumerate(LABELS)]
    lines = [["!Sample_geo_accession", *SAMPLES], ["!Sample_characteristics_ch1", *cells]]
    head = "\n".join(map("\t".join, lines))
    text = f"{head}\n!series_matrix_table_begin\n{tabs(MATRIX, 'ID_REF')}!series_matrix_table_end"
    (tmp_path / "m.txt").write_text(text)
    assert load_cohort(Origin(tmp_path / "m.txt", "er"), {}).labels == LABELS


def test_labels_stay_as_typed(load):
    labels = [{"pos": "≥10%", "neg": "<10%"}[label] for label in LABELS]
    assert load(tabs(MATRIX), sheet(labels=labels)).labels == labels


def test_a_cls_file_that_tools_read_differently_is_refused(load):
    with pytest.raises(InputError, match="GSEA"):
        load(tabs(MATRIX), "6 2 1\n# tumour normal\n1 0 1 0 1 0\n", "labels.cls")


def test_an_arff_comment_is_no_part_of_the_class(tmp_path):
    head = "@relation r\n@attribute g1 numeric\n@attribute g2 numeric\n@attribute class {a,b}\n"
    (tmp_path / "m.arff").write_text(f"{head}@data\n1,2,a % doubtful\n3,4,b\n")
    assert list(read_expression(tmp_path / "m.arff").annotations["class"]) == ["a", "b"]


@pytest.mark.parametrize("form", ["gct", "h5ad"])
def test_gene_sets_are_written_in_symbols(tmp_path, form):
    symbols, path = [f"SYM{k}" for k in range(12)], tmp_path / f"m.{form}"
    if form == "gct":
        table = pd.DataFrame({"Description": symbols}, GENES).join(MATRIX)
        path.write_text(f"#1.2\n12\t6\n{tabs(table, 'Name')}")
    else:
        with h5py.File(path, "w") as file:
            file["X"] = MATRIX.T.to_numpy(float)
            file["obs/id"] = SAMPLES
            file["obs"].attrs.update({"_index": "id", "column-order": []})
            file["var/id"] = GENES
            file["var/gene_symbols"] = symbols
            file["var"].attrs.update({"_index": "id", "column-order": ["gene_symbols"]})
    (tmp_path / "l.tsv").write_text(sheet())
    evaluate(path, tmp_path / "l.tsv", tmp_path / "out", methods="logistic", repeats=1, folds=2)
    lines = (tmp_path / "out" / "topics.gmt").read_text().splitlines()
    assert set() < {gene for line in lines for gene in line.split("\t")[2:]} <= set(symbols)
