"""Realistic requests: every round of alignments on simulated links, recorded once."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from time import perf_counter

import httpx
import numpy as np

from thzbeam.errors import InputError
from thzbeam.evaluation.airy_links import AiryLinks
from thzbeam.evaluation.metrics import Score, score
from thzbeam.evaluation.pair_links import PairLinks
from thzbeam.evaluation.trials import LinkSource
from thzbeam.messages.airy_settings import AirySettings
from thzbeam.messages.pair_settings import PairSettings
from thzbeam.physics.radio import Link, Radio, RadioModel
from thzbeam.progress import Track, silent
from thzbeam.schemes.catalog import find_listing
from thzbeam.schemes.loop import play
from thzbeam_client.client import BeamClient

_AIRY_RADIO = RadioModel(snr_db=30, report="power", power_step_db=1)
_PAIR_RADIO = RadioModel(snr_db=20, report="power", power_step_db=1)


@dataclass(frozen=True)
class Exchange:
    """One request, and what the idle service answered."""

    url: str
    body: bytes
    answer: bytes
    duration_s: float


@dataclass(frozen=True)
class Alignment:
    """One link's training, whose rounds can be sent again because the service keeps no state."""

    link: Link
    radio_seed: tuple[int, ...]
    exchanges: tuple[Exchange, ...]
    final_answers: Counter[bytes] = field(default_factory=Counter)
    """What came back under load for the last exchange, and how often."""


class Tape(httpx.HTTPTransport):
    """Records the POSTs that it sends, and answers those in `known` itself."""

    def __init__(self) -> None:
        super().__init__()
        self.recorded: list[Exchange] = []
        self.known: dict[bytes, bytes] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if request.content in self.known:
            return httpx.Response(200, content=self.known[request.content])
        started = perf_counter()
        response = super().handle_request(request)
        if request.method == "POST" and response.is_success:
            answer = response.read()
            exchange = Exchange(str(request.url), request.content, answer, perf_counter() - started)
            self.recorded.append(exchange)
        return response


class Workload:
    """One scheme on one of the service's profiles. `client` must send through `tape`."""

    def __init__(self, client: BeamClient, tape: Tape, profile: str, scheme: str) -> None:
        info = client.profile(profile)
        listing = find_listing(scheme, info)
        self.name = f"{profile}:{scheme}"
        self.alignments: list[Alignment] = []
        self._tape, self._scheme = tape, listing.make(client, profile)
        self.links: LinkSource
        if isinstance(info.settings, AirySettings):
            self.links, radio = AiryLinks(info.settings), _AIRY_RADIO
        else:
            assert isinstance(info.settings, PairSettings)  # No other kind has schemes.
            self.links, radio = PairLinks(info.settings), _PAIR_RADIO
        self._radio = listing.radio(radio)

    def record(self, num_links: int, seed: int, track: Track = silent) -> None:
        """Train `num_links` fresh links against the service, and keep every request."""
        links = self.links(range(num_links), np.random.default_rng(seed))
        for number, link in enumerate(track(links, f"Recording {self.name}", num_links)):
            self._tape.recorded, self._tape.known = [], {}
            self._play(link, (seed, number, 1))
            if not self._tape.recorded:
                raise InputError(f"{self.name} never asks the service; choose a scheme that does")
            self.alignments.append(Alignment(link, (seed, number, 1), tuple(self._tape.recorded)))

    def scores_under_load(self) -> Iterator[tuple[Score, int]]:
        """Each final answer that came back under load, played to its end, and its count."""
        for alignment in self.alignments:
            recorded = {exchange.body: exchange.answer for exchange in alignment.exchanges}
            for answer, count in alignment.final_answers.items():
                self._tape.known = recorded | {alignment.exchanges[-1].body: answer}
                yield self._play(alignment.link, alignment.radio_seed), count

    def _play(self, link: Link, radio_seed: tuple[int, ...]) -> Score:
        radio = Radio(link, self._radio, np.random.default_rng(radio_seed))
        return score(play(self._scheme, radio), link)
