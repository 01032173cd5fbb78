"""Which pairs of directions the probes so far cannot tell from the true one."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap

from thzbeam.physics.hierarchy import codeword_cosine
from thzbeam.physics.pairs import Pairs
from thzbeam.physics.radio import Link
from thzbeam_client.emulation.fields import pattern_db
from thzbeam_client.view.images import inline_image, palette

_SIDE = 256
_MAX_PROBES = 128
_MOST_SNR_DB = 30.0
"""Deeper nulls than this would be narrower than a pixel."""
_RANGE_DB = (0.0, 6.0)
_COLOURS = LinearSegmentedColormap.from_list("", ["#8FB8FF", "#3558B8", "#1C2850", "#141925"])

SCALE = {"palette": palette(_COLOURS), "range_db": _RANGE_DB}


class Likeness:
    """The rms difference, less its mean, between a place's noise-free reports and the link's."""

    def __init__(self, link: Link, snr_db: float | None) -> None:
        snr_db = _MOST_SNR_DB if snr_db is None else min(snr_db, _MOST_SNR_DB)
        self._link, self._floor = link, link.snr_reference / 10 ** (snr_db / 10)
        self._sums = np.zeros((2, _SIDE, _SIDE))
        self._num_probes = 0

    def after(self, probes: Pairs) -> str | None:
        """The map over both ends' cosines with one more round counted; none for a long sweep."""
        self._num_probes += len(probes)
        if self._num_probes > _MAX_PROBES:
            return None
        toward = codeword_cosine(_SIDE, np.arange(_SIDE))
        for row, true_gain in enumerate(self._link.gains(probes)):
            tx_db, rx_db = (
                pattern_db(end, probes.elements[row, side], probes.cosines[row, side], toward)
                for side, end in enumerate((probes.ends.tx, probes.ends.rx))
            )
            gains = np.outer(10 ** (tx_db / 10), 10 ** (rx_db / 10))
            difference_db = 10 * np.log10((gains + self._floor) / (true_gain + self._floor))
            self._sums += difference_db, difference_db**2
        mean, mean_square = self._sums / self._num_probes
        return inline_image(np.sqrt(np.abs(mean_square - mean**2)), _RANGE_DB, _COLOURS)
