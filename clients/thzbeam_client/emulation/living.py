"""Playing a scenario: one gNB for each scheme, all on the same trace and in step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any

import numpy as np

from thzbeam.messages.airy_settings import AirySettings
from thzbeam.messages.endpoints import Endpoints
from thzbeam.physics.radio import RadioModel
from thzbeam.progress import Track, silent
from thzbeam.schemes.airy.deployment import deployment_of
from thzbeam.schemes.airy.endpoint import AiryEndpoint
from thzbeam.schemes.catalog import find_listing, listings
from thzbeam.schemes.loop import play
from thzbeam.schemes.pair.endpoint import PairEndpoint
from thzbeam.schemes.protocol import Scheme
from thzbeam_client.emulation.air import Air, MovingRadio, Remote
from thzbeam_client.emulation.gnb import Gnb, Searches
from thzbeam_client.emulation.lineup import describe_radio, origin_of
from thzbeam_client.emulation.scenario import Scenario
from thzbeam_client.emulation.sweep import NarrowingSweep
from thzbeam_client.emulation.timeline import Run, Tally, Timeline
from thzbeam_client.emulation.trace import Trace, trace_of

_DEFAULT_SCHEMES = ("compact-48", "compact", "airy-dl", "posterior", "tree")
_FRAMES_PER_TURN = 10


@dataclass(frozen=True)
class _Contender:
    scheme: Scheme
    radio: RadioModel
    tally: Tally = field(default_factory=Tally)


class Emulation:
    """A scenario, ready to be run any number of times against some endpoints."""

    def __init__(
        self, scenario: Scenario, endpoints: Endpoints, schemes: Sequence[str] = ()
    ) -> None:
        """Without `schemes`, it plays the scenario's, or else ours and their nearest rivals."""
        self.scenario = scenario
        self.profile = endpoints.profile(scenario.profile)
        self.num_runs, self.emulated_s = 0, 0.0
        trace = trace_of(scenario, self.profile, np.random.default_rng(0))
        usual = [name for name in _DEFAULT_SCHEMES if name in listings(self.profile)]
        self._contenders = {}
        for name in schemes or scenario.schemes or usual:
            listing = find_listing(name, self.profile)
            scheme = listing.make(endpoints, self.profile.name)
            self._contenders[name] = _Contender(scheme, listing.radio(scenario.radio.model()))
        if isinstance(settings := self.profile.settings, AirySettings):
            self._sweep: Scheme = NarrowingSweep(deployment_of(settings).codebook)
        else:
            self._sweep = find_listing("tree", self.profile).make(endpoints, self.profile.name)
        self._warm(trace)

    def run(
        self, seed: int, track: Track = silent, stopped: Callable[[], bool] = lambda: False
    ) -> Run:
        """Play the scenario once, or as much of it as comes before `stopped` is true."""
        scenario = self.scenario
        trace = trace_of(scenario, self.profile, np.random.default_rng([seed, 0]))
        gnbs = {name: self._gnb(each, trace, seed) for name, each in self._contenders.items()}
        num_turns, num_frames = ceil(scenario.num_frames / _FRAMES_PER_TURN), 0
        for _ in track(range(num_turns), "Emulating", num_turns):
            num_frames = min(num_frames + _FRAMES_PER_TURN, scenario.num_frames)
            trace.truth(num_frames)
            for gnb in gnbs.values():
                gnb.run_until(num_frames * trace.frame_s)
            if stopped():
                break
        timelines = {name: Timeline.of(gnb, trace, num_frames) for name, gnb in gnbs.items()}
        run = Run(scenario, trace, *trace.truth(num_frames), timelines)
        for name, each in self._contenders.items():
            each.tally.add(run, name)
        self.num_runs += 1
        self.emulated_s += num_frames * trace.frame_s
        return run

    def summary(self) -> dict[str, Any]:
        """The figures of all runs so far, as plain JSON values."""
        return {
            "profile": self.profile.name,
            "model_version": self.profile.model_version,
            "num_runs": self.num_runs,
            "emulated_s": round(self.emulated_s, 9),
            "num_ues": len(self.scenario.ues),
            "timing": self.scenario.timing.model_dump(),
            "schemes": [
                {
                    "scheme": name,
                    "origin": origin_of(name),
                    "reports": describe_radio(each.radio),
                    **each.tally.summary(),
                }
                for name, each in self._contenders.items()
            ],
        }

    def _gnb(self, contender: _Contender, trace: Trace, seed: int) -> Gnb:
        air = Air(trace, self.scenario.timing, contender.radio, np.random.default_rng([seed, 1]))
        searches = Searches(scheme := contender.scheme, self._sweep)
        if isinstance(scheme, AiryEndpoint | PairEndpoint):
            searches = Searches(Remote(air, scheme), self._sweep, scheme.reopen)
        return Gnb(air, searches, self.scenario.policy, trace.num_ues)

    def _warm(self, trace: Trace) -> None:
        """Train once off the clock, so that fetching and building tables is not called latency."""
        rng = np.random.default_rng(0)
        frozen = self.scenario.timing.model_copy(update={"probe_s": 0.0, "report_s": 0.0})
        for each in self._contenders.values():
            for scheme in (each.scheme, self._sweep):
                play(scheme, MovingRadio(Air(trace, frozen, each.radio, rng), 0, "train"))
