"""Gain, probes, confidence and cost of `/umimo/beampair`, for docs/results/beam-pairs.md.

Usage: python benchmarks/pair_quality.py [--links 600] [--seed 1] [--plot FILE] [PART ...]
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
from airy_quality import plot_reliability

from thzbeam import Predictor, Profile, RadioModel, Round, Step, load_profile, play
from thzbeam.evaluation.builtin import builtin_entrant
from thzbeam.evaluation.metrics import Score, summarise
from thzbeam.evaluation.pair_links import PairLinks
from thzbeam.evaluation.trials import Entrant, Trial
from thzbeam.messages.pair import PairRequest
from thzbeam.messages.pair_settings import PairSettings
from thzbeam.parallel import open_workers
from thzbeam.profiles.network import Network
from thzbeam.schemes.airy.ampbt import FLOAT_FILE
from thzbeam.schemes.pair.deployment import ends_of
from thzbeam.schemes.pair.endpoint import PairEndpoint

PARTS = ["main", "tree", "methods", "stress", "noise", "speed"]
TARGETS = ((20, 16), (10, 16), (0, 32))
COLUMNS = {
    "mean_probes": ("Probes", ".1f"),
    "mean_rounds": ("Rounds", ".1f"),
    "within_1db": ("Within 1 dB", ".1%"),
    "gain_ratio": ("Gain / exhaustive", ".3f"),
    "mean_confidence": ("Mean confidence", ".3f"),
    "confident_share": ("At 0.9 or above", ".1%"),
    "confident_within_1db": ("Of those, right", ".1%"),
}


@dataclass(frozen=True)
class Asking:
    """Makes the endpoint's scheme for some request fields."""

    fields: dict[str, Any] = field(default_factory=dict)
    first_layer_first: bool = False
    told: PairSettings | None = None
    """What the service believes of the arrays, where that differs from the truth."""

    def __call__(self, profile: Profile[Any]) -> "Opening":
        served = replace(profile, settings=self.told or profile.settings)
        endpoint = PairEndpoint(Predictor([served]), served.name, **self.fields)
        endpoint.ends = ends_of(profile.settings)
        return Opening(endpoint, self.first_layer_first)


@dataclass(frozen=True)
class Opening:
    endpoint: PairEndpoint
    first_layer_first: bool

    def step(self, rounds: Sequence[Round]) -> Step:
        if self.first_layer_first and not rounds:
            return Step(self.endpoint.ends.first_layer())
        return self.endpoint.step(rounds)


def reports(snr_db: float | None, *, hints: bool = True, report: Any = "power") -> RadioModel:
    return RadioModel(snr_db, report, power_step_db=1.0, tells_noise=hints, tells_step=hints)


def experiments(
    profile: Profile[PairSettings],
) -> Iterator[tuple[str, str, Profile[Any], PairLinks, dict[str, Entrant]]]:
    """The part that each belongs to, its condition, its profile, its links and its entrants."""
    settings, links = profile.settings, PairLinks(profile.settings)

    def changed(**fields: Any) -> Profile[PairSettings]:
        return replace(profile, settings=settings.model_copy(update=fields))

    def methods(radio: RadioModel) -> dict[str, Entrant]:
        names = ("auto", "first-layer", "incept-resnet")
        return {
            name: Entrant(Asking({"method": name, "power_step_db": radio.power_step_db}), radio)
            for name in names
        }

    for snr_db, budget in TARGETS:
        ours = {f"auto, at most {budget}": Entrant(Asking({"max_probes": budget}), reports(snr_db))}
        tree = {"tree search": builtin_entrant("tree", profile, reports(snr_db))}
        yield "main", f"{snr_db} dB", profile, links, ours | tree
        yield "tree", f"{snr_db} dB, tree codewords only", changed(probe_beams="tree"), links, ours
    unaided = Entrant(Asking(first_layer_first=True), reports(20, hints=False))
    yield "main", "20 dB, from the first layer, no hints", profile, links, {"auto": unaided}
    yield "methods", "exact powers", profile, links, methods(RadioModel(report="power"))
    yield "methods", "20 dB", profile, links, methods(reports(20))

    coarse = changed(array=settings.array.model_copy(update={"phase_bits": 3}))
    for snr_db, budget in TARGETS[::2]:
        fields, radio = {"max_probes": budget}, reports(snr_db)
        ours, at = {f"auto, at most {budget}": Entrant(Asking(fields), radio)}, f"{snr_db} dB"
        (name,) = ours
        echo, errors = (
            replace(links, second_path_db=10),
            replace(links, phase_error_rad=np.radians(10)),
        )
        yield "stress", f"{at}, second path 10 dB down", profile, echo, ours
        yield "stress", f"{at}, 10 degree phase errors", profile, errors, ours
        rounded = PairLinks(coarse.settings)
        yield "stress", f"{at}, 3-bit shifters, in the profile", coarse, rounded, ours
        untold = {name: Entrant(Asking(fields, told=settings), radio)}
        yield "stress", f"{at}, 3-bit shifters, not in it", coarse, rounded, untold
        nr = {name: Entrant(Asking(fields), reports(snr_db, report="nr"))}
        yield "stress", f"{at}, NR reports", profile, links, nr
    for snr_db, budget in ((20, 8), (-5, 32), (-10, 32)):
        ours = {f"auto, at most {budget}": Entrant(Asking({"max_probes": budget}), reports(snr_db))}
        yield "stress", f"{snr_db} dB", profile, links, ours
    yield "noise", "noise alone", profile, links, methods(reports(-200))
    unaided = Entrant(Asking(), reports(-200, hints=False))
    yield "noise", "noise alone, no hints", profile, links, {"auto": unaided}


