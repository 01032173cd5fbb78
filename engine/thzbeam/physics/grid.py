"""The lattice on which equation P3 is stepped, and obstacles drawn on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor
from typing import Self

import numpy as np

from thzbeam.arrays import Complexes, Floats
from thzbeam.errors import InputError
from thzbeam.physics.array import LinearArray
from thzbeam.physics.obstacle import Obstacle

MAX_WINDOW_CELLS = 2**18
MAX_STEPPED_CELLS = 2**31

_SLACK = 1e-9


@dataclass(frozen=True)
class Block:
    """An obstacle as ranges of planes and cells, and its amplitude factor on each plane."""

    planes: range
    cells: range
    factor: float


@dataclass(frozen=True)
class Grid:
    """Plane `i` lies at `x = i step_m`. Cell 0 is the first element, and each element is a cell."""

    array: LinearArray
    step_m: float
    pitch_m: float
    cells_per_element: int

    @classmethod
    def of(cls, array: LinearArray) -> Self:
        step_m = array.wavelength_m / 2
        cells_per_element = ceil(array.pitch_m / step_m - _SLACK)
        return cls(array, step_m, array.pitch_m / cells_per_element, cells_per_element)

    @property
    def aperture(self) -> range:
        """The cells from the first element to the last."""
        return range((self.array.num_elements - 1) * self.cells_per_element + 1)

    def y_m(self, cells: range) -> Floats:
        return np.asarray(
            np.arange(cells.start, cells.stop, cells.step) * self.pitch_m + self.array.y_m[0]
        )

    def cells(self, low_m: float, high_m: float) -> range:
        """The cells whose centres lie between two heights."""
        return _between(low_m - self.array.y_m[0], high_m - self.array.y_m[0], self.pitch_m)

    def planes(self, front_m: float, back_m: float) -> range:
        """The planes that lie between two depths."""
        return _between(front_m, back_m, self.step_m)

    def source(self, weights: Complexes) -> Complexes:
        """The field `(..., aperture cells)` that weights put on plane 0."""
        field = np.zeros((*weights.shape[:-1], len(self.aperture)), np.complex64)
        field[..., :: self.cells_per_element] = weights * self.cells_per_element
        return field

    def draw(self, obstacles: Sequence[Obstacle]) -> list[Block]:
        """The obstacles in front of the array, nearest first. A thin one still takes a plane."""
        blocks = []
        for obstacle in obstacles:
            if obstacle.x_range_m[1] <= 0:
                continue
            nearest = round(obstacle.x_m / self.step_m)
            planes = self.planes(*obstacle.x_range_m) or range(nearest, nearest + 1)
            loss_db = np.inf if obstacle.loss_db is None else obstacle.loss_db
            factor = 10 ** (-loss_db / 20 / (planes.stop - planes.start))
            planes = range(max(planes.start, 1), max(planes.stop, 2))
            blocks.append(Block(planes, self.cells(*obstacle.y_range_m), factor))
        return sorted(blocks, key=lambda block: block.planes.start)


def shade(field: Complexes, window: range, blocks: Sequence[Block], plane: int) -> None:
    """Multiply a field `(..., window)` in place by the obstacles that stand on its plane."""
    for block in blocks:
        if plane in block.planes:
            low, high = block.cells.start - window.start, block.cells.stop - window.start
            field[..., max(low, 0) : max(high, 0)] *= block.factor


def check_size(num_planes: int, num_cells: int) -> None:
    """Refuse a window too wide, or too much stepping, before any of it is done."""
    if num_cells > MAX_WINDOW_CELLS or num_planes * num_cells > MAX_STEPPED_CELLS:
        raise InputError(
            f"the scene needs {num_planes} planes of {num_cells} cells, and the limits are "
            f"{MAX_WINDOW_CELLS} cells and {MAX_STEPPED_CELLS} in all; are its lengths in metres?"
        )


def _between(low: float, high: float, step: float) -> range:
    return range(ceil(low / step - _SLACK), floor(high / step + _SLACK) + 1)
