import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arrayscore.errors import InputError
from arrayscore.tissue.grid.maps import MapFile, read_map


@pytest.fixture
def read(tmp_path):
    def shape(text, patients=None, **options):
        (tmp_path / "map.csv").write_text(text, encoding="utf-8")
        if patients:
            (tmp_path / "patients.csv").write_text(patients)
        cells = read_map(
            tmp_path / "map.csv", patients=patients and tmp_path / "patients.csv", **options
        ).cells
        top, left = map(min, zip(*cells, strict=True))
        return {(r - top, c - left): core.patient or core.role for (r, c), core in cells.items()}

    return shape


FORMS = [
    "P1,P2,P3\nP4,x,Tonsil 2\n",
    ";;;\n;Block 7 map;;\n;P1;P2;P3\n;P4;;tonsil\n;;;\n;x = no core here;;\n",
    "TMA7\n,1,2,3\nA,P1,P2,P3\nB,P4,,Skin\n\nJS 2024\n",
    ",1,2,3\nA,P1,P2,P3\nB,P4,-,Liver\n",
    "TMA 12\nRow/Col\tA\tB\tC\n1\tP1\tP2\tP3\n2\tP4\tN/A\tctrl\n",
    "Date:,2024-01-05,\n1,2,3\nP1,P2,P3\nP4,,Kidney\n",
    "Position,Patient ID\nA1,P1\nA-2,P2\na03,P3\nB1,P4\nB2,x\nB3,tonsil\n",
    "pos;id\n1-1;P1\n1-2;P2\n1-3;P3\n2-1;P4\n2-3;tonsil\n",
    "patient,col,row\nP1,1,A\nP2,2,A\nP3,3,A\nP4,1,B\nplacenta,3,B\n",
    "row,column,patient\n1,1e+00,P1\n1,2e+00,P2\n1,3.00E+00,P3\n2,1e+00,P4\n2,3e+00,tonsil\n",
    "row,column,patient\n1.0,1.0,P1\n1.0,2.0,P2\n1.0,3.0,P3\n2.0,1.0,P4\n2.0,3.0,tonsil\n",
    "A1,P1\nA2,P2\nA3,P3\nB1,P4\nB3,tonsil\n",
    "position,patient\n1-Jan,P1\n2-Jan,P2\n3-Jan,P3\n1-Feb,P4\n3-Feb,tonsil\n",
]


@pytest.mark.parametrize("text", FORMS)
def test_every_form_gives_the_same_map(read, text):
    assert read(text) == {(0, 0): "P1", (0, 1): "P2", (0, 2): "P3", (1, 0): "P4", (1, 2): "control"}


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3\n4,5,6\n7,8,9",
        "1,2,3\n1,2,3\n4,5,6",
        "1,4,7\n2,5,8\n3,6,9",
        ",1,2,3\n1,1,2,3\n2,4,5,6\n3,7,8,9",
    ],
)
def test_cores_numbered_from_one_are_not_headers(read, text):
    cells = read(text)
    assert len(cells) == 9 and cells[0, 0] == "1"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,2,3\n101,102,103\n104,105,106", "headers or ids"),
        ("Block 1\n" + "a,b,c\n" * 2 + "Block 2\nd,e,f", "several blocks"),
    ],
)
def test_an_ambiguous_sheet_is_refused(read, text, words):
    with pytest.raises(InputError, match=words):
        read(text)


def test_cores_find_their_patients_by_block_despite_lost_zeros(read):
    table = "block,core,patient\nA,007,Ann\nA,8,Bo\nB,7,Cy\n"
    assert list(read("7,8\n9,Std\n", table, block="a", controls=("std",)).values()) == [
        "Ann",
        "Bo",
        "unassigned",
        "control",
    ]
    with pytest.raises(InputError, match="--block"):
        read("7,8\n", table)
    with pytest.raises(InputError, match="two patients"):
        read("7,8\n", "core,patient\n7,Ann\n7,Cy\n")


