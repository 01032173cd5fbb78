"""`POST /umimo/beampair`."""

from typing import Annotated, Literal

from pydantic import Field

from thzbeam.messages.base import (
    Answer,
    Attributed,
    Decibels,
    Message,
    PowerStep,
    ProfileName,
    or_default,
)
from thzbeam.messages.hardware import MAX_ELEMENTS

MAX_MEASUREMENTS = 4096
MAX_TOP = 256

PairMethod = Literal["auto", "posterior", "first-layer", "incept-resnet"]

_FirstLayer = Annotated[list[Decibels | None], Field(min_length=2, max_length=2, fail_fast=True)]
_Budget = Annotated[int, Field(ge=1, le=MAX_MEASUREMENTS)]
_Top = Annotated[int, Field(ge=1, le=MAX_TOP)]


class Beam(Message):
    """Weights `exp(j pi i cosine) / sqrt(elements)` on the first `elements`, zero on the rest."""

    elements: int = Field(ge=1, le=MAX_ELEMENTS)
    cosine: float = Field(ge=-1, le=1)
    index: Annotated[int, Field(ge=0, lt=MAX_ELEMENTS)] | None = Field(
        None, description="Not read; allowed so that an answer's codeword can be sent back whole."
    )


class Measurement(Message):
    """One beam pair, measured once."""

    tx: Beam
    rx: Beam
    power_db: Decibels | None = Field(description="Null is a probe too weak to report.")


class PairRequest(Message):
    """What has been measured so far. With no powers, the answer holds the first probes."""

    tx_power_db: _FirstLayer | None = Field(
        None, description="The transmitter's two first-layer beams, the receiver on one element."
    )
    rx_power_db: _FirstLayer | None = Field(
        None, description="The receiver's two first-layer beams, the transmitter on one element."
    )
    measurements: (
        Annotated[list[Measurement], Field(max_length=MAX_MEASUREMENTS, fail_fast=True)] | None
    ) = Field(None, description="Any further probes, in any order.")
    noise_db: Decibels | None = Field(
        None, description="One probe's noise power on the powers' scale; estimated if absent."
    )
    power_step_db: PowerStep | None = Field(
        None, description="The step to which reports are rounded: 0 for none, unknown if absent."
    )
    max_probes: Annotated[_Budget, or_default(_Budget)] = Field(
        32, description="The total after which no more probes are asked for."
    )
    top: Annotated[_Top, or_default(_Top)] = Field(4, description="The most candidates returned.")
    method: Annotated[PairMethod, or_default(PairMethod)] = "auto"
    profile: ProfileName


class ProbeBeam(Answer):
    """One end of a probe."""

    elements: int
    cosine: float


class PairProbe(Answer):
    """A pair to measure. With its `power_db` added, it is an entry of `measurements`."""

    tx: ProbeBeam
    rx: ProbeBeam


class Codeword(Answer):
    """A beam of the codebook's last layer."""

    index: int
    elements: int
    cosine: float


class PairCandidate(Answer):
    """A pair that may be the best."""

    tx: Codeword
    rx: Codeword
    probability: float = Field(
        description="The chance that it is within 1 dB and that no earlier candidate is."
    )


class PairAnswer(Attributed):
    """The best pair so far. While `next_probes` is not empty, measure those and ask again."""

    tx: Codeword
    rx: Codeword
    power_db: float | None = Field(
        None, description="The power predicted for that pair; null until a probe has been heard."
    )
    candidates: list[PairCandidate]
    next_probes: list[PairProbe]
