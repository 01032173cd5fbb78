"""Beams as tables that a radio or a script can load: CSV, NPY, NPZ or MAT."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np
import orjson
import scipy.io
from numpy.typing import NDArray

from thzbeam.arrays import Floats
from thzbeam.errors import InputError
from thzbeam.files.tables import write_csv

PhaseUnit = Literal["rad", "deg", "code"]

SUFFIXES = (".csv", ".npy", ".npz", ".mat")

_MAX_MAT_BYTES = 2**31 - 2**10


@dataclass(frozen=True)
class Beams:
    """Some rows of a table."""

    columns: Mapping[str, NDArray[Any]]
    """What tells the beams apart, a value for each."""
    phases_rad: Floats | None = None
    """`(beams, elements)`, with NaN for an element that is switched off."""


@dataclass(frozen=True)
class TableFile:
    """Where a table goes, and how it states phases."""

    path: Path
    unit: PhaseUnit = "rad"
    bits: int | None = None
    overwrite: bool = False

    def __post_init__(self) -> None:
        if self.path.suffix.lower() not in SUFFIXES:
            raise InputError(f"--out {self.path}: end the name in {', '.join(SUFFIXES)}")
        if self.unit == "code" and self.bits is None:
            raise InputError("--phase-unit code needs the shifters' resolution; pass --phase-bits")
        if self.path.is_dir() or (self.path.exists() and not self.overwrite):
            raise InputError(f"{self.path} exists; choose another --out or pass --overwrite")

    def write(self, parts: Iterable[Beams]) -> None:
        """Write the parts as one table, holding one at a time. A failure leaves no file."""
        rest = map(self._arrays, parts)
        first = next(rest, None)
        if first is None:
            raise InputError(f"no beams to write to {self.path}")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=self.path.parent) as folder:
            staged = Path(folder, self.path.name)
            if self.path.suffix.lower() == ".csv":
                write_csv(staged, _header(first), [])
                with staged.open("ab") as file:
                    file.writelines(_csv_lines(chain([first], rest)))
            else:
                with staged.open("wb") as file:
                    self._write_binary(file, _spooled(Path(folder), first, rest))
            staged.replace(self.path)

    def _arrays(self, beams: Beams) -> dict[str, NDArray[Any]]:
        if beams.phases_rad is None:
            return dict(beams.columns)
        name = "codes" if self.unit == "code" else f"phases_{self.unit}"
        return {**beams.columns, name: convert_phases(beams.phases_rad, self.unit, self.bits)}

    def _write_binary(self, file: IO[bytes], arrays: dict[str, NDArray[Any]]) -> None:
        suffix = self.path.suffix.lower()
        if suffix == ".npz":
            np.savez(file, allow_pickle=False, **arrays)
        elif suffix == ".npy":
            np.save(file, _bare(arrays))
        elif max(array.size for array in arrays.values()) * 8 > _MAX_MAT_BYTES:
            raise InputError(f"{self.path}: a MAT variable holds 2 GiB at most; write .npz or .csv")
        else:
            # As doubles, since MATLAB rounds any arithmetic on integers.
            doubles = {name: np.asarray(array, float) for name, array in arrays.items()}
            scipy.io.savemat(file, doubles, oned_as="column")


def convert_phases(phases_rad: Floats, unit: PhaseUnit, bits: int | None) -> NDArray[Any]:
    """Radians in [-pi, pi), degrees in [-180, 180), or codes: `c` is `360 c / 2**bits` degrees.

    An element that is off stays NaN, or has the code -1.
    """
    turns = phases_rad / (2 * np.pi)
    if bits is not None:
        codes = np.rint(turns * 2**bits) % 2**bits
        if unit == "code":
            return np.asarray(np.nan_to_num(codes, nan=-1), np.int32)
        turns = codes / 2**bits
    return np.asarray((turns - np.floor(turns + 0.5)) * (360 if unit == "deg" else 2 * np.pi))


def _header(arrays: dict[str, NDArray[Any]]) -> list[str]:
    header = []
    for name, array in arrays.items():
        single = name.replace("phases", "phase").replace("codes", "code")
        header += [name] if array.ndim == 1 else [f"{single}_{i}" for i in range(array.shape[1])]
    return header


def _csv_lines(parts: Iterable[dict[str, NDArray[Any]]]) -> Iterator[bytes]:
    """A row of numbers is a JSON list less its brackets, and orjson writes that far faster."""
    for arrays in parts:
        columns = [array.reshape(len(array), -1).tolist() for array in arrays.values()]
        for cells in zip(*columns, strict=True):
            line = orjson.dumps(list(chain.from_iterable(cells)))[1:-1]
            yield line.replace(b"null", b"nan") + b"\n"


def _spooled(
    folder: Path, first: dict[str, NDArray[Any]], rest: Iterable[dict[str, NDArray[Any]]]
) -> dict[str, NDArray[Any]]:
    """The parts joined on disk."""
    for arrays in chain([first], rest):
        for name, array in arrays.items():
            with (folder / f"{name}.part").open("ab") as file:
                file.write(array.astype(first[name].dtype).tobytes())
    return {
        name: np.memmap(folder / f"{name}.part", array.dtype, "r").reshape(-1, *array.shape[1:])
        for name, array in first.items()
    }


def _bare(arrays: dict[str, NDArray[Any]]) -> NDArray[Any]:
    """The one array of an NPY file: the phases or, where there are none, the beams' indices."""
    if "sweep" in arrays and np.ptp(np.bincount(arrays["sweep"])):
        raise InputError(
            "the sweeps got different numbers of beams, which NPY cannot show; "
            "write .npz, .csv or .mat"
        )
    last = list(arrays.values())[-1]
    return last if last.ndim == 2 else arrays["index"]
