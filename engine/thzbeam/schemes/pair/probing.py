"""The next probes: those that best tell apart draws of the posterior that lie far apart.

Draws are coupled at random. Each couple is weighted by the bits that separate its two
directions, and a probe leaves it the share by which their two predicted reports overlap. The
probes that leave the least weight are found by turns, one end at a time.
"""

import numpy as np

from thzbeam.arrays import Floats, Ints
from thzbeam.compiled import kernel
from thzbeam.schemes.pair.belief import MAX_STRAY
from thzbeam.schemes.pair.sampling import DRAWN_LEVEL, DRAWN_SCATTER, DRAWN_VARIANCE, NUM_DRAWS

F = np.float32

_NUM_KEPT = 96
_NUM_PARTNERS = 6
_NUM_BEAMS = 36
_NUM_TURNS = 3
_RIVALS = 0.5
_LEAST_SPAN = 0.25
_MOST_SPAN = 3.0
_REACH = 1.6
_OVERLAP = 8.0
_SCATTER_FLOOR = 0.003


@kernel
def _apart(first: float, second: float) -> float:
    """The distance between two cosines, which repeat every 2."""
    return min(abs(first - second), 2 - abs(first - second))


@kernel
def keep(draws: Floats, best: Ints, sizes: Ints) -> Floats:
    """The draws to plan on, followed by the first few again. Rivals of the `best` pair get at
    least half the places, since they are all that is left to learn about."""
    order = np.empty(NUM_DRAWS, np.int64)
    num_rivals, last = 0, NUM_DRAWS
    for d in range(NUM_DRAWS):
        tx, rx = int((draws[0, d] + 1) * 0.5 * sizes[0]), int((draws[1, d] + 1) * 0.5 * sizes[1])
        if tx == best[0] and rx == best[1]:
            last -= 1
            order[last] = d
        else:
            order[num_rivals] = d
            num_rivals += 1
    share = max(num_rivals / NUM_DRAWS, _RIVALS) if num_rivals else 0.0
    kept = np.empty((len(draws), _NUM_KEPT + _NUM_PARTNERS), F)
    rivals = 0
    for i in range(_NUM_KEPT):
        if rivals < share * (i + 1):
            d = order[rivals % num_rivals]
            rivals += 1
        else:
            d = order[num_rivals + (i - rivals) % (NUM_DRAWS - num_rivals)]
        for row in range(len(draws)):
            kept[row, i] = draws[row, d]
            if i < _NUM_PARTNERS:
                kept[row, _NUM_KEPT + i] = draws[row, d]
    return kept


@kernel
def propose(cosines: Floats, peaks: Floats, tree_only: bool) -> Floats:
    """Beams for one end, as rows of (elements, cosine, peak), sized to the gaps between draws.

    `peaks[m]` is the peak amplitude of a beam of `m` elements.
    """
    size = len(peaks) - 1
    beams = np.empty((_NUM_BEAMS, 3), F)
    for b in range(_NUM_BEAMS):
        here = cosines[2 * b]
        gap = max(_apart(here, cosines[2 * b + 1]), _apart(here, cosines[2 * b + 2]))
        span = _LEAST_SPAN * (_MOST_SPAN / _LEAST_SPAN) ** (b * 0.754877666 % 1)
        # However close the draws, some beams stay wide enough to have a slope across them.
        most = size if b % 4 else size / (1 + b % 3 + b % 5)
        elements = max(min(span * 2 / (gap + 1e-6), most), 1)
        if tree_only:
            elements = min(2 ** np.rint(np.log2(elements)), size) if elements < size else size
        elements = np.rint(elements)
        aim = (here + _REACH * (2 * (b * 0.569840291 % 1) - 1) / elements + 1) % 2
        if tree_only or elements == 1:
            aim = (2 * min(np.floor(aim * elements / 2), elements - 1) + 1) / elements
        beams[b, 0], beams[b, 1], beams[b, 2] = elements, aim - 1, peaks[int(elements)]
    return beams


