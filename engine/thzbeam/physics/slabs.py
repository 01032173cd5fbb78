"""The stretches of x that hold obstacles, each with a window just wide enough for the job."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from thzbeam.arrays import Complexes, Floats
from thzbeam.physics.grid import Block, Grid, check_size, shade
from thzbeam.physics.propagation import absorber, free_space_kernel, phasor, transfer

# Nearer than this, the exact kernel is too sharp for the grid, and the spectrum takes over.
_NEAR_PLANES = 24
_CLEAR_ZONES = 2.0
_EDGE_ZONES = 3.0
_LEAST_ZONE_CELLS = 20
_LEAST_COSINE = 0.25
# An edge further to the side than this many times the link's length diffracts next to nothing.
_SIDEWAYS_REACH = 3.0


@dataclass(frozen=True)
class Slab:
    """Planes that are stepped through one by one. Fields are `(..., window)`."""

    grid: Grid
    blocks: Sequence[Block]
    planes: range
    window: range
    num_edge: int

    @cached_property
    def taper(self) -> Floats:
        """Fades a field at the window's ends, where a hard cut would diffract."""
        depth = np.cbrt(absorber(len(self.window), self.num_edge))
        return np.asarray(np.cos(np.pi / 2 * depth) ** 2)

    def step(self, field: Complexes) -> Complexes:
        """One plane of free space in either direction, reusing the field's memory."""
        spectrum = fft.fft(field, overwrite_x=True)
        spectrum *= self._transfer
        return np.asarray(fft.ifft(spectrum, overwrite_x=True))

    def absorb(self, field: Complexes, plane: int) -> None:
        """Apply a plane's obstacles and the window's absorbing ends, in place."""
        field *= self._damping
        shade(field, self.window, self.blocks, plane)

    def taps(self, plane: int, points_m: Floats) -> Complexes:
        """`(points, window)`: each cell's share in the field at points beyond a plane."""
        grid, y_m = self.grid, self.grid.y_m(self.window)
        wavelength_m = grid.array.wavelength_m
        ahead_m = np.maximum(points_m[:, 0] - plane * grid.step_m, 0)
        near = ahead_m < _NEAR_PLANES * grid.step_m
        taps = np.empty((len(points_m), len(y_m)), np.complex64)
        far = free_space_kernel(ahead_m[~near, None], points_m[~near, 1:] - y_m, wavelength_m)
        taps[~near] = far * (grid.pitch_m * self.taper)
        if near.any():
            turns = (y_m[0] - points_m[near, 1:]) * fft.fftfreq(len(y_m), grid.pitch_m)
            spectra = transfer(len(y_m), grid.pitch_m, wavelength_m, ahead_m[near])
            taps[near] = fft.ifft(spectra * phasor(turns))
        return taps

    @cached_property
    def _transfer(self) -> Complexes:
        grid = self.grid
        return transfer(len(self.window), grid.pitch_m, grid.array.wavelength_m, grid.step_m)

    @cached_property
    def _damping(self) -> Complexes:
        return np.exp(-absorber(len(self.window), self.num_edge)).astype(np.complex64)


def hop(grid: Grid, field: Complexes, source: range, target: range, num_planes: int) -> Complexes:
    """Carry a field from one window to another across free space, with no wrap-around."""
    offsets = np.arange(target.start - source.stop + 1, target.stop - source.start)
    wavelength_m, distance_m = grid.array.wavelength_m, num_planes * grid.step_m
    if num_planes < _NEAR_PLANES:
        num_wide = fft.next_fast_len(16 * int(np.abs(offsets).max()) + 4096)
        kernel = fft.ifft(transfer(num_wide, grid.pitch_m, wavelength_m, distance_m))[offsets]
    else:
        kernel = grid.pitch_m * free_space_kernel(distance_m, offsets * grid.pitch_m, wavelength_m)
    size = fft.next_fast_len(len(offsets))
    spectrum = fft.fft(field, size) * fft.fft(kernel.astype(np.complex64), size)
    return np.asarray(fft.ifft(spectrum, overwrite_x=True)[..., len(source) - 1 : len(offsets)])


