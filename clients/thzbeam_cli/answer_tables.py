"""Answers as lines for a terminal, and as rows of a beam table."""

from collections.abc import Sequence
from math import degrees
from typing import Any

import numpy as np

from thzbeam.files.beam_tables import Beams
from thzbeam.messages.hardware import ArraySettings
from thzbeam.messages.profiles import Settings
from thzbeam.physics.array import LinearArray

Answer = dict[str, Any]

_HEADERS = {
    "airy": ("best beam", "angle (deg)", "distance (m)", "curvature (1/m)", "method"),
    "umimo": ("tx beam", "rx beam", "tx cosine", "rx cosine", "method"),
    "measured": ("candidates",),
}
_COLUMN_WIDTH = 16


def header_line(kind: str) -> str:
    return _line("sweep", "confidence", _HEADERS[kind], "")


def answer_line(kind: str, sweep: int, answer: Answer) -> str:
    """The best beam or, for a measured profile, all candidates."""
    if "error" in answer:
        return f"{sweep:>7}  {answer['error']}"
    cells = _cells(kind, answer) if answer["candidates"] else ["-"] * len(_HEADERS[kind])
    count = len(answer["next_probes"])
    remarks = [f"asks for {count} more probes" if count else "", answer.get("warning") or ""]
    return _line(str(sweep), f"{answer['confidence']:.2f}", cells, "; ".join(filter(None, remarks)))


def beams_of(settings: Settings, answers: Sequence[tuple[int, Answer]]) -> Beams | None:
    """A row for each candidate of the numbered answers; for a beam pair, one for each end."""
    rows = [
        {"sweep": sweep, "rank": rank, "confidence": answer["confidence"], **candidate}
        for sweep, answer in answers
        for rank, candidate in enumerate(answer.get("candidates", ()))
    ]
    if not rows:
        return None
    if settings.kind == "umimo":
        arrays = {"tx": settings.array, "rx": settings.rx_array or settings.array}
        return _pair_beams(rows, arrays)
    if settings.kind == "measured":
        return Beams(_columns(rows, [*rows[0]]))
    # A free beam has no codeword's parameters.
    parameters = ["angle_rad", "distance_m", "curvature_per_m"]
    indices = np.array([row.get("index", (-1, -1, -1)) for row in rows])
    columns = _columns(rows, ["sweep", "rank", "confidence", "score", *parameters])
    for name, index in zip(("angle", "distance", "curvature"), indices.T, strict=True):
        columns[f"{name}_index"] = index
    return Beams(columns, np.array([row["phases_rad"] for row in rows]))


def _line(sweep: str, confidence: str, cells: Sequence[str], remark: str) -> str:
    body = "".join(f" {cell:>{_COLUMN_WIDTH}}" for cell in cells)
    return f"{sweep:>7} {confidence:>11}{body}  {remark}".rstrip()


def _cells(kind: str, answer: Answer) -> list[str]:
    best = answer["candidates"][0]
    if kind == "measured":
        return [", ".join([str(candidate["index"]) for candidate in answer["candidates"]])]
    if kind == "umimo":
        ends = answer["tx"], answer["rx"]
        cosines = [f"{end['cosine']:.4f}" for end in ends]
        return [*(str(end["index"]) for end in ends), *cosines, answer["method"]]
    if "index" not in best:
        return ["free", "-", "-", "-", answer["method"]]
    values = degrees(best["angle_rad"]), best["distance_m"], best["curvature_per_m"]
    return [", ".join(map(str, best["index"])), *(f"{v:.2f}" for v in values), answer["method"]]


def _columns(rows: list[Answer], names: list[str]) -> dict[str, Any]:
    return {name: np.array([row.get(name, np.nan) for row in rows]) for name in names}


def _pair_beams(rows: list[Answer], arrays: dict[str, ArraySettings]) -> Beams:
    ends = [{**row, "is_rx": int(side == "rx"), **row[side]} for row in rows for side in arrays]
    names = ["sweep", "rank", "is_rx", "confidence", "probability", "index", "cosine"]
    columns = _columns(ends, names)
    phases_rad = np.full((len(ends), max(a.num_elements for a in arrays.values())), np.nan)
    for side, settings in enumerate(arrays.values()):
        wanted_rad = np.pi * np.outer(columns["cosine"][side::2], range(settings.num_elements))
        array = LinearArray(**settings.model_dump())
        phases_rad[side::2, : array.num_elements] = array.command(wanted_rad)
    return Beams(columns, phases_rad)
