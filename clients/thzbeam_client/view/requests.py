"""What the page may ask for."""

from typing import Annotated

from pydantic import ConfigDict, Field

from thzbeam.messages.base import Message, PowerStep, ProfileName
from thzbeam.physics.radio import RadioModel, Report
from thzbeam_client.emulation.scenario import Level, Metres

MAX_OBSTACLES = 8
MAX_BODY_BYTES = 16_384

Seed = Annotated[int, Field(ge=0, lt=2**53)]
_Angle = Annotated[float, Field(ge=-1.571, le=1.571)]


class RadioChoice(Message):
    """The noise and report type chosen on the page."""

    snr_db: Level | None = None
    report: Report = "power"
    power_step_db: PowerStep = 0.0

    def model(self, *, tells_noise: bool) -> RadioModel:
        return RadioModel(self.snr_db, self.report, self.power_step_db, tells_noise)


class Point(Message):
    x_m: Metres
    y_m: Metres


class Block(Point):
    """An obstacle, placed by its centre."""

    depth_m: float = Field(gt=0)
    height_m: float = Field(gt=0)
    loss_db: float | None = Field(None, ge=0, le=200)


class _Body(Message):
    model_config = ConfigDict(defer_build=False)  # FastAPI warns of a body that is built late.


class Training(_Body):
    """Who trains, and on what radio."""

    profile: ProfileName
    scheme: ProfileName
    radio: RadioChoice = RadioChoice()
    seed: Seed = 0


class SceneRequest(Training):
    """A room for the first tab."""

    receiver: Point
    obstacles: list[Block] = Field([], max_length=MAX_OBSTACLES)
    whole_room: bool = False


class PairRequest(Training):
    """A far-field link for the second tab, by each end's angle from broadside."""

    tx_angle_rad: _Angle
    rx_angle_rad: _Angle


class RunRequest(_Body):
    """A bundled scenario for the third tab."""

    scenario: ProfileName
    seed: Seed = 0
