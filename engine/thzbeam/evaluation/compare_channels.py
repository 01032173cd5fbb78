"""A user's own channels in place of the simulator's."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from thzbeam.arrays import Complexes
from thzbeam.errors import InputError
from thzbeam.evaluation.pair_links import pair_link
from thzbeam.messages.airy_settings import AirySettings
from thzbeam.messages.pair_settings import PairSettings
from thzbeam.physics.radio import Link
from thzbeam.schemes.airy.deployment import deployment_of
from thzbeam.schemes.pair.deployment import ends_of


@dataclass(frozen=True, eq=False)
class GivenLinks:
    """A `LinkSource` of channels `(links, elements)`, or `(links, rx, tx)` for two arrays.

    Each is scaled to unit norm, so that path loss does not let a few links decide a mean.
    """

    settings: AirySettings | PairSettings
    channels: Complexes
    first_number: int = 0

    def __post_init__(self) -> None:
        if isinstance(self.settings, AirySettings):
            wanted = [self.settings.array.num_elements]
        else:
            ends = ends_of(self.settings)
            wanted = [ends.rx.num_elements, ends.tx.num_elements]
        if list(self.channels.shape[1:]) != wanted:
            got, has = (" x ".join(map(str, sizes)) for sizes in (self.channels.shape[1:], wanted))
            raise InputError(
                f"the channels have {got} elements and the profile has {has}; "
                "check --axes, or give a --profile of that size"
            )

    def only(self, numbers: range) -> Self:
        """The part that one task needs, so that the rest does not travel with it."""
        return replace(self, channels=self._rows(numbers), first_number=numbers.start)

    def __call__(self, numbers: range, rng: np.random.Generator) -> list[Link]:
        peaked = (row.astype(complex) / np.abs(row).max() for row in self._rows(numbers))
        channels = (channel / np.linalg.norm(channel) for channel in peaked)
        if isinstance(self.settings, AirySettings):
            return [deployment_of(self.settings).link(channel) for channel in channels]
        return [pair_link(ends_of(self.settings), channel) for channel in channels]

    def _rows(self, numbers: range) -> Complexes:
        return self.channels[numbers.start - self.first_number : numbers.stop - self.first_number]
