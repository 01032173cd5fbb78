"""`GET /profiles` and the routes below it."""

from typing import Annotated, Any

from pydantic import Field

from thzbeam.messages.airy_settings import AirySettings
from thzbeam.messages.base import Answer
from thzbeam.messages.measured_settings import MeasuredSettings
from thzbeam.messages.pair_settings import PairSettings

Settings = Annotated[AirySettings | PairSettings | MeasuredSettings, Field(discriminator="kind")]


class ProfileInfo(Answer):
    """One loaded deployment."""

    name: str
    kind: str = Field(description="`airy`, `umimo` or `measured`: the endpoint that serves it.")
    model_version: str
    methods: list[str]
    probe_sets: list[str]
    probes: list[int] | None = Field(None, description="A measured profile's probe columns.")
    settings: Settings
    quality: dict[str, Any] = Field(description="The held-out report made when it was built.")


class ProbeTable(Answer):
    """A probe set as a radio stores it."""

    phases_rad: list[list[float]] = Field(description="A row per probe, a column per element.")
