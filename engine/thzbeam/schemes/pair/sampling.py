"""Draws from the posterior, and the codeword pairs that they vote for."""

import numpy as np

from thzbeam.arrays import Floats, Ints
from thzbeam.compiled import kernel
from thzbeam.schemes.pair.belief import (
    COSINE,
    LEVEL,
    LEVEL_VARIANCE,
    LOG_MASS,
    NEGLIGIBLE,
    SCATTER,
    WIDTH,
)

NUM_DRAWS = 512

# The rows of a table of draws, after the two cosines.
DRAWN_LEVEL, DRAWN_VARIANCE, DRAWN_SCATTER = 2, 3, 4

_WITHIN = 10**-0.1
_PLASTIC = 1.324717957244746
_STRIDE = 197
_FLAT_PRIOR_WIDTH = 0.01
_LEAST_SPREAD = 0.05


@kernel
def _quantile(prior: Floats, start: float, width: float, part: float) -> float:
    """The cosine below which lies `part` of the prior's mass in a cell's side."""
    scale = 0.5 * (len(prior) - 1)
    low = int((start + 1) * scale + 0.5)
    high = low + int(width * scale + 0.5)
    wanted = prior[low] + part * (prior[high] - prior[low])
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if prior[middle] <= wanted else (low, middle)
    return float((low + (wanted - prior[low]) / (prior[high] - prior[low])) / scale - 1)


@kernel
def draw(cells: Floats, priors: Floats) -> tuple[Floats, float]:
    """Evenly spread, shuffled draws `(5, NUM_DRAWS)`, and the logarithm of the whole mass."""
    heaviest, total = cells[0, LOG_MASS], 0.0
    for n in range(len(cells)):
        heaviest = max(heaviest, cells[n, LOG_MASS])
    running = np.empty(len(cells))
    for n in range(len(cells)):
        if cells[n, LOG_MASS] > heaviest - NEGLIGIBLE:
            total += np.exp(cells[n, LOG_MASS] - heaviest)
        running[n] = total
    draws = np.empty((5, NUM_DRAWS), np.float32)
    n = 0
    for d in range(NUM_DRAWS):
        while running[n] < (d + 0.5) / NUM_DRAWS * total:
            n += 1
        column = d * _STRIDE % NUM_DRAWS
        for side in range(2):
            # Roberts' sequence fills the cell evenly.
            part = 0.5 + d / (_PLASTIC * _PLASTIC if side else _PLASTIC)
            part, width = part - int(part), cells[n, WIDTH + side]
            start = cells[n, COSINE + side] - 0.5 * width
            if width < _FLAT_PRIOR_WIDTH:
                draws[side, column] = start + part * width
            else:
                draws[side, column] = _quantile(priors[side], start, width, part)
        draws[DRAWN_LEVEL, column] = cells[n, LEVEL]
        draws[DRAWN_VARIANCE, column] = cells[n, LEVEL_VARIANCE]
        draws[DRAWN_SCATTER, column] = cells[n, SCATTER]
    return draws, heaviest + np.log(total)


@kernel
def _lobe(offset: float) -> float:
    """A narrow beam's gain, up to one codeword from its aim, its peak being 1."""
    square = offset * offset
    return ((1 - square) * (1 - square * (0.6449 - 0.1668 * square + 0.022 * square**2))) ** 2


@kernel
def _locate(draws: Floats, num_tx: int, num_rx: int) -> tuple[Floats, Ints, Floats]:
    """Each draw's place among the codewords, its nearest pair, and the gain 1 dB below that's."""
    size = draws.shape[1]
    place, nearest, needed = np.empty((2, size)), np.empty((2, size), np.int64), np.empty(size)
    for d in range(size):
        needed[d] = _WITHIN
        for side in range(2):
            count = num_rx if side else num_tx
            place[side, d] = (draws[side, d] + 1) * 0.5 * count - 0.5
            nearest[side, d] = min(int(place[side, d] + 0.5), count - 1)
            needed[d] *= _lobe(place[side, d] - nearest[side, d])
    return place, nearest, needed


