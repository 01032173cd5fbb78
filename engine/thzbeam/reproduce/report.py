"""The output of one reproduction: resumable tables, figures, and the paper's claims."""

import csv
import re
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from thzbeam.arrays import Floats
from thzbeam.errors import InputError
from thzbeam.files.tables import write_csv
from thzbeam.learning.folders import STAMP, claim_folder, replacing

STORED = Path(__file__).parent / "stored"
CLAIM_COLUMNS = ("Claim", "Paper", "Ours", "Verdict")

Row = dict[str, Any]


@dataclass(frozen=True)
class Claim:
    """Something that a paper states, and what we measured."""

    subject: str
    paper: str
    ours: str
    agrees: bool

    @property
    def cells(self) -> tuple[str, str, str, str]:
        return self.subject, self.paper, self.ours, "agrees" if self.agrees else "differs"


@dataclass(frozen=True)
class Report:
    """Files named `PAPER-*` in one folder, which both papers may share."""

    paper: str
    out: Path
    quick: bool

    @classmethod
    def open(
        cls, paper: str, out: Path, settings: Mapping[str, Any], *, quick: bool, overwrite: bool
    ) -> Self:
        """Start a run, or resume one with the same JSON `settings`, such as models' versions."""
        report = cls(paper, out, quick)
        ours = re.compile(rf"{paper}-(figure-[\w-]+|table-[\w-]+|summary)\.(csv|md|png)")
        earlier = [path for path in out.glob("*") if ours.fullmatch(path.name)]
        if overwrite:
            for path in earlier:
                path.unlink()
            if (report.work / STAMP).exists():
                shutil.rmtree(report.work)
        elif earlier and not (report.work / STAMP).exists():
            raise InputError(f"{earlier[0]} exists; choose another --out or pass --overwrite")
        claim_folder(report.work, {"quick": quick, **settings}, "pass --overwrite or another --out")
        return report

    @property
    def work(self) -> Path:
        """Where checkpoints go."""
        return self.out / f"{self.paper}-work"

    def path(self, name: str) -> Path:
        """Where a file goes. Its name starts with `figure` or `table`, as in `figure-05.png`."""
        return self.out / f"{self.paper}-{name}"

    def step(self, name: str, compute: Callable[[], Iterable[Row]]) -> list[Row]:
        """The rows of `NAME.csv`, computed and saved unless an earlier run finished them."""
        return saved_rows(self.path(f"{name}.csv"), compute)

    def stored(self, name: str) -> list[Row]:
        """The rows of a step of the full run, as the package holds them, marked `stored`."""
        rows = _read(STORED / f"{self.paper}-{name}.csv")
        return [row | {"source": "stored"} for row in rows]

    def summarise(self, claims: Sequence[Claim]) -> None:
        """Write the paper's values beside ours, as CSV and as Markdown."""
        rows = [claim.cells for claim in claims]
        write_csv(self.path("summary.csv"), [name.lower() for name in CLAIM_COLUMNS], rows)
        self.path("summary.md").write_text(markdown(CLAIM_COLUMNS, rows), encoding="utf-8")


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table in Markdown."""
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def saved_rows(path: Path, compute: Callable[[], Iterable[Row]]) -> list[Row]:
    """The rows of a CSV file, which `compute` fills first if it does not exist."""
    if not path.exists():
        rows = list(compute())
        header = list(dict.fromkeys(name for row in rows for name in row))
        with replacing(path) as partial:
            write_csv(partial, header, ([_short(row.get(n)) for n in header] for row in rows))
    return _read(path)


def select(rows: Iterable[Row], **wanted: Any) -> list[Row]:
    """The rows with these values in these columns."""
    return [row for row in rows if all(row[name] == value for name, value in wanted.items())]


def column(rows: Iterable[Row], name: str) -> Floats:
    return np.array([row[name] for row in rows], float)


def labelled(label: str, rows: Iterable[Row]) -> str:
    """A label that says so if any of its rows are `stored`."""
    return f"{label} (stored)" if any(row.get("source") == "stored" for row in rows) else label


def _short(cell: Any) -> Any:
    return float(f"{cell:.6g}") if isinstance(cell, float | np.floating) else cell


def _read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return [{name: _parse(cell) for name, cell in row.items()} for row in csv.DictReader(file)]


def _parse(cell: str) -> float | str | None:
    try:
        return float(cell)
    except ValueError:
        return cell.removeprefix("'") or None
