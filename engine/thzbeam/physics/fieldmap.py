"""One beam's field over a rectangle of the room."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from thzbeam.arrays import Complexes, Floats
from thzbeam.errors import InputError
from thzbeam.physics.grid import Block, Grid, check_size, shade
from thzbeam.physics.propagation import absorber, transfer

MAX_PIXELS = 2**27

_LEAP_PLANES = 16
_LEAST_EDGE_CELLS = 384


@dataclass(frozen=True, eq=False)
class FieldMap:
    """Complex values `field[i, j]` at `(x_m[i], y_m[j])`."""

    x_m: Floats
    y_m: Floats
    field: Complexes


def map_field(
    grid: Grid, blocks: Sequence[Block], weights: Complexes, planes: range, cells: range
) -> FieldMap:
    """The field on the given planes and cells, both of which may skip.

    Between obstacles, several planes come from one spectrum, and only those asked for.
    """
    if not 0 < len(planes) * len(cells) <= MAX_PIXELS:
        raise InputError(
            f"the map would have {len(planes)} x {len(cells)} points; choose x_m, y_m and stride "
            f"that give 1 to {MAX_PIXELS}"
        )
    window, num_edge = _window(grid, blocks, planes, cells)
    shown = slice(cells.start - window.start, cells.stop - window.start, cells.step)
    leaps = np.arange(_LEAP_PLANES + 1)
    transfers = transfer(len(window), grid.pitch_m, grid.array.wavelength_m, leaps * grid.step_m)
    # Gentler than a slab's, as this edge is wider and acts over the whole room.
    damping = np.exp(-0.25 * leaps[:, None] * absorber(len(window), num_edge)).astype(np.float32)

    image = np.empty((len(planes), len(cells)), np.complex64)
    field = np.zeros(len(window), np.complex64)
    field[-window.start : len(grid.aperture) - window.start] = grid.source(weights)
    plane = row = 0
    while row < len(planes):
        ahead = [b.planes.start - plane for b in blocks if b.planes.stop > plane + 1]
        leap = max(1, min([_LEAP_PLANES, *ahead]))
        spectrum = fft.fft(field, overwrite_x=True)
        between = range(planes[row] - plane, min(leap, planes.stop - plane), planes.step)
        if between:
            spectra = spectrum * transfers[between.start : between.stop : between.step]
            image[row : row + len(between)] = fft.ifft(spectra, overwrite_x=True)[:, shown]
            row += len(between)
        plane += leap
        spectrum *= transfers[leap]
        field = fft.ifft(spectrum, overwrite_x=True)
        field *= damping[leap]
        shade(field, window, blocks, plane)
        if plane in planes:
            image[row] = field[shown]
            row += 1
    x_m = np.arange(planes.start, planes.stop, planes.step) * grid.step_m
    return FieldMap(x_m, grid.y_m(cells), image)


def _window(grid: Grid, blocks: Sequence[Block], planes: range, cells: range) -> tuple[range, int]:
    """The cells shown, the array and the edges that can light them, inside absorbing ends."""
    reach = len(grid.aperture) + 2 * planes.stop
    edges = [
        cell
        for block in blocks
        for cell in (block.cells.start, block.cells.stop)
        if block.planes.start < planes.stop and abs(cell) < reach
    ]
    low, high = min(cells.start, 0, *edges), max(cells.stop, len(grid.aperture), *edges)
    zone = np.sqrt(2 * planes.stop) * grid.step_m / grid.pitch_m
    num_edge = int(max(_LEAST_EDGE_CELLS, 5 * zone))
    num_needed = high - low + 2 * (num_edge + int(zone))
    check_size(planes.stop, num_needed)
    num_cells = fft.next_fast_len(num_needed, real=True)
    start = low - (num_cells - (high - low)) // 2
    return range(start, start + num_cells), num_edge
