"""Simulated links between the two arrays of a UM-MIMO profile."""

from dataclasses import dataclass

import numpy as np

from thzbeam.arrays import Complexes
from thzbeam.messages.pair_settings import PairSettings
from thzbeam.physics.pairs import Ends
from thzbeam.physics.radio import Link
from thzbeam.schemes.pair.deployment import ends_of


def pair_link(ends: Ends, channel: Complexes, **facts: float) -> Link:
    """The link on any channel `(rx elements, tx elements)` in the convention `w_rx^H H w_tx`."""
    return _link(ends, channel, float(ends.sweep(channel).max()), facts)


@dataclass(frozen=True)
class PairLinks:
    """Links with both angles uniform in the profile's sector, and flaws it does not know of.

    All are equally strong, so that none outweighs the rest in a mean: the radio sets the level.
    """

    settings: PairSettings
    second_path_db: float | None = None
    """How far below the first a second path is. It leaves and arrives at any angle."""
    phase_error_rad: float = 0.0
    """The standard deviation of each element's own phase error."""

    def __call__(self, numbers: range, rng: np.random.Generator) -> list[Link]:
        ends = ends_of(self.settings)
        return [self._draw(ends, rng) for _ in numbers]

    def _draw(self, ends: Ends, rng: np.random.Generator) -> Link:
        lowest, highest = self.settings.sector_rad
        angles_rad = rng.uniform(lowest, highest, (2, 1))
        coefficients = np.ones(1, complex)
        if self.second_path_db is not None:
            angles_rad = np.hstack([angles_rad, rng.uniform(-np.pi / 2, np.pi / 2, (2, 1))])
            echo = 10 ** (-self.second_path_db / 20) * np.exp(2j * np.pi * rng.random())
            coefficients = np.append(coefficients, echo)
        tx, rx = (
            end.response(angles)
            * np.exp(1j * self.phase_error_rad * rng.standard_normal(end.num_elements))
            for end, angles in zip((ends.tx, ends.rx), angles_rad, strict=True)
        )
        # With a path or two, the sweep costs far less from the factors than from their product.
        left = rx.T * coefficients * np.sqrt(ends.tx.num_elements * ends.rx.num_elements)
        sweep = (ends.rx.codebook.conj() @ left) @ (tx.conj() @ ends.tx.codebook.T)
        facts = {"tx_angle_rad": float(angles_rad[0, 0]), "rx_angle_rad": float(angles_rad[1, 0])}
        return _link(ends, left @ tx.conj(), float(np.abs(sweep).max() ** 2), facts)


def _link(ends: Ends, channel: Complexes, best_gain: float, facts: dict[str, float]) -> Link:
    single_element = np.vdot(channel, channel).real / channel.size
    if ends.tx.cuts_power:
        single_element /= ends.tx.num_elements
    return Link(channel, best_gain, channel.size, float(single_element), facts)
