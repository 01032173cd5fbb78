"""Which columns of a table are beams, and in what order."""

import re
from collections import Counter
from collections.abc import Callable, Container
from typing import Any

import numpy as np
from numpy.typing import NDArray

_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?")
_BOOKKEEPING = re.compile(
    r"unnamed: 0|(?:\w+[ _])?(?:index|idx|id|no\.?|number)|row|sweep|sample|frame|pass|seq\w*"
    r"|t|time\w*(?: .*)?|date\w*|beam|probe|[xyz](?:_m)?|lat\w*|lon\w*|(?:best|label)\w*"
)
_REAL = re.compile(r"(?<![a-z])(?:re|real|i)(?![a-z])")
_IMAGINARY = re.compile(r"(?<![a-z])(?:im|imag|q)(?![a-z])")
_MIN_ROWS_OF_A_TREND = 20


def beam_columns(
    head: NDArray[Any],
    names: list[str] | None,
    widths: Container[int] | None,
    is_unwritten: Callable[[int], bool],
) -> list[int]:
    """The columns that hold beams, in the beams' order, judged from the header and first rows.

    `widths` holds the counts of beams that would do; None allows any. `is_unwritten` tells
    whether a column of a text file is empty to the end.
    """
    columns = list(range(head.shape[1]))
    names = [name.casefold() for name in names or [""] * len(columns)]

    def is_settled() -> bool:
        return len(columns) == 1 or (widths is not None and len(columns) in widths)

    if any(names):
        columns = _named(head, names)
    while not is_settled() and not names[columns[-1]] and is_unwritten(columns[-1]):
        columns.pop()  # What a separator at the end of each line leaves.
    while len(columns) > 1 and _counts_rows(head[:, columns], doubtful=is_settled()):
        if _NUMBER.search(names[columns[0]]):
            break
        columns.pop(0)
    return _in_order(columns, names)


def complex_pairs(columns: list[int], names: list[str] | None) -> list[tuple[int, int]] | None:
    """The real and imaginary columns of each beam, if the header splits them, as `re0, im0`."""
    if names is None:
        return None
    real = [column for column in columns if _REAL.search(names[column].casefold())]
    imaginary = [column for column in columns if _IMAGINARY.search(names[column].casefold())]
    if 2 * len(real) == 2 * len(imaginary) == len(columns) == len({*real, *imaginary}):
        return list(zip(_in_order(real, names), _in_order(imaginary, names), strict=True))
    return None


def numbered_series(names: list[str]) -> list[str]:
    """Each pattern, such as `beam_#`, that several of the names follow."""
    counts = Counter(map(_pattern, names))
    return [pattern for pattern, count in counts.items() if "#" in pattern and count > 1]


def _pattern(name: str) -> str:
    return _NUMBER.sub("#", name.casefold())


def _named(head: NDArray[Any], names: list[str]) -> list[int]:
    """Without the columns that are named as something other than a beam."""
    series = numbered_series(names)
    members = [column for column, name in enumerate(names) if _pattern(name) in series]
    # A name of its own with a number in it, such as `top1`, is a beam only among the series.
    span = range(members[0], members[-1] + 1) if members else ()
    numbered = [column in span and "#" in _pattern(name) for column, name in enumerate(names)]
    has_family = 2 * sum(numbered) >= len(names)
    kept = [
        column
        for column, name in enumerate(names)
        if not _BOOKKEEPING.fullmatch(name)
        and not (has_family and name and not numbered[column])
        and (name or (column > 0 and not np.isnan(head[:, column]).all()))
    ]
    if not kept:
        return list(range(len(names)))
    return kept if has_family else list(range(kept[0], kept[-1] + 1))


def _counts_rows(head: NDArray[Any], doubtful: bool) -> bool:
    """Whether the first column is a row number or a clock. If `doubtful`, only a plain count."""
    first, others = head[:, 0], head[:, 1:].real
    if np.iscomplex(first).any() or not np.isfinite(first).all():
        return False
    first = first.real
    steps = np.diff(first)
    if (steps == 1).all() and first[0] in (0, 1) and len(first) > doubtful:
        return True
    if doubtful or len(first) < 3 or first[0] < 0 or (steps < 0).any() or not steps.any():
        return False
    heard = others[np.isfinite(others)]
    is_apart = not heard.size or first[0] > 10 * np.abs(heard).max() or heard.max() < 0
    is_regular = np.ptp(steps) < 0.01 * steps.mean() or len(first) >= _MIN_ROWS_OF_A_TREND
    return bool(is_apart or (is_regular and (np.ptp(steps) < 1e-6 or (first % 1 == 0).all())))


def _in_order(columns: list[int], names: list[str]) -> list[int]:
    """Sorted by the beams' numbers, which a spreadsheet puts as 1, 10, 11, 2."""
    parts = [re.fullmatch(r"(\D*)(\d{1,9})(\D*)", names[column]) for column in columns]
    if all(parts) and len({(part[1], part[3]) for part in parts if part}) == 1:
        numbers = [int(part[2]) for part in parts if part]
        if len(set(numbers)) == len(numbers):
            return [column for _, column in sorted(zip(numbers, columns, strict=True))]
    return columns
