"""Any measurements in; the posterior's best pair and the most useful next probes out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import exp, log, log10

import numpy as np

from thzbeam.arrays import Floats
from thzbeam.messages.pair_settings import PairSettings
from thzbeam.schemes.pair import belief, probing, sampling
from thzbeam.schemes.pair.deployment import ends_of
from thzbeam.schemes.pair.echoes import chance_of_echo
from thzbeam.schemes.pair.evidence import Evidence, Probe
from thzbeam.schemes.pair.knowledge import BeamShapes, cumulative_prior
from thzbeam.schemes.pair.verdict import MOST_CONFIDENCE, Ranked, Verdict

_SURE = 0.99
_WORTH_DOUBTING = 0.5
_OPENING_SNR = 3.0
_OMNI = Probe(1, 0.0, 1, 0.0)
_DOUBT_PER_SCATTER = 0.7
_MOST_DOUBT_WITHOUT_NOISE = 0.05
_UNRELATED_LOG_PRIOR = -4.0

# Guesses at the scatter, with their priors: a clean link, a flawed one, and ever more noise.
_NOISE_STATED = ((0.001, 0.8), (0.04, 0.19), (0.5, 0.01))
_NOISE_UNKNOWN = ((0.004, 0.4), (0.05, 0.35), (0.7, 0.25))


@dataclass(frozen=True)
class _Belief:
    draws: Floats
    trust: float = 1.0
    """The chance that the powers depend on the beams at all."""
    doubt: Callable[[], float] = float
    """The chance that the path in the draws is not the strongest."""

    def discount(self, chance: float) -> float:
        """What is left of a chance that assumes one path. A small one is not worth the work."""
        return self.trust * (1 - self.doubt() if chance > _WORTH_DOUBTING else 1.0)


class Posterior:
    """Bayesian search for one path between a profile's two arrays."""

    def __init__(self, settings: PairSettings) -> None:
        ends = ends_of(settings)
        both = (ends.tx, ends.rx)
        self._sizes = np.array([end.num_elements for end in both])
        most = int(self._sizes.max())
        self.priors = np.array([cumulative_prior(end, settings.sector_rad, most) for end in both])
        self._shapes = [BeamShapes(end) for end in both]
        self._tree_only = settings.probe_beams == "tree"
        self._stated, self._unknown = (
            np.array([(scatter, log(prior)) for scatter, prior in guesses], np.float32)
            for guesses in (_NOISE_STATED, _NOISE_UNKNOWN)
        )

    def decide(self, evidence: Evidence, num_left: int, top: int) -> Verdict:
        """The `top` pairs, and more probes unless it is sure or none of the budget is left."""
        known = self._infer(evidence)
        pairs, scores = sampling.rank(known.draws, self._sizes[0], self._sizes[1], top)
        rows = sorted(zip(scores.tolist(), pairs.tolist(), strict=True), key=lambda r: -r[0][0])
        chance, power = rows[0][0]
        scale = known.discount(chance) * MOST_CONFIDENCE
        ranked = [Ranked(tx, rx, scale * share) for (share, _), (tx, rx) in rows]
        peak = self._shapes[0].peaks[-1] * self._shapes[1].peaks[-1]
        power_db = 10 * log10(power) + 20 * log10(peak)
        if num_left <= 0 or known.trust * chance >= _SURE:
            return Verdict(ranked, power_db)
        # Never one probe alone if it can be helped: a round costs more than a probe.
        count = num_left if num_left <= 3 else 2
        # One element at each end hears every path alike. Without that level to go by, the
        # search can settle on an echo and never light the path itself.
        opening = [] if evidence.probes else [_OMNI]
        probes = opening + self._plan(evidence, known.draws, ranked[0], count - len(opening))
        return Verdict(ranked, power_db, probes)

    def judge(self, verdict: Verdict, evidence: Evidence) -> Verdict:
        """Another method's verdict, with the chances that the posterior gives its pairs."""
        known = self._infer(evidence)
        chances = np.full(sampling.NUM_DRAWS, known.discount(1.0) / sampling.NUM_DRAWS)
        return verdict.judged(known.draws[:2], chances, self._sizes.tolist())

    def _infer(self, evidence: Evidence) -> _Belief:
        if not evidence.probes:
            return _Belief(self._prior_draws)
        evidence = evidence.most_telling()
        probes = np.array(evidence.probes)
        beams = np.empty((len(probes), 2, 4), np.float32)
        for side, shapes in enumerate(self._shapes):
            beams[:, side] = shapes.of(probes[:, 2 * side : 2 * side + 2])
        reports = evidence.reports()
        noise = evidence.noise
        level = max((reports[:, 2] / (beams[:, 0, 2] * beams[:, 1, 2])).max(), 1e-6)
        scatters = self._stated if noise else self._unknown
        cells = belief.infer(
            beams, reports, np.float32(noise), scatters, self.priors, np.float32(1.5 * level)
        )
        draws, log_mass = sampling.draw(cells, self.priors)
        odds = sampling.unrelated_log_mass(reports) + _UNRELATED_LOG_PRIOR - log_mass

        def doubt() -> float:
            scatter = float(draws[sampling.DRAWN_SCATTER].sum()) / sampling.NUM_DRAWS
            # Noise that nobody stated looks like scatter too, and hides nothing.
            scattered = min(_DOUBT_PER_SCATTER * scatter, 1 if noise else _MOST_DOUBT_WITHOUT_NOISE)
            heaviest = cells[cells[:, belief.LOG_MASS].argmax()]
            return max(
                scattered, chance_of_echo(heaviest, beams, reports, noise, self._prior_draws)
            )

        return _Belief(draws, 1 / (1 + exp(min(odds, 50.0))), doubt)

    @cached_property
    def _prior_draws(self) -> Floats:
        everywhere = np.zeros((1, belief.LOG_MASS + 1), np.float32)
        everywhere[0, belief.WIDTH : belief.WIDTH + 2] = 2
        # Against the unit noise that stands in while nothing has been heard.
        everywhere[0, belief.LEVEL] = np.sqrt(_OPENING_SNR)
        return sampling.draw(everywhere, self.priors)[0]

    def _plan(self, evidence: Evidence, draws: Floats, best: Ranked, count: int) -> list[Probe]:
        kept = probing.keep(draws, np.array(best[:2]), self._sizes)
        tx, rx = (
            probing.propose(kept[side], shapes.peaks, self._tree_only)
            for side, shapes in enumerate(self._shapes)
        )
        gains = np.array([belief.amplitudes(tx, kept[0]), belief.amplitudes(rx, kept[1])])
        stray = max(shapes.typical_stray for shapes in self._shapes)
        noise = max(evidence.noise, evidence.threshold)
        errors = np.array([noise, evidence.rounding, stray], np.float32)
        barred = probing.repeats(tx, rx, np.array(evidence.probes, np.float32).reshape(-1, 4))
        chosen = probing.choose(kept, gains, errors, self._sizes, barred, count)
        return [Probe(*self._beam(tx[t]), *self._beam(rx[r])) for t, r in chosen.tolist()]

    def _beam(self, row: Floats) -> tuple[int, float]:
        elements, cosine, _ = row.tolist()
        if self._tree_only:
            # Exactly the codeword's cosine, which float32 cannot always hold.
            return int(elements), round((cosine + 1) * elements) / elements - 1
        return int(elements), round(cosine, 6)
