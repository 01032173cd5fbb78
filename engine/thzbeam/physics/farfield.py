"""The line-of-sight THz channel between two arrays in each other's far field."""

import numpy as np
from numpy.typing import ArrayLike

from thzbeam.arrays import Complexes, Floats
from thzbeam.physics.array import SPEED_OF_LIGHT_M_PER_S
from thzbeam.physics.pairs import Ends

PAPER_ABSORPTION_PER_M = 6e-5


def path_amplitude(
    frequency_hz: float, distance_m: ArrayLike, absorption_per_m: float = PAPER_ABSORPTION_PER_M
) -> Floats:
    """What spreading and molecular absorption leave of a field."""
    distance = np.asarray(distance_m, float)
    spreading = SPEED_OF_LIGHT_M_PER_S / (4 * np.pi * frequency_hz * distance)
    return np.asarray(spreading * np.exp(-absorption_per_m * distance / 2))


def antenna_gain_db(num_elements: int) -> float:
    """The gain that the UM-MIMO paper gives each end, on top of its beam's."""
    return float(4 + 10 * np.log10(np.sqrt(num_elements)))


def draw_coefficients(
    ends: Ends,
    distance_m: ArrayLike,
    rng: np.random.Generator,
    absorption_per_m: float = PAPER_ABSORPTION_PER_M,
) -> Complexes:
    """The field between two single elements at each distance, with its Gaussian fading."""
    amplitude = path_amplitude(ends.tx.array.frequency_hz, distance_m, absorption_per_m)
    gain_db = antenna_gain_db(ends.tx.num_elements) + antenna_gain_db(ends.rx.num_elements)
    real, imaginary = rng.standard_normal((2, *amplitude.shape)) / np.sqrt(2)
    return np.asarray(10 ** (gain_db / 20) * amplitude * (real + 1j * imaginary))


def path_channel(
    ends: Ends, tx_angle_rad: float, rx_angle_rad: float, coefficient: complex = 1.0
) -> Complexes:
    """`H = coefficient sqrt(N_rx N_tx) a_rx a_tx^H`, with angles from broadside."""
    scale = coefficient * np.sqrt(ends.tx.num_elements * ends.rx.num_elements)
    return np.outer(scale * ends.rx.response(rx_angle_rad), ends.tx.response(tx_angle_rad).conj())
