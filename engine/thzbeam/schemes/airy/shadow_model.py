"""A channel as a spherical wave behind up to two knife edges, and its fit to powers.

Lengths are in half apertures, so the elements run from -1 to 1. A hypothesis is a row of
`NUM_PARAMETERS` numbers, named below, followed by three that fix its kind: the weights of the two
edges' Fresnel factors and a constant, which add up to the shadow.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from thzbeam.arrays import Floats, Ints
from thzbeam.compiled import kernel

SINE, NEARNESS, LOG_LEVEL, LOW_EDGE, LOW_LOG_WIDTH, HIGH_EDGE, HIGH_LOG_WIDTH, LEAK = range(8)
NUM_PARAMETERS = 8
LOW_WEIGHT, HIGH_WEIGHT, CONSTANT = 8, 9, 10
ROW_SIZE = 11

_TABLE_REACH = 12.0
_TABLE_STEPS = 64
# Far from an edge its ripples depend on the obstacle's shape, so the model lets them fade.
_RIPPLE_REACH = 4.0
_F = np.float32


class Aperture(NamedTuple):
    """What the model needs of an array."""

    places: Floats
    edge_phase_rad: float
    """The wavenumber times half the aperture."""
    fresnel: Floats


class Reports(NamedTuple):
    """Measured amplitudes, and the probes' weights as planes `(probes, 2, elements)`."""

    weights: Floats
    amplitudes: Floats
    """For an unheard probe, the level that it stayed below."""
    heard: Ints
    spread: Floats
    """Variance beyond the noise: rounding, and the model's own error."""
    least_noise: float


@cache
def fresnel_table() -> Floats:
    """A knife edge's complex factor against distance into the light, in Fresnel widths."""
    from scipy.special import fresnel  # Slow to import, so not at start-up of every command.

    depth = np.arange(-_TABLE_REACH * _TABLE_STEPS, _TABLE_REACH * _TABLE_STEPS + 2) / _TABLE_STEPS
    sine, cosine = fresnel(depth)
    factor = (1 + 1j) / 2 * (0.5 + cosine - 1j * (0.5 + sine))
    ripple = (factor - (depth > 0)) / (1 + (depth / _RIPPLE_REACH) ** 4)
    return np.asarray((ripple + (depth > 0)).astype(np.complex64).view(_F).reshape(-1, 2))


@kernel
def channels_of(rows: Floats, aperture: Aperture) -> Floats:
    """Each hypothesis's channel, as planes."""
    size = len(aperture.places)
    channels = np.empty((len(rows), 2, size), _F)
    work = np.empty((NUM_PARAMETERS + 2, 2, size), _F)
    for i in range(len(rows)):
        _expand(rows[i], aperture, work, False)
        for part in range(2):
            for n in range(size):
                channels[i, part, n] = work[LOG_LEVEL, part, n]
    return channels


@kernel
def _sine(turns: np.float32) -> np.float32:
    """sin(2 pi turns) to 1e-4, in a form that compiles to vector code."""
    x = turns - np.rint(turns)
    x = _F(0.5) - x if x > _F(0.25) else _F(-0.5) - x if x < _F(-0.25) else x
    return _F(x * (_F(6.281268) + x * x * (_F(-41.09373) + x * x * _F(73.56975))))


@kernel
def _expand(row: Floats, aperture: Aperture, work: Floats, slopes: bool) -> None:
    """Put the channel in `work[LOG_LEVEL]`, and its derivative by each parameter beside it."""
    places, size = aperture.places, len(aperture.places)
    sine, near, phase = _F(row[SINE]), _F(row[NEARNESS]), _F(aperture.edge_phase_rad)
    level, turns, one = _F(np.exp(row[LOG_LEVEL])), _F(phase / (2 * np.pi)), _F(1)
    wave, shadow = work[NUM_PARAMETERS], work[NUM_PARAMETERS + 1]
    for n in range(size):
        excess = places[n] * (near * places[n] - _F(2) * sine)
        distance = np.sqrt(max(one + near * excess, _F(0.01)))
        lag = -turns * excess / (one + distance)
        amplitude = level / (distance * np.sqrt(distance))
        wave[0, n], wave[1, n] = amplitude * _sine(lag + _F(0.25)), amplitude * _sine(lag)
    for n in range(size):
        shadow[0, n], shadow[1, n] = row[CONSTANT], 0
    opacity = _F(1 - row[LEAK])
    for side in range(2):
        edge = LOW_EDGE + 2 * side
        if row[LOW_WEIGHT + side]:
            rate = (1 - 2 * side) * np.exp(-row[edge + 1])
            _add_edge(aperture, _F(row[edge]), _F(rate), shadow, work[edge], work[edge + 1])
            for slot in range(edge, edge + 2 * slopes):
                _multiply(work[slot], wave, opacity, _F(0), work[slot])
    _multiply(shadow, wave, opacity, one - opacity, work[LOG_LEVEL])
    if not slopes:
        return
    _multiply(shadow, wave, -one, one, work[LEAK])
    channel, by_sine, by_near = work[LOG_LEVEL], work[SINE], work[NEARNESS]
    for n in range(size):
        t = places[n]
        distance = np.sqrt(max(one + near * t * (near * t - _F(2) * sine), _F(0.01)))
        tilt = phase * t / distance
        bow = -tilt * t * (one - sine * sine) / (distance + one - sine * near * t)
        by_sine[0, n], by_sine[1, n] = -tilt * channel[1, n], tilt * channel[0, n]
        by_near[0, n], by_near[1, n] = -bow * channel[1, n], bow * channel[0, n]


