"""CSV and its relatives: finds the table under any titles, and reads it as a stream."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from math import nan
from pathlib import Path

import numpy as np

from thzbeam.errors import InputError
from thzbeam.files.cells import not_a_number, number
from thzbeam.files.grid import VALUES_PER_BLOCK, Block, Grid

MAX_LINE_LENGTH = 2**24

_HEAD_LENGTH = 2**16
_MIN_HEAD_LINES = 40
_SHEET_ERROR = r"#[A-Z/]{3,}[0!?]*"
_COMMENT = re.compile(rf"(?!{_SHEET_ERROR}$)\s*([#%]|```|(?i:total|sum|mean|average):?\s*$)")
_FLAWED_NUMBER = re.compile(rf"{_SHEET_ERROR}|[-+(]?\d+([.,\s']\d{{3}})*([.,]\d+)?[-)%]?")
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")

Row = list[str]


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    num_rows_above: int
    width: int
    columns: slice
    """What is left of a row without the text columns at its ends."""
    decimal_comma: bool
    is_complex: bool


def read_delimited(path: Path, delimiter: str | None, columns: slice | None) -> Grid:
    """The table in a text file. Its layout is judged from the first lines, and binds the rest."""
    lines = _head(path)
    delimiter = delimiter or _delimiter(lines)
    rows = [row for _, row in islice(_rows(path, delimiter), len(lines))]
    numeric = [row for row in rows if any(map(_is_number, row)) and not _is_comment(row)]
    if not numeric:
        last = next((row for row in reversed(rows) if not _is_blank(row)), None)
        found = f"no numbers (it ends with {last[-1][:30]!r})" if last else "nothing"
        raise InputError(f"{path} holds {found}; give a sweep a row, like -61.5,-70 or 1+2i,3-1i")
    typical = numeric[len(numeric) // 2 :]
    width = Counter(map(len, typical)).most_common(1)[0][0]
    columns = columns or _value_columns([row for row in typical if len(row) == width])
    if not range(width)[columns] or (columns.stop or 0) > width:
        raise InputError(f"{path} has {width} columns; give --columns within 0:{width}")
    start = _first_data_row(rows, width, columns)
    above = [row for row in rows[:start] if not _is_blank(row)]
    cells = [cell.strip() for row in rows[start:] if not _is_comment(row) for cell in row[columns]]
    layout = _Layout(
        delimiter,
        start,
        width,
        columns,
        _has_decimal_commas(path, cells, delimiter),
        any(isinstance(number(cell.replace(",", ".")), complex) for cell in cells),
    )
    return Grid(lambda: _blocks(path, layout), _names(above, layout), _units(above, layout))


def _lines(path: Path) -> Iterator[str]:
    # Only titles can hold other than ASCII, so a title in another encoding does no harm.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while line := file.readline(MAX_LINE_LENGTH):
            if len(line) == MAX_LINE_LENGTH or "\0" in line:
                raise InputError(
                    f"{path} is not a UTF-8 table; save it as CSV UTF-8, JSON, NPY, NPZ or MAT"
                )
            yield line


def _head(path: Path) -> list[str]:
    lines: list[str] = []
    length = 0
    for line in _lines(path):
        lines.append(line)
        length += len(line)
        if length > (_HEAD_LENGTH if len(lines) >= _MIN_HEAD_LINES else MAX_LINE_LENGTH):
            break
    return lines


def _delimiter(lines: list[str]) -> str:
    # A title may hold any punctuation, so only the later lines vote.
    data = [x for x in lines if re.search(r"\d", x) and not _COMMENT.match(x)]
    bare = [re.sub(r'"[^"]*"', "0", line).strip(" \n") for line in data[len(data) // 2 :]]
    for delimiter in ";\t,":
        if 2 * sum(delimiter in line for line in bare) > len(bare):
            return delimiter
    return "," if all(number(line) is not None for line in bare) else " "


def _rows(path: Path, delimiter: str) -> Iterator[tuple[int, Row]]:
    lines = map(str.strip, _lines(path)) if delimiter == " " else _lines(path)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, row
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}; check its quotes") from None


def _is_blank(row: Row) -> bool:
    return not any(map(str.strip, row))


def _is_comment(row: Row) -> bool:
    return bool(row and _COMMENT.match(row[0]))


def _is_text(cell: str) -> bool:
    return number(cell.replace(",", ".")) is None


def _is_number(cell: str) -> bool:
    return bool(cell.strip()) and not _is_text(cell)


def _value_columns(rows: list[Row]) -> slice:
    """Leaves out the columns of dates, labels and remarks at either end."""
    columns = list(zip(*rows, strict=True))
    filled = [place for place, cells in enumerate(columns) if any(map(_is_number, cells))]
    labels = [place for place, cells in enumerate(columns) if any(map(_is_label, cells))]
    return slice(
        max((place + 1 for place in labels if place < filled[0]), default=0),
        min((place for place in labels if place > filled[-1]), default=len(columns)),
    )


def _is_label(cell: str) -> bool:
    # A number in a form that is not read, or a spreadsheet's error, is refused, never skipped.
    return _is_text(cell) and not _FLAWED_NUMBER.fullmatch(cell.strip())


def _first_data_row(rows: list[Row], width: int, columns: slice) -> int:
    num_values = len(range(width)[columns])
    start = 0
    for place, row in enumerate(rows):
        fits = len(row) == width
        is_title = _is_comment(row) or any(map(_is_label, row[columns] if fits else row))
        num_numbers = sum(map(_is_number, row[columns]))
        if fits and num_numbers and not _is_comment(row):
            follows = [other for other in rows[place + 1 :] if not _is_blank(other)]
            if follows and _is_numbering(row, follows):
                return place + 1
        if 2 * num_numbers > num_values and not _is_comment(row) and (fits or not is_title):
            return start
        if is_title:
            start = place + 1
    return start


def _is_numbering(row: Row, follows: list[Row]) -> bool:
    """Whether a row of numbers is a header of beam numbers or angles."""
    cornered = len(row) > 1 and not _is_number(row[0])
    values = [number(cell.replace(",", ".")) for cell in row[cornered:] if cell.strip()]
    numbers = np.array([value for value in values if isinstance(value, float)])
    if not 0 < len(numbers) == len(values) or not np.isfinite(numbers).all():
        return False
    steps = np.diff(numbers)
    if numbers[0] in (0, 1) and (steps == 1).all():
        return len(numbers) > 2 or (cornered and follows[0][0] in ("0", "1"))
    if len(numbers) < 4 or (steps <= 0).any():
        return False
    if len(numbers) >= 8 and np.ptp(steps) < 0.1 * steps.mean():
        return True
    counts = [all(cell.strip().isdigit() for cell in r[1:] if cell) for r in (row, *follows)]
    return counts[0] and not any(counts[1:])


def _has_decimal_commas(path: Path, cells: list[str], delimiter: str) -> bool:
    marks = [mark for mark in ".," if any(mark in cell for cell in cells)]
    if marks == [","] or (marks == ["."] and delimiter == ";"):
        marked = [cell for cell in cells if marks[0] in cell]
        whole = [cell for cell in cells if cell.isdigit() and len(cell) < 4]
        if len(whole) > 1 and all(map(_GROUPED.fullmatch, marked)):
            raise InputError(
                f"{path}: {marked[0]} may be thousands or a fraction; "
                "save the file without thousands separators"
            )
    return marks == [","] or (delimiter == ";" and "," in marks and _mostly_commas(cells))


def _mostly_commas(cells: list[str]) -> bool:
    return sum("," in cell for cell in cells) > sum("." in cell for cell in cells)


def _names(above: list[Row], layout: _Layout) -> list[str] | None:
    """The header: of the rows above the data, the one with the most different cells."""
    headers = []
    for row in above:
        cells = [cell.strip().lstrip("#% ") for cell in row]
        cells = cells[1:] if layout.delimiter == " " and not cells[0] else cells
        if len(cells) == layout.width:
            headers.append(cells[layout.columns])
    names = max(reversed(headers), key=lambda cells: len(set(cells) - {""}), default=None)
    return names if names and 2 * sum(map(bool, names)) >= len(names) else None


def _units(above: list[Row], layout: _Layout) -> str:
    """What a row repeats over most columns. A title may speak of anything, such as power sent."""
    least = max(1, len(range(layout.width)[layout.columns]) // 2)
    counts = (Counter(row[layout.columns]) for row in above)
    return " ".join(cell for row in counts for cell, count in row.items() if count > least)


def _blocks(path: Path, layout: _Layout) -> Iterator[Block]:
    num_values = len(range(layout.width)[layout.columns])
    rows = islice(_rows(path, layout.delimiter), layout.num_rows_above, None)
    while batch := list(islice(rows, max(1, VALUES_PER_BLOCK // layout.width))):
        batch = [(line, row) for line, row in batch if not _is_comment(row)]
        values = np.full((len(batch), num_values), nan, complex if layout.is_complex else float)
        blank = np.array([_is_blank(row) for _, row in batch], bool)
        for place in np.flatnonzero(~blank).tolist():
            values[place] = _parse(path, *batch[place], layout)
        yield Block(values, blank)


def _parse(path: Path, line: int, row: Row, layout: _Layout) -> list[float] | list[complex]:
    if len(row) < layout.width or any(row[layout.width :]):
        raise InputError(
            f"{path}, line {line}: got {len(row)} cells where the other rows have {layout.width}; "
            "give every row as many, with an empty cell for an unheard beam"
        )
    written = row[layout.columns]
    cells = [cell.replace(",", ".") for cell in written] if layout.decimal_comma else written
    try:
        if layout.is_complex:
            return [complex(cell.replace("i", "j")) for cell in cells]
        return [float(cell) if cell else nan for cell in cells]
    except ValueError:
        pass
    values: list[complex] = []
    for place, value in enumerate(map(number, cells)):
        where = f"{path}, line {line}, cell {range(layout.width)[layout.columns][place] + 1}"
        if value is None:
            raise not_a_number(where, written[place])
        if isinstance(value, complex) and not layout.is_complex:
            raise InputError(f"{where}: a complex value among powers; keep to one kind in a file")
        values.append(value)
    return values
