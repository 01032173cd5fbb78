"""The settings of a UM-MIMO profile, as its TOML file states them."""

from math import pi
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from thzbeam.messages.base import Message
from thzbeam.messages.hardware import ArraySettings

_Angle = Annotated[float, Field(ge=-1.571, le=1.571)]


class InceptSettings(Message):
    """How Incept-ResNet is trained. The defaults are the paper's."""

    num_samples: int = Field(10_000, ge=100, le=10**7, description="A fifth as many validate.")
    num_epochs: int = Field(40, ge=1)
    batch_size: int = Field(32, ge=2)
    learning_rate: float = Field(1e-3, gt=0)


class PairSettings(Message):
    """Two arrays in each other's far field, and the probes that they can send."""

    kind: Literal["umimo"]
    seed: int = Field(0, ge=0)
    array: ArraySettings
    rx_array: ArraySettings | None = Field(None, description="The same as `array` if absent.")
    sector_rad: Annotated[list[_Angle], Field(min_length=2, max_length=2)] = Field(
        [-pi / 2, pi / 2],
        description="Angles from broadside at which each end may see the other. A linear array "
        "cannot tell front from back, so the default is the full circle.",
    )
    transmit_power: Literal["kept", "cut"] = Field(
        "kept", description="What switching elements off does to the total power."
    )
    probe_beams: Literal["any", "tree"] = Field(
        "any", description="`tree` asks for the binary tree's codewords only."
    )
    network: InceptSettings | None = Field(None, description="If absent, none is trained.")
    num_report_links: int = Field(300, ge=10, description="Held-out links in the report.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.sector_rad[0] >= self.sector_rad[1]:
            raise ValueError(f"sector_rad: got {self.sector_rad}; give [lowest, highest]")
        if self.rx_array and self.rx_array.frequency_hz != self.array.frequency_hz:
            raise ValueError("rx_array.frequency_hz: differs from array's; give the same")
        return self
