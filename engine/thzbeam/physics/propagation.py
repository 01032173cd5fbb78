"""Free space in two dimensions: the exact kernel and the angular spectrum's transfer function."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from thzbeam.arrays import Complexes, Floats

# Past this kr, three terms of the Hankel function's expansion are good to 1e-7.
_ASYMPTOTIC_KR = 100.0


def phasor(turns: Floats, dtype: DTypeLike = np.complex64) -> Complexes:
    """`exp(2 pi j turns)`. Whole turns go in double precision, so single is safe for the rest."""
    result = np.empty(np.shape(turns), dtype)
    angle = (turns - np.rint(turns)).astype(result.real.dtype)
    angle *= 2 * np.pi
    result.real, result.imag = np.cos(angle), np.sin(angle)
    return result


def free_space_kernel(
    x_m: ArrayLike, y_m: ArrayLike, wavelength_m: float, dtype: DTypeLike = np.complex64
) -> Complexes:
    """The field at `(x, y)` per metre of unit source at the origin (equation P1)."""
    x, y = np.asarray(x_m) / wavelength_m, np.asarray(y_m) / wavelength_m
    r = np.sqrt(x * x + y * y)
    inverse: Any = (1 / r).astype(np.empty(0, dtype).real.dtype)
    # H1^(2)(z) = sqrt(2 / (pi z)) (1 + 3 / (16 z^2)) exp(-j (z - 3 pi / 4 + 3 / (8 z))), z = kr.
    field = phasor(1 / 8 - 3 / (32 * np.pi**2) * inverse - r, dtype)
    size = np.sqrt(inverse) * inverse * (1 + 3 / (64 * np.pi**2) * inverse * inverse)
    field *= size * (x / wavelength_m).astype(inverse.dtype)
    near = r < _ASYMPTOTIC_KR / (2 * np.pi)
    if near.any():
        from scipy.special import hankel2  # Slow to import, and seldom needed.

        cosine = np.broadcast_to(x, r.shape)[near] / r[near]
        field[near] = -1j * np.pi / wavelength_m * cosine * hankel2(1, 2 * np.pi * r[near])
    return field


def transfer(num_y: int, pitch_m: float, wavelength_m: float, distance_m: ArrayLike) -> Complexes:
    """What free space does to each FFT bin over each distance: `(..., num_y)` (equation P2)."""
    square = 1 - (wavelength_m * np.fft.fftfreq(num_y, pitch_m)) ** 2
    distance = np.asarray(distance_m)[..., None] / wavelength_m
    factors = phasor(-distance * np.sqrt(np.maximum(square, 0)))
    # With our sign, the principal root would make evanescent waves grow.
    fading = square < 0
    factors[..., fading] *= np.exp(-2 * np.pi * distance * np.sqrt(-square[fading]))
    return factors


def absorber(num_y: int, num_edge: int) -> Floats:
    """A loss in nepers, 0 inside and rising smoothly to 1 over `num_edge` cells at each end."""
    from_end = np.minimum(np.arange(num_y), np.arange(num_y)[::-1])
    return (np.maximum(1 - from_end / num_edge, 0) ** 3).astype(np.float32)
