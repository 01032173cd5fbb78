"""Where an Airy beam goes. Equation numbers are those of the Airy paper."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from thzbeam.arrays import Floats
from thzbeam.errors import InputError
from thzbeam.physics.array import LinearArray


@dataclass(frozen=True)
class Trajectory:
    """The envelope of one beam's rays. The brightest lobe runs just inside it."""

    array: LinearArray
    angle_rad: float
    distance_m: float
    curvature_per_m: float

    def __post_init__(self) -> None:
        if not (self.distance_m > 0 and np.isfinite([self.angle_rad, self.curvature_per_m]).all()):
            raise InputError("give a finite angle and curvature, and a positive distance_m")

    @property
    def ray_sines(self) -> Floats:
        """The sine of the angle at which each element's ray leaves."""
        y_m = self.array.y_m
        return np.asarray(np.sin(self.angle_rad) - self._focus * y_m + self._cubic * y_m**2)

    @property
    def caustic_m(self) -> Floats:
        """`[x, y]` where each element's ray meets its neighbour's, nearest first (equation 15).

        Elements whose rays spread apart, or do not propagate, give no point.
        """
        closing = self._focus - 2 * self._cubic * self.array.y_m
        meets = (closing > 0) & (np.abs(self.ray_sines) < 1)
        sines = self.ray_sines[meets]
        path_m = (1 - sines**2) / closing[meets]
        x_m, y_m = path_m * np.sqrt(1 - sines**2), self.array.y_m[meets] + path_m * sines
        return np.column_stack([x_m, y_m])[np.argsort(x_m)]

    def paraxial_y_m(self, x_m: ArrayLike) -> Floats:
        """The caustic's height at each depth, for rays close to the x axis (equation 17)."""
        if not self.curvature_per_m:
            raise InputError("a beam without curvature has a focus and no trajectory")
        x = np.asarray(x_m, float)
        sag = (self._focus - 1 / x) ** 2 / (4 * self._cubic)
        return np.asarray(x * (np.sin(self.angle_rad) - sag))

    @property
    def reach_m(self) -> float:
        """How far the paraxial caustic goes before the aperture runs out of rays (equation 19).

        Infinite if one edge's rays never meet; the paper's maximum then gives the near end.
        """
        slowest = self._focus - abs(self._cubic) * self.array.aperture_m
        return 1 / slowest if slowest > 0 else np.inf

    @property
    def _focus(self) -> float:
        return float(np.cos(self.angle_rad) ** 2 / self.distance_m)

    @property
    def _cubic(self) -> float:
        return (2 * np.pi * self.curvature_per_m) ** 3 / self.array.wavenumber_per_m
