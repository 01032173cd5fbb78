"""The array of a profile, as its TOML file states it."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from thzbeam.messages.base import Message

MAX_ELEMENTS = 2048


class ArraySettings(Message):
    """A uniform linear array and what is known of its flaws."""

    frequency_hz: float = Field(ge=1e8, le=1e13)
    num_elements: int = Field(ge=8, le=MAX_ELEMENTS)
    spacing_m: float | None = Field(None, gt=0, description="Half a wavelength if absent.")
    phase_bits: int | None = Field(None, ge=1, le=16, description="The shifters' resolution.")
    calibration_gain_db: list[Annotated[float, Field(ge=-120, le=20)]] | None = Field(
        None, description="Each element's measured gain."
    )
    calibration_phase_rad: list[float] | None = Field(
        None, description="The phase that each element adds to the one it is set to."
    )

    @model_validator(mode="after")
    def _one_value_per_element(self) -> Self:
        for name in ("calibration_gain_db", "calibration_phase_rad"):
            values = getattr(self, name)
            if values is not None and len(values) != self.num_elements:
                raise ValueError(
                    f"{name}: got {len(values)} values; give {self.num_elements}, one per element"
                )
        return self
