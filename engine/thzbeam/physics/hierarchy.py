"""The hierarchical codebook that widens a beam by switching elements off."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from thzbeam.arrays import Floats, Ints
from thzbeam.errors import InputError


def codeword_cosine(elements: ArrayLike, index: ArrayLike) -> Floats:
    """Where codeword `index` points, in the layer that has `elements` switched on."""
    return np.asarray((2 * np.asarray(index) + 1) / np.asarray(elements) - 1)


def nearest_codeword(elements: ArrayLike, cosine: ArrayLike) -> Ints:
    """The codeword of that layer whose cell holds a cosine. Cosines repeat every 2."""
    count = np.asarray(elements)
    return np.asarray(np.floor((np.asarray(cosine) + 1) * count / 2).astype(int) % count)


@dataclass(frozen=True)
class Hierarchy:
    """An M-way tree: layer k has `branching**k` codewords, on as many elements.

    The last layer uses every element, also when their number is no power of `branching`.
    """

    num_elements: int
    branching: int = 2

    def __post_init__(self) -> None:
        if self.branching < 2:
            raise InputError(f"branching: got {self.branching}; give 2 or more")

    @cached_property
    def layers(self) -> tuple[int, ...]:
        """Each layer's number of active elements, from the single one of layer 0."""
        sizes = [1]
        while sizes[-1] < self.num_elements:
            sizes.append(min(sizes[-1] * self.branching, self.num_elements))
        return tuple(sizes)

    @property
    def depth(self) -> int:
        return len(self.layers) - 1

    def children(self, layer: int, index: int) -> Ints:
        """The codewords of the next layer whose cells overlap this one's."""
        size, finer = self.layers[layer : layer + 2]
        return np.arange(index * finer // size, -(-(index + 1) * finer // size))
