"""The posterior over both ends' directions, on cells that split where the mass is.

A cell is a rectangle of the two cosines under one guess at the scatter: the power, relative to
the path's, that reaches the receiver whatever the beams (echoes, or noise that nobody stated).
The level is integrated out in each cell, and a cell's own extent counts as one more error.
Everything is float32, in loops over cells that the compiler can vectorise.
"""

import numpy as np

from thzbeam.arrays import Floats
from thzbeam.compiled import kernel

F = np.float32

# The rows of a table of cells. A pair of rows is the transmitter's, then the receiver's.
COSINE, WIDTH, BLUR = 0, 2, 4
SCATTER, LEVEL, LEVEL_VARIANCE, LOG_PRIOR, LOG_MASS = 6, 7, 8, 9, 10
_NUM_ROWS = 11

MAX_STRAY = 0.02
"""Each array's unknown flaws are taken to stray as much power as the scatter, up to this."""

_NUM_ROOTS = 16
_SPARE_WAVES = 1
_SPLITS_PER_WAVE = 44
_CHUNK = 64
_GONE = -1e30
NEGLIGIBLE = 14.0
_SHARP = 0.6
_LOPSIDED = 4.0
_TAIL = 8.0
_LEAST_SNR = 0.6


@kernel
def _sine(x: F) -> F:
    """`|sin(pi x)|` to 1e-5."""
    x = abs(x - np.rint(x))
    square = x * x
    tail = F(2.541899) - F(0.554636) * square
    return F(x * (F(3.141582) + square * (F(-5.167143) + square * tail)))


@kernel
def _log(x: F) -> F:
    """The natural logarithm to 0.004, from the float's own exponent and mantissa."""
    octaves = F(F(x).view(np.int32)) * F(2.0**-23) - F(127)
    part = octaves - np.floor(octaves)
    return F(F(0.693147) * (octaves + F(0.3466) * part * (F(1) - part)))


@kernel
def _pattern(elements: F, offset: F, width: F) -> tuple[F, F]:
    """The mean and spread of a beam's amplitude, its peak being 1, over a cell beside its aim."""
    half = abs(F(0.5) * offset - np.rint(F(0.5) * offset)) + F(1e-9)
    below = elements * _sine(half)
    centre = _sine(elements * half) / below
    envelope = F(1) / max(F(1), below - F(np.pi / 4) * elements * width)
    lobes = F(0.5) * np.sqrt(elements * elements - F(1)) * width
    slope = min(F(np.pi) * envelope, F(1.4), F(3.3) * (elements * half + F(0.25) * lobes))
    smeared = min(F(0.7) * lobes * lobes, F(1))
    spread = min(F(0.29) * slope * lobes, F(0.35) * envelope)
    return centre + smeared * (F(0.6) * envelope - centre), spread


@kernel
def amplitudes(beams: Floats, cosines: Floats) -> Floats:
    """The amplitude `(beams, cosines)` of rows of (elements, cosine, peak) toward each cosine."""
    result = np.empty((len(beams), len(cosines)), F)
    for b in range(len(beams)):
        elements, aim, peak = beams[b, 0], beams[b, 1], beams[b, 2]
        for i in range(len(cosines)):
            result[b, i] = peak * _pattern(elements, cosines[i] - aim, F(0))[0]
    return result