def test_a_cohort_named_after_its_organ_is_not_controls(read):
    cells = read("\n".join(f"Colon {n},Colon {n + 20}" for n in range(3, 9)) + "\nTonsil,")
    assert list(cells.values()).count("control") == 1


def test_workbooks_with_several_sheets_and_dates(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["position", "id"])
    for row in ([datetime.date(2024, 1, 2), 12], ["13-1", 13]):
        book.active.append(row)
    book.create_sheet("B2")["C3"] = "P9"
    book["B2"].merge_cells("C3:D3")
    book["B2"]["E3"] = "P10"
    book.save(path := tmp_path / "maps.xlsx")
    assert read_map(path, block="b2").cells[2, 3].patient == "P9"
    for options, words in (({}, "--sheet"), ({"sheet": "Sheet"}, "into dates")):
        with pytest.raises(InputError, match=words):
            read_map(path, **options)


@given(
    st.lists(
        st.lists(
            st.sampled_from(
                [
                    "",
                    "1",
                    "2",
                    "A",
                    "B",
                    "A1",
                    "x",
                    "core",
                    "row",
                    "col",
                    "position",
                    "patient",
                    "Block: 1 a",
                ]
            ),
            max_size=5,
        ),
        max_size=6,
    )
)
def test_any_sheet_gives_a_map_or_a_message(tmp_path_factory, rows):
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_text("\n".join(map(",".join, rows)))
    try:
        assert read_map(path).cores
    except InputError as error:
        assert str(error).startswith(str(path))


def test_a_real_labs_map(data):
    folder = data / "maps"
    found = read_map(folder / "example_er.xlsx", patients=folder / "example_metadata.xlsx")
    assert (len(found.cells), found.cells[1, 2].patient) == (50, "pt1.tma1")


BODY = "P101,P101,P102,P102\nP103,P103,P104,P104\nP105,P105,P106,P106\n"


@pytest.mark.parametrize("word", ["no tissue", "lost", "Lever", "ontbreekt", "see note 2"])
def test_a_word_is_never_a_patient(read, word):
    cells = read(f"{BODY}P107,{word},P108,P108")
    assert cells.pop((3, 1), "unassigned") in ("unassigned", "control")
    assert set(cells.values()) == {f"P{k}" for k in range(101, 109)}


def test_an_odd_id_is_named_and_can_be_let_in(read, tmp_path):
    assert read(f"{BODY}P107,Smith,P108,P108", ids=["Smith"])[3, 1] == "Smith"
    assert any("--ids" in note for note in read_map(tmp_path / "map.csv").notes)


def test_an_id_with_far_more_cores_than_the_rest_is_a_filler(read):
    assert set(read(BODY + "P999,P999,P999,P999\n" * 2).values()) >= {"P101", "unassigned"}


@pytest.mark.parametrize(
    "text",
    [
        'P101,same,P102,ditto\nP103,"""",P104,idem\nP105,same,P106,same',
        BODY.replace("P101,P101", "P101,P101\u200b").replace("P104\n", "P 104\n"),
        f"{BODY}\nLegend\nx,no core",
        ",1,2,3,4,\n" + "".join(f"{a},{b},{a}\n" for a, b in zip("ABC", BODY.split(), strict=True)),
        "mm,0,1.5,3,4.5\n" + "".join(f"{1.5 * k},{b}\n" for k, b in enumerate(BODY.split())),
        ",G,H,J,K\n" + "".join(f"{k},{b}\n" for k, b in enumerate(BODY.split(), 1)),
    ],
)
def test_maps_as_labs_type_them(read, text):
    assert read(text) == read(BODY)


@pytest.mark.parametrize("text", ["#REF!", "2024-03-01"])
def test_a_cell_that_a_spreadsheet_spoiled_is_named(read, text):
    with pytest.raises(InputError, match="C2"):
        read(BODY.replace("P104", text, 1))


def test_headers_may_skip_an_empty_column(read):
    assert set(read(",1,2,,4\nA,P1,P1,,P2\nB,P3,P3,,P2").values()) == {"P1", "P2", "P3"}


