"""Channels through a scene: exact across free space, stepped only where obstacles stand.

Both routes apply the same linear steps, one in the opposite order. A few receivers are each
carried back to the array; for many, each element's field is carried forward once.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from thzbeam.arrays import Complexes, Floats, Ints
from thzbeam.physics.grid import Block, Grid
from thzbeam.physics.propagation import free_space_kernel
from thzbeam.physics.slabs import Slab, hop, plan_slabs

_CHUNK_VALUES = 2**17


def trace(grid: Grid, blocks: Sequence[Block], points_m: Floats) -> Complexes:
    """The field at each point from unit weight on each element: `(points, elements)`."""
    array = grid.array
    channels = np.empty((len(points_m), array.num_elements), complex)
    first_m = blocks[0].planes.start * grid.step_m if blocks else np.inf
    behind = points_m[:, 0] > first_m + 1e-9 * grid.step_m
    for rows in _chunks(np.flatnonzero(~behind), array.num_elements):
        x_m, y_m = points_m[rows, :1], points_m[rows, 1:] - array.y_m
        channels[rows] = array.pitch_m * free_space_kernel(x_m, y_m, array.wavelength_m, complex)
    rows = np.flatnonzero(behind)
    if len(rows) > array.num_elements:
        for part, values in _forward(plan_slabs(grid, blocks, points_m[rows]), points_m[rows]):
            channels[rows[part]] = values
    elif len(rows):
        channels[rows] = _backward(plan_slabs(grid, blocks, points_m[rows]), points_m[rows])
    return channels


def _forward(slabs: Sequence[Slab], points_m: Floats) -> Iterator[tuple[Ints, Complexes]]:
    grid = slabs[0].grid
    readers = _readers(slabs, points_m)
    field = grid.source(np.eye(grid.array.num_elements, dtype=np.complex64))
    window, last = grid.aperture, 0
    for slab in slabs:
        field = hop(grid, field, window, slab.window, slab.planes.start - last) * slab.taper
        for plane in slab.planes:
            if plane > slab.planes.start:
                field = slab.step(field)
            slab.absorb(field, plane)
            if plane in readers:
                for rows in _chunks(readers[plane], len(slab.window) // 4):
                    yield rows, slab.taps(plane, points_m[rows]) @ field.T
        field, window, last = field * slab.taper, slab.window, slab.planes[-1]


def _backward(slabs: Sequence[Slab], points_m: Floats) -> Complexes:
    grid = slabs[0].grid
    readers = _readers(slabs, points_m)
    field = np.zeros((len(points_m), len(slabs[-1].window)), np.complex64)
    for position in reversed(range(len(slabs))):
        slab = slabs[position]
        for plane in reversed(slab.planes):
            if plane in readers:
                field[readers[plane]] = slab.taps(plane, points_m[readers[plane]])
            slab.absorb(field, plane)
            if plane > slab.planes.start:
                field = slab.step(field)
        field *= slab.taper
        if position:
            before = slabs[position - 1]
            gap = slab.planes.start - before.planes[-1]
            field = hop(grid, field, slab.window, before.window, gap) * before.taper
    field = hop(grid, field, slabs[0].window, grid.aperture, slabs[0].planes.start)
    return field[:, :: grid.cells_per_element] * grid.cells_per_element


def _readers(slabs: Sequence[Slab], points_m: Floats) -> dict[int, Ints]:
    """For each stepped plane, the points to which it is the last one on the way."""
    planes = np.concatenate([np.arange(slab.planes.start, slab.planes.stop) for slab in slabs])
    last = planes[np.searchsorted(planes, points_m[:, 0] / slabs[0].grid.step_m, "right") - 1]
    order = np.argsort(last, kind="stable")
    used, starts = np.unique(last[order], return_index=True)
    return dict(zip(used.tolist(), np.split(order, starts[1:]), strict=True))


def _chunks(rows: Ints, row_size: int) -> Iterator[Ints]:
    size = max(1, _CHUNK_VALUES // row_size)
    return (rows[start : start + size] for start in range(0, len(rows), size))
