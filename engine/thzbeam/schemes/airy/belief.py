"""What powers alone say of a channel: coarse ranking, then a fit of the best hypotheses."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from thzbeam.arrays import Complexes, Floats, Ints
from thzbeam.schemes.airy import shadow_model as model
from thzbeam.schemes.airy.atoms import Atoms, rank, spread_out
from thzbeam.schemes.airy.search import planes
from thzbeam.schemes.airy.sweep import Sweep

NUM_DRAWS = 24

_LEAST_NOISE = 2e-4
_MODEL_ERROR = 0.003
_COARSE_ERROR = 0.08
_COARSE_POWER = 0.4
_SCORE_RANGE = 12.0
_SHORTLIST = 192
_NUM_SEEDS = 16
_NUM_KEPT = 6
_TEMPERATURE = 1.5
_NEIGHBOURS = 4
# Fixed draws, so that the same request always gets the same answer.
_NORMALS = np.random.default_rng(0).standard_normal((NUM_DRAWS, model.NUM_PARAMETERS))
_SPOTS = (np.arange(NUM_DRAWS) + 0.5) / NUM_DRAWS


class ProbeSet:
    """A probe set's weights, and what every atom would report on it."""

    def __init__(self, weights: Complexes, atoms: Atoms) -> None:
        self.planes, self.atoms = planes(weights), atoms
        self.weights = weights

    @cached_property
    def table(self) -> Ints:
        return self.atoms.table(self.weights)


@dataclass(frozen=True, eq=False)
class Belief:
    """Channels that could have given the measurements, on their scale."""

    modes: Floats
    """The best fits as planes, likeliest first."""
    spans: list[tuple[float, float]]
    """For each mode, the sines between which the array sees its receiver."""
    draws: Floats
    owners: Ints
    """The mode that each draw came from."""
    chances: Floats
    """Each draw's probability."""
    noise_power: float
    strays: Floats
    """`(probes, atoms)`: amplitudes for some likely atoms, which the draws may not stand for."""
    coverage: float
    """The share of the coarse posterior that was fitted."""
    diagnostics: tuple[float, ...]


def infer(sweep: Sweep, probe_set: ProbeSet) -> Belief:
    """The posterior over channels, given a sweep's amplitudes."""
    atoms, table = probe_set.atoms, probe_set.table
    reports, noise = _reports(sweep, probe_set)
    values = np.where(reports.heard, reports.amplitudes, reports.amplitudes / 2)
    likely, chances = _coarse(sweep.probes, values, reports, noise, probe_set)
    best = np.argpartition(-chances, min(_SHORTLIST, len(chances) - 1))[:_SHORTLIST]
    best = best[np.argsort(-chances[best])]
    seeds, covered = spread_out(likely[best], atoms.kinds, atoms.cells, _NUM_SEEDS)
    coverage = float(chances[best] @ covered)
    signal = np.sqrt(np.maximum(values**2 - noise, 0.05 * values**2))
    strays = table[:, likely[np.searchsorted(np.cumsum(chances), _SPOTS)]].astype(np.float32)
    strays *= signal @ strays[sweep.probes] / ((strays[sweep.probes] ** 2).sum(axis=0) + 1)

    rows = atoms.rows[seeds].astype(float)
    shapes = np.sqrt(model.cross_powers(reports.weights, model.channels_of(rows, atoms.aperture)))
    rows[:, model.LOG_LEVEL] = np.log((signal @ shapes + 1e-9) / ((shapes**2).sum(axis=0) + 1e-9))
    priors = np.stack([rows[:, : model.NUM_PARAMETERS], atoms.deviations[seeds]], axis=1)
    noises = np.full(len(rows), 2 * noise)
    evidence = model.refine(rows, priors, noises, reports, atoms.aperture, 2)[0]
    kept = np.argsort(-evidence - atoms.log_chances[seeds])[:_NUM_KEPT]
    rows, priors, noises = rows[kept], priors[kept], noises[kept]
    evidence, misfit, factors = model.refine(rows, priors, noises, reports, atoms.aperture, 5)
    evidence += atoms.log_chances[seeds[kept]]

    order = np.argsort(-evidence)
    first = order[0]
    odds = np.exp((evidence - evidence[first]) / (_TEMPERATURE * max(misfit[first], 1)))
    # Unlikely modes get more draws than their share, and less weight each.
    shares = np.sqrt(odds)
    owners = np.searchsorted(np.cumsum(shares), _SPOTS * shares.sum())
    weights = odds[owners] / np.bincount(owners)[owners]
    drawn = rows[owners]
    normals = _NORMALS * np.sqrt(np.maximum(misfit[owners], 1))[:, None]
    model.perturb(drawn, priors[owners, 1], factors[owners], normals)
    modes = model.channels_of(rows[order], atoms.aperture)
    snr = np.hypot(*modes[0]).sum() ** 2 / modes.shape[2] / noises[first]
    lit = np.hypot(*modes[0]).mean() / np.exp(rows[first, model.LOG_LEVEL])
    energy = float(signal @ signal / noises[first])
    diagnostics = (
        np.log(snr + 1),
        np.log(energy + 1),
        np.log(misfit[first] + 0.1),
        np.log(noises[first] / noise),
        np.arcsinh(evidence[first] - _chance_level(reports, noise)),
        np.log(coverage / (1.001 - coverage) + 1e-3),
        np.log(len(values)),
        np.log(reports.heard.sum()),
        lit,
    )
    draws = model.channels_of(drawn, atoms.aperture)
    spans = [(u - abs(near), u + abs(near)) for u, near in rows[order, :2].tolist()]
    return Belief(
        modes,
        spans,
        draws,
        np.argsort(order)[owners],
        weights / weights.sum(),
        noises[first],
        strays,
        coverage,
        diagnostics,
    )