@kernel
def _overlaps(kept: Floats, tx: Floats, rx: Floats, errors: Floats, work: Floats) -> None:
    """Fill `work[2:]` with how far each couple's reports overlap, under two ends' amplitudes."""
    noise, rounding, known_stray = errors[0], errors[1], errors[2]
    mean, variance = work[0], work[1]
    for i in range(len(tx)):
        power, gain = kept[DRAWN_LEVEL, i] ** 2, (tx[i] * rx[i]) ** 2
        scatter = max(kept[DRAWN_SCATTER, i], F(_SCATTER_FLOOR))
        stray = (min(scatter, F(MAX_STRAY)) + known_stray) * (tx[i] ** 2 + rx[i] ** 2)
        diffuse = noise + power * (scatter + stray)
        mean[i] = np.sqrt(power * gain + F(0.7) * diffuse)
        doubt = rounding * power + kept[DRAWN_VARIANCE, i]
        variance[i] = F(_OVERLAP) * (F(0.45) * diffuse + gain * doubt)
    for partner in range(_NUM_PARTNERS):
        other_mean, other_variance = mean[partner + 1 :], variance[partner + 1 :]
        overlap = work[2 + partner]
        for i in range(_NUM_KEPT):
            width = variance[i] + other_variance[i]
            overlap[i] = (width / (width + (mean[i] - other_mean[i]) ** 2)) ** 2


@kernel
def _weights(kept: Floats, sizes: Ints) -> Floats:
    """What it costs to confuse each couple `(partners, kept)`."""
    weights = np.empty((_NUM_PARTNERS, _NUM_KEPT), F)
    for partner in range(_NUM_PARTNERS):
        for i in range(_NUM_KEPT):
            product, differ = 1.0, False
            for side in range(2):
                here, there, half = kept[side, i], kept[side, i + partner + 1], 0.5 * sizes[side]
                product *= 1 + half * _apart(here, there)
                differ |= int((here + 1) * half) != int((there + 1) * half)
            weights[partner, i] = np.log(product) * differ
    return weights


@kernel
def choose(
    kept: Floats, gains: Floats, errors: Floats, sizes: Ints, barred: Floats, count: int
) -> Ints:
    """`count` probes, as rows of each end's proposed beam.

    `gains` holds the proposals' amplitudes `(2, beams, kept)`, `errors` the noise power, the
    relative variance of a report and the arrays' stray power, and `barred` `(beams, beams)` is
    1 for a pair that must not be asked for and otherwise 0.
    """
    weights = _weights(kept, sizes)
    work = np.empty((2 + _NUM_PARTNERS, kept.shape[1]), F)
    chosen, steady = np.zeros((count, 2), np.int64), np.zeros(2, np.int64)
    for side in range(2):
        most = F(0)
        for b in range(_NUM_BEAMS):
            total = F(0)
            for i in range(_NUM_KEPT):
                total += np.sqrt(gains[side, b, i])
            if total > most:
                steady[side], most = b, total
    for probe in range(count):
        least = np.inf
        for first_side in range(2):
            tx, rx, left = steady[0], steady[1], np.inf
            for turn in range(_NUM_TURNS):
                held_tx, held_rx = tx, rx
                for b in range(_NUM_BEAMS):
                    t, r = (held_tx, b) if (first_side + turn) % 2 else (b, held_rx)
                    _overlaps(kept, gains[0, t], gains[1, r], errors, work)
                    total = F(1e6) * barred[t, r]
                    for partner in range(_NUM_PARTNERS):
                        for i in range(_NUM_KEPT):
                            total += weights[partner, i] * work[2 + partner, i]
                    if total < left:
                        tx, rx, left = t, r, total
                if turn and tx == held_tx and rx == held_rx:
                    break
            if left < least:
                chosen[probe, 0], chosen[probe, 1], least = tx, rx, left
        tx, rx = chosen[probe, 0], chosen[probe, 1]
        barred[tx, rx] = 1
        _overlaps(kept, gains[0, tx], gains[1, rx], errors, work)
        for partner in range(_NUM_PARTNERS):
            for i in range(_NUM_KEPT):
                weights[partner, i] *= work[2 + partner, i]
    return chosen


@kernel
def repeats(tx: Floats, rx: Floats, measured: Floats) -> Floats:
    """1 for each pair of proposals `(tx, rx)` that is a row of `measured`, and otherwise 0.

    Asking again would only repeat a report's rounding.
    """
    barred = np.zeros((len(tx), len(rx)), F)
    for k in range(len(measured)):
        for t in range(len(tx)):
            if tx[t, 0] == measured[k, 0] and abs(tx[t, 1] - measured[k, 1]) < 1e-5:
                for r in range(len(rx)):
                    if rx[r, 0] == measured[k, 2] and abs(rx[r, 1] - measured[k, 3]) < 1e-5:
                        barred[t, r] = 1
    return barred