@kernel
def _gain(tx_offset: float, rx_offset: float, num_tx: int, num_rx: int) -> float:
    """A pair's gain on a path that lies some codewords from it. Codewords wrap round."""
    tx, rx = abs(tx_offset), abs(rx_offset)
    return _lobe(min(tx, num_tx - tx, 1.0)) * _lobe(min(rx, num_rx - rx, 1.0))


@kernel
def first_served(pairs: Ints, draws: Floats, num_tx: int, num_rx: int) -> Ints:
    """For each draw, the first of `pairs` that is within 1 dB of its best; else their number."""
    place, _, needed = _locate(draws, num_tx, num_rx)
    first = np.zeros(len(needed), np.int64)
    for d in range(len(needed)):
        for pair in pairs:
            if _gain(place[0, d] - pair[0], place[1, d] - pair[1], num_tx, num_rx) >= needed[d]:
                break
            first[d] += 1
    return first


@kernel
def rank(draws: Floats, num_tx: int, num_rx: int, top: int) -> tuple[Ints, Floats]:
    """Up to `top` codeword pairs `(pairs, 2)`, with `(pairs, 2)` of their chance and power.

    A draw counts for the first pair that is within 1 dB of its own best.
    """
    place, nearest, needed = _locate(draws, num_tx, num_rx)
    slots, votes = np.full(4 * NUM_DRAWS, -1), np.zeros(NUM_DRAWS, np.int64)
    for d in range(NUM_DRAWS):
        # Each pair's votes go to its first voter, found by open addressing.
        slot = (nearest[0, d] * 1237 + nearest[1, d] * 71) % len(slots)
        while slots[slot] >= 0 and (
            nearest[0, slots[slot]] != nearest[0, d] or nearest[1, slots[slot]] != nearest[1, d]
        ):
            slot = (slot + 1) % len(slots)
        if slots[slot] < 0:
            slots[slot] = d
        votes[slots[slot]] += 1
    pairs, scores = np.empty((top, 2), np.int64), np.zeros((top, 2))
    found = 0
    for _ in range(top):
        leader = np.argmax(votes)
        if votes[leader] == 0:
            break
        votes[leader], served, power = 0, 0, 0.0
        for d in range(NUM_DRAWS):
            tx, rx = place[0, d] - nearest[0, leader], place[1, d] - nearest[1, leader]
            gain = _gain(tx, rx, num_tx, num_rx)
            if gain >= needed[d]:
                needed[d], served = 2.0, served + 1
                power += gain * draws[DRAWN_LEVEL, d] ** 2
        if served:
            pairs[found, 0], pairs[found, 1] = nearest[0, leader], nearest[1, leader]
            scores[found, 0], scores[found, 1] = served / NUM_DRAWS, power / served
            found += 1
    return pairs[:found], scores[:found]


@kernel
def unrelated_log_mass(reports: Floats) -> float:
    """The mass, on the cells' scale, of powers that scatter in dB whatever the beams."""
    num_heard, total, squares, log_mass = 0, 0.0, 0.0, 0.0
    for k in range(len(reports)):
        if reports[k, 0] > 0:
            nepers = np.log(np.float64(reports[k, 0]))
            num_heard, total, squares = num_heard + 1, total + nepers, squares + nepers**2
        else:
            log_mass -= 0.5 * np.log(reports[k, 1])
    for count in (num_heard, len(reports) - num_heard):
        log_mass += count * np.log(max(count, 1) / len(reports))
    count = max(num_heard, 1)
    variance = max(squares / count - (total / count) ** 2, 0.0) + _LEAST_SPREAD**2
    return float(log_mass - total - 0.5 * (num_heard - 1) * (np.log(variance) + 1) - np.log(count))
