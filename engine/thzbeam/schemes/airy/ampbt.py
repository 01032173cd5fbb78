"""AMPBT-Net as it is served: a profile's ONNX file, without torch."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thzbeam.arrays import Complexes, Floats, Ints
from thzbeam.errors import ProfileError
from thzbeam.profiles.network import Network
from thzbeam.profiles.store import Profile

FLOAT_FILE = "ampbt.onnx"
INT8_FILE = "ampbt-int8.onnx"
PAPER_TOP = (3, 3, 5)


def features(sweeps: Complexes) -> NDArray[np.float32]:
    """The network's input `(batch, 2, beams)` for complex DFT sweeps `(batch, beams)`.

    Each is divided by its strongest sample, which removes its level and common phase.
    """
    peaks = sweeps[np.arange(len(sweeps)), np.abs(sweeps).argmax(axis=1)]
    relative = sweeps / np.where(peaks == 0, 1, peaks)[:, None]
    return np.stack([relative.real, relative.imag], axis=1, dtype=np.float32)


def top_product(probabilities: Sequence[Floats], counts: Sequence[int] = PAPER_TOP) -> Ints:
    """Flat indices of every mix of each axis's `counts` likeliest values, the likeliest first."""
    pairs = zip(probabilities, counts, strict=False)
    best = [np.argsort(-chances, kind="stable")[:count] for chances, count in pairs]
    joint = reduce(
        np.multiply.outer, (p[rows] for p, rows in zip(probabilities, best, strict=True))
    )
    indices = np.ravel_multi_index(np.ix_(*best), [len(chances) for chances in probabilities])
    return np.ravel(indices)[np.argsort(-joint.ravel(), kind="stable")]


class Ampbt:
    """A profile's network, in int8 if the profile has that."""

    def __init__(self, profile: Profile[Any]) -> None:
        if FLOAT_FILE not in profile.files:
            raise ProfileError(f"profile {profile.name} has no AMPBT-Net; train it with [network]")
        self._network = Network(profile.files.get(INT8_FILE, profile.files[FLOAT_FILE]))

    def probabilities(self, iq: Complexes) -> tuple[Floats, Floats, Floats]:
        """The chance of each angle, distance and curvature being the best codeword's.

        `iq` is one whole DFT sweep, referred to the array's centre, at any scale and phase.
        """
        angles, distances, curvatures = self._network(features(np.asarray(iq, complex)[None]))
        return angles[0], distances[0], curvatures[0]
