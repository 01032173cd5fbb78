"""Gain, probes and confidence of `/airy/candidates`, as docs/results/airy.md reports them.

Usage: python benchmarks/airy_quality.py [--links 2000] [--seed 3] [--plot FILE] [PART ...]
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from thzbeam import Predictor, Profile, RadioModel, Round, Step, load_profile
from thzbeam.arrays import Complexes
from thzbeam.evaluation.airy_links import AiryLinks
from thzbeam.evaluation.metrics import Score, summarise
from thzbeam.evaluation.plots import Curve, Panel, save_panels
from thzbeam.evaluation.style import NEUTRAL
from thzbeam.evaluation.trials import Entrant, Trial
from thzbeam.parallel import open_workers
from thzbeam.schemes.airy.endpoint import AiryEndpoint

BLOCKED = 0.2


def conjugated(iq: Complexes, rng: np.random.Generator) -> Complexes:
    return iq.conj()


def first_element(iq: Complexes, rng: np.random.Generator) -> Complexes:
    return iq * np.exp(-0.5j * np.pi * (len(iq) - 1) * np.linspace(-1, 1, len(iq)))


def steady_drift(iq: Complexes, rng: np.random.Generator) -> Complexes:
    return iq * np.exp(0.5j * np.arange(len(iq)))


def slow_drift(iq: Complexes, rng: np.random.Generator) -> Complexes:
    return iq * np.exp(0.1j * np.arange(len(iq)))


def random_drift(iq: Complexes, rng: np.random.Generator) -> Complexes:
    return iq * np.exp(1j * np.cumsum(rng.normal(0, 0.5, len(iq))))


@dataclass(frozen=True)
class Asking:
    """Makes the endpoint's scheme for some request fields, behind a radio that spoils phases."""

    fields: dict[str, Any] = field(default_factory=dict)
    spoil: Callable[[Complexes, np.random.Generator], Complexes] | None = None

    def __call__(self, profile: Profile[Any]) -> "Spoiled":
        return Spoiled(AiryEndpoint(Predictor([profile]), profile.name, **self.fields), self)


@dataclass(frozen=True)
class Spoiled:
    endpoint: AiryEndpoint
    asking: Asking

    def step(self, rounds: Sequence[Round]) -> Step:
        if self.asking.spoil and rounds and (iq := rounds[0].iq) is not None:
            rng = np.random.default_rng(int(abs(rounds[0].power_db[0]) * 1e6))
            rounds = [replace(rounds[0], iq=self.asking.spoil(iq, rng))]
        return self.endpoint.step(rounds)


def powers(snr_db: float = 30, report: Any = "power", **fields: Any) -> Entrant:
    return Entrant(Asking(fields), RadioModel(snr_db, report, power_step_db=1.0))


def compact(snr_db: float = 30, **fields: Any) -> Entrant:
    return powers(snr_db, **{"probe_set": "compact", "beams": "free", "top": 8, **fields})


def complex_sweep(snr_db: float | None = 30, spoil: Any = None, **fields: Any) -> Entrant:
    return Entrant(Asking(fields, spoil), RadioModel(snr_db))


