"""From a slide's overview to its grid, with no parameters."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from arrayscore.errors import Message
from arrayscore.learning.arrays import Floats
from arrayscore.tissue.grid.candidates import SURE, Candidates, find_candidates
from arrayscore.tissue.grid.discs import Discs, Points
from arrayscore.tissue.grid.evidence import Field, square
from arrayscore.tissue.grid.honeycomb import find_honeycomb
from arrayscore.tissue.grid.lattice import Lattice, find_basis, grow, numbered, without_outliers
from arrayscore.tissue.grid.layout import Position, position_name
from arrayscore.tissue.grid.messages import Doubt
from arrayscore.tissue.grid.sizes import Piece
from arrayscore.tissue.images.slide import Image


def find_grid(rgb: Image, step: float = 1.0, corner: tuple[int, int] = (0, 0)) -> list[Position]:
    """Return every position, row by row and then those off the grid; none if there is no grid.

    A pixel of the overview ``rgb`` spans ``step`` pixels of the slide, starting from ``corner``.
    """
    candidates = find_candidates(rgb)
    return grid_among(candidates, step, corner) if candidates else []


def grid_among(candidates: Candidates, step: float, corner: tuple[int, int]) -> list[Position]:
    """Do as `find_grid`, with what was already found on the overview."""
    diameter = candidates.diameter
    shrink = candidates.shrink
    other_sizes = candidates.large + candidates.small
    discs = _with_fitting_cores(candidates.discs, other_sizes)
    sure = discs.contrast > SURE
    lattice = find_lattice(discs.centres[sure], discs.contrast[sure])
    if not lattice or not _is_array(lattice, discs, candidates.evidence, diameter):
        return []
    on_streaks = _on_streaks(candidates.rough, lattice.points * shrink, diameter * shrink)
    lattice = _only(lattice, lattice.on_grid | ~on_streaks)
    faint = (discs.contrast <= SURE) & (discs.contrast > 0.3 * discs.fill)
    lattice = with_faint(lattice, discs.centres[faint], discs.contrast[faint])

    _, disc_indices = KDTree(discs.centres).query(lattice.points)
    positions = lay_out(lattice, diameter, discs.fill[disc_indices])
    positions = _with_fragments(positions, candidates.evidence, diameter)
    positions = _with_other_sizes(positions, other_sizes)
    return [_on_slide(position, step * shrink, corner) for position in positions]


def find_lattice(points: Points, trust: Floats) -> Lattice | None:
    """Place the centres of spots on a square grid or a honeycomb. ``trust`` is from 0 to 1."""
    if honeycomb := find_honeycomb(points, trust):
        return honeycomb
    basis = find_basis(points)
    if basis is None:
        return None
    return without_outliers(grow(points, basis, trust))


def with_faint(lattice: Lattice, centres: Points, contrasts: Floats) -> Lattice:
    """Add faint tissue that lies at an empty place, or plainly just beyond the grid's edge.

    The likeliest of ``centres`` must come first.
    """
    columns = list(numbered(lattice.lines(0)).values())
    rows = list(numbered(lattice.lines(1)).values())
    places = product(
        [columns[0] - 1, *columns, columns[-1] + 1], [rows[0] - 1, *rows, rows[-1] + 1]
    )
    taken = set(map(tuple, lattice.coordinates.tolist()))
    empty = np.array([place for place in places if place not in taken])
    expected = lattice.position(empty)
    to_pitches = np.linalg.inv(lattice.basis)

    added: dict[int, Floats] = {}  # centres, by their index among the empty places
    doubtful = []
    for centre, contrast in zip(centres, contrasts, strict=True):
        misses = np.abs((expected - centre) @ to_pitches).max(axis=1)
        nearest = int(misses.argmin())
        column, row = empty[nearest]
        if column in columns and row in rows:
            fits = misses[nearest] < 0.42
        else:
            fits = misses[nearest] < 0.25 and contrast > 0.33
        if fits and nearest not in added:
            added[nearest] = centre
            doubtful.append(misses[nearest] > 0.33)
    return replace(
        lattice,
        points=np.vstack([lattice.points, *added.values()]),
        coordinates=np.vstack([lattice.coordinates, empty[list(added)]]),
        doubtful=np.append(lattice.doubtful, np.array(doubtful, bool)),
    )


def lay_out(lattice: Lattice, diameter: float, fills: Floats) -> list[Position]:
    """Name the lattice's places, the empty ones too. ``fills`` are those of its points."""
    positions = _places(lattice, diameter, fills)
    extras = _extras(lattice, diameter, fills)
    pitch = np.linalg.norm(lattice.basis, axis=1).min()
    centres = KDTree([(position.x, position.y) for position in positions])
    for extra in extras:
        distance, nearest = centres.query((extra.x, extra.y))
        if distance < 0.62 * pitch and positions[nearest].present:
            positions[nearest] = replace(positions[nearest], doubt=Message(Doubt.SHARED_PLACE))
    return positions + extras


