"""Channel arrays from other simulators, turned into this project's axes and signs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from thzbeam.arrays import Complexes, Ints
from thzbeam.errors import InputError
from thzbeam.files.variables import SUFFIXES, read_variable

Convention = Literal["physical", "umimo", "optics"]
"""The phase of a plane wave across the arrays, with element `i` and direction cosine `u`.

- `physical`: `exp(+j pi i u)` at both ends, as in Sionna, DeepMIMO and our own `Scene`.
- `umimo`: `exp(+j pi i u)` at the receiver and its conjugate at the transmitter.
- `optics`: the conjugate of `physical`, from time going as `exp(-i w t)`.
"""

_AXES = ("link", "rx", "tx", "path", "first")


@dataclass(frozen=True)
class Channels:
    """The links of a file that carry any signal."""

    values: Complexes
    """`(links, elements)` for an Airy profile, `(links, rx, tx)` for a UM-MIMO one."""
    rows: Ints
    """Each link's place among those of the file."""
    num_empty: int
    """How many all-zero links, such as users with no path, were left out."""


def read_channels(
    path: Path,
    *,
    kind: Literal["airy", "umimo"],
    axes: str,
    convention: Convention,
    variable: str | None = None,
) -> Channels:
    """Read complex channels whose axes are named in order, as in `link,rx,tx`.

    `link` may repeat, `path` axes are summed, and of a `first` axis only index 0 is kept.
    """
    names = [name.strip() for name in axes.split(",")]
    _check_axes(names, kind)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: give channels as one of {', '.join(SUFFIXES)}")
    _, array, _ = read_variable(path, variable, lambda shape: len(shape) == len(names))
    if path.suffix.lower() == ".mat":  # MATLAB drops trailing axes of length 1.
        array = array.reshape(array.shape + (1,) * (len(names) - array.ndim))
    if array.ndim != len(names):
        raise InputError(f"{path} has shape {array.shape}; name each of its axes in --axes")
    if not np.iscomplexobj(array):
        raise InputError(f"{path} holds real numbers; channels need their phase, as complex values")
    matrices = _matrices(array, names)
    if not np.isfinite(matrices).all():
        link = np.isfinite(matrices).all(axis=(1, 2)).argmin()
        raise InputError(f"{path}: link {link} holds NaN or infinity; write 0 for a missing path")
    if kind == "airy" and matrices.shape[1] != 1:
        raise InputError(
            f"{path} has {matrices.shape[1]} receive antennas and an Airy link has one; "
            "in --axes, call that axis first or link"
        )
    has_signal = matrices.any(axis=(1, 2))
    if not has_signal.any():
        raise InputError(f"{path}: every channel is zero")
    matrices = _convert(matrices[has_signal], convention, kind)
    values = np.ascontiguousarray(matrices[:, 0] if kind == "airy" else matrices)
    return Channels(values, np.flatnonzero(has_signal), int((~has_signal).sum()))


def _check_axes(names: list[str], kind: str) -> None:
    allowed_rx = (1,) if kind == "umimo" else (0, 1)
    if set(names) - set(_AXES) or names.count("tx") != 1 or names.count("rx") not in allowed_rx:
        example = "link,rx,tx" if kind == "umimo" else "link,tx"
        raise InputError(
            f"--axes: name each axis as one of {', '.join(_AXES)}, "
            f"with each end's antennas once, as in {example}"
        )


def _matrices(array: Complexes, names: list[str]) -> Complexes:
    array = array[tuple(0 if name == "first" else slice(None) for name in names)]
    names = [name for name in names if name != "first"]
    if "rx" not in names:
        array, names = array[None], ["rx", *names]
    paths = tuple(place for place, name in enumerate(names) if name == "path")
    array = array.sum(axis=paths, keepdims=True) if paths else array
    array = np.moveaxis(array, (names.index("rx"), names.index("tx")), (-2, -1))
    return np.asarray(array.reshape(-1, *array.shape[-2:]))


def _convert(matrices: Complexes, convention: Convention, kind: str) -> Complexes:
    if convention == "optics":
        matrices = matrices.conj()
    # Reversing the transmit elements conjugates each path's steering vector there and nothing
    # else, so it holds for any number of paths.
    return matrices[..., ::-1] if (convention == "umimo") != (kind == "umimo") else matrices
