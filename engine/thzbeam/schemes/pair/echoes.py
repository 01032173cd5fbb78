"""The chance that the path found is an echo, and that the probes missed a stronger one."""

from math import exp

import numpy as np

from thzbeam.arrays import Floats
from thzbeam.compiled import kernel
from thzbeam.schemes.pair.belief import COSINE, LEVEL, SCATTER, amplitudes

F = np.float32

_NUM_PLACES = 128
_STRONGER = 10.0
_STRENGTH_DOUBT = 0.05
_PRIOR_ODDS = 0.3


def chance_of_echo(
    cell: Floats, beams: Floats, reports: Floats, noise: float, prior_cosines: Floats
) -> float:
    """Weighs the path in `cell` alone against it and one 10 dB stronger, anywhere in the prior."""
    tx, rx = (
        amplitudes(
            np.ascontiguousarray(beams[:, side]),
            np.append(cell[COSINE + side], prior_cosines[side, :_NUM_PLACES]),
        )
        for side in range(2)
    )
    floor = F(noise + cell[SCATTER] * cell[LEVEL] ** 2)
    odds = _PRIOR_ODDS * _likelihood_ratio((cell[LEVEL] * tx * rx) ** 2, reports, floor)
    return odds / (1 + odds)


@kernel
def _likelihood_ratio(powers: Floats, reports: Floats, floor: F) -> float:
    """`powers` `(reports, 1 + places)` is what the path gives where it is, then in each place."""
    misses, spreads = np.zeros(powers.shape[1], F), np.ones(powers.shape[1])
    for k in range(len(reports)):
        found, heard = powers[k, 0], reports[k, 0]
        alone = reports[k, 1] + F(0.5) * floor
        miss_alone = (heard - np.sqrt(found + F(0.7) * floor)) ** 2 / alone
        for place in range(1, powers.shape[1]):
            other = F(_STRONGER) * powers[k, place]
            # The two paths add with an unknown phase.
            variance = alone + F(0.5) * min(found, other) + F(_STRENGTH_DOUBT) * other
            miss = (heard - np.sqrt(found + other + F(0.7) * floor)) ** 2 / variance
            # One wild report must not count for a path that explains it by chance.
            misses[place] += max(miss - miss_alone, F(-6))
            spreads[place] *= alone / variance
    total = 0.0
    for place in range(1, powers.shape[1]):
        total += exp(min(-0.5 * misses[place], 50.0)) * np.sqrt(spreads[place])
    return float(total / (powers.shape[1] - 1))
