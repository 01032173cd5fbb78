"""A coarse grid of receivers and shadows, ranked against measured amplitudes."""

from dataclasses import dataclass

import numpy as np

from thzbeam.arrays import Complexes, Floats, Ints
from thzbeam.compiled import kernel
from thzbeam.schemes.airy import shadow_model as model
from thzbeam.schemes.airy.deployment import Deployment

MAX_ATOMS = 150_000

# Cell sizes, as the change of phase at the end of the lit stretch.
_TILT_STEP_RAD = 1.7
_BOW_STEP_RAD = 2.2
_BEYOND_COVERAGE = 1.3
_PRIOR_CELLS = 1.5
_ATOMS_PER_PRODUCT = 2048
_BLOCK = 1024


@dataclass(frozen=True)
class _Shadow:
    """Light above `low` and below `high`; if `low > high`, the shadow is the bar between."""

    low: float | None
    high: float | None
    chance: float
    leak: float = 0.0

    def mirrored(self) -> "_Shadow":
        low, high = (None if edge is None else -edge for edge in (self.high, self.low))
        return _Shadow(low, high, self.chance, self.leak)

    @property
    def is_bar(self) -> bool:
        return self.low is not None and self.high is not None and self.low > self.high

    @property
    def lit(self) -> tuple[float, float]:
        """The centre and half length of the stretch that sets the resolution."""
        if self.is_bar or self.leak:
            return 0.0, 1.0
        low = -1.0 if self.low is None else self.low
        high = 1.0 if self.high is None else self.high
        return (low + high) / 2, (high - low) / 2


_ONE_SIDED = [
    *(_Shadow(low, None, 0.03) for low in (-0.7, -0.3, 0.05, 0.35, 0.6, 0.8)),
    _Shadow(0.3, -0.7, 0.012),
    _Shadow(0.0, 0.7, 0.004),
    _Shadow(0.0, None, 0.008, leak=0.35),
]
_SHADOWS = [
    _Shadow(None, None, 0.5),
    _Shadow(0.65, -0.65, 0.025),
    _Shadow(-0.5, 0.5, 0.004),
    _Shadow(-0.25, 0.25, 0.002),
    *_ONE_SIDED,
    *(shadow.mirrored() for shadow in _ONE_SIDED),
]


class Atoms:
    """Hypotheses that tile the coverage once for each kind of shadow.

    A shorter lit stretch resolves less, so its tiles are larger and fewer.
    """

    def __init__(self, deployment: Deployment) -> None:
        array, coverage = deployment.array, deployment.settings.coverage
        half_m = array.aperture_m / 2
        self.aperture = model.Aperture(
            (array.y_m / half_m).astype(np.float32),
            array.wavenumber_per_m * half_m,
            model.fresnel_table(),
        )
        self._bounds = np.array([coverage.x_m, coverage.y_m]) / half_m
        coarseness = 1.0
        while (count := sum(self._columns(s, coarseness)[-1].sum() for s in _SHADOWS)) > MAX_ATOMS:
            coarseness *= 1.02 * np.sqrt(count / MAX_ATOMS)
        tiles = [self._tile(shadow, coarseness) for shadow in _SHADOWS]
        rows, cells, chances, deviations = zip(*tiles, strict=True)
        self.rows, self.cells = np.concatenate(rows), np.concatenate(cells)
        """`cells` holds each atom's place in its own tiling, in units of tiles."""
        self.log_chances = np.log(np.concatenate(chances)).astype(np.float32)
        self.deviations = np.concatenate(deviations)
        self.kinds = np.repeat(np.arange(len(rows), dtype=np.uint8), [len(r) for r in rows])

    def table(self, weights: Complexes) -> Ints:
        """`(probes, atoms)`: amplitudes in 8 bits, each atom scaled by its strongest probe."""
        table = np.empty((len(weights), len(self.rows)), np.uint8)
        weights = weights.astype(np.complex64)
        for start in range(0, len(self.rows), _ATOMS_PER_PRODUCT):
            part = slice(start, start + _ATOMS_PER_PRODUCT)
            channels = model.channels_of(self.rows[part].astype(float), self.aperture)
            amplitudes = np.abs(weights @ (channels[:, 0] + 1j * channels[:, 1]).T)
            amplitudes *= 255 / (amplitudes.max(axis=0) + 1e-20)
            table[:, part] = amplitudes + 0.5
        return table

    def _columns(self, shadow: _Shadow, coarseness: float) -> tuple[Floats, Floats, Floats, Ints]:
        """Directions from the lit centre, the coverage's span along each, and its tiles."""
        centre, half = shadow.lit
        phase = self.aperture.edge_phase_rad
        count = max(8, int(2 * phase * half / (_TILT_STEP_RAD * coarseness)))
        (front, back), (low, high) = self._bounds[0], self._bounds[1] - centre + (-1, 1)
        corners = [y / np.hypot(x, y) for x in (front, back) for y in (low, high)]
        count = max(4, int(count * np.ptp(corners) / 2))
        sines = min(corners) + (np.arange(count) + 0.5) / count * np.ptp(corners)
        cosines = np.sqrt(1 - sines**2)
        sides = np.sort(np.array([low, high])[:, None] / (sines + 1e-12), axis=0)
        nearest = np.maximum(front / cosines, sides[0])
        furthest = np.minimum(back / cosines, sides[1]) * _BEYOND_COVERAGE
        bow_rad = phase * half**2 * cosines**2 / 2 * (1 / nearest - 1 / furthest)
        return sines, nearest, furthest, np.ceil(bow_rad / (_BOW_STEP_RAD * coarseness)).astype(int)

    def _tile(self, shadow: _Shadow, coarseness: float) -> tuple[Floats, Floats, Floats, Floats]:
        sines, nearest, furthest, counts = self._columns(shadow, coarseness)
        column = np.repeat(np.arange(len(sines)), counts)
        place = np.arange(len(column)) - (np.cumsum(counts) - counts)[column]
        step = ((1 / nearest - 1 / furthest) / counts)[column]
        far = 1 / furthest[column] + place * step
        sine, cosine = sines[column], np.sqrt(1 - sines[column] ** 2)
        area = (far**-2 - (far + step) ** -2) / cosine
        x, y = cosine / (far + step / 2), shadow.lit[0] + sine / (far + step / 2)
        distance = np.hypot(x, y)

        rows = np.zeros((len(column), model.ROW_SIZE), np.float32)
        rows[:, model.SINE], rows[:, model.NEARNESS] = y / distance, 1 / distance
        rows[:, model.LEAK] = shadow.leak
        deviations = np.zeros((len(column), model.NUM_PARAMETERS), np.float32)
        sine_step = np.hypot(sines[1] - sines[0], shadow.lit[0] * cosine**2 * step)
        deviations[:, model.SINE] = _PRIOR_CELLS * sine_step
        deviations[:, model.NEARNESS] = np.minimum(_PRIOR_CELLS * step, 0.7 / distance)
        deviations[:, model.LOG_LEVEL], deviations[:, model.LEAK] = 1.0, 0.2 * (shadow.leak > 0)
        # An edge's Fresnel width as the array sees it, were it a third of the way to the receiver.
        width = np.sqrt(np.pi / 2 * distance / self.aperture.edge_phase_rad) / cosine
        for side, edge in enumerate((shadow.low, shadow.high)):
            if edge is not None:
                at = model.LOW_EDGE + 2 * side
                rows[:, at], rows[:, at + 1] = edge, np.log(width)
                rows[:, model.LOW_WEIGHT + side] = 1
                deviations[:, at : at + 2] = 0.22, 0.45
        num_edges = (shadow.low is not None) + (shadow.high is not None)
        rows[:, model.CONSTANT] = 0 if shadow.is_bar else 1 - num_edges
        # Near receivers are few but strong, so their tiles count for more than their area.
        chances = area * np.sqrt(1 / distance)
        cells = np.column_stack([column, place]).astype(np.int16)
        return rows, cells, shadow.chance * chances / chances.sum(), deviations


