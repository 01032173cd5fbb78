"""Batches of beams, as schemes name them and radios measure them."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from thzbeam.arrays import Complexes, Ints


class Beams(Protocol):
    """A batch of beams, or of beam pairs."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Ints | slice) -> Self: ...

    def respond(self, channel: Complexes) -> Complexes:
        """The noise-free field that each gives on a channel."""


class Book(Protocol):
    """A numbered collection of beams."""

    def __len__(self) -> int: ...

    def weights(self, indices: Ints) -> Complexes: ...

    def respond(self, channel: Complexes, indices: Ints) -> Complexes: ...


@dataclass(frozen=True, eq=False)
class Weights:
    """Any beams, as weights `(beams, elements)` of at most unit norm."""

    weights: Complexes

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, rows: Ints | slice) -> Self:
        return type(self)(self.weights[rows])

    def respond(self, channel: Complexes) -> Complexes:
        return self.weights @ channel


@dataclass(frozen=True, eq=False)
class Codewords:
    """Beams named by their indices in a codebook or probe set."""

    book: Book
    indices: Ints

    @classmethod
    def all_of(cls, book: Book) -> Self:
        return cls(book, np.arange(len(book)))

    @property
    def weights(self) -> Complexes:
        return self.book.weights(self.indices)

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, rows: Ints | slice) -> Self:
        return type(self)(self.book, self.indices[rows])

    def respond(self, channel: Complexes) -> Complexes:
        return self.book.respond(channel, self.indices)


@dataclass(frozen=True, eq=False)
class BeamTable:
    """A `Book` small enough to hold as a matrix `(beams, elements)`."""

    matrix: Complexes

    def __len__(self) -> int:
        return len(self.matrix)

    def weights(self, indices: Ints) -> Complexes:
        return self.matrix[indices]

    def respond(self, channel: Complexes, indices: Ints) -> Complexes:
        return self.matrix[indices] @ channel