@kernel
def _add_edge(
    aperture: Aperture,
    edge: np.float32,
    rate: np.float32,
    shadow: Floats,
    by_edge: Floats,
    by_width: Floats,
) -> None:
    table, reach, steps = aperture.fresnel, _F(_TABLE_REACH), _F(_TABLE_STEPS)
    for n in range(len(aperture.places)):
        depth = min(max((aperture.places[n] - edge) * rate, -reach), reach)
        spot = (depth + reach) * steps
        below = np.uint32(spot)
        for part in range(2):
            rise = table[below + np.uint32(1), part] - table[below, part]
            shadow[part, n] += table[below, part] + rise * (spot - _F(below))
            by_edge[part, n], by_width[part, n] = -rise * steps * rate, -rise * steps * depth


@kernel
def _multiply(a: Floats, b: Floats, scale: np.float32, offset: np.float32, out: Floats) -> None:
    """`out = (scale a + offset) b`, on planes."""
    for n in range(a.shape[1]):
        re, im = scale * a[0, n] + offset, scale * a[1, n]
        out[0, n], out[1, n] = re * b[0, n] - im * b[1, n], re * b[1, n] + im * b[0, n]


@kernel
def respond(weights: Floats, channel: Floats, fields: Floats) -> None:
    """Fill `fields (probes, 2)` with each row of weights times the channel."""
    for k in range(len(weights)):
        w = weights[k]
        re = im = _F(0)
        for n in range(channel.shape[1]):
            re += w[0, n] * channel[0, n] - w[1, n] * channel[1, n]
            im += w[0, n] * channel[1, n] + w[1, n] * channel[0, n]
        fields[k, 0], fields[k, 1] = re, im


@kernel
def cross_powers(weights: Floats, channels: Floats) -> Floats:
    """`(weights, channels)`: the power of each beam on each channel."""
    powers = np.empty((len(weights), len(channels)), _F)
    fields = np.empty((len(channels), 2), _F)
    for k in range(len(weights)):
        respond(channels, weights[k], fields)
        for s in range(len(channels)):
            powers[k, s] = fields[s, 0] ** 2 + fields[s, 1] ** 2
    return powers


@kernel
def refine(
    rows: Floats,
    priors: Floats,
    noises: Floats,
    reports: Reports,
    aperture: Aperture,
    num_steps: int,
) -> tuple[Floats, Floats, Floats]:
    """Gauss-Newton steps on each hypothesis and its noise power, both in place.

    `priors (hypotheses, 2, parameters)` are Gaussian means and deviations; a deviation of zero
    holds a parameter fixed. Returns the log evidence by Laplace's method, the residual over its
    expectation, and the Cholesky factor of the posterior precision in units of those deviations.
    """
    count, num_probes = len(rows), len(reports.amplitudes)
    evidence, misfit = np.zeros(count), np.zeros(count)
    factors = np.zeros((count, NUM_PARAMETERS, NUM_PARAMETERS))
    work = np.zeros((NUM_PARAMETERS + 2, 2, len(aperture.places)), _F)
    fields, terms = np.empty((num_probes, 2), _F), np.empty((num_probes, 3))
    step, slope = np.zeros(NUM_PARAMETERS), np.zeros(NUM_PARAMETERS)
    for i in range(count):
        row, mean, deviation, factor = rows[i], priors[i, 0], priors[i, 1], factors[i]
        lowest = 1e30
        for number in range(num_steps + 1):
            _expand(row, aperture, work, True)
            respond(reports.weights, work[LOG_LEVEL], fields)
            cost, noise, residual = _judge(fields, reports, noises[i], terms)
            for p in range(NUM_PARAMETERS):
                slope[p] = (mean[p] - row[p]) / deviation[p] if deviation[p] else 0.0
                cost += slope[p] ** 2 / 2
            if cost > lowest:
                # Too far: go back to a third of the last step, or at the end to its start.
                back = 1.0 if number == num_steps else 2 / 3
                for p in range(NUM_PARAMETERS):
                    row[p] -= back * step[p]
                    step[p] *= 1 - back
                continue
            _normal_equations(work, fields, terms, reports, deviation, factor, slope)
            log_volume = _solve(factor, slope)
            evidence[i], misfit[i], noises[i] = -cost - log_volume, residual, noise
            if number == num_steps or lowest - cost < 0.1:
                break
            lowest = cost
            for p in range(NUM_PARAMETERS):
                step[p] = min(max(slope[p], -1.0), 1.0) * deviation[p]
                row[p] += step[p]
    return evidence, misfit, factors


