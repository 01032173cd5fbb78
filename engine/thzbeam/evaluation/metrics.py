"""The one set of metrics. docs/conventions.md defines the words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from thzbeam.arrays import Floats, Ints
from thzbeam.messages.base import WITHIN_DB
from thzbeam.physics.radio import Link
from thzbeam.schemes.loop import Outcome

CONFIDENT = 0.9
TOP_K = (1, 3, 5)

_NUM_RESAMPLES = 400
_NORMAL_95 = 1.96
_LEAST_SHARE = 1e-12
_ROUND_OFF = 1e-4


@dataclass(frozen=True)
class Score:
    """How one training did on one link, judged by noise-free gains."""

    gain: float
    exhaustive_gain: float
    candidate_gain: float
    """The best candidate's, whether or not the noisy sweep picked it."""
    hit_rank: int
    """The place, from 1, of the first candidate as good as the exhaustive sweep's; else 0."""
    num_probes: int
    num_exhaustive_probes: int
    num_rounds: int
    compute_s: float
    confidence: float
    """NaN if the scheme gives none."""
    facts: Mapping[str, float]

    @property
    def loss_db(self) -> float:
        return float(loss_db(self.gain, self.exhaustive_gain))

    @property
    def promise_kept(self) -> bool:
        """Whether what the confidence speaks of came true."""
        return bool(loss_db(self.candidate_gain, self.exhaustive_gain) <= WITHIN_DB)


def loss_db(gain: Floats | float, exhaustive_gain: Floats | float) -> Floats:
    """The exhaustive sweep's gain over a beam's. It can be negative."""
    return np.asarray(-10 * np.log10(np.maximum(np.divide(gain, exhaustive_gain), _LEAST_SHARE)))


def score(outcome: Outcome, link: Link) -> Score:
    """Judge an outcome against the true channel."""
    gains = link.gains(outcome.candidates)
    gain = float(link.gains(outcome.beam)[0])
    hits = np.flatnonzero(gains >= link.exhaustive_gain * (1 - _ROUND_OFF))
    return Score(
        gain=gain,
        exhaustive_gain=link.exhaustive_gain,
        candidate_gain=float(gains.max()) if outcome.steps[-1].sweep else gain,
        hit_rank=int(hits[0]) + 1 if len(hits) else 0,
        num_probes=outcome.num_probes,
        num_exhaustive_probes=link.num_exhaustive_probes,
        num_rounds=outcome.num_rounds,
        compute_s=outcome.compute_s,
        confidence=np.nan if outcome.confidence is None else outcome.confidence,
        facts=link.facts,
    )


def summarise(scores: Sequence[Score]) -> dict[str, float]:
    """Every metric over some links. Those of confidence are left out where they have no value."""
    rows = np.arange(len(scores))
    values = {name: float(metric(rows)) for name, metric in _metrics(scores).items()}
    values["num_links"] = len(scores)
    confidence = np.array([s.confidence for s in scores])
    if not np.isnan(confidence).any():
        sure = confidence >= CONFIDENT
        values["mean_confidence"] = float(confidence.mean())
        values["confident_share"] = float(sure.mean())
        if sure.any():
            kept = np.array([s.promise_kept for s in scores])
            values["confident_within_1db"] = float(kept[sure].mean())
    return values


def intervals(scores: Sequence[Score], rng: np.random.Generator) -> dict[str, tuple[float, float]]:
    """95% intervals, over links, of the metrics that every scheme has."""
    metrics = _metrics(scores)
    draws = (rng.integers(len(scores), size=len(scores)) for _ in range(_NUM_RESAMPLES))
    values = [[metric(rows) for metric in metrics.values()] for rows in draws]
    low, high = np.percentile(values, [2.5, 97.5], axis=0).tolist()
    bounds = dict(zip(metrics, zip(low, high, strict=True), strict=True))
    # Resampling gives a share of 100% no width at all, so shares take Wilson's interval.
    count, z = len(scores), _NORMAL_95
    for name in ("within_1db", *(f"top_{k}" for k in TOP_K)):
        share = metrics[name](np.arange(count))
        centre = (count * share + z**2 / 2) / (count + z**2)
        half = z * sqrt(count * share * (1 - share) + z**2 / 4) / (count + z**2)
        bounds[name] = max(min(centre - half, share), 0.0), min(max(centre + half, share), 1.0)
    return bounds


def _metrics(scores: Sequence[Score]) -> dict[str, Callable[[Ints], float]]:
    """Each metric as a function of which links count."""

    def column(name: str) -> Floats:
        return np.array([getattr(s, name) for s in scores], float)

    def mean_of(values: Floats) -> Callable[[Ints], float]:
        return lambda rows: float(values[rows].mean())

    gain, best, rank = column("gain"), column("exhaustive_gain"), column("hit_rank")
    loss, probes = loss_db(gain, best), column("num_probes")
    return {
        "gain_ratio": lambda rows: float(gain[rows].mean() / best[rows].mean()),
        "within_1db": mean_of(1.0 * (loss <= WITHIN_DB)),
        "mean_loss_db": mean_of(loss),
        "median_loss_db": lambda rows: float(np.median(loss[rows])),
        "p95_loss_db": lambda rows: float(np.percentile(loss[rows], 95)),
        **{f"top_{k}": mean_of(1.0 * ((rank > 0) & (rank <= k))) for k in TOP_K},
        "mean_probes": mean_of(probes),
        "overhead_reduction": mean_of(1 - probes / column("num_exhaustive_probes")),
        "mean_rounds": mean_of(column("num_rounds")),
        "compute_ms": mean_of(1e3 * column("compute_s")),
    }
