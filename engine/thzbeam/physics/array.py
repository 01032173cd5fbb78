"""A uniform linear array, and the phases that steer, focus and bend its beam."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite

import numpy as np
from numpy.typing import ArrayLike

from thzbeam.arrays import Complexes, Floats
from thzbeam.errors import InputError

SPEED_OF_LIGHT_M_PER_S = 299_792_458.0


@dataclass(frozen=True)
class LinearArray:
    """Elements on the y axis, centred on the origin, half a wavelength apart by default."""

    frequency_hz: float
    num_elements: int
    spacing_m: float | None = None
    phase_bits: int | None = None
    calibration_gain_db: Sequence[float] | None = None
    calibration_phase_rad: Sequence[float] | None = None

    def __post_init__(self) -> None:
        for name in ("frequency_hz", "num_elements", "spacing_m"):
            value = getattr(self, name)
            if value is not None and not (isfinite(value) and value > 0):
                raise InputError(f"{name}: got {value}; give a positive number")
        if self.num_elements != int(self.num_elements):
            raise InputError(f"num_elements: got {self.num_elements}; give a whole number")

    @property
    def wavelength_m(self) -> float:
        return SPEED_OF_LIGHT_M_PER_S / self.frequency_hz

    @property
    def wavenumber_per_m(self) -> float:
        return 2 * np.pi / self.wavelength_m

    @property
    def pitch_m(self) -> float:
        """The spacing in force."""
        return self.spacing_m or self.wavelength_m / 2

    @property
    def aperture_m(self) -> float:
        return (self.num_elements - 1) * self.pitch_m

    @cached_property
    def y_m(self) -> Floats:
        return (np.arange(self.num_elements) - (self.num_elements - 1) / 2) * self.pitch_m

    @cached_property
    def gains(self) -> Floats:
        """Each element's amplitude relative to an ideal one."""
        gain_db = self.calibration_gain_db
        return np.asarray(
            10 ** (np.broadcast_to(0.0 if gain_db is None else gain_db, self.y_m.shape) / 20)
        )

    def phases(
        self, angle_rad: ArrayLike, distance_m: ArrayLike = np.inf, curvature_per_m: ArrayLike = 0.0
    ) -> Floats:
        """Phases `(..., elements)` of a steering, focusing or Airy beam (equations A1 to A3)."""
        angle, distance, curvature = (
            np.asarray(value, float)[..., None]
            for value in (angle_rad, distance_m, curvature_per_m)
        )
        path_m = np.cos(angle) ** 2 / (2 * distance) * self.y_m**2 - np.sin(angle) * self.y_m
        cubic = (2 * np.pi * curvature * self.y_m) ** 3 / 3
        return np.asarray(self.wavenumber_per_m * path_m - cubic)

    def command(self, phases_rad: Floats, phase_bits: int | None = None) -> Floats:
        """What to set the shifters to, in [-pi, pi), so that the array radiates `phases_rad`.

        Undoes the calibration, then rounds to `phase_bits`, or else to the array's own bits.
        """
        return round_phases(phases_rad - self._offsets_rad, phase_bits or self.phase_bits)

    def radiate(self, commanded_rad: ArrayLike) -> Complexes:
        """The weights `(..., elements)` that leave the array with its shifters so set."""
        return self.gains * unit_weights(np.asarray(commanded_rad) + self._offsets_rad)

    @cached_property
    def _offsets_rad(self) -> Floats:
        offsets = self.calibration_phase_rad
        return np.asarray(0.0 if offsets is None else offsets, float)


def round_phases(phases_rad: ArrayLike, phase_bits: int | None) -> Floats:
    """Phases in [-pi, pi), on the nearest step of a shifter if `phase_bits` is given."""
    turns = np.asarray(phases_rad) / (2 * np.pi)
    if phase_bits:
        turns = np.rint(turns * 2**phase_bits) / 2**phase_bits
    return np.asarray(2 * np.pi * (turns - np.floor(turns + 0.5)))


def unit_weights(phases_rad: ArrayLike) -> Complexes:
    """Constant-modulus weights of unit norm along the last axis (equation A4)."""
    phases = np.asarray(phases_rad)
    return np.asarray(np.exp(1j * phases) / np.sqrt(phases.shape[-1]))