def _chance_level(reports: model.Reports, noise: float) -> float:
    """The evidence for no structure: each amplitude Rayleigh, either weak or strong."""
    power = reports.amplitudes[reports.heard > 0] ** 2
    strong = (power @ power) / power.sum() / 2
    share = min(max(power.mean() / strong, 0.05), 0.95)
    weak = min(noise, strong)
    density = share * np.exp(-power / strong) / strong + (1 - share) * np.exp(-power / weak) / weak
    return float(np.log(density + 1e-30).sum() + 1.15 * len(power))


def _reports(sweep: Sweep, probe_set: ProbeSet) -> tuple[model.Reports, float]:
    """The measurements as the model takes them, and a first guess of the noise power."""
    amplitudes = sweep.amplitudes.copy()
    heard = amplitudes > 0
    if not heard.all():
        amplitudes[~heard] = _thresholds(amplitudes[heard], np.cumsum(heard)[~heard])
    powers = np.where(heard, amplitudes, amplitudes / 4) ** 2
    # Most probes miss the receiver, and a third of noise powers lie below 0.4 of their mean.
    guess = np.partition(powers, len(powers) // 3)[len(powers) // 3] / 0.4
    least_noise = max(_LEAST_NOISE, sweep.noise_power or 0.0)
    step_db = 1.0 if sweep.step_db is None else sweep.step_db
    rounding = 2 * (step_db * np.log(10) / 20) ** 2 / 12
    spread = amplitudes * (rounding * amplitudes + _MODEL_ERROR)
    weights = probe_set.planes[sweep.probes]
    reports = model.Reports(weights, amplitudes, heard.astype(np.int64), spread, least_noise)
    return reports, max(float(guess), least_noise)


def _thresholds(heard: Floats, places: Ints) -> Floats:
    """What unheard probes stayed below, going by the weakest reports just before or after.

    A radio that reports its few strongest has another threshold in each round.
    """
    width = min(_NEIGHBOURS, len(heard))
    weakest = np.lib.stride_tricks.sliding_window_view(heard, width).min(axis=1)
    before, after = (np.clip(p, 0, len(weakest) - 1) for p in (places - width, places))
    return np.asarray(np.maximum(weakest[before], weakest[after]))


def _coarse(
    probes: Ints, values: Floats, reports: model.Reports, noise: float, probe_set: ProbeSet
) -> tuple[Ints, Floats]:
    """The atoms worth a thought, and their probabilities."""
    count = len(values)
    rows, weighted = np.zeros(-(-count // 4) * 4, np.int64), np.zeros((2, -(-count // 4) * 4))
    weights = 1 / (noise + _COARSE_ERROR * (reports.amplitudes**2 + np.mean(values**2)))
    weights /= weights.sum()
    centred = values - weights @ values
    rows[:count] = probes
    weighted[:, :count] = centred / np.sqrt(weights @ centred**2 + 1e-12), weights
    power = _COARSE_POWER * max(count - 2, 0)
    unit, share = weighted.astype(np.float32)
    scores, highest = rank(probe_set.table, rows, unit, share, probe_set.atoms.log_chances, power)
    likely = np.flatnonzero(scores > highest - _SCORE_RANGE)
    chances = np.exp(scores[likely] - highest).astype(float)
    return likely, chances / chances.sum()
