"""The search that a gNB can make on its own when the service is unsure or out of reach."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from thzbeam.arrays import Ints
from thzbeam.physics.beams import Codewords
from thzbeam.physics.codebook import AiryCodebook
from thzbeam.physics.radio import Round
from thzbeam.schemes.protocol import Step

_NUM_NEAR_ANGLES = 3
_NUM_CURVATURES = 17


@dataclass(frozen=True)
class NarrowingSweep:
    """Every angle at one focus, then distances, then curvatures, each round near the last best.

    About 700 probes on the paper's codebook. A moving link would not outlast a focusing sweep.
    """

    book: AiryCodebook

    def step(self, rounds: Sequence[Round]) -> Step:
        num_angles, num_distances, num_curvatures = self.book.shape
        straight = [num_curvatures // 2]
        if not rounds:
            return Step(self._product(np.arange(num_angles), [self._middle_focus()], straight))
        probes = rounds[-1].probes
        assert isinstance(probes, Codewords)
        angle, distance, _ = np.unravel_index(probes.indices[rounds[-1].strongest], self.book.shape)
        if len(rounds) == 1:
            angles = self._near(int(angle), self._num_blurred_angles())
            return Step(self._product(angles, np.arange(num_distances), straight))
        bends = np.unique(np.linspace(0, num_curvatures - 1, _NUM_CURVATURES).round().astype(int))
        angles = self._near(int(angle), _NUM_NEAR_ANGLES)
        return Step(candidates=self._product(angles, [int(distance)], bends), sweep=True)

    def _middle_focus(self) -> int:
        """The distance whose beams blur least, on average, at all the others."""
        inverse = 1 / self.book.distances_m
        return int(np.abs(inverse - inverse.mean()).argmin())

    def _num_blurred_angles(self) -> int:
        """How far to each side a beam of the first round may spread at a distant receiver."""
        blur = self.book.array.aperture_m / 2 / self.book.distances_m[self._middle_focus()]
        sines = np.sin(self.book.angles_rad)
        return max(_NUM_NEAR_ANGLES, int(blur / (sines[1] - sines[0])))

    def _near(self, angle: int, reach: int) -> Ints:
        return np.arange(max(angle - reach, 0), min(angle + reach + 1, self.book.shape[0]))

    def _product(self, *axes: Ints | list[int]) -> Codewords:
        return Codewords(self.book, np.ravel_multi_index(np.ix_(*axes), self.book.shape).ravel())
