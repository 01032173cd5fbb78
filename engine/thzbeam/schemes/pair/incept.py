"""Incept-ResNet, the UM-MIMO paper's network, served from ONNX."""

import numpy as np

from thzbeam.arrays import Floats
from thzbeam.messages.pair_settings import PairSettings
from thzbeam.profiles.network import Network
from thzbeam.profiles.store import Profile
from thzbeam.schemes.pair.verdict import Ranked, Verdict

NETWORK_FILE = "incept-resnet.onnx"
OUTPUTS = ("tx_weights", "rx_weights", "power_db")
RANGE_DB = 80.0


def network_input(powers: Floats) -> Floats:
    """Linear first-layer powers `(..., 4)` as dB below their strongest, bounded by `RANGE_DB`."""
    relative = powers / powers.max(axis=-1, keepdims=True)
    return np.asarray(10 * np.log10(np.maximum(relative, 10 ** (-RANGE_DB / 10))), np.float32)


class Incept:
    """Predicts both beams' weights, and snaps each to the nearest codeword."""

    def __init__(self, profile: Profile[PairSettings]) -> None:
        self._network = Network(profile.files[NETWORK_FILE])

    def decide(self, powers: Floats) -> Verdict:
        """The network's pair, of which it gives no chance, from the powers `(ends, 2)`."""
        tx, rx, power_db = self._network(network_input(powers.reshape(1, 4)))
        strongest_db = 10 * np.log10(powers.max())
        return Verdict([Ranked(_snap(tx[0]), _snap(rx[0]), 0.0)], float(power_db[0] + strongest_db))


def _snap(weights: Floats) -> int:
    """The last-layer codeword nearest to weights `(2, elements)`, real parts first."""
    count = weights.shape[1]
    first = np.exp(1j * np.pi * np.arange(count) * (1 / count - 1))
    return int(np.fft.fft((weights[0] + 1j * weights[1]) * first.conj()).real.argmax())