def plan_slabs(grid: Grid, blocks: Sequence[Block], points_m: Floats) -> list[Slab]:
    """The slabs between the array and the furthest of the points, nearest first."""
    end = int(points_m[:, 0].max() / grid.step_m) + 1
    blocks = [block for block in blocks if block.planes.start < end]
    groups: list[tuple[range, list[Block]]] = []
    for block in blocks:
        start, stop, members = block.planes.start, min(block.planes.stop, end), [block]
        if groups and start < groups[-1][0].stop + _NEAR_PLANES:
            planes, earlier = groups.pop()
            start, stop, members = planes.start, max(stop, planes.stop), [*earlier, block]
        groups.append((range(start, stop), members))
    corners_m = _corners(grid, blocks, points_m)
    return [
        Slab(grid, members, planes, *_window(grid, planes, corners_m, points_m))
        for planes, members in groups
    ]


def _corners(grid: Grid, blocks: Sequence[Block], points_m: Floats) -> Floats:
    """Where rays start or bend: the array's ends and the obstacles' corners."""
    half_m = grid.array.aperture_m / 2
    reach_m = half_m + np.abs(points_m[:, 1]).max() + _SIDEWAYS_REACH * points_m[:, 0].max()
    corners_m = np.array(
        [(0.0, -half_m), (0.0, half_m)]
        + [
            (plane * grid.step_m, cell * grid.pitch_m - half_m)
            for block in blocks
            for plane in (block.planes.start, block.planes.stop - 1)
            for cell in (block.cells.start, block.cells.stop - 1)
        ]
    )
    keep = (np.abs(corners_m[:, 1]) <= reach_m) & (corners_m[:, 0] <= points_m[:, 0].max())
    return np.asarray(corners_m[keep])


def _window(grid: Grid, planes: range, corners_m: Floats, points_m: Floats) -> tuple[range, int]:
    """Cells that hold each ray through the planes, with Fresnel zones to spare; and the edge."""
    faces_m = np.array([planes.start, planes.stop - 1])[:, None] * grid.step_m
    ends_m = np.concatenate([corners_m, points_m])
    ends_m = ends_m[ends_m[:, 0] >= faces_m[0, 0]]
    lows, highs, zones = [], [], []
    # Small groups of starts keep the table of rays near the size of `points_m`.
    starts_m = corners_m[corners_m[:, 0] <= faces_m[1, 0]]
    for group in np.array_split(starts_m, min(len(starts_m), 1 + len(ends_m) // 256)):
        start, end = np.nonzero(ends_m[:, 0] > group[:, :1])
        if not len(start):
            continue
        (x0, y0), (x1, y1) = group[start].T, ends_m[end].T
        along = np.clip((faces_m - x0) / (x1 - x0), 0, 1)
        cosine = np.maximum((x1 - x0) / np.hypot(x1 - x0, y1 - y0), _LEAST_COSINE)
        zone_m = np.sqrt(grid.array.wavelength_m * (x1 - x0) * along * (1 - along) / cosine**3)
        zone_m = np.maximum(zone_m, _LEAST_ZONE_CELLS * grid.step_m)
        y_m = y0 + along * (y1 - y0)
        lows.append((y_m - _CLEAR_ZONES * zone_m).min())
        highs.append((y_m + _CLEAR_ZONES * zone_m).max())
        zones.append(zone_m.max())
    clear = grid.cells(min(lows), max(highs))
    num_needed = len(clear) + 2 * int(_EDGE_ZONES * max(zones) / grid.pitch_m)
    check_size(len(planes), num_needed)
    num_cells = fft.next_fast_len(num_needed, real=True)
    num_edge = (num_cells - len(clear)) // 2
    return range(clear.start - num_edge, clear.start - num_edge + num_cells), num_edge
