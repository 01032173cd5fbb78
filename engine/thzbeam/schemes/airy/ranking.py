"""Every atom scored against the measured amplitudes, and the choice of those to fit."""

import numpy as np

from thzbeam.arrays import Floats, Ints
from thzbeam.compiled import kernel
from thzbeam.schemes.airy.reports import Readings

# An atom stands for a whole tile, so its error grows with a probe's power and outweighs the noise.
_TILE_ERROR = 0.12
_LEAST_SPILL = 0.04
_WORTH_PER_PROBE = 0.4
_LOUD = 4.0
_LEAST_REACH = 0.45
_DARK = 16
_BLOCK = 512
_SKIPPED = -1e30
_LEADERS = 32


def block_peaks(table: Ints) -> Ints:
    """`(probes, blocks)`: the highest entry in each run of neighbouring atoms."""
    return np.maximum.reduceat(table, np.arange(0, table.shape[1], _BLOCK), axis=1)


def rank_atoms(readings: Readings, table: Ints, peaks: Ints, log_chances: Floats) -> Floats:
    """Each atom's log posterior."""
    values, count = readings.values, len(readings.values)
    # Beside a lone strong probe, a tile's error spills into the dark ones.
    spill = max(float(values @ values) / count, _LEAST_SPILL)
    weights = 1 / (readings.noise + _TILE_ERROR * (readings.amplitudes**2 + spill))
    weights /= weights.sum()
    centred = values - weights @ values
    centred /= np.sqrt(weights @ centred**2 + 1e-12)
    probes = readings.sweep.probes
    # A block of atoms that leaves the loud probes dark is not worth scoring.
    seen = peaks[probes]
    reach = np.maximum(values**2 - _LOUD * readings.noise, 0) @ seen
    seen[:, reach < _LEAST_REACH * reach.max()] = 0
    power = _WORTH_PER_PROBE * max(count - 2, 0)
    if seen.max() <= _DARK:
        return log_chances
    return _rank(table, probes, seen, np.array([centred, weights], np.float32), log_chances, power)


@kernel
def _rank(
    table: Ints, probes: Ints, peaks: Ints, columns: Floats, log_chances: Floats, power: float
) -> Floats:
    """Each atom's log posterior, from a weighted line through its amplitudes.

    The line's slope is the unknown level and its intercept the noise floor. `columns` holds the
    values, of zero mean and unit variance, and their weights, which sum to one.
    """
    scores = np.empty(len(log_chances), np.float32)
    sums = np.empty((3, _BLOCK), np.float32)
    total, squares, products = sums[0], sums[1], sums[2]
    bits = total.view(np.int32)
    f = np.float32
    rows = np.zeros(len(probes) + 3, np.int64)
    values, weights = np.zeros(len(rows), f), np.zeros(len(rows), f)
    for start in range(0, len(scores), _BLOCK):
        stop = min(start + _BLOCK, len(scores))
        block, chances = scores[start:stop], log_chances[start:stop]
        count = 0
        for k in range(len(probes)):
            if peaks[k, start // _BLOCK] > _DARK:
                rows[count], values[count], weights[count] = probes[k], columns[0, k], columns[1, k]
                count += 1
        if not count:
            for i in range(stop - start):
                block[i] = _SKIPPED
            continue
        # Four probes a pass, so the last pass is filled up with weightless ones.
        weights[count] = weights[count + 1] = weights[count + 2] = 0
        for i in range(_BLOCK):
            total[i] = squares[i] = products[i] = 0
        for k in range(0, count, 4):
            a, b = table[rows[k], start:stop], table[rows[k + 1], start:stop]
            c, d = table[rows[k + 2], start:stop], table[rows[k + 3], start:stop]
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
        for i in range(stop - start):
            # A float's bits are nearly its logarithm; a parabola mends the rest to 0.005.
            fraction = f(bits[i] & 0x7FFFFF) * f(2.0**-23)
            log2 = f(bits[i]) * f(2.0**-23) - f(127) + f(0.346) * fraction * (f(1) - fraction)
            block[i] = chances[i] - f(power * 0.6931) * log2
    return scores


@kernel
def pick_seeds(
    scores: Floats, atoms: Ints, starts: Ints, cells: Ints, count: int, crowding: float
) -> Ints:
    """High-scoring ones of the rising `atoms`, none next to another.

    Each one taken of a kind costs the next of that kind `crowding`, so that many kinds are tried.
    """
    num_kinds = len(starts) - 1
    leaders = np.zeros((num_kinds, _LEADERS), np.int64)
    values = np.full((num_kinds, _LEADERS), np.float32(-1e30))
    at = 0
    for kind in range(num_kinds):
        floor = values[kind, -1]
        while at < len(atoms) and atoms[at] < starts[kind + 1]:
            atom, at = atoms[at], at + 1
            score = scores[atom]
            if score > floor:
                place = _LEADERS - 1
                while place > 0 and values[kind, place - 1] < score:
                    leaders[kind, place] = leaders[kind, place - 1]
                    values[kind, place] = values[kind, place - 1]
                    place -= 1
                leaders[kind, place], values[kind, place] = atom, score
                floor = values[kind, -1]
    seeds, taken = np.empty(count, np.int64), np.zeros(num_kinds)
    heads = np.zeros(num_kinds, np.int64)
    for found in range(count):
        most, best_kind, atom = -1e29, -1, 0
        for kind in range(num_kinds):
            while heads[kind] < _LEADERS - 1 and values[kind, heads[kind]] < -1e29:
                heads[kind] += 1
            value = values[kind, heads[kind]] - crowding * taken[kind]
            if value > most:
                most, best_kind, atom = value, kind, leaders[kind, heads[kind]]
        if best_kind < 0:
            return seeds[:found]
        seeds[found] = atom
        taken[best_kind] += 1
        for place in range(_LEADERS):
            other = leaders[best_kind, place]
            if (
                max(abs(cells[atom, 0] - cells[other, 0]), abs(cells[atom, 1] - cells[other, 1]))
                < 2
            ):
                values[best_kind, place] = -1e30
    return seeds
