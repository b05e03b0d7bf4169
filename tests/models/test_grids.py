import pytest
from hypothesis import given
from hypothesis import strategies as st

from seecite.models.grids import PatchGrid, TileGrid

sizes = st.tuples(st.integers(1, 9000), st.integers(1, 9000))


@pytest.mark.parametrize(
    ("grid", "unit"), [(PatchGrid(32), 32 * 32), (PatchGrid(28), 28 * 28), (TileGrid(), 512 * 512 // 64)]
)
@given(size=sizes, pixels=st.integers(0, 3_000_000))
def test_a_fitted_picture_never_passes_its_budget(grid, unit, size, pixels):
    if fitted := grid.fit(size, pixels):
        assert 0 < grid.tokens(fitted) * unit <= pixels
    else:
        assert pixels < grid.tokens((1, 1)) * unit


def test_the_overview_tile_is_counted():
    grid = TileGrid()
    assert (grid.tokens((512, 300)), grid.tokens((1024, 300)), grid.tokens((790, 1024))) == (64, 192, 320)
    assert grid.fit((790, 1024), 4 * 512 * 512) == (395, 512)
