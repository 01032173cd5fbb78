"""Full sweeps logged on hardware, with the probes that were measured beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from thzbeam.arrays import Bools, Floats, Ints
from thzbeam.errors import InputError
from thzbeam.files.sweeps import ReadOptions, Unit, open_sweeps, to_decibels
from thzbeam.messages.measured_settings import MAX_BEAMS

MAX_SWEEPS = 20_000
"""A longer recording is thinned evenly to this many, since neighbouring rows are nearly equal."""

_MAX_KEPT_VALUES = 2**23


@dataclass(frozen=True)
class Recordings:
    """Sweeps in the order of their recording, in dB, with NaN for an unheard beam."""

    sweeps_db: Floats
    """`(sweeps, beams)`."""
    probes_db: Floats
    """`(sweeps, columns)`: what probes may be chosen from."""
    sources: Ints
    """The number of each sweep's file."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, sweeps_db: ArrayLike, probes_db: ArrayLike | None = None) -> Self:
        """One recording. Without `probes_db`, probes are chosen among the beams."""
        sweeps = np.asarray(sweeps_db, float)
        probes = sweeps if probes_db is None else np.asarray(probes_db, float)
        if sweeps.ndim != 2 or probes.ndim != 2 or len(sweeps) != len(probes):
            raise InputError(f"got shapes {sweeps.shape} and {probes.shape}; give a row a sweep")
        sweeps, probes = (to_decibels(db, "db", "sweep {}".format) for db in (sweeps, probes))
        return cls(sweeps, probes, np.zeros(len(sweeps), int))

    def __len__(self) -> int:
        return len(self.sweeps_db)

    def __getitem__(self, rows: Ints | Bools) -> Self:
        return replace(
            self,
            sweeps_db=self.sweeps_db[rows],
            probes_db=self.probes_db[rows],
            sources=self.sources[rows],
        )

    def thinned(self, count: int) -> Self:
        """At most `count` sweeps, evenly spread."""
        return self[np.linspace(0, len(self) - 1, min(count, len(self))).astype(int)]


def read_recordings(
    paths: Sequence[Path],
    probe_paths: Sequence[Path],
    unit: Unit,
    options: ReadOptions | None = None,
    probe_options: ReadOptions | None = None,
) -> Recordings:
    """Read sweeps, and probe sweeps with the same rows: file for file, or else end to end."""
    notes: list[str] = []
    sweeps = _read_all(paths, unit, options, notes)
    probes = _read_all(probe_paths, unit, probe_options, notes) if probe_paths else sweeps
    if len(sweeps) == len(probes):
        names = [f"{a} and {b}" for a, b in zip(paths, probe_paths or paths, strict=True)]
        pairs = [_aligned(*pair) for pair in zip(sweeps, probes, names, strict=True)]
        sweep_rows, probe_rows = ([pair[side] for pair in pairs] for side in (0, 1))
    else:
        sweep_rows, probe_rows = ([db[~blank] for db, blank in side] for side in (sweeps, probes))
        counts = sum(map(len, sweep_rows)), sum(map(len, probe_rows))
        if counts[0] != counts[1]:
            raise _unequal("the sweeps and --probe-sweeps", *counts)
    sweeps_db = np.concatenate(sweep_rows)
    whole = Recordings(
        sweeps_db,
        np.concatenate(probe_rows) if probe_paths else sweeps_db,
        np.repeat(np.arange(len(sweep_rows)), [len(rows) for rows in sweep_rows]),
    )
    if len(whole) < sweeps_db.shape[1]:
        notes.append(
            f"got only {len(whole)} sweeps of {sweeps_db.shape[1]} beams; "
            "if each column is a sweep, pass --transpose"
        )
    count = min(MAX_SWEEPS, _MAX_KEPT_VALUES // max(sweeps_db.shape[1], whole.probes_db.shape[1]))
    if len(whole) > count:
        notes.append(f"thinned {len(whole):,} sweeps evenly to {count:,}")
    return replace(whole.thinned(count), notes=tuple(notes))


def _read_all(
    paths: Sequence[Path], unit: Unit, options: ReadOptions | None, notes: list[str]
) -> list[tuple[Floats, Bools]]:
    files: list[tuple[Floats, Bools]] = []
    for path in paths:
        sweeps = open_sweeps(path, options)
        notes += [f"{path}: {note}" for note in sweeps.notes]
        if not 2 <= sweeps.width <= MAX_BEAMS:
            raise InputError(
                f"{path} has {sweeps.width} beams a sweep; give 2 to {MAX_BEAMS}, with "
                "--transpose if each column is a sweep"
            )
        if files and sweeps.width != files[0][0].shape[1]:
            raise InputError(
                f"{path} has {sweeps.width} beams and {paths[0]} has {files[0][0].shape[1]}; "
                "give recordings of one codebook"
            )
        powers: list[Floats] = []
        file_unit = sweeps.unit(unit)
        blanks: list[Bools] = []
        done = 0
        for block in sweeps.grid.blocks():
            place = partial(_place, path, done)
            powers.append(to_decibels(block.values, file_unit, place).astype(np.float32))
            blanks.append(block.blank)
            done += len(block.blank)
        files.append((np.concatenate(powers), np.concatenate(blanks)))
    return files


def _place(path: Path, done: int, row: int) -> str:
    return f"{path}, sweep {done + row}"


def _aligned(
    sweeps: tuple[Floats, Bools], probes: tuple[Floats, Bools], names: str
) -> tuple[Floats, Floats]:
    """An empty row is a gap in the file, unless the other file's rows show it is a silent sweep."""
    (sweeps_db, sweeps_blank), (probes_db, probes_blank) = sweeps, probes
    sweeps_end, probes_end = (np.flatnonzero(~b)[-1] + 1 for b in (sweeps_blank, probes_blank))
    counts = int((~sweeps_blank).sum()), int((~probes_blank).sum())
    if sweeps_end == probes_end or (len(sweeps_db) == len(probes_db) and counts[0] != counts[1]):
        end = min(sweeps_end, probes_end)
        written = ~(sweeps_blank[:end] | probes_blank[:end])
        return sweeps_db[:end][written], probes_db[:end][written]
    if counts[0] != counts[1]:
        raise _unequal(names, *counts)
    return sweeps_db[~sweeps_blank], probes_db[~probes_blank]


def _unequal(names: str, num_sweeps: int, num_probe_sweeps: int) -> InputError:
    return InputError(
        f"{names} have {num_sweeps} and {num_probe_sweeps} rows; give the same rows in both"
    )
