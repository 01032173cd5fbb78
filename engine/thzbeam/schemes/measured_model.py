"""A few probes' powers to the beams worth sweeping, as learnt from recorded sweeps.

Networks give the chance that each beam is the best. That weighs a sample of the recorded sweeps,
and the candidates are the beams that together come within 1 dB on most of that weight.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from thzbeam.arrays import Floats, Ints
from thzbeam.compiled import kernel
from thzbeam.messages.base import WITHIN_DB

_NUM_LAYERS = 3
_NUM_JOINT = 6
"""Candidates beyond these add next to nothing together, and are ranked on their own merit."""
_SURE = 1e-3


def amplitudes(power_db: Floats) -> Floats:
    """Each row's amplitudes over its strongest, which removes the offset. NaN stays NaN."""
    return np.asarray(10 ** ((power_db - np.fmax.reduce(power_db, axis=1)[:, None]) / 20), "f4")


def features(amplitude: Floats, unheard_share: float) -> Floats:
    """Three views of each row that no scale changes: linear, logarithmic and above its floor.

    An unheard probe counts as `unheard_share` of the weakest heard one.
    """
    weakest = np.fmin.reduce(amplitude, axis=1)[:, None]
    filled = np.fmax(np.fmax(amplitude, weakest * np.float32(unheard_share)), np.float32(1e-12))
    filled /= filled.max(axis=1, keepdims=True)
    logarithm = np.log(filled + 0.05)
    floor = filled.min(axis=1, keepdims=True)
    contrast = 1.001 - floor
    views = (
        filled / np.sqrt((filled**2).sum(axis=1, keepdims=True)),
        logarithm - logarithm.sum(axis=1, keepdims=True) / filled.shape[1],
        np.sqrt((filled - floor) / contrast + 0.01),
        np.log(contrast),
    )
    return np.concatenate(views, axis=1)


def nearness(loss_db: Floats) -> Floats:
    """A smooth form of "within 1 dB", since another sweep of the same spot reads a little apart."""
    return np.asarray(0.5 - 0.5 * np.tanh((loss_db - WITHIN_DB) / 0.7), np.float32)


def logit(chance: Floats) -> Floats:
    return np.asarray(np.log((chance + _SURE) / (1 + _SURE - chance)))


@dataclass(frozen=True)
class Perceptrons:
    """Classifiers of one shape whose chances are averaged."""

    layers: Sequence[Floats]
    """Each `(members, inputs + 1, outputs)`, the biases last."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls([np.concatenate(same) for same in zip(*(p.layers for p in parts), strict=True)])

    def __call__(self, inputs: Floats) -> Floats:
        values = inputs
        for depth, layer in enumerate(self.layers):
            values = (np.maximum(values, 0) if depth else values) @ layer[:, :-1]
            values += layer[:, -1:]
        chances = np.exp(np.maximum(values - values.max(axis=2, keepdims=True), -60))
        chances /= chances.sum(axis=2, keepdims=True) * len(chances)
        return np.asarray(chances.sum(axis=0))


@dataclass(frozen=True)
class Ranking:
    """Each sweep's candidates, likeliest first."""

    indices: Ints
    probabilities: Floats
    confidence: Floats


@dataclass(frozen=True, eq=False)
class Ranker:
    """Chooses candidates. Its chances are those of the recordings, before any calibration."""

    networks: Perceptrons
    losses_db: Floats
    """`(references, beams)`: each beam's loss in the sample of recorded sweeps."""
    starts: Ints
    """Where the references of each of the networks' classes start, and where the last end."""

    def __call__(self, inputs: Floats, top: int) -> Ranking:
        indices = np.empty((len(inputs), min(top, self.losses_db.shape[1])), np.int64)
        chances, covered = np.empty(indices.shape), np.empty(len(inputs))
        _cover(self.networks(inputs), self.starts, *self._tables, indices, chances, covered)
        order = np.argsort(-chances, axis=1, kind="stable")
        rows = np.arange(len(order))[:, None]
        return Ranking(indices[rows, order], chances[rows, order], covered)

    @cached_property
    def _tables(self) -> tuple[Floats, Floats]:
        # The gain's share breaks ties between beams that all miss.
        merit = nearness(self.losses_db) + 0.1 * 10 ** (-self.losses_db / 10)
        return merit.astype(np.float32), (self.losses_db <= WITHIN_DB).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Memory:
    """Recorded probe patterns. The networks will name a beam for noise too; this can tell."""

    patterns: Floats
    radii: Floats
    """Pure noise seldom comes within a pattern's radius."""

    @staticmethod
    def patterns_of(inputs: Floats) -> Floats:
        """Of `features`: the linear view, which holds the contrast, and that above the floor."""
        count = inputs.shape[1] // 3
        return np.concatenate([2 * inputs[:, :count], inputs[:, 2 * count : -1]], axis=1)

    def strangeness(self, patterns: Floats) -> Floats:
        """Each one's distance from the nearest recorded pattern, over that pattern's radius."""
        distances, nearest = self._tree.query(patterns)
        return np.asarray(distances / self.radii[nearest])

    def familiarity(self, inputs: Floats) -> Floats:
        """1 inside a radius; under a half just outside, where most real strays are; then 0.

        A gentler step would let more noise reach a half, and keep more real sweeps from 0.9.
        """
        ratio = self.strangeness(self.patterns_of(inputs))
        return np.where(ratio <= 1, 1, 0.49 / (1 + (ratio / 2.5) ** 6))

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree  # Large, and a worker may serve no measured profile.

        return KDTree(self.patterns)


