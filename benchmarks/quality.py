"""What the two quality benchmarks share: options, the table, and the reliability plot."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from thzbeam import Profile
from thzbeam.evaluation.metrics import Score, summarise
from thzbeam.evaluation.plots import Curve, Panel, save_panels
from thzbeam.evaluation.style import NEUTRAL
from thzbeam.evaluation.trials import Entrant, LinkSource, Trial
from thzbeam.parallel import open_workers

COLUMNS = {
    "mean_probes": ("Probes", ".1f"),
    "mean_rounds": ("Rounds", ".1f"),
    "within_1db": ("Within 1 dB", ".1%"),
    "gain_ratio": ("Gain / exhaustive", ".3f"),
    "mean_confidence": ("Mean confidence", ".3f"),
    "confident_share": ("At 0.9 or above", ".1%"),
    "confident_within_1db": ("Of those, right", ".1%"),
}


class Experiment(NamedTuple):
    part: str
    condition: str
    profile: Profile[Any]
    links: LinkSource
    entrants: dict[str, Entrant]
    blocked_above: float | None = None
    """Adds a row for the links whose blockage ratio is above this."""


def options(usage: str | None, parts: Sequence[str], links: int, seed: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=usage)
    parser.add_argument("parts", nargs="*", default=parts)
    parser.add_argument("--links", type=int, default=links, help="half of them outside main")
    parser.add_argument("--seed", type=int, default=seed)
    parser.add_argument("--plot", type=Path)
    return parser.parse_args()


def run(
    experiments: Iterable[Experiment], args: argparse.Namespace, scheme_of: Callable[[str], str]
) -> None:
    """Print a row for each entrant. `scheme_of` names the curve that its answers are pooled in."""
    pooled: dict[str, list[Score]] = defaultdict(list)
    header = ["Condition", "Scheme", *(name for name, _ in COLUMNS.values())]
    print(f"| {' | '.join(header)} |\n|" + " --- |" * len(header))
    with open_workers() as workers:
        for number, each in enumerate(experiments):
            if each.part not in args.parts:
                continue
            count = args.links if each.part == "main" else args.links // 2
            trial = Trial(each.profile, each.links, count, (args.seed, number))
            for name, scores in trial.run(each.entrants, workers).items():
                print_row(each.condition, name, scores)
                if each.blocked_above is not None:
                    blocked = [s for s in scores if s.facts["blockage_ratio"] > each.blocked_above]
                    print_row(f"{each.condition}, blocked", name, blocked)
                if each.part == "noise":
                    print(f"highest confidence: {max(s.confidence for s in scores):.3f}")
                pooled[scheme_of(name)] += [s for s in scores if not np.isnan(s.confidence)]
    if args.plot:
        curves = [Curve(k, *reliability(v), scheme=k, line="o-") for k, v in pooled.items() if v]
        ideal = Curve("ideal", [0, 1], [0, 1], line=":", colour=NEUTRAL)
        labels = "Confidence given", "Share within 1 dB of exhaustive"
        save_panels(
            args.plot, [Panel("Reliability over all conditions", *labels, [ideal, *curves])]
        )


def print_row(condition: str, name: str, scores: Sequence[Score]) -> None:
    m = summarise(scores)
    cells = (format(m[key], spec) if key in m else "-" for key, (_, spec) in COLUMNS.items())
    print(f"| {condition} | {name} | {' | '.join(cells)} |", flush=True)


def reliability(scores: Sequence[Score]) -> tuple[list[float], list[float]]:
    """Mean confidence and the share of promises kept, in bins of at least 50 answers."""
    confidence = np.array([s.confidence for s in scores])
    kept = np.array([s.promise_kept for s in scores])
    bins = np.digitize(confidence, [0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97])
    used = [bins == b for b in np.unique(bins) if (bins == b).sum() >= 50]
    return [confidence[rows].mean() for rows in used], [kept[rows].mean() for rows in used]