def _with_fitting_cores(discs: Discs, pieces: Sequence[Piece]) -> Discs:
    """Let cores of another size shape the grid too, if they could lie at its pitch."""
    sure = discs.centres[discs.contrast > SURE]
    if not pieces or len(sure) < 2:
        return discs
    pitch = np.median(KDTree(sure).query(sure, 2)[0][:, 1])
    centres = [(piece.x, piece.y) for piece in pieces]
    to_neighbours = KDTree(np.vstack([sure, centres])).query(centres, 2)[0][:, 1]
    fitting = [
        piece
        for piece, distance in zip(pieces, to_neighbours, strict=True)
        if piece.diameter < 1.05 * pitch and distance > 0.8 * pitch
    ]
    fills = [piece.fill for piece in fitting]
    return Discs(
        centres=np.vstack([discs.centres, *[(piece.x, piece.y) for piece in fitting]]),
        contrast=np.append(discs.contrast, fills),
        fill=np.append(discs.fill, fills),
    )


def _with_other_sizes(positions: list[Position], pieces: Sequence[Piece]) -> list[Position]:
    """Give each large or small core a disc of its size: at its place, or else off the grid."""
    positions = list(positions)
    for piece in sorted(pieces, key=lambda piece: (piece.y, piece.x)):
        centres = np.array([(position.x, position.y) for position in positions])
        distances = np.linalg.norm(centres - (piece.x, piece.y), axis=1)
        nearest = int(distances.argmin())
        place = positions[nearest]
        if (
            place.present
            and piece.diameter < place.diameter
            and distances[nearest] < place.diameter
        ):
            continue  # it lies within the usual disc, or is a fragment of that spot
        if distances[nearest] > 0.25 * place.diameter:
            number = 1 + sum(not position.row for position in positions)
            place = Position(f"extra-{number}", None, None, piece.x, piece.y, piece.diameter)
            nearest = len(positions)
            positions.append(place)
        positions[nearest] = replace(
            place,
            x=piece.x,
            y=piece.y,
            diameter=piece.diameter,
            present=True,
            fill=round(piece.fill, 2),
        )
    return positions


def _is_array(lattice: Lattice, discs: Discs, evidence: Field, diameter: float) -> bool:
    """Tissue that lies between the discs, or discs with no order, are no array."""
    orderly = lattice.orderly().sum()
    if orderly < max(3, 0.6 * lattice.on_grid.sum()):
        return False
    area_in_discs = discs.fill[discs.contrast > SURE / 2].sum() * np.pi * diameter**2 / 4
    share_in_discs = area_in_discs / evidence.sum()
    if orderly >= 8:
        return bool(share_in_discs >= 0.5)
    # A few pieces can lie in order by chance, so they must be plain discs.
    usual_contrast = np.median(discs.contrast[discs.contrast > SURE])
    return bool(share_in_discs >= 0.8 and usual_contrast >= 0.65)