@kernel
def rank(
    table: Ints, probes: Ints, values: Floats, weights: Floats, log_chances: Floats, power: float
) -> tuple[Floats, float]:
    """Each atom's log posterior, and the highest, from a weighted line through its amplitudes.

    The line's slope is the unknown level and its intercept the noise floor. `weights` sum to one,
    `values` have zero mean and unit variance under them, and there is a multiple of four of each.
    """
    scores = np.empty(len(log_chances), np.float32)
    sums = np.empty((3, _BLOCK), np.float32)
    total, squares, products = sums[0], sums[1], sums[2]
    bits = total.view(np.int32)
    f = np.float32
    for start in range(0, len(scores), _BLOCK):
        stop = min(start + _BLOCK, len(scores))
        for i in range(_BLOCK):
            total[i] = squares[i] = products[i] = 0
        for k in range(0, len(probes), 4):
            a, b = table[probes[k], start:stop], table[probes[k + 1], start:stop]
            c, d = table[probes[k + 2], start:stop], table[probes[k + 3], start:stop]
            wa, wb, wc, wd = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
            va, vb, vc, vd = values[k], values[k + 1], values[k + 2], values[k + 3]
            for i in range(stop - start):
                ta, tb, tc, td = wa * f(a[i]), wb * f(b[i]), wc * f(c[i]), wd * f(d[i])
                total[i] += ta + tb + tc + td
                squares[i] += ta * f(a[i]) + tb * f(b[i]) + tc * f(c[i]) + td * f(d[i])
                products[i] += ta * va + tb * vb + tc * vc + td * vd
        for i in range(stop - start):
            spread = max(squares[i] - total[i] * total[i], f(0.1))
            total[i] = max(f(1) - max(products[i], f(0)) ** 2 / spread, f(0.02))
        block, chances = scores[start:stop], log_chances[start:stop]
        for i in range(stop - start):
            # A float's bits are nearly its logarithm; a parabola mends the rest to 0.005.
            fraction = f(bits[i] & 0x7FFFFF) * f(2.0**-23)
            log2 = f(bits[i]) * f(2.0**-23) - f(127) + f(0.346) * fraction * (f(1) - fraction)
            block[i] = chances[i] - f(power * 0.6931) * log2
    highest = f(-1e30)
    for i in range(len(scores)):
        highest = max(highest, scores[i])
    return scores, float(highest)


@kernel
def spread_out(order: Ints, kinds: Ints, cells: Ints, count: int) -> tuple[Ints, Ints]:
    """The first `count` of `order` with no earlier one on a tile next door; and those covered."""
    picked, covered = np.empty(count, np.int64), np.zeros(len(order), np.int64)
    found = 0
    for place in range(len(order)):
        atom = order[place]
        for other in picked[:found]:
            near = abs(cells[atom, 0] - cells[other, 0]) <= 2
            near &= abs(cells[atom, 1] - cells[other, 1]) <= 2
            covered[place] |= near and kinds[atom] == kinds[other]
        if not covered[place] and found < count:
            picked[found], covered[place] = atom, 1
            found += 1
    return picked[:found], covered
