"""Sweeps from any file that holds them: one sweep a row, one beam a column."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from thzbeam.arrays import Floats
from thzbeam.errors import InputError
from thzbeam.files.columns import beam_columns, complex_pairs, numbered_series
from thzbeam.files.delimited import read_delimited
from thzbeam.files.grid import Block, Grid
from thzbeam.files.variables import SUFFIXES, Shape, read_variable

Unit = Literal["db", "linear"]

_FEW_WIDTHS = 3
_UNIT_WORDS: dict[Unit, re.Pattern[str]] = {
    "db": re.compile(r"(?<![a-z])dbm?(?![a-z])"),
    "linear": re.compile(r"(?<![a-z])(linear|watts?|mw)(?![a-z])"),
}


@dataclass(frozen=True)
class ReadOptions:
    """What settles a file that can be read in more than one way."""

    variable: str | None = None
    delimiter: str | None = None
    columns: slice | None = None
    transpose: bool = False
    option_prefix: str = "--"
    """How the command-line options for this file start, for messages."""


@dataclass(frozen=True)
class Sweeps:
    """A file's sweeps, with NaN for an unheard beam."""

    path: Path
    grid: Grid
    width: int
    is_complex: bool
    stated_unit: Unit | None
    """What the beams' header or variable name says, or their negative values show."""
    notes: tuple[str, ...]
    """What was left out or rearranged, for the user to check."""

    def unit(self, given: Unit | None) -> Unit:
        """The unit of real values: the user's word or the file's, which must agree."""
        if self.is_complex:
            return "linear"
        if given == "linear" and self.stated_unit == "db":
            raise InputError(f"{self.path} has negative values or says dB; pass --unit db")
        if given == "db" and self.stated_unit == "linear":
            raise InputError(f"{self.path} says that it is linear; pass --unit linear")
        if unit := given or self.stated_unit:
            return unit
        raise InputError(
            f"{self.path}: these powers may be in dB or linear; pass --unit db or --unit linear"
        )

    def blocks(self) -> Iterator[NDArray[Any]]:
        """The sweeps a block at a time, without empty rows."""
        for block in self.grid.blocks():
            if not block.blank.all():
                yield block.values[~block.blank]


def open_sweeps(
    path: Path, options: ReadOptions | None = None, widths: Collection[int] | None = None
) -> Sweeps:
    """Open a file whose sweeps have one of `widths` values each, or any number of them."""
    options = options or ReadOptions()
    grid = _grid(path, options, widths)
    head = next((b.values[~b.blank] for b in grid.blocks() if not b.blank.all()), None)
    if head is None:
        raise InputError(f"{path} has no sweeps under its header")
    notes = []
    columns = list(range(head.shape[1]))
    if options.columns is None:
        # Where almost any count would do, a count that fits vouches for no column.
        wanted = None if options.transpose or len(widths or ()) > _FEW_WIDTHS else widths
        columns = beam_columns(head, grid.names, wanted, partial(_is_unwritten, path, grid))
        notes = _notes(head, grid.names, columns)
        if wanted is None and not options.transpose:
            _check_one_family(path, grid.names, columns, options)
    grid, head = _select(grid, head, columns)
    words = " ".join([grid.label, *(grid.names or ())]).casefold()
    if options.transpose or head.shape[1] == 1:
        whole = grid.whole()
        is_column = head.shape[1] == 1
        head = _column_as_row(path, whole, widths) if is_column else whole.values[~whole.blank].T
        grid = Grid.of(head)
    if widths is not None and head.shape[1] not in widths:
        raise InputError(_wrong_width(path, head.shape, widths))
    is_complex = bool(np.iscomplexobj(head))
    return Sweeps(path, grid, head.shape[1], is_complex, _unit(words, head), tuple(notes))


def to_decibels(values: NDArray[Any], unit: Unit, place: Callable[[int], str]) -> Floats:
    """Powers in dB, with NaN for an unheard beam. `place` names a row in a message."""
    if np.iscomplexobj(values):
        values, unit = np.abs(values) ** 2, "linear"
    if unit == "linear":
        if (negative := (values < 0).any(axis=1)).any():
            raise InputError(
                f"{place(int(negative.argmax()))} has a negative power; if it is in dB, "
                "pass --unit db"
            )
        with np.errstate(divide="ignore"):
            values = 10 * np.log10(values)
    if (infinite := np.isposinf(values).any(axis=1)).any():
        raise InputError(
            f"{place(int(infinite.argmax()))} has an infinite power; write NaN for an unheard beam"
        )
    return np.where(np.isneginf(values), np.nan, values)


