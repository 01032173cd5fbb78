"""What every beam-pair method concludes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from thzbeam.arrays import Floats
from thzbeam.schemes.pair.evidence import Probe
from thzbeam.schemes.pair.sampling import first_served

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
        pairs = np.array([pair[:2] for pair in self.ranked])
        first = first_served(pairs, np.ascontiguousarray(cosines, np.float32), *sizes)
        shares = MOST_CONFIDENCE * np.bincount(first, chances, len(pairs) + 1)[:-1]
        rows = zip(self.ranked, shares.tolist(), strict=True)
        return replace(self, ranked=[Ranked(tx, rx, share) for (tx, rx, _), share in rows])