@kernel
def _weigh(cells: Floats, beams: Floats, reports: Floats, noise: F, shapes: Floats) -> None:
    """Fit the level of a chunk of cells, then fill in their mass and how much each end blurs."""
    sums = np.zeros((5, _CHUNK), F)
    for k in range(len(reports)):
        for side in range(2):
            elements, aim, peak = beams[k, side, 0], beams[k, side, 1], beams[k, side, 2]
            cosine, width = cells[COSINE + side], cells[WIDTH + side]
            mean_of, variance_of = shapes[k, side], shapes[k, 2 + side]
            for i in range(_CHUNK):
                mean, spread = _pattern(elements, cosine[i] - aim, width[i])
                mean_of[i], variance_of[i] = (peak * mean) ** 2, (peak * spread) ** 2
        tx_stray, rx_stray = beams[k, 0, 3], beams[k, 1, 3]
        own, signal, shape = reports[k, 1], reports[k, 2], shapes[k]
        for i in range(_CHUNK):
            tx, rx, scatter = shape[0, i], shape[1, i], cells[SCATTER, i]
            stray = min(scatter, F(MAX_STRAY))
            diffuse = scatter + (stray + tx_stray) * rx + (stray + rx_stray) * tx
            tx_blur, rx_blur = shape[2, i] * (rx + shape[3, i]), shape[3, i] * tx
            shape[0, i], shape[1, i], shape[2, i], shape[3, i] = tx * rx, diffuse, tx_blur, rx_blur
        for i in range(_CHUNK):
            error = F(0.5) * shape[1, i] + shape[2, i] + shape[3, i]
            weight = F(1) / (own + F(0.5) * noise + cells[LEVEL, i] ** 2 * error)
            gain = shape[0, i] + F(0.7) * shape[1, i]
            sums[0, i] += weight * np.sqrt(gain) * signal
            sums[1, i] += weight * gain
    for i in range(_CHUNK):
        variance = F(1) / sums[1, i]
        power = (sums[0, i] * variance) ** 2 + F(0.1) * variance
        cells[LEVEL, i], cells[LEVEL_VARIANCE, i] = np.sqrt(power), variance
        # The level's prior is uniform in dB, and fades out below the least workable SNR.
        share = variance / (power + variance)
        sums[2, i] = F(0.5) * _log(share) + _log(power / (power + F(_LEAST_SNR) * noise))
    for k in range(len(reports)):
        heard, own, shape = reports[k, 0], reports[k, 1], shapes[k]
        for i in range(_CHUNK):
            power = cells[LEVEL, i] ** 2
            diffuse = noise + power * shape[1, i]
            total = power * shape[0, i] + diffuse
            # The two moments of a Rician amplitude, under Student's tails.
            rician = diffuse * (F(0.5) - F(0.285) * diffuse / total)
            variance = rician + own + power * (shape[2, i] + shape[3, i])
            miss = (heard - np.sqrt(total - rician)) ** 2 / (F(_TAIL) * variance)
            sums[2, i] -= F(0.5) * _log(variance) + F(0.5 * _TAIL + 0.5) * _log(F(1) + miss)
            blur = power / (rician + own)
            sums[3, i] += blur * shape[2, i]
            sums[4, i] += blur * shape[3, i]
    for i in range(_CHUNK):
        cells[LOG_MASS, i] = cells[LOG_PRIOR, i] + sums[2, i]
        cells[BLUR, i], cells[BLUR + 1, i] = sums[3, i], sums[4, i]


@kernel
def _log_share(cumulative: Floats, cosine: F, width: F) -> F:
    """The prior mass of a cell's side, from a cumulative table over [-1, 1]."""
    scale = 0.5 * (len(cumulative) - 1)
    first = int((cosine + 1 - 0.5 * width) * scale + 0.5)
    return _log(F(cumulative[first + int(width * scale + 0.5)] - cumulative[first]))


@kernel
def _hides_aim(table: Floats, n: int, beam: Floats) -> bool:
    """Whether a cell holds the aim of a beam pair, and is too coarse to show its main lobe.

    Such a cell is split whatever its mass: a path right on a sweep's beam is in all others' nulls.
    """
    coarse = False
    for side in range(2):
        width = table[n, WIDTH + side]
        if abs(table[n, COSINE + side] - beam[side, 1]) > 0.5 * width:
            return False
        coarse |= width * beam[side, 0] > 0.25
    return coarse


@kernel
def _threshold(priority: Floats, count: int) -> F:
    """A priority that about `_SPLITS_PER_WAVE` cells exceed, or fewer if the rest are far off."""
    high = F(_GONE)
    for i in range(count):
        high = max(high, priority[i])
    low, high = high - F(40), high
    for _ in range(9):
        middle, above = F(0.5) * (low + high), 0
        for i in range(count):
            above += priority[i] > middle
        low, high = (middle, high) if above > _SPLITS_PER_WAVE else (low, middle)
    return low


