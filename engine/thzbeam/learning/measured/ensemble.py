"""Trains the networks of a measured model, and makes its confidence true."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import minimize

from thzbeam.arrays import Floats
from thzbeam.learning.measured.lessons import Lessons, spread_rows
from thzbeam.learning.measured.perceptron import train_perceptron
from thzbeam.messages.base import WITHIN_DB
from thzbeam.parallel import IN_PROCESS, Workers
from thzbeam.schemes.measured_model import Memory, Perceptrons, Ranker, features, logit

_TIE_DB = 0.1
_MAX_REFERENCES = 2048
_MAX_INPUTS = 2**24
_NUM_CHECKS = 4000


@dataclass(frozen=True)
class Effort:
    """How much training an ensemble gets."""

    num_members: int
    num_samples: int


def train_ranker(
    lessons: Lessons, effort: Effort, rng: np.random.Generator, workers: Workers = IN_PROCESS
) -> Ranker:
    """A ranker that reads all of the lessons' columns."""
    is_best = lessons.losses_db <= _TIE_DB
    classes = np.flatnonzero(is_best.any(axis=0))
    # Near ties share the target. Softer targets would blur what the references blur again.
    targets = np.exp(-np.minimum(lessons.losses_db[:, classes] / _TIE_DB, 20))
    targets /= targets.sum(axis=1, keepdims=True)
    train = partial(_train_member, lessons, targets, effort.num_samples)
    networks = Perceptrons.joined(list(workers.map(train, rng.spawn(effort.num_members))))
    quota = max(4, _MAX_REFERENCES // len(classes))
    groups = [np.flatnonzero(is_best[:, beam]) for beam in classes]
    groups = [rows[spread_rows(len(rows), quota)] for rows in groups]
    starts = np.cumsum([0, *map(len, groups)], dtype=np.int64)
    return Ranker(networks, lessons.losses_db[np.concatenate(groups)], starts)


def memorise(lessons: Lessons, rng: np.random.Generator) -> Memory:
    """The recorded patterns, and the radius that 1.5% of the most alike kind of noise enters."""
    sample = lessons.rows(spread_rows(len(lessons), _MAX_REFERENCES))
    # A radio may report its floor as a number or as nothing.
    silent = np.where(sample.is_unheard, np.nan, sample.amplitude)[sample.is_unheard.any(axis=1)]
    silent = silent[np.isfinite(silent).any(axis=1)]
    share = lessons.unheard_share
    heard = sample.amplitude[sample.amplitude.any(axis=1)]
    patterns = Memory.patterns_of(features(np.concatenate([heard, silent]), share))
    memory, shape = Memory(patterns, 1.0), (_NUM_CHECKS, lessons.amplitude.shape[1])
    noises = [
        rng.rayleigh(size=shape),
        *(10 ** (rng.normal(0, db, shape) / 20) for db in (1, 3, 8)),
    ]
    radius = min(np.quantile(memory.distances(features(noise, share)), 0.015) for noise in noises)
    return Memory(patterns, max(float(radius), 1e-6))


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


def _train_member(
    lessons: Lessons, targets: Floats, num_samples: int, rng: np.random.Generator
) -> Perceptrons:
    affordable = _MAX_INPUTS // (3 * lessons.amplitude.shape[1])
    rows = rng.integers(len(lessons), size=min(num_samples, affordable))
    inputs = features(lessons.revisit(rows, rng), lessons.unheard_share)
    return train_perceptron(inputs, targets, rows, rng)
