"""The settings of a profile fitted to recorded sweeps."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from thzbeam.messages.base import Message

MAX_BEAMS = 4096
MAX_PROBES = 256


class MeasuredSettings(Message):
    """Which columns of the recordings are measured, and how many beams there are to choose from."""

    kind: Literal["measured"]
    seed: int = Field(0, ge=0)
    num_beams: int = Field(ge=2, le=MAX_BEAMS, description="Columns of the recorded sweeps.")
    num_probe_columns: int = Field(
        ge=2, le=MAX_BEAMS, description="Columns among which the probes were chosen."
    )
    probes: list[Annotated[int, Field(ge=0)]] = Field(
        min_length=2, max_length=MAX_PROBES, description="The chosen columns, in a request's order."
    )

    @model_validator(mode="after")
    def _probes_exist(self) -> Self:
        if max(self.probes) >= self.num_probe_columns or len(set(self.probes)) < len(self.probes):
            raise ValueError(f"probes: give different columns below {self.num_probe_columns}")
        return self