def _grid(path: Path, options: ReadOptions, widths: Collection[int] | None) -> Grid:
    if path.suffix.lower() not in SUFFIXES:
        return read_delimited(path, options.delimiter, options.columns)

    def suits(shape: Shape) -> bool:
        sizes = [size for size in shape if size > 1]
        if widths is None:
            return len(sizes) == 2
        return len(sizes) in (1, 2) and sizes[0 if options.transpose else -1] in widths

    option = f"{options.option_prefix}variable"
    name, array, names = read_variable(path, options.variable, suits, option)
    sizes = [size for size in array.shape if size > 1]
    if len(sizes) > 2:
        raise InputError(f"{path} has shape {array.shape}; give a matrix, with a sweep a row")
    if names is None:
        array = array.reshape(sizes if len(sizes) == 2 else (1, prod(sizes)))
    columns = options.columns or slice(None)
    if (columns.stop or 0) > array.shape[1] or not array[:, columns].size:
        width = array.shape[1]
        raise InputError(f"{path} has {width} columns; give --columns within 0:{width}")
    return Grid.of(array[:, columns], names and names[columns], name)


def _is_unwritten(path: Path, grid: Grid, column: int) -> bool:
    is_text = path.suffix.lower() not in SUFFIXES
    return is_text and all(np.isnan(block.values[:, column]).all() for block in grid.blocks())


def _notes(head: NDArray[Any], names: list[str] | None, columns: list[int]) -> list[str]:
    left_out = [
        repr(names[column][:30]) if names and names[column] else str(column)
        for column in sorted(set(range(head.shape[1])) - set(columns))
    ]
    notes = [f"left out column {', '.join(left_out[:8])}, which holds no beam"] if left_out else []
    if columns != sorted(columns):
        notes.append("put the columns in the order of the numbers in their names")
    return notes


def _check_one_family(
    path: Path, names: list[str] | None, columns: list[int], options: ReadOptions
) -> None:
    """With no profile to say how many beams there are, a second series would pass for more."""
    series = numbered_series([names[column] for column in columns] if names else [])
    if len(series) > 1 and not complex_pairs(columns, names):
        shown = ", ".join(repr(name[:30]) for name in series[:4])
        raise InputError(
            f"{path} has several series of columns ({shown}); "
            f"choose the beams with {options.option_prefix}columns FIRST:END"
        )


def _select(grid: Grid, head: NDArray[Any], columns: list[int]) -> tuple[Grid, NDArray[Any]]:
    pairs = None if np.iscomplexobj(head) else complex_pairs(columns, grid.names)

    def take(values: NDArray[Any]) -> NDArray[Any]:
        if pairs is None:
            return values[:, columns]
        real, imaginary = zip(*pairs, strict=True)
        return np.asarray(values[:, real] + 1j * values[:, imaginary])

    def blocks() -> Iterator[Block]:
        return (Block(take(block.values), block.blank) for block in grid.blocks())

    names = [grid.names[column] for column in columns] if grid.names and not pairs else None
    return replace(grid, blocks=blocks, names=names), take(head)


def _column_as_row(path: Path, column: Block, widths: Collection[int] | None) -> NDArray[Any]:
    """In one column an unheard beam is an empty line, so the count must tell which they are."""
    written = np.flatnonzero(~column.blank)
    first, last = written[0], written[-1] + 1
    values = column.values.T
    readings = [values[:, written], values[:, first:last], values[:, :last], values]
    fitting = [row for row in readings if widths is None or row.shape[1] in widths]
    if widths is not None and len({len(written), last - first} & set(widths)) > 1:
        raise InputError(
            f"{path}: an empty line may or may not be an unheard beam; write NaN or remove it"
        )
    return fitting[0] if fitting else readings[0]


def _unit(words: str, head: NDArray[Any]) -> Unit | None:
    stated = [unit for unit, pattern in _UNIT_WORDS.items() if pattern.search(words)]
    if len(stated) == 1:
        return stated[0]
    return "db" if (head.real < 0).any() else None


def _wrong_width(path: Path, shape: Shape, widths: Collection[int]) -> str:
    wanted = (
        " or ".join(map(str, widths))
        if len(widths) <= _FEW_WIDTHS
        else f"{min(widths)} to {max(widths)}"
    )
    advice = "--columns FIRST:END picks the beams' columns"
    if shape[0] in widths and shape[1] == 2:
        advice = "pass --delimiter ';' for decimal commas, name the columns re,im, or --transpose"
    elif shape[0] in widths and len(widths) <= _FEW_WIDTHS:
        advice = "pass --transpose if each column is a sweep"
    return f"{path} has {shape[1]} values a sweep and the profile takes {wanted}; {advice}"