def experiments(profile: Profile[Any]) -> list[tuple[str, str, AiryLinks, dict[str, Entrant]]]:
    """The part that each belongs to, its rooms' name, its links and its entrants."""
    known, unknown = AiryLinks(profile.settings), AiryLinks(profile.settings, "unknown")
    one_free = {"beams": "free", "top": 1}
    ours = {"complex, 1 free": complex_sweep(**one_free), "compact, 8 free": compact()}
    rows = {
        **ours,
        "compact, 8 codewords": compact(beams="codebook"),
        "compact, 8 free, 20 dB": compact(20),
        "DFT powers, 45 codewords": powers(),
        "complex, 1 codeword, no noise": complex_sweep(None, top=1),
        "complex, 1 codeword, 20 dB": complex_sweep(20, top=1),
    }
    network = {"AMPBT-Net": complex_sweep(method="ampbt")} if profile.settings.network else {}
    bits = {
        "complex, 1 free, 3 bits": complex_sweep(**one_free, phase_bits=3),
        "compact, 8 free, 3 bits": compact(phase_bits=3),
        "compact, 8 free, NR reports": compact(report="nr"),
        "DFT, 45 codewords, NR reports": powers(report="nr"),
    }
    spoiled = {
        f"{spoil.__name__.replace('_', ' ')}, {name}": complex_sweep(30, spoil, **fields)
        for spoil in (conjugated, first_element, steady_drift, slow_drift, random_drift)
        for name, fields in (("45 codewords", {}), ("1 free", one_free))
    }
    noise = {
        "complex": complex_sweep(-100),
        "DFT powers": powers(-100),
        "compact": compact(-100),
        **{name: complex_sweep(-100, method="ampbt") for name in network},
    }
    stressed = {
        "three obstacles": replace(unknown, num_obstacles=(3, 3)),
        "obstacles losing 3-15 dB": replace(unknown, loss_db=(3.0, 15.0)),
        "second path 10 dB down": replace(unknown, reflection_db=-10.0),
        "10 degree phase errors": replace(unknown, phase_error_rad=np.radians(10)),
    }
    return [
        ("main", "the paper's", known, ours | network),
        ("main", "unknown", unknown, rows | network),
        ("main", "unknown, blocked", replace(unknown, min_blockage=BLOCKED), rows | network),
        *(("stress", name, links, ours) for name, links in stressed.items()),
        ("stress", "unknown", unknown, bits),
        ("phases", "unknown", unknown, spoiled),
        ("noise", "noise alone", unknown, noise),
    ]


def table_row(room: str, name: str, scores: Sequence[Score]) -> str:
    m = summarise(scores)
    right = f"{m['confident_within_1db']:.1%}" if "confident_within_1db" in m else "-"
    return (
        f"| {room} | {name} | {m['mean_probes']:.1f} | {m['mean_rounds']:.1f} "
        f"| {m['within_1db']:.1%} | {m['gain_ratio']:.3f} | {m['mean_confidence']:.2f} "
        f"| {m['confident_share']:.1%} | {right} |"
    )


def reliability(scores: Sequence[Score]) -> tuple[list[float], list[float]]:
    """Mean confidence and the share of promises kept, in bins of at least 50 answers."""
    confidence = np.array([s.confidence for s in scores])
    kept = np.array([s.promise_kept for s in scores])
    bins = np.digitize(confidence, [0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97])
    used = [bins == b for b in np.unique(bins) if (bins == b).sum() >= 50]
    return [confidence[rows].mean() for rows in used], [kept[rows].mean() for rows in used]


def plot_reliability(path: Path, title: str, pooled: dict[str, list[Score]]) -> None:
    curves = [Curve(k, *reliability(v), scheme=k, line="o-") for k, v in pooled.items() if v]
    ideal = Curve("ideal", [0, 1], [0, 1], line=":", colour=NEUTRAL)
    labels = "Confidence given", "Share within 1 dB of exhaustive"
    save_panels(path, [Panel(title, *labels, [ideal, *curves])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["main", "stress", "phases", "noise"])
    parser.add_argument("--profile", default="airy-paper")
    parser.add_argument("--links", type=int, default=2000, help="a quarter of them outside main")
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    profile = load_profile(args.profile)
    pooled: dict[str, list[Score]] = {"matched": [], "compact": [], "dft-powers": [], "airy-dl": []}
    print("| Room | Input, answer | Probes | Rounds | Within 1 dB | Gain / exhaustive ", end="")
    print("| Mean confidence | At 0.9 or above | Of those, right |\n|" + " --- |" * 9)
    with open_workers() as workers:
        for number, (part, room, links, entrants) in enumerate(experiments(profile)):
            if part not in args.parts:
                continue
            count = args.links if part == "main" else args.links // 4
            trial = Trial(profile, links, count, (args.seed, number))
            for name, scores in trial.run(entrants, workers).items():
                print(table_row(room, name, scores), flush=True)
                blocked = [s for s in scores if s.facts["blockage_ratio"] > BLOCKED]
                if links.rooms == "known":
                    print(table_row(f"{room}, blocked", name, blocked))
                if part == "noise":
                    print(f"highest confidence: {max(s.confidence for s in scores):.3f}")
                kinds = {"compact": "compact", "DFT": "dft-powers", "AMPBT": "airy-dl"}
                pooled[next((v for k, v in kinds.items() if k in name), "matched")] += scores
    if args.plot:
        plot_reliability(args.plot, "Reliability over all conditions", pooled)


if __name__ == "__main__":
    main()