def test_a_range_leaves_out_everything_else(read):
    assert read(f"{BODY}P900,P901,P902,P903", range="A1:D3") == read(BODY)


def test_tumour_and_normal_cores_are_one_patient(read):
    assert read(BODY.replace("P101,P101", "P101 tumour,P101 normal")) == read(BODY)


def test_decomposed_accents_match_composed_ones(read):
    assert read("Zoe\u0308 1,Zo\u00eb 1\nZoë 2,Zoë 2") == read("Zoë 1,Zoë 1\nZoë 2,Zoë 2")


def test_real_maps_in_dutch(data):
    for path in (data / "maps" / "colorectal").iterdir():
        patients = {core.patient for core in read_map(path).cores} - {None}
        assert len(patients) > 10 and all(any(map(str.isdigit, name)) for name in patients)


@pytest.mark.parametrize(
    ("tissue", "is_normal"),
    [("Non-tumour", True), ("Non-small cell carcinoma", False), ("Abnormal", False)],
)
def test_only_normal_tissue_is_taken_for_normal(tmp_path, tissue, is_normal):
    (path := tmp_path / "map.csv").write_text(f"position,patient,tissue\nA1,P1,T\nA2,P1,{tissue}")
    assert ("normal" in read_map(path).tissues.values()) == is_normal


def test_as_much_dcis_as_metastasis_makes_neither_the_tumour(tmp_path):
    (tmp_path / "map.csv").write_text("P101 dcis,P101 met\nP102 dcis,P102 met\n")
    assert set(read_map(tmp_path / "map.csv").tissues.values()) == {"dcis", "metastasis"}


def test_abnormal_is_not_normal(tmp_path):
    (tmp_path / "map.csv").write_text("P101 abnormal,P102 abnormal\nP103 abnormal,P104 abnormal\n")
    assert read_map(tmp_path / "map.csv").tissues == {}


@pytest.mark.parametrize(
    "text",
    [
        ",,2,3\nA,,P1,P2\nB,,P3,P4\n",
        ",,2,3\n1,x,P1,P2\n2,x,P3,P4\n",
        ",,B,C\n1,,P1,P2\n2,,P3,P4\n",
        ",2,3\n,P1,P2\n,P3,P4\n",
        ",1,2\n,,\nB,P1,P2\nC,P3,P4\n",
    ],
)
def test_an_empty_first_line_may_have_lost_its_label(read, text):
    assert read(text) == {(0, 0): "P1", (0, 1): "P2", (1, 0): "P3", (1, 1): "P4"}


def test_cores_numbered_from_two_are_not_headers(read):
    assert list(read(",2,3,4\n,5,6,7\n,8,9,10").values()) == list(map(str, range(2, 11)))


@pytest.mark.parametrize(
    "text",
    [
        "P1,P2,Leeg\nP4,x,*\n",
        "position,patient\nA1,P1\nA2,P2\nA3,Leeg\nB1,P4\nB2,x\nB3,*\n",
    ],
)
def test_a_person_may_give_any_text_its_role(read, text):
    cells = read(text, gaps=["leeg"], controls=["*"], ids=["x"])
    assert cells == {(0, 0): "P1", (0, 1): "P2", (1, 0): "P4", (1, 1): "x", (1, 2): "control"}


def test_a_text_keeps_only_the_role_that_it_was_given_last(tmp_path):
    file = MapFile(tmp_path, ids=("a", "b"), gaps=("c",)).with_roles(controls=["a", "c"])
    assert (file.ids, file.controls, file.gaps) == (("b",), ("a", "c"), ())


@pytest.mark.parametrize(
    ("rows", "words"), [("A,,P1\nA,2,P2\nB,1,P3\n", "P1 has no position"), ("", "holds no ids")]
)
def test_a_long_table_that_lacks_a_place_or_all_rows_is_refused(read, rows, words):
    with pytest.raises(InputError, match=words):
        read(f"row,column,patient\n{rows}")
