"""The first layer solved in closed form, and its mirrors told apart by trying them.

The two powers at one end go as `1 -/+ sin(pi u)`, so `u` and its mirror `+/-1 - u` read the same.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import asin, copysign, inf, log10, pi, sin

import numpy as np

from thzbeam.arrays import Floats
from thzbeam.errors import InputError
from thzbeam.messages.pair_settings import PairSettings
from thzbeam.physics.hierarchy import codeword_cosine, nearest_codeword
from thzbeam.schemes.pair.deployment import ends_of
from thzbeam.schemes.pair.evidence import FIRST_LAYER, Evidence, Probe
from thzbeam.schemes.pair.verdict import Ranked, Verdict

EXACT = 2e-4
"""An `error` too small for noise to give by chance."""
NEARLY_EXACT = 3e-3
"""The `error` of exact powers printed to 0.01 dB, which a probe of the pair must confirm."""

_AGREES_DB = 0.5
_SURE = 0.99
_MOST_PROBES = 8
_LEAST_POWER = 1e-30


def first_layer_powers(evidence: Evidence) -> Floats | None:
    """The four linear powers `(ends, 2)`, with 0 for an unheard one; None until all are in."""
    reports = dict(zip(evidence.probes, evidence.powers_db, strict=True))
    if not all(probe in reports for probe in FIRST_LAYER):
        return None
    return np.array([10 ** (reports[probe] / 10) for probe in FIRST_LAYER]).reshape(2, 2)


def missing_first_layer(evidence: Evidence, num_left: int, method: str) -> list[Probe]:
    """The first-layer probes still to measure, which the budget must allow."""
    missing = [probe for probe in FIRST_LAYER if probe not in evidence.probes]
    if len(missing) > max(num_left, 0):
        raise InputError(
            f"max_probes: leaves {max(num_left, 0)} probes and {method} needs {len(missing)} "
            "more first-layer powers; raise it, or use method auto"
        )
    return missing


@dataclass(frozen=True)
class Solution:
    """The directions that four powers allow, likeliest first."""

    cosines: Floats
    """`(ends, 4)`."""
    chances: Floats
    level: float
    """The power between two single elements."""
    agrees: bool
    """Whether one of them also explains every other report."""


class FirstLayer:
    """Exact on exact powers, and of little use on any others."""

    def __init__(self, settings: PairSettings, priors: Floats) -> None:
        self._ends = ends_of(settings)
        self._sizes = (self._ends.tx.num_elements, self._ends.rx.num_elements)
        edges = np.linspace(-1, 1, priors.shape[1])
        self._densities = [
            np.diff(np.interp(np.linspace(-1, 1, size + 1), edges, prior))
            for size, prior in zip(self._sizes, priors, strict=True)
        ]
        self._tx_gain = 2.0 if self._ends.tx.cuts_power else 1.0

    def error(self, evidence: Evidence) -> float:
        """The relative error that the four powers show; infinite if any is missing or rounded.

        Each end's two beams gather all of the power, so both ends' sums must agree.
        """
        ideal = self._ends.tx.is_ideal and self._ends.rx.is_ideal
        powers = first_layer_powers(evidence) if ideal and not evidence.step_db else None
        if powers is None or not powers.all():
            return inf
        tx, rx = (powers.sum(axis=1) / (self._tx_gain, 1)).tolist()
        return float(max(abs(tx - rx) / rx, (evidence.noise / rx) ** 0.5))

    def was_tried(self, verdict: Verdict, evidence: Evidence) -> bool:
        """Whether a verdict's first pair is among the measurements."""
        return self._probes(verdict.ranked[:1])[0] in evidence.probes

    def solve(self, evidence: Evidence, powers: Floats) -> Solution:
        """The four mirrors of the powers `(ends, 2)`, weighed by the prior and any other report."""
        tx, rx = (self._mirrors(side, *powers[side].tolist()) for side in range(2))
        level = max(float(powers.sum()) / (2 + 2 * self._tx_gain), _LEAST_POWER)
        cosines = [(u, v) for u, _ in tx for v, _ in rx]
        misses_db = np.array([self._miss_db(evidence, level, u, v) for u, v in cosines])
        fit = np.exp(-(np.minimum((misses_db - misses_db.min()) / _AGREES_DB, 20) ** 2))
        weights = fit * [p * q for _, p in tx for _, q in rx]
        order = np.argsort(-weights, kind="stable")
        agrees = bool(misses_db.min() < _AGREES_DB)
        return Solution(np.array(cosines)[order].T, weights[order] / weights.sum(), level, agrees)

    def decide(self, evidence: Evidence, solution: Solution, num_left: int) -> Verdict:
        """The mirrors' codewords as candidates and, while there is doubt, as next probes."""
        indices = nearest_codeword(self._sizes, solution.cosines.T).tolist()
        pairs = list(dict.fromkeys(Ranked(tx, rx, 0.0) for tx, rx in indices))
        probes = self._probes(pairs)
        power = solution.level * self._gain(probes[0], *solution.cosines[:, 0].tolist())
        verdict = self.judge(Verdict(pairs, 10 * log10(power + _LEAST_POWER)), solution)
        if verdict.ranked[0].probability >= _SURE or len(evidence.probes) >= _MOST_PROBES:
            return verdict
        untried = [probe for probe in probes if probe not in evidence.probes]
        return replace(verdict, next_probes=untried[: max(num_left, 0)])

    def judge(self, verdict: Verdict, solution: Solution) -> Verdict:
        """A verdict, with the chances that its pairs have if the powers are exact."""
        return verdict.judged(solution.cosines, solution.chances, self._sizes)

    def _mirrors(self, side: int, low: float, high: float) -> list[tuple[float, float]]:
        """The two cosines that give these powers, each with its codeword's prior."""
        inner = asin((high - low) / (high + low)) / pi if high + low else 0.0
        density, cosines = self._densities[side], [inner, copysign(1 - 1e-12, inner) - inner]
        priors = density[nearest_codeword(len(density), cosines)].tolist()
        return list(zip(cosines, priors, strict=True))

    def _probes(self, pairs: Sequence[Ranked]) -> list[Probe]:
        num_tx, num_rx = self._sizes
        cosines = codeword_cosine(self._sizes, [pair[:2] for pair in pairs]).tolist()
        return [Probe(num_tx, tx, num_rx, rx) for tx, rx in cosines]

    def _gain(self, probe: Probe, tx_cosine: float, rx_cosine: float) -> float:
        gain = float(probe.tx_elements) if self._ends.tx.cuts_power else 1.0
        for count, offset in ((probe[0], tx_cosine - probe[1]), (probe[2], rx_cosine - probe[3])):
            below = sin(pi * offset / 2)
            gain *= (
                (sin(pi * count * offset / 2) / below) ** 2 / count if abs(below) > 1e-9 else count
            )
        return gain

    def _miss_db(self, evidence: Evidence, level: float, tx: float, rx: float) -> float:
        """The most by which a further report differs from what these directions predict.

        What is under a single element's power counts as that power: nulls are too steep to test.
        """
        worst = 0.0
        for probe, power_db in zip(evidence.probes, evidence.powers_db, strict=True):
            if probe not in FIRST_LAYER:
                predicted = level * self._gain(probe, tx, rx)
                heard = (
                    10 ** (power_db / 10) if power_db > -inf else min(predicted, evidence.threshold)
                )
                worst = max(worst, abs(10 * log10((heard + level) / (predicted + level))))
        return worst
