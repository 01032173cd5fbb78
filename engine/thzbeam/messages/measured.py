"""`POST /measured/candidates`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from thzbeam.messages.base import Answer, Attributed, Decibels, Message, ProfileName, or_default
from thzbeam.messages.measured_settings import MAX_BEAMS, MAX_PROBES

DEFAULT_TOP = 3

MeasuredMethod = Literal["auto", "ensemble"]

_VALUES = Field(max_length=MAX_PROBES, fail_fast=True)
_Top = Annotated[int, Field(ge=1, le=MAX_BEAMS)]


class MeasuredRequest(Message):
    """One power for each of the profile's `probes`, in that order."""

    profile: ProfileName = Field(description="A profile made by `thzbeam fit`.")
    power_db: Annotated[list[Decibels | None], _VALUES] | None = Field(
        None, description="Powers at any common offset; null is a probe too weak to report."
    )
    power_linear: Annotated[list[Annotated[float, Field(ge=0)] | None], _VALUES] | None = Field(
        None, description="Powers at any common scale; null is a probe too weak to report."
    )
    top: Annotated[_Top, or_default(_Top)] = Field(
        DEFAULT_TOP, description="How many candidates to return."
    )
    method: Annotated[MeasuredMethod, or_default(MeasuredMethod)] = "auto"

    @model_validator(mode="after")
    def _one_unit(self) -> Self:
        if self.power_db is not None and self.power_linear is not None:
            raise ValueError("got both power_db and power_linear; send one")
        return self


class MeasuredCandidate(Answer):
    """One beam of the recorded sweeps."""

    index: int = Field(description="The beam's column in the recorded sweeps.")
    probability: float = Field(
        ge=0, le=1, description="The chance that this beam is within 1 dB of the best."
    )


class MeasuredAnswer(Attributed):
    """Beams to sweep, likeliest first, chosen so that together they miss least."""

    candidates: list[MeasuredCandidate]
    next_probes: list[int] = Field(
        description="The profile's probes if the request held no powers, else empty."
    )
