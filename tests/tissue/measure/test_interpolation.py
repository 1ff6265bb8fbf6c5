import numpy as np
import pytest
from scipy import ndimage

from arrayscore.tissue.measure.interpolation import read_at


@pytest.mark.parametrize("shape", [(3, 7, 9), (2, 1, 5), (1, 1, 1)])
@pytest.mark.parametrize("stride", [1, 4, 8])
def test_maps_are_read_as_their_enlargement_would_be(shape, stride):
    maps = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    enlarged = ndimage.zoom(maps, (1, stride, stride), order=1, mode="nearest", grid_mode=True)
    rows, columns = np.indices(enlarged.shape[1:]).reshape(2, -1)
    values = read_at(maps, np.column_stack([columns, rows]), stride)
    assert values == pytest.approx(enlarged[:, rows, columns].T, abs=1e-5)
