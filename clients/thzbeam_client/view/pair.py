"""The second tab's data: what a beam-pair scheme knew after each round."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from thzbeam.evaluation.metrics import loss_db
from thzbeam.evaluation.pair_links import pair_link
from thzbeam.messages.pair import PairCandidate
from thzbeam.physics.farfield import path_channel
from thzbeam.physics.pairs import End, Ends, Pairs
from thzbeam.physics.radio import Radio, Round
from thzbeam.schemes.loop import play
from thzbeam.schemes.pair.deployment import served_ends
from thzbeam.schemes.pair.endpoint import PairEndpoint
from thzbeam_client.emulation.fields import pattern_db
from thzbeam_client.view.likeness import SCALE, Likeness
from thzbeam_client.view.requests import PairRequest
from thzbeam_client.view.schemes import Schemes

_MAX_SHOWN_PROBES = 16
_NUM_CANDIDATES = 32
_NUM_ANGLES = 361
_POINTS_PER_ANGLE = 5
_SAME_PLACE = 0.12
_LEAST_ODDS = 0.01


def align_pair(request: PairRequest, schemes: Schemes) -> dict[str, Any]:
    """One step for each round, and one for the moment before the first."""
    ends = served_ends(schemes.endpoints, request.profile)
    scheme, radio = schemes.find(request, schemes.endpoints.profile(request.profile))
    link = pair_link(ends, path_channel(ends, request.tx_angle_rad, request.rx_angle_rad))
    outcome = play(scheme, Radio(link, radio, np.random.default_rng(request.seed)))
    patterns, likeness = _Patterns(), Likeness(link, radio.snr_db)
    first_db = outcome.rounds[0].power_db[outcome.rounds[0].strongest]
    steps = []
    for number, step in enumerate(outcome.steps):
        rounds = outcome.rounds[:number]
        best = cast(Pairs, step.candidates[:1]) if rounds and step.candidates else None
        stated = []
        if best and isinstance(scheme, PairEndpoint):
            fields = scheme.request(rounds) | {"top": _NUM_CANDIDATES}
            stated = schemes.endpoints.beam_pair(**fields).candidates
        gain = link.gains(best)[0] if best else None
        steps.append(
            {
                "probes": _probes(rounds[-1], first_db, patterns) if rounds else [],
                "num_probes": sum(len(round_.probes) for round_ in rounds),
                "confidence": step.confidence,
                "places": _places(ends, stated),
                "likeness": likeness.after(cast(Pairs, rounds[-1].probes)) if rounds else None,
                "over_exhaustive_db": gain and -float(loss_db(gain, link.exhaustive_gain)),
                "chosen": patterns.describe(best, 0) if best and not step.next_probes else None,
            }
        )
    return {
        "truth": {
            "tx_angle_rad": request.tx_angle_rad,
            "rx_angle_rad": request.rx_angle_rad,
            "tx_cosine": (float(ends.tx.cosine(request.tx_angle_rad)) + 1) % 2 - 1,
            "rx_cosine": (float(ends.rx.cosine(request.rx_angle_rad)) + 1) % 2 - 1,
        },
        "steps": steps,
        "likeness_scale": SCALE,
        "angles_rad": patterns.angles_rad.mean(axis=1).round(4).tolist(),
        "patterns_db": patterns.gains_db,
        "peak_db": float(10 * np.log10(max(ends.tx.num_elements, ends.rx.num_elements))),
        "num_exhaustive_probes": link.num_exhaustive_probes,
    }


class _Patterns:
    """The gain over angle of each distinct beam that is shown."""

    def __init__(self) -> None:
        fine_rad = np.linspace(-np.pi / 2, np.pi / 2, _NUM_ANGLES * _POINTS_PER_ANGLE)
        self.angles_rad = fine_rad.reshape(_NUM_ANGLES, -1)
        self.gains_db: list[list[float]] = []
        self._numbers: dict[tuple[End, int, float], int] = {}

    def describe(self, pairs: Pairs, row: int) -> dict[str, Any]:
        elements, cosines = pairs.elements[row].tolist(), pairs.cosines[row].tolist()
        return {
            "tx": self._beam(pairs.ends.tx, elements[0], cosines[0]),
            "rx": self._beam(pairs.ends.rx, elements[1], cosines[1]),
        }

    def _beam(self, end: End, elements: int, cosine: float) -> dict[str, Any]:
        number = self._numbers.setdefault((end, elements, cosine), len(self._numbers))
        if number == len(self.gains_db):
            # The peak near each angle, since the narrowest beams would fall between them.
            peaks_db = pattern_db(end, elements, cosine, end.cosine(self.angles_rad)).max(axis=1)
            self.gains_db.append(peaks_db.round(1).tolist())
        return {"elements": elements, "cosine": cosine, "pattern": number}


def _probes(round_: Round, first_db: float, patterns: _Patterns) -> list[dict[str, Any]]:
    """A round's probes in their order; of a long round, only the strongest."""
    power_db = round_.power_db - first_db
    return [
        {
            **patterns.describe(cast(Pairs, round_.probes), row),
            "power_db": None if np.isnan(power_db[row]) else float(power_db[row]),
        }
        for row in np.sort(np.argsort(-power_db, kind="stable")[:_MAX_SHOWN_PROBES])
    ]


def _places(ends: Ends, candidates: Sequence[PairCandidate]) -> list[dict[str, float]]:
    """Candidates, with neighbours merged into the likeliest of them and the hopeless left out."""
    places: list[dict[str, float]] = []
    for candidate in candidates:
        tx, rx = candidate.tx.cosine, candidate.rx.cosine
        for place in places:
            if np.hypot(tx - place["tx_cosine"], rx - place["rx_cosine"]) < _SAME_PLACE:
                place["probability"] += candidate.probability
                break
        else:
            places.append({"tx_cosine": tx, "rx_cosine": rx, "probability": candidate.probability})
    for place in places:
        for name, end in ("tx", ends.tx), ("rx", ends.rx):
            sine = np.clip(place[f"{name}_cosine"] / end.cosine(np.pi / 2), -1, 1)
            place[f"{name}_angle_rad"] = float(np.arcsin(sine))
    places.sort(key=lambda place: -place["probability"])
    return [p for p in places if p["probability"] >= _LEAST_ODDS * places[0]["probability"]]
