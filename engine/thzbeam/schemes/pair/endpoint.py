"""`/umimo/beampair` as a scheme, in process or over HTTP."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from thzbeam.messages.endpoints import Endpoints
from thzbeam.messages.pair import PairAnswer, PairCandidate, PairProbe
from thzbeam.physics.beams import Beams
from thzbeam.physics.pairs import Pairs
from thzbeam.physics.radio import Round
from thzbeam.schemes.pair.deployment import served_ends
from thzbeam.schemes.protocol import Step


class PairEndpoint:
    """Sends all rounds so far with each request. `fields` are further fields of the request."""

    def __init__(self, endpoints: Endpoints, profile_name: str, **fields: Any) -> None:
        self.ends = served_ends(endpoints, profile_name)
        self._endpoints = endpoints
        self._fields = {"profile": profile_name, **fields}

    def request(self, rounds: Sequence[Round]) -> dict[str, Any]:
        """The body that reports `rounds`, as plain JSON values."""
        body: dict[str, Any] = {"measurements": [m for r in rounds for m in _measurements(r)]}
        if rounds:
            body |= {"noise_db": rounds[-1].noise_db, "power_step_db": rounds[-1].power_step_db}
        return body | self._fields

    def answer(self, rounds: Sequence[Round]) -> PairAnswer:
        return self._endpoints.beam_pair(**self.request(rounds))

    def step(self, rounds: Sequence[Round]) -> Step:
        answer = self.answer(rounds)
        probes = self._pairs(answer.next_probes) if answer.next_probes else None
        return Step(probes, self._pairs(answer.candidates), answer.confidence)

    def reopen(self, rounds: Sequence[Round]) -> Beams:
        """The probes with which to train the same link again: the same first ones."""
        return rounds[0].probes

    def _pairs(self, pairs: Sequence[PairProbe | PairCandidate]) -> Pairs:
        return Pairs(
            self.ends,
            np.array([(pair.tx.elements, pair.rx.elements) for pair in pairs]),
            np.array([(pair.tx.cosine, pair.rx.cosine) for pair in pairs]),
        )


def _measurements(round_: Round) -> list[dict[str, Any]]:
    pairs = cast(Pairs, round_.probes)
    rows = pairs.elements.tolist(), pairs.cosines.tolist(), round_.power_db.tolist()
    return [
        {
            "tx": {"elements": elements[0], "cosine": cosines[0]},
            "rx": {"elements": elements[1], "cosine": cosines[1]},
            "power_db": power_db if power_db == power_db else None,
        }
        for elements, cosines, power_db in zip(*rows, strict=True)
    ]