def table_row(condition: str, name: str, scores: Sequence[Score]) -> str:
    m = summarise(scores)
    cells = (format(m[key], spec) if key in m else "-" for key, (_, spec) in COLUMNS.items())
    return f"| {condition} | {name} | {' | '.join(cells)} |"


def time_steps(profile: Profile[PairSettings], seed: int) -> None:
    """CPU per step over whole alignments, in turns with AMPBT-Net so that both meet one load."""
    predictor, network = Predictor([profile]), Network(load_profile("airy-paper").files[FLOAT_FILE])
    sweep = np.random.default_rng(seed).standard_normal((1, 2, 255), np.float32)
    trial = Trial(profile, PairLinks(profile.settings), 50, seed)
    for snr_db, budget in TARGETS:
        scheme, numbers = PairEndpoint(predictor, profile.name, max_probes=budget), range(50)
        radios = trial.radios(numbers, trial.draw(numbers), reports(snr_db))
        played = [play(scheme, radio).rounds for radio in radios]
        bodies = [scheme.request(rounds[:n]) for rounds in played for n in range(len(rounds) + 1)]
        spent_s = np.zeros(2)
        for _ in range(3):
            started = process_time()
            for body in bodies:
                predictor.respond(PairRequest.model_validate(body))
            between = process_time()
            for _ in bodies:
                network(sweep)
            spent_s += between - started, process_time() - between
        step_ms, network_ms = 1e3 * spent_s / (3 * len(bodies))
        print(
            f"{snr_db} dB: a step {step_ms:.3f} ms, AMPBT-Net {network_ms:.3f} ms, "
            f"ratio {step_ms / network_ms:.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--links", type=int, default=600, help="half of them outside main")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    bundled = load_profile("umimo-256")
    pooled: dict[str, list[Score]] = {"posterior": [], "first-layer": [], "incept-resnet": []}
    header = ["Condition", "Scheme", *(name for name, _ in COLUMNS.values())]
    print(f"| {' | '.join(header)} |\n|" + " --- |" * len(header))
    with open_workers() as workers:
        for number, (part, condition, profile, links, entrants) in enumerate(experiments(bundled)):
            if part not in args.parts:
                continue
            count = args.links if part == "main" else args.links // 2
            trial = Trial(profile, links, count, (args.seed, number))
            for name, scores in trial.run(entrants, workers).items():
                print(table_row(condition, name, scores), flush=True)
                if part == "noise":
                    print(f"highest confidence: {max(s.confidence for s in scores):.3f}")
                pooled.get("posterior" if name.startswith("auto") else name, []).extend(scores)
    if args.plot:
        plot_reliability(args.plot, "Beam pairs, over all conditions", pooled)


if __name__ == "__main__":
    main()
