"""A file's numbers as rows and columns, before anything is known of their meaning."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from thzbeam.arrays import Bools

VALUES_PER_BLOCK = 2**17


@dataclass(frozen=True)
class Block:
    """Consecutive rows, as float64 or complex128."""

    values: NDArray[Any]
    blank: Bools
    """Rows with nothing written in them. Their values are NaN."""


@dataclass(frozen=True)
class Grid:
    """Rows that can be read a block at a time, any number of times."""

    blocks: Callable[[], Iterator[Block]]
    names: list[str] | None = None
    """The header's cell for each column."""
    label: str = ""
    """The variable's name, or what a row above the data says of most columns."""

    @classmethod
    def of(cls, matrix: NDArray[Any], names: list[str] | None = None, label: str = "") -> Self:
        def blocks() -> Iterator[Block]:
            step = max(1, VALUES_PER_BLOCK // matrix.shape[1])
            for start in range(0, len(matrix), step):
                rows = matrix[start : start + step]
                values = np.array(rows, complex if np.iscomplexobj(rows) else float)
                yield Block(values, np.zeros(len(rows), bool))

        return cls(blocks, names, label)

    def whole(self) -> Block:
        blocks = list(self.blocks())
        return Block(
            np.concatenate([block.values for block in blocks]),
            np.concatenate([block.blank for block in blocks]),
        )
