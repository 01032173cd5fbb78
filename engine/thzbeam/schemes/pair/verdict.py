"""What every beam-pair method concludes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from thzbeam.arrays import Floats
from thzbeam.schemes.pair.evidence import Probe

MOST_CONFIDENCE = 0.995
"""No model of a radio is good enough to promise more."""


class Ranked(NamedTuple):
    tx_index: int
    rx_index: int
    probability: float
    """The chance that this pair is within 1 dB and that no earlier one is."""


@dataclass(frozen=True)
class Verdict:
    ranked: Sequence[Ranked]
    """Best first; never empty."""
    power_db: float
    """Predicted for the first, against the strongest report."""
    next_probes: Sequence[Probe] = ()

    def judged(self, cosines: Floats, chances: Floats, sizes: Sequence[int]) -> Self:
        """The same pairs, with their chances under directions `(2, n)` of known chances `(n,)`."""
        count = np.array(sizes)[:, None]
        place = (cosines + 1) * count / 2 - 0.5
        needed = 10**-0.1 * np.sinc(place - np.rint(place)).prod(axis=0) ** 2
        ranked, left = [], MOST_CONFIDENCE * chances
        for tx, rx, _ in self.ranked:
            offset = (place - [[tx], [rx]] + count / 2) % count - count / 2
            within = np.sinc(offset).prod(axis=0) ** 2 >= needed
            ranked.append(Ranked(tx, rx, float(left @ within)))
            left = left * ~within
        return replace(self, ranked=ranked)
