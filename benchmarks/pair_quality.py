"""Gain, probes, confidence and cost of `/umimo/beampair`, for docs/results/beam-pairs.md.

Usage: python benchmarks/pair_quality.py [--links 600] [--seed 1] [--plot FILE] [PART ...]
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import starmap
from time import process_time
from typing import Any

import numpy as np
from quality import Experiment, options, run

from thzbeam import Predictor, Profile, RadioModel, Scheme, load_profile
from thzbeam.evaluation.builtin import builtin_entrant
from thzbeam.evaluation.pair_links import PairLinks
from thzbeam.evaluation.trials import Entrant, Trial
from thzbeam.messages.pair import PairRequest
from thzbeam.messages.pair_settings import PairSettings
from thzbeam.profiles.network import Network
from thzbeam.schemes.airy.ampbt import FLOAT_FILE
from thzbeam.schemes.pair.deployment import ends_of
from thzbeam.schemes.pair.endpoint import PairEndpoint
from thzbeam.schemes.protocol import Opened

PARTS = ["main", "tree", "methods", "stress", "noise", "speed"]
TARGETS = ((20, 16), (10, 16), (0, 32))


@dataclass(frozen=True)
class Asking:
    """Makes the endpoint's scheme for some request fields."""

    fields: dict[str, Any] = field(default_factory=dict)
    first_layer_first: bool = False
    told: PairSettings | None = None
    """What the service believes of the arrays, where that differs from the truth."""

    def __call__(self, profile: Profile[Any]) -> Scheme:
        served = replace(profile, settings=self.told or profile.settings)
        endpoint = PairEndpoint(Predictor([served]), served.name, **self.fields)
        endpoint.ends = ends_of(profile.settings)
        return Opened(endpoint, endpoint.ends.first_layer()) if self.first_layer_first else endpoint


def reports(snr_db: float | None, *, hints: bool = True, report: Any = "power") -> RadioModel:
    return RadioModel(snr_db, report, power_step_db=1.0, tells_noise=hints, tells_step=hints)


def experiments(
    profile: Profile[PairSettings],
) -> Iterator[tuple[str, str, Profile[Any], PairLinks, dict[str, Entrant]]]:
    """The fields of each `Experiment`."""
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


def time_steps(profile: Profile[PairSettings], seed: int) -> None:
    """CPU per step over whole alignments, in turns with AMPBT-Net so that both meet one load."""
    predictor, network = Predictor([profile]), Network(load_profile("airy-paper").files[FLOAT_FILE])
    sweep = np.random.default_rng(seed).standard_normal((1, 2, 255), np.float32)
    trial = Trial(profile, PairLinks(profile.settings), 50, seed)
    for snr_db, budget in TARGETS:
        scheme, numbers = PairEndpoint(predictor, profile.name, max_probes=budget), range(50)
        trainings = trial.played(scheme, numbers, trial.draw(numbers), reports(snr_db))
        played = [outcome.rounds for outcome, _ in trainings]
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


if __name__ == "__main__":
    args, bundled = options(__doc__, PARTS, links=600, seed=1), load_profile("umimo-256")
    listed = starmap(Experiment, experiments(bundled))
    run(listed, args, lambda name: "posterior" if name.startswith("auto") else name)
    if "speed" in args.parts:
        time_steps(bundled, args.seed)