@kernel
def _judge(
    fields: Floats, reports: Reports, noise: float, terms: Floats
) -> tuple[float, float, float]:
    """The Rician cost at the best noise power, that power, and the strong probes' misfit.

    `terms` gets each probe's predicted amplitude, pull on it, and information about it.
    """
    count = len(fields)
    for k in range(count):
        terms[k, 0] = np.sqrt(fields[k, 0] ** 2 + fields[k, 1] ** 2) + 1e-9
    for _ in range(3):
        excess = total = 0.0
        for k in range(count):
            a, m, inverse = reports.amplitudes[k], terms[k, 0], 1 / (noise + reports.spread[k])
            energy = a * a + m * m - 2 * a * m * _coherence(2 * a * m * inverse)
            unheard = min(noise, a * a / 3) + max(m - a, 0.0) ** 2 + reports.spread[k]
            excess += ((energy if reports.heard[k] else unheard) - reports.spread[k]) * inverse**2
            total += inverse**2
        # The fitted parameters soak up some of the noise.
        noise = max(excess / total * (1 + 3 / count), reports.least_noise)
    cost = residual = weight = 0.0
    product = 1.0
    for k in range(count):
        a, m, variance = reports.amplitudes[k], terms[k, 0], noise + reports.spread[k]
        if reports.heard[k]:
            z = 2 * a * m / variance
            root = np.sqrt(z * z + 2.25)
            cost += (a * a + m * m) / variance - root
            product *= variance * np.sqrt(0.5 + root)
            pull, share = a * _coherence(z) - m, m * m / (m * m + variance / 2)
        else:
            pull, share = min(a - m, 0.0), 1.0 * (m > a)
            cost += pull * pull / variance
            product *= 1 + variance / (a * a + 1e-12)
        terms[k, 1], terms[k, 2] = 2 * pull / variance, 2 * share / variance
        strength = max(a * reports.heard[k], m) ** 2
        residual += strength * 2 * pull * pull / variance
        weight += strength
        if k % 8 == 7 or k == count - 1:
            cost, product = cost + np.log(product), 1.0
    return cost, noise, residual / weight


@kernel
def _coherence(z: float) -> float:
    """Amos's approximation of I1(z) / I0(z). Its integral gives the cost's log I0."""
    return float(z / (0.5 + np.sqrt(z * z + 2.25)))


@kernel
def _normal_equations(
    work: Floats,
    fields: Floats,
    terms: Floats,
    reports: Reports,
    deviation: Floats,
    precision: Floats,
    slope: Floats,
) -> None:
    """The lower triangle of the precision, and the data's pull added to `slope`."""
    size = work.shape[2]
    turned, jacobian = np.empty((2, size), _F), np.zeros(NUM_PARAMETERS)
    for p in range(NUM_PARAMETERS):
        for q in range(p + 1):
            precision[p, q] = p == q
    for k in range(len(fields)):
        if terms[k, 2] * terms[k, 0] ** 2 < 0.05:
            continue  # Lost in the noise: it says nothing of small changes.
        w = reports.weights[k]
        re, im = _F(fields[k, 0] / terms[k, 0]), _F(fields[k, 1] / terms[k, 0])
        for n in range(size):
            turned[0, n], turned[1, n] = w[0, n] * re + w[1, n] * im, w[0, n] * im - w[1, n] * re
        for p in range(NUM_PARAMETERS):
            total = _F(0)
            if deviation[p]:
                for n in range(size):
                    total += turned[0, n] * work[p, 0, n] + turned[1, n] * work[p, 1, n]
            jacobian[p] = total * deviation[p]
            slope[p] += terms[k, 1] * jacobian[p]
            for q in range(p + 1):
                precision[p, q] += terms[k, 2] * jacobian[p] * jacobian[q]


@kernel
def _solve(matrix: Floats, vector: Floats) -> float:
    """Cholesky in place, then the solution in `vector`; returns half the log determinant.

    LAPACK would do, but calling it costs more than eight unknowns do.
    """
    product = 1.0
    for p in range(NUM_PARAMETERS):
        for q in range(p + 1):
            rest = matrix[p, q]
            for r in range(q):
                rest -= matrix[p, r] * matrix[q, r]
            matrix[p, q] = np.sqrt(max(rest, 1.0)) if p == q else rest / matrix[q, q]
        for r in range(p):
            vector[p] -= matrix[p, r] * vector[r]
        vector[p] /= matrix[p, p]
        product *= matrix[p, p]
    _back_substitute(matrix, vector)
    return float(np.log(product))


@kernel
def _back_substitute(factor: Floats, vector: Floats) -> None:
    for p in range(NUM_PARAMETERS - 1, -1, -1):
        for r in range(p + 1, NUM_PARAMETERS):
            vector[p] -= factor[r, p] * vector[r]
        vector[p] /= factor[p, p]


@kernel
def perturb(rows: Floats, deviations: Floats, factors: Floats, normals: Floats) -> None:
    """Move each row, in place, to the draw from its posterior that its `normals` stand for."""
    for i in range(len(rows)):
        _back_substitute(factors[i], normals[i])
        for p in range(NUM_PARAMETERS):
            rows[i, p] += normals[i, p] * deviations[i, p]