def _on_streaks(evidence: Field, points: Points, diameter: float) -> NDArray[np.bool_]:
    """Say which points lie on something far longer than a spot, such as a coverslip's edge."""
    _, pieces, stats, _ = cv2.connectedComponentsWithStats((evidence > 0.5).astype(np.uint8))
    is_long = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) > 6 * diameter
    is_long[0] = False  # the glass
    side = round(diameter)
    share = cv2.blur(is_long[pieces].astype(np.float32), (side, side))
    height, width = evidence.shape
    x, y = np.minimum(points.astype(int), (width - 1, height - 1)).T
    return np.asarray(share[y, x] > 0.2)


def _only(lattice: Lattice, kept: NDArray[np.bool_]) -> Lattice:
    return replace(
        lattice,
        points=lattice.points[kept],
        coordinates=lattice.coordinates[kept],
        doubtful=lattice.doubtful[kept],
    )


def _places(lattice: Lattice, diameter: float, fills: Floats) -> list[Position]:
    point_at = {tuple(place): point for point, place in enumerate(lattice.coordinates.tolist())}
    columns = numbered(lattice.lines(0))
    rows = numbered(lattice.lines(1))
    positions = []
    for row, column in product(rows, columns):
        name = position_name(row, column)
        place = columns[column], rows[row]
        point = point_at.get(place)
        if point is None:
            x, y = lattice.position(np.array([place]))[0].tolist()
            positions.append(Position(name, row, column, x, y, diameter, present=False, fill=0.0))
            continue
        x, y = lattice.points[point].tolist()
        doubt = Message(Doubt.BETWEEN_LINES) if lattice.doubtful[point] else ""
        if lattice.stagger and not lattice.stagger.is_clear:
            doubt = Message(Doubt.UNCLEAR_STAGGER)
        fill = round(float(fills[point]), 2)
        positions.append(Position(name, row, column, x, y, diameter, doubt=doubt, fill=fill))
    return positions


def _extras(lattice: Lattice, diameter: float, fills: Floats) -> list[Position]:
    """Number the spots off the grid, from the top down."""
    off_grid = np.flatnonzero(~lattice.on_grid)
    from_the_top = sorted(off_grid, key=lambda point: tuple(lattice.points[point, ::-1]))
    extras = []
    for number, point in enumerate(from_the_top, 1):
        x, y = lattice.points[point].tolist()
        fill = round(float(fills[point]), 2)
        extras.append(Position(f"extra-{number}", None, None, x, y, diameter, fill=fill))
    return extras


def _with_fragments(positions: list[Position], evidence: Field, diameter: float) -> list[Position]:
    """Widen each spot's disc over the pieces of tissue that are nearest to it."""
    spots = [position for position in positions if position.present]
    tissue = cv2.morphologyEx((evidence > 0.5).astype(np.uint8), cv2.MORPH_OPEN, square(3))
    pixels = np.argwhere(tissue)[:, ::-1]  # x and y
    distances, nearest_spots = KDTree([(spot.x, spot.y) for spot in spots]).query(pixels)

    count, pieces, stats, _ = cv2.connectedComponentsWithStats(tissue)
    piece_of_pixel = pieces[pixels[:, 1], pixels[:, 0]].astype(int)
    areas = stats[:, cv2.CC_STAT_AREA]
    areas_near_a_spot = np.bincount(piece_of_pixel, distances < 0.65 * diameter, count)
    is_fragment = (areas_near_a_spot > areas / 2) & (areas > 0.02 * diameter**2)
    belongs = is_fragment[piece_of_pixel] & (distances < 0.75 * diameter)

    widened = {}
    for index, spot in enumerate(spots):
        spot_pixels = pixels[belongs & (nearest_spots == index)].astype(np.float32)
        if not len(spot_pixels):
            continue
        (x, y), radius = cv2.minEnclosingCircle(spot_pixels)
        if 2 * radius > diameter:
            widened[spot.name] = replace(spot, x=x, y=y, diameter=2 * radius)
    return [widened.get(position.name, position) for position in positions]


def _on_slide(position: Position, step: float, corner: tuple[int, int]) -> Position:
    """Bring a position from the overview's pixels to the slide's."""
    return replace(
        position,
        x=round((position.x + 0.5) * step + corner[0], 1),
        y=round((position.y + 0.5) * step + corner[1], 1),
        diameter=round(position.diameter * step, 1),
    )
