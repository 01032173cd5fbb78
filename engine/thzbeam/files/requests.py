"""A file's sweeps, or its JSON request bodies, as the fields of requests."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thzbeam.files import documents
from thzbeam.files.sweeps import ReadOptions, Sweeps, Unit, open_sweeps
from thzbeam.messages.airy import MAX_VALUES
from thzbeam.messages.profiles import Settings
from thzbeam.messages.routes import ROUTES

Fields = dict[str, Any]

_SWEEP_FIELDS = {"iq", "power_db", "power_linear"}
_REQUEST_FIELDS = {name for route in ROUTES for name in route.request.model_fields}
_END = re.compile(r"(?<![a-z])(?:tx|transmit|(?P<rx>rx|receive))")
_STARTS_WITH_OBJECT = re.compile(rb"(\xef\xbb\xbf)?[\s\[]*\{")


@dataclass(frozen=True)
class Requests:
    """A file's requests, read as they are needed."""

    fields: Iterator[Fields]
    notes: tuple[str, ...]


def request_bodies(path: Path) -> list[Fields] | None:
    """The objects of a JSON file, if each is one request that says more than its values."""
    if path.suffix.lower() not in documents.SUFFIXES:
        return None
    with path.open("rb") as file:
        if not _STARTS_WITH_OBJECT.match(file.read(1024)):
            return None
    document = documents.read_document(path)
    if isinstance(document, dict):
        document = document.get("requests", [document])
    if not isinstance(document, list) or not all(isinstance(body, dict) for body in document):
        return None
    if not any(body.keys() & (_REQUEST_FIELDS - _SWEEP_FIELDS) for body in document):
        return None
    return [one for body in document for one in _one_sweep_each(body)]


def read_requests(
    path: Path, settings: Settings, given: Fields, unit: Unit | None, options: ReadOptions
) -> Requests:
    """A request for each sweep, for a profile of these settings. `given` fields go into each."""
    bodies = None if options.variable else request_bodies(path)
    if bodies is not None:
        strangers = sorted({key for body in bodies for key in body} - _REQUEST_FIELDS)
        notes = [f"left out {key[:30]!r}, which is no request field" for key in strangers[:8]]
        known = ({k: v for k, v in body.items() if k in _REQUEST_FIELDS} for body in bodies)
        return Requests((body | given for body in known), tuple(notes))
    sweeps = open_sweeps(path, options, _widths(settings, given))
    unit, columns = sweeps.unit(unit), _columns(sweeps, settings)
    blocks = (_fields(block[:, columns], settings, unit) for block in sweeps.blocks())
    return Requests((fields | given for block in blocks for fields in block), sweeps.notes)


def _one_sweep_each(body: Fields) -> list[Fields]:
    """A body whose values are a matrix stands for a request a row."""
    for name in _SWEEP_FIELDS & body.keys():
        value = body[name]
        if _is_matrix(value):
            return [body | {name: row} for row in value]
        if isinstance(value, Mapping) and value and all(map(_is_matrix, value.values())):
            rows = zip_longest(*value.values())
            return [body | {name: dict(zip(value, row, strict=True))} for row in rows]
    return [body]


def _is_matrix(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list)


def _widths(settings: Settings, given: Fields) -> Collection[int]:
    if settings.kind == "umimo":
        return (4,)
    if settings.kind == "measured":
        return sorted({len(settings.probes), settings.num_probe_columns})
    if "probes" in given:
        return (len(given["probes"]),)
    if given.get("probe_set") == "compact":
        return range(3, MAX_VALUES + 1)
    return (settings.array.num_elements,)


def _columns(sweeps: Sweeps, settings: Settings) -> list[int]:
    """The columns that a request takes, in its order."""
    if settings.kind == "measured" and sweeps.width != len(settings.probes):
        return settings.probes
    if settings.kind != "umimo" or not sweeps.grid.names:
        return list(range(sweeps.width))
    # The first end that a name mentions is its own, as in `tx0_rx_power`.
    is_rx = [bool((end := _END.search(n.casefold())) and end["rx"]) for n in sweeps.grid.names]
    return sorted(range(4), key=is_rx.__getitem__) if sum(is_rx) == 2 else [0, 1, 2, 3]


def _fields(values: NDArray[Any], settings: Settings, unit: Unit) -> Iterator[Fields]:
    if np.iscomplexobj(values):
        if settings.kind == "airy":
            # A sample too weak to be heard is as good as zero.
            samples = np.where(np.isnan(values), 0, values)
            return ({"iq": {"re": row.real, "im": row.imag}} for row in samples)
        values = np.abs(values) ** 2
    if settings.kind == "umimo" and unit == "linear":
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.where(values < 0, np.inf, 10 * np.log10(values))  # Refused as infinite.
    if settings.kind == "umimo" or unit == "db":
        values = np.where(np.isneginf(values), np.nan, values)
    if settings.kind == "umimo":
        return ({"tx_power_db": row[:2], "rx_power_db": row[2:]} for row in values)
    return ({f"power_{unit}": row} for row in values)