@kernel
def infer(
    beams: Floats, reports: Floats, noise: F, scatters: Floats, priors: Floats, level: F
) -> Floats:
    """The posterior's cells `(cells, rows)`; see `Evidence` for the arguments.

    `scatters` has rows of (scatter, log prior), `priors` each end's cumulative prior on a grid
    of a power of two, and `level` is a first guess at the path's amplitude.
    """
    num_roots = len(scatters) * _NUM_ROOTS**2
    num_waves = int(np.log2(priors.shape[1] / _NUM_ROOTS)) + _SPARE_WAVES
    # Ties and forced cells let a wave split more than its share.
    table = np.empty((num_roots + num_waves * 8 * _SPLITS_PER_WAVE, _NUM_ROWS), F)
    priority, forced = np.empty(len(table), F), np.zeros(len(table), np.bool_)
    strongest = beams[np.argmax(reports[:, 0])]
    chunk, shapes = np.empty((_NUM_ROWS, _CHUNK), F), np.empty((len(reports), 4, _CHUNK), F)
    finest = F(2 / (priors.shape[1] - 1))
    for n in range(num_roots):
        guess, place = divmod(n, _NUM_ROOTS**2)
        table[n, SCATTER], table[n, LEVEL] = scatters[guess, 0], level
        table[n, LOG_PRIOR] = scatters[guess, 1]
        for side in range(2):
            step = place % _NUM_ROOTS if side else place // _NUM_ROOTS
            table[n, COSINE + side] = (2 * step + 1) / _NUM_ROOTS - 1
            table[n, WIDTH + side] = 2 / _NUM_ROOTS
    done, count = 0, num_roots
    for wave in range(num_waves + 1):
        for start in range(done, count, _CHUNK):
            for i in range(_CHUNK):
                for row in range(_NUM_ROWS):
                    chunk[row, i] = table[min(start + i, count - 1), row]
            _weigh(chunk, beams, reports, noise, shapes)
            for i in range(min(_CHUNK, count - start)):
                n, blur = start + i, F(0)
                for row in range(_NUM_ROWS):
                    table[n, row] = chunk[row, i]
                for side in range(2):
                    width = table[n, WIDTH + side]
                    table[n, LOG_MASS] += _log_share(priors[side], table[n, COSINE + side], width)
                    table[n, BLUR + side] *= width > finest
                    blur += table[n, BLUR + side]
                # A blurred cell may hide more mass than it shows.
                hope = table[n, LOG_MASS] + _log(F(1) + blur)
                priority[n] = hope if blur > _SHARP else _GONE
                forced[n] = blur > _SHARP and _hides_aim(table, n, strongest)
        if wave == num_waves:
            break
        done, heaviest = count, F(_GONE)
        for n in range(done):
            heaviest = max(heaviest, table[n, LOG_MASS])
        least = max(_threshold(priority, done), heaviest - F(NEGLIGIBLE))
        for n in range(done):
            if (priority[n] > least or forced[n]) and count + 4 <= len(table):
                _split(table, n, count, finest)
                table[n, LOG_MASS], priority[n], forced[n] = _GONE, _GONE, False
                count += 4
    return table[:count]


@kernel
def _split(table: Floats, parent: int, first: int, finest: F) -> None:
    """Write four children: the parent in quarters, or in strips if one end blurs far more."""
    num_tx = 2
    for side in range(2):
        lopsided = table[parent, BLUR + side] > _LOPSIDED * table[parent, BLUR + 1 - side]
        if lopsided and table[parent, WIDTH + side] >= 4 * finest:
            num_tx = 1 if side else 4
    for child in range(4):
        for row in range(_NUM_ROWS):
            table[first + child, row] = table[parent, row]
        for side in range(2):
            parts = 4 // num_tx if side else num_tx
            place = child // num_tx if side else child % num_tx
            width = table[parent, WIDTH + side] / parts
            if width < finest:
                table[first + child, LOG_PRIOR] -= np.log(2)  # Twins share their parent's mass.
            else:
                table[first + child, WIDTH + side] = width
                table[first + child, COSINE + side] += (place - 0.5 * (parts - 1)) * width
