"""Rectangular obstacles and the straight paths that they cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite

import numpy as np

from thzbeam.arrays import Bools, Floats
from thzbeam.errors import InputError


@dataclass(frozen=True)
class Obstacle:
    """A rectangle placed by its centre, `depth_m` long in x and `height_m` in y."""

    x_m: float
    y_m: float
    depth_m: float
    height_m: float
    loss_db: float | None = None
    """The power lost in one straight crossing of its depth; opaque if None."""

    def __post_init__(self) -> None:
        if not all(map(isfinite, (self.x_m, self.y_m, self.depth_m, self.height_m))):
            raise InputError(f"got {self}; give finite positions and sizes")
        if min(self.depth_m, self.height_m) <= 0:
            raise InputError(f"got {self}; give a positive depth_m and height_m")
        if self.loss_db is not None and not self.loss_db >= 0:
            raise InputError(f"loss_db: got {self.loss_db}; give 0 or more, or None for opaque")

    @property
    def x_range_m(self) -> tuple[float, float]:
        return self.x_m - self.depth_m / 2, self.x_m + self.depth_m / 2

    @property
    def y_range_m(self) -> tuple[float, float]:
        return self.y_m - self.height_m / 2, self.y_m + self.height_m / 2

    def contains(self, points_m: Floats) -> Bools:
        """Which of the points `(..., 2)` lie inside."""
        offsets_m = np.abs(points_m - (self.x_m, self.y_m))
        return np.asarray((offsets_m <= (self.depth_m / 2, self.height_m / 2)).all(axis=-1))


def shadowed(obstacles: Sequence[Obstacle], points_m: Floats, element_y_m: Floats) -> Bools:
    """Whether the straight path from each element to each point is cut: `(points, elements)`."""
    x_m, y_m = points_m[:, :1], points_m[:, 1:]
    cut = np.zeros((len(points_m), len(element_y_m)), bool)
    for obstacle in obstacles:
        (front_m, back_m), (low_m, high_m) = obstacle.x_range_m, obstacle.y_range_m
        enters, leaves = (
            element_y_m + (y_m - element_y_m) * np.clip(face_m / x_m, 0, 1)
            for face_m in (front_m, back_m)
        )
        crosses = (np.maximum(enters, leaves) >= low_m) & (np.minimum(enters, leaves) <= high_m)
        cut |= crosses & (x_m >= front_m) & (back_m > 0)
    return cut
