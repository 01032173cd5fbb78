"""What stands behind `POST /measured/candidates`."""

from collections import defaultdict
from collections.abc import Sequence
from math import isnan, log10, nan
from typing import Any

import numpy as np

from thzbeam.arrays import Floats
from thzbeam.errors import InputError, ProfileError, UnknownNameError
from thzbeam.messages.measured import MeasuredRequest
from thzbeam.messages.measured_settings import MeasuredSettings
from thzbeam.profiles.store import Profile
from thzbeam.schemes.measured_model import MeasuredModel

METHOD = "ensemble"
EXAMPLE_FILE = "example.npy"

_DECIMALS = 4


class MeasuredResponder:
    """Answers from a profile fitted to recorded sweeps."""

    methods = ("auto", METHOD)
    probe_sets = ()

    def __init__(self, profile: Profile[MeasuredSettings]) -> None:
        self._profile = profile
        self._probes = profile.settings.probes
        self._model = MeasuredModel.from_arrays(profile.array)
        ranker = self._model.ranker
        # The compiled loop trusts these, and the checksums do not cover the settings.
        if (
            ranker.losses_db.shape != (ranker.starts[-1], profile.settings.num_beams)
            or ranker.networks.layers[0].shape[1] != 3 * len(self._probes) + 2
            or ranker.networks.layers[-1].shape[2] != len(ranker.starts) - 1
        ):
            raise ProfileError(f"profile {profile.name} is damaged: its settings and model differ")

    def respond(self, request: MeasuredRequest) -> dict[str, Any]:
        [answer] = self.respond_all([request])
        if isinstance(answer, InputError):
            raise answer
        return answer

    def respond_all(self, requests: Sequence[MeasuredRequest]) -> list[dict[str, Any] | InputError]:
        """Each request's answer or refusal, several times faster than one by one."""
        answers: list[Any] = [None] * len(requests)
        groups: dict[int, dict[int, list[float]]] = defaultdict(dict)
        for number, request in enumerate(requests):
            try:
                if power_db := self._power_db(request):
                    groups[request.top][number] = power_db
                else:
                    answers[number] = self._answer([], [], 0.0) | {"next_probes": [*self._probes]}
            except InputError as error:
                answers[number] = error
        for top, group in groups.items():
            ranking = self._model.rank(np.array(list(group.values())), top)
            chances = (ranking.probabilities.round(_DECIMALS), ranking.confidence.round(_DECIMALS))
            rows = zip(ranking.indices.tolist(), *(c.tolist() for c in chances), strict=True)
            for number, row in zip(group, rows, strict=True):
                answers[number] = self._answer(*row)
        return answers

    def probe_phases(self, probe_set: str) -> Floats:
        raise UnknownNameError("probe set: a measured profile knows its probes only as columns")

    def examples(self) -> dict[str, dict[str, Any]]:
        powers = [p if p == p else None for p in self._profile.array(EXAMPLE_FILE).tolist()]
        return {"Recorded powers": {"profile": self._profile.name, "power_db": powers}}

    def _power_db(self, request: MeasuredRequest) -> list[float]:
        """With NaN for an unheard probe; empty if the request has no powers yet."""
        if request.power_linear is None:
            field, values = "power_db", [nan if p is None else p for p in request.power_db or ()]
        else:
            field = "power_linear"
            values = [10 * log10(p) if p else nan for p in request.power_linear]
        if values and len(values) != len(self._probes):
            raise InputError(
                f"{field}: got {len(values)} values; send {len(self._probes)}, one for each of "
                "the profile's probes"
            )
        if values and all(map(isnan, values)):
            raise InputError(f"{field}: no probe was heard; send at least one power, or sweep")
        return values

    def _answer(
        self, indices: list[int], chances: list[float], confidence: float
    ) -> dict[str, Any]:
        pairs = zip(indices, chances, strict=True)
        return {
            "candidates": [{"index": index, "probability": chance} for index, chance in pairs],
            "confidence": confidence,
            "next_probes": [],
            "profile": self._profile.name,
            "method": METHOD,
            "model_version": self._profile.model_version,
        }
