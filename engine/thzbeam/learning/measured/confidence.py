"""Makes a measured model's confidence true: on sweeps it has not seen, and on pure noise."""

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import KDTree

from thzbeam.arrays import Floats
from thzbeam.learning.measured.lessons import Lessons, blocks_of, spread_rows
from thzbeam.messages.base import WITHIN_DB
from thzbeam.schemes.measured_model import Memory, Ranker, features, logit

_MAX_PATTERNS = 2048
_NUM_CHECKS = 4000
_NUM_NEAR_NOISES = 40
_NOISE_SHARE = 0.01


def calibrate(
    ranker: Ranker, held_out: Lessons, unheard_share: float, rng: np.random.Generator
) -> tuple[float, float]:
    """The slope and offset on the ranker's log-odds that fit sweeps which it has not seen.

    Half of them are disturbed, so that the confidence also holds on a worse day.
    """
    rows = rng.integers(len(held_out), size=_NUM_CHECKS)
    amplitude = held_out.revisit(rows, rng)
    amplitude[::2] = held_out.amplitude[rows[::2]]
    inputs = features(amplitude, unheard_share)
    rankings = [ranker(inputs, top) for top in (1, 3, 3, 6)]
    odds = np.concatenate([logit(ranking.confidence) for ranking in rankings])
    losses_db = [held_out.losses_db[rows[:, None], r.indices].min(axis=1) for r in rankings]
    signs = np.where(np.concatenate(losses_db) <= WITHIN_DB, -1, 1)

    def cost(line: Floats) -> float:
        # A few held-out sweeps should not move the line far from the identity.
        prior = ((line[0] - 1) ** 2 + line[1] ** 2) / len(held_out)
        return float(np.logaddexp(0, signs * (line[0] * odds + line[1])).mean() + prior)

    slope, offset = minimize(cost, [1.0, 0.0], bounds=[(0.1, 1.5), (None, None)]).x
    return float(slope), float(offset)


def memorise(lessons: Lessons, rng: np.random.Generator) -> Memory:
    """The recorded patterns, with radii that about 1% of the most alike kind of noise enters."""
    sample = lessons.rows(spread_rows(len(lessons), _MAX_PATTERNS))
    # A radio may report its floor as a number or as nothing.
    silent = np.where(sample.is_unheard, np.nan, sample.amplitude)
    is_kept = np.concatenate(
        [sample.amplitude.any(axis=1), sample.is_unheard.any(axis=1) & (silent > 0).any(axis=1)]
    )
    recorded = np.concatenate([sample.amplitude, silent])[is_kept]
    patterns, *noises = (
        Memory.patterns_of(features(amplitude, lessons.unheard_share))
        for amplitude in (recorded, *_noises(recorded.shape[1], rng))
    )
    # Each radius holds as much noise as any other, so it is wide where noise is rare.
    radii = KDTree(np.concatenate(noises)).query(patterns, _NUM_NEAR_NOISES)[0].mean(axis=1)
    memory = Memory(patterns, radii)
    scale = min(np.quantile(memory.strangeness(noise), _NOISE_SHARE) for noise in noises)
    # With many probes a gap opens between real sweeps and noise. The edge then goes to its middle.
    blocks = np.tile(blocks_of(len(sample)), 2)[is_kept]
    if np.ptp(blocks):
        strays = [
            Memory(patterns[~is_held], radii[~is_held]).strangeness(patterns[is_held])
            for is_held in blocks == np.unique(blocks)[:, None]
        ]
        scale = min(scale, (scale + np.quantile(np.concatenate(strays), 0.95)) / 2)
    return Memory(patterns, np.maximum(scale * radii, 1e-6))


def _noises(num_probes: int, rng: np.random.Generator) -> list[Floats]:
    """Amplitudes of single samples of noise, of uniform powers, and of averaged or faded noise."""
    shape = (_NUM_CHECKS, num_probes)
    spread = [10 ** (rng.normal(0, db, shape) / 20) for db in (0.3, 1, 3, 8)]
    return [rng.rayleigh(size=shape), np.sqrt(rng.random(shape)), *spread]