@dataclass(frozen=True, eq=False)
class MeasuredModel:
    """A ranker with true chances."""

    ranker: Ranker
    memory: Memory
    unheard_share: float
    calibration: tuple[float, float]
    """The slope and offset on the log-odds of the ranker's chances."""

    @classmethod
    def from_arrays(cls, array: Callable[[str], NDArray[Any]]) -> Self:
        """The inverse of `arrays`."""
        networks = Perceptrons([array(f"layer-{depth}.npy") for depth in range(_NUM_LAYERS)])
        share, slope, offset = array("constants.npy").tolist()
        ranker = Ranker(networks, array("losses.npy"), array("starts.npy"))
        memory = Memory(array("patterns.npy"), array("radii.npy"))
        return cls(ranker, memory, share, (slope, offset))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The model by file name."""
        return {
            **{f"layer-{i}.npy": layer for i, layer in enumerate(self.ranker.networks.layers)},
            "losses.npy": self.ranker.losses_db,
            "starts.npy": self.ranker.starts,
            "patterns.npy": self.memory.patterns,
            "radii.npy": self.memory.radii,
            "constants.npy": np.array([self.unheard_share, *self.calibration]),
        }

    def rank(self, power_db: Floats, top: int) -> Ranking:
        """Candidates for powers `(sweeps, probes)`, with NaN for an unheard probe."""
        inputs = features(amplitudes(power_db), self.unheard_share)
        raw = self.ranker(inputs, top)
        slope, offset = self.calibration
        chances = np.concatenate([raw.probabilities, raw.confidence[:, None]], axis=1)
        chances = self.memory.familiarity(inputs)[:, None] * expit(slope * logit(chances) + offset)
        if top >= self.ranker.losses_db.shape[1]:  # That is the exhaustive sweep itself.
            chances[:, -1] = 1
        return Ranking(raw.indices, chances[:, :-1], chances[:, -1])


@kernel
def _cover(
    posterior: Floats,
    starts: Ints,
    merit: Floats,
    hits: Floats,
    indices: Ints,
    chances: Floats,
    covered: Floats,
) -> None:
    """Fill the last three: picks greedily, then revisits each pick in the light of the others."""
    num_beams, top = merit.shape[1], indices.shape[1]
    num_joint = min(top, _NUM_JOINT)
    rows, weights = np.empty(len(merit), np.int64), np.empty(len(merit), np.float32)
    gains = np.empty(num_beams, np.float32)
    for sweep in range(len(posterior)):
        count = 0
        for group in range(posterior.shape[1]):
            if posterior[sweep, group] > 1e-4:
                for row in range(starts[group], starts[group + 1]):
                    rows[count] = row
                    weights[count] = posterior[sweep, group] / (starts[group + 1] - starts[group])
                    count += 1
        picks = indices[sweep]
        for step in range(num_joint + top):
            slot = step if step < num_joint else step - num_joint
            num_picked = step if step < num_joint else max(slot, num_joint)
            if slot <= num_joint:
                gains[:] = 0
                for place in range(count):
                    row, weight, held = rows[place], weights[place], np.float32(0)
                    for other in range(num_picked if slot < num_joint else 0):
                        if other != slot:
                            held = max(held, merit[row, picks[other]])
                    for beam in range(num_beams):
                        gains[beam] += weight * max(merit[row, beam] - held, np.float32(0))
                for other in range(num_picked):
                    if other != slot:
                        gains[picks[other]] = -1
            best = 0
            for beam in range(num_beams):
                if gains[beam] > gains[best]:
                    best = beam
            picks[slot], gains[best] = best, -1
        chances[sweep], covered[sweep] = 0, 0
        for place in range(count):
            hit = np.float32(0)
            for slot in range(top):
                chances[sweep, slot] += weights[place] * hits[rows[place], picks[slot]]
                hit = max(hit, hits[rows[place], picks[slot]])
            covered[sweep] += weights[place] * hit
