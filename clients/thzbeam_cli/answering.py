"""One profile's answers, in process or from a service."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from thzbeam.errors import InputError, ThzbeamError
from thzbeam.messages.endpoints import Endpoints
from thzbeam.messages.profiles import ProfileInfo
from thzbeam.messages.routes import ROUTES

DEFAULT_PROFILE = "airy-paper"

Fields = dict[str, Any]
Outcome = Fields | ThzbeamError

_TIMEOUT_S = 60.0


@dataclass(frozen=True)
class Answerer:
    """Gives each request its answer as plain JSON values, or its refusal."""

    endpoints: Endpoints
    info: ProfileInfo
    answer: Callable[[Sequence[Fields]], Sequence[Outcome]]

    @property
    def phase_bits(self) -> int | None:
        """The resolution of the profile's own shifters."""
        settings = self.info.settings
        return None if settings.kind == "measured" else settings.array.phase_bits


@contextmanager
def open_answerer(profile: str, profiles_dir: Path | None, url: str | None) -> Iterator[Answerer]:
    if url is None:
        answerer = _in_process(profile, profiles_dir)
        with threadpool_limits(1):  # On products this small, BLAS threads only wait for each other.
            yield answerer
        return
    from thzbeam_client import BeamClient

    with BeamClient(url, timeout_s=_TIMEOUT_S) as client:
        info = client.profile(profile)
        batches: dict[str, Callable[[Sequence[Fields]], Sequence[Any]]] = {
            "airy": client.airy_candidates_batch,
            "umimo": client.beam_pair_batch,
            "measured": client.measured_candidates_batch,
        }

        def answer(requests: Sequence[Fields]) -> list[Outcome]:
            return [
                one if isinstance(one, ThzbeamError) else one.model_dump(exclude_unset=True)
                for one in batches[info.kind](requests)
            ]

        yield Answerer(client, info, answer)


def _in_process(name: str, profiles_dir: Path | None) -> Answerer:
    from thzbeam.predictor import Predictor
    from thzbeam.profiles.store import load_profile
    from thzbeam.schemes.measured import MeasuredResponder

    profile = load_profile(name, profiles_dir)
    predictor = Predictor([profile])
    info = predictor.profile(profile.name)
    model = next(route.request for route in ROUTES if route.kind == info.kind)
    respond_all: Callable[[list[Any]], Sequence[Outcome]] = (
        MeasuredResponder(profile).respond_all
        if info.kind == "measured"
        else lambda requests: [_attempt(partial(predictor.respond, one)) for one in requests]
    )

    def answer(requests: Sequence[Fields]) -> list[Outcome]:
        checked = [_attempt(partial(model.of, **fields)) for fields in requests]
        answers = iter(respond_all([one for one in checked if not isinstance(one, InputError)]))
        return [one if isinstance(one, InputError) else next(answers) for one in checked]

    return Answerer(predictor, info, answer)


def _attempt(call: Callable[[], Any]) -> Any:
    try:
        return call()
    except InputError as error:
        return error
