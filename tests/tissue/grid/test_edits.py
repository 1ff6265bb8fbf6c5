import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arrayscore.errors import InputError
from arrayscore.tissue.grid import edits
from arrayscore.tissue.grid.layout import Position, position_name


def point(row, column, degrees=8):
    """Where a place lies on a slide that is turned, with a pitch of 130."""
    turned = 130 * complex(column, row) * np.exp(1j * np.radians(degrees))
    return 1000 + turned.real, 1000 + turned.imag


def grid(rows=4, columns=5):
    return [
        Position(position_name(row, column), row, column, *point(row, column), 100)
        for row in range(1, rows + 1)
        for column in range(1, columns + 1)
    ]


def name_at(positions, at):
    (name,) = (spot.name for spot in positions if spot.present and (spot.x, spot.y) == at)
    return name


@pytest.mark.parametrize(
    ("place", "name", "first_is_then"),
    [
        ((5, 2), "E-2", "A-1"),
        ((0, 3), "A-3", "B-1"),
        ((0, 0), "A-1", "B-2"),
        ((2, 6), "B-6", "A-1"),
        ((2.5, 2.5), "extra-1", "A-1"),
        ((8, 2), "extra-1", "A-1"),
    ],
)
def test_a_new_spot_gets_the_place_that_it_lies_at(place, name, first_is_then):
    edited = edits.add_spot(grid(), point(*place))
    assert name_at(edited, point(*place)) == name
    assert name_at(edited, point(1, 1)) == first_is_then


def test_a_deleted_spot_returns_to_its_place():
    deleted = edits.delete_spot(grid(), "B-3")
    assert not edits.find(deleted, "B-3").present
    assert edits.add_spot(deleted, point(2, 3)) == grid()


def test_an_inserted_row_takes_the_spots_that_lay_on_it():
    missed = [Position("", None, None, *point(2.5, column), 60) for column in (1, 4)]
    edited = edits.insert_line(edits.checked([*grid(), *missed]), "row", 3)
    assert [name_at(edited, point(2.5, column)) for column in (1, 4)] == ["C-1", "C-4"]
    assert name_at(edited, point(3, 2)) == "D-2" and not edits.find(edited, "C-2").present


def test_a_spot_given_another_place_leaves_its_own_empty():
    edited = edits.place_spot(edits.delete_spot(grid(), "C-2"), "B-2", 3, 2)
    assert name_at(edited, point(2, 2)) == "C-2" and not edits.find(edited, "B-2").present


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda: edits.move_spot(grid(), "A-1", point(1, 2)), "would lie on A-2"),
        (lambda: edits.add_spot(grid(), point(2, 2)), "would lie on B-2"),
        (lambda: edits.place_spot(grid(), "A-1", 2, 2), "B-2 has a spot"),
        (lambda: edits.place_spot(grid(), "A-1", 9, 2), "4 rows and 5 columns"),
        (lambda: edits.delete_line(grid(), "column", 2), "still has spots"),
        (lambda: edits.delete_spot(grid(1, 1), "A-1"), "at least one spot"),
        (lambda: edits.checked([*grid(), grid()[3]]), "A-4 has a spot"),
    ],
)
def test_no_edit_loses_a_spot_or_gives_a_place_twice(edit, words):
    with pytest.raises(InputError, match=words):
        edit()


@given(st.integers(1, 4), st.integers(1, 4), st.sampled_from(["row", "column"]), st.integers(1, 5))
def test_taking_out_an_inserted_line_gives_the_grid_back(rows, columns, axis, number):
    first = grid(rows, columns)
    number = min(number, 1 + (rows if axis == "row" else columns))
    inserted = edits.insert_line(first, axis, number)
    assert len(inserted) == np.prod(edits.shape_of(inserted)) > len(first)
    assert edits.delete_line(inserted, axis, number) == first
