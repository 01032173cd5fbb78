"""The calls that the engine answers in process and the SDK answers over HTTP."""

from typing import Any, Protocol

from thzbeam.messages.airy import AiryAnswer
from thzbeam.messages.measured import MeasuredAnswer
from thzbeam.messages.pair import PairAnswer
from thzbeam.messages.profiles import ProbeTable, ProfileInfo


class Endpoints(Protocol):
    """Keyword arguments are the request's fields, as Python or NumPy values."""

    def airy_candidates(self, **fields: Any) -> AiryAnswer: ...

    def beam_pair(self, **fields: Any) -> PairAnswer: ...

    def measured_candidates(self, **fields: Any) -> MeasuredAnswer: ...

    def profiles(self) -> list[ProfileInfo]: ...

    def profile(self, name: str) -> ProfileInfo: ...

    def probes(self, profile: str, probe_set: str) -> ProbeTable: ...
