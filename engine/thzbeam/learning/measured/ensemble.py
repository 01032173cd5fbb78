"""Trains the networks of a measured model, and makes its confidence true."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import minimize

from thzbeam.arrays import Floats, Ints
from thzbeam.learning.measured.lessons import Lessons, pure_noise, spread_rows
from thzbeam.learning.measured.perceptron import train_perceptron
from thzbeam.parallel import IN_PROCESS, Workers
from thzbeam.schemes.measured_model import WITHIN_DB, Perceptrons, Ranker, features, logit

_WIDTH = 96
_GATE_WIDTH = 64
_TIE_DB = 0.1
_MAX_REFERENCES = 2048
_MAX_INPUTS = 2**24
_NUM_CHECKS = 4000
_GATE_SLOPE = 3.0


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
    groups = [_spread(np.flatnonzero(is_best[:, beam]), quota) for beam in classes]
    starts = np.cumsum([0, *map(len, groups)], dtype=np.int64)
    return Ranker(networks, lessons.losses_db[np.concatenate(groups)], starts)


def train_gate(
    lessons: Lessons, effort: Effort, rng: np.random.Generator, workers: Workers = IN_PROCESS
) -> tuple[Perceptrons, tuple[float, float]]:
    """Networks that tell the recordings from noise, and a slope and offset for their log-odds.

    The gate is half shut where 99.5% of noise lies below, unless that would shut out over 30%
    of the revisited sweeps: with very few probes, noise can look like any sweep.
    """
    train = partial(_train_gate_member, lessons, effort.num_samples)
    gate = Perceptrons.joined(list(workers.map(train, rng.spawn(effort.num_members))))
    inputs, is_noise = _real_or_noise(lessons, 2 * _NUM_CHECKS, rng)
    odds = logit(gate(inputs)[:, 0])
    threshold = min(np.quantile(odds[is_noise == 1], 0.995), np.quantile(odds[is_noise == 0], 0.3))
    return gate, (_GATE_SLOPE, -_GATE_SLOPE * max(0.0, float(threshold)))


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
    rows = rng.integers(len(lessons), size=_affordable(lessons, num_samples))
    inputs = features(lessons.revisit(rows, rng), lessons.unheard_share)
    return train_perceptron(inputs, targets, rows, _WIDTH, rng)


def _train_gate_member(lessons: Lessons, num_samples: int, rng: np.random.Generator) -> Perceptrons:
    inputs, is_noise = _real_or_noise(lessons, _affordable(lessons, num_samples), rng)
    return train_perceptron(inputs, np.eye(2, dtype=np.float32), is_noise, _GATE_WIDTH, rng)


def _real_or_noise(lessons: Lessons, count: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
    # The ranker's worst days would pass for noise.
    amplitude = lessons.revisit(rng.integers(len(lessons), size=count), rng, spread=0.3)
    is_noise = np.arange(count) % 2
    # Noise loses as many probes as the real rows did, or nulls alone would look real.
    noise = pure_noise((count // 2, amplitude.shape[1]), rng)
    num_lost = np.isnan(amplitude[1::2]).sum(axis=1, keepdims=True)
    amplitude[1::2] = np.where(noise.argsort(axis=1).argsort(axis=1) < num_lost, np.nan, noise)
    return features(amplitude, lessons.unheard_share), is_noise


def _affordable(lessons: Lessons, num_samples: int) -> int:
    return min(num_samples, _MAX_INPUTS // (3 * lessons.amplitude.shape[1]))


def _spread(rows: Ints, count: int) -> Ints:
    return rows[spread_rows(len(rows), count)]
