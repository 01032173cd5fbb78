"""Seeded near-field links: in a profile's own room, or in rooms it was never told of."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from thzbeam.arrays import Complexes, Floats
from thzbeam.errors import InputError
from thzbeam.messages.airy_settings import AirySettings
from thzbeam.physics.obstacle import Obstacle
from thzbeam.physics.radio import Link
from thzbeam.physics.scene import Scene
from thzbeam.schemes.airy.deployment import Deployment, deployment_of

MAX_UNKNOWN_BLOCKAGE = 0.9

# Unknown rooms are stated for the paper's aperture and coverage, and scale with a profile's.
_PAPER_APERTURE_M = 0.3807
_PAPER_REACH_M = 4.0
_LOW_M = np.array([0.3, -0.3, 0.05, 0.1])
_HIGH_M = np.array([1.5, 0.3, 0.2, 0.4])
_MAX_TRIES = 2000


@dataclass(frozen=True)
class AiryLinks:
    """A `LinkSource` with receivers uniform over the coverage."""

    settings: AirySettings
    rooms: Literal["known", "unknown"] = "known"
    """`unknown` draws new obstacles for each link, and leaves over a tenth of the array in view."""
    min_blockage: float | None = None
    """Keep only receivers whose blockage ratio is above this."""
    num_obstacles: tuple[int, int] = (1, 2)
    """The fewest and the most in an unknown room."""
    loss_db: tuple[float, float] | None = None
    """The range of an unknown obstacle's loss; opaque if None."""
    reflection_db: float | None = None
    """The power of a second path, from an image of the receiver, against the first."""
    phase_error_rad: float = 0.0
    """The deviation of a random phase on each element, which no scheme is told."""
    range_factor: float = 1.0
    """Receivers stand this many times further off than the coverage says."""

    def __call__(self, numbers: range, rng: np.random.Generator) -> list[Link]:
        deployment = deployment_of(self.settings)
        placed = [self._place(deployment, rng) for _ in numbers]
        if self.rooms == "known":
            channels = list(deployment.scene().channel([point for _, point, _ in placed]))
        else:
            channels = [scene.channel(point)[0] for scene, point, _ in placed]
        return [
            deployment.link(
                self._impair(deployment, channel, rng),
                blockage_ratio=ratio,
                x_m=float(x_m),
                y_m=float(y_m),
            )
            for channel, (_, (x_m, y_m), ratio) in zip(channels, placed, strict=True)
        ]

    def _place(
        self, deployment: Deployment, rng: np.random.Generator
    ) -> tuple[Scene, Floats, float]:
        known = self.rooms == "known"
        for _ in range(_MAX_TRIES):
            scene = deployment.scene(None if known else self._draw_room(deployment, rng))
            point_m = deployment.draw_receivers(1, rng, scene.obstacles)[0] * self.range_factor
            ratio = float(scene.blockage_ratio(point_m)[0])
            enough = self.min_blockage is None or ratio > self.min_blockage
            if enough and (known or ratio < MAX_UNKNOWN_BLOCKAGE):
                return scene, point_m, ratio
        raise InputError(f"no receiver in {self.rooms} rooms is over {self.min_blockage} blocked")

    def _draw_room(self, deployment: Deployment, rng: np.random.Generator) -> list[Obstacle]:
        along = self.settings.coverage.x_m[1] / _PAPER_REACH_M
        across = deployment.array.aperture_m / _PAPER_APERTURE_M
        count = rng.integers(self.num_obstacles[0], self.num_obstacles[1] + 1)
        shapes_m = rng.uniform(_LOW_M, _HIGH_M, (count, 4)) * (along, across, along, across)
        return [
            Obstacle(x_m, y_m, depth_m, height_m, self.loss_db and rng.uniform(*self.loss_db))
            for x_m, y_m, depth_m, height_m in shapes_m.tolist()
        ]

    def _impair(
        self, deployment: Deployment, channel: Complexes, rng: np.random.Generator
    ) -> Complexes:
        if self.reflection_db is not None:
            image = deployment.scene(()).channel(deployment.draw_receivers(1, rng))[0]
            size = 10 ** (self.reflection_db / 20) * np.linalg.norm(channel) / np.linalg.norm(image)
            channel = channel + size * np.exp(2j * np.pi * rng.random()) * image
        if self.phase_error_rad:
            channel = channel * np.exp(1j * rng.normal(0, self.phase_error_rad, len(channel)))
        return channel
