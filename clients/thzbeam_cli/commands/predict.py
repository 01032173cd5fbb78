"""`thzbeam predict`."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from thzbeam.errors import InputError
from thzbeam_cli import file_options as shared
from thzbeam_cli.options import Json, Overwrite, ProfilesDir


def predict(
    files: shared.Files,
    profile: shared.ProfileChoice = None,
    unit: Annotated[
        Literal["db", "linear"] | None,
        typer.Option(help="Of real values. Needed if the file's names or signs don't tell."),
    ] = None,
    top: Annotated[int | None, typer.Option(min=1, help="How many candidates.")] = None,
    method: Annotated[str | None, typer.Option(help="One of the profile's methods.")] = None,
    probe_set: Annotated[
        Literal["dft", "compact"] | None, typer.Option(help="Airy: the set that was measured.")
    ] = None,
    probes: Annotated[
        str | None, typer.Option(metavar="I,J,...", help="Airy: which of the set's beams.")
    ] = None,
    beams: Annotated[
        Literal["codebook", "free"] | None, typer.Option(help="Airy: `free` allows any phases.")
    ] = None,
    phase_reference: Annotated[
        Literal["center", "first"] | None,
        typer.Option(help="Airy: the element that the DFT table holds at zero phase."),
    ] = None,
    noise_db: Annotated[float | None, typer.Option(help="One probe's noise power.")] = None,
    power_step_db: Annotated[float | None, typer.Option(help="The reports' rounding.")] = None,
    variable: shared.Variable = None,
    delimiter: shared.Delimiter = None,
    columns: shared.Columns = None,
    transpose: shared.Transpose = False,
    out: Annotated[
        Path | None, typer.Option(help="Write the candidates as a CSV, NPY, NPZ or MAT table.")
    ] = None,
    phase_unit: shared.PhaseUnit = "rad",
    phase_bits: shared.PhaseBits = None,
    overwrite: Overwrite = False,
    url: shared.ServiceUrl = None,
    profiles: ProfilesDir = None,
    as_json: Json = False,
) -> None:
    """Find the best beams for each sweep in some files."""
    from thzbeam.files.beam_tables import TableFile
    from thzbeam.files.requests import read_requests
    from thzbeam_cli.answering import open_answerer
    from thzbeam_cli.predicting import Prediction

    options = shared.read_options(variable, delimiter, columns, transpose)
    fields: dict[str, Any] = {
        "top": top,
        "method": method,
        "probe_set": probe_set,
        "probes": probes and _indices(probes),
        "beams": beams,
        "phase_reference": phase_reference,
        "noise_db": noise_db,
        "power_step_db": power_step_db,
    }
    if out and out.exists() and any(out.samefile(path) for path in files):
        raise InputError(f"--out {out} is one of the files to read; choose another name")
    with open_answerer(profile or _named_profile(files), profiles, url) as answerer:
        info = answerer.info
        if info.kind == "airy":
            fields |= {"phase_bits": phase_bits, "include_phases": True if out else None}
        given = _checked(fields | {"profile": info.name}, info.kind)
        bits = phase_bits or answerer.phase_bits
        table = TableFile(out, phase_unit, bits, overwrite) if out else None
        opened = []
        for path in files:
            opened.append((path, read_requests(path, info.settings, given, unit, options)))
            for note in opened[-1][1].notes:
                print(f"{path}: {note}", file=sys.stderr)
        Prediction(answerer, as_json, table).run(opened)


def _named_profile(files: list[Path]) -> str:
    """The profile that the files' request bodies name, if any do."""
    from thzbeam.files.requests import request_bodies
    from thzbeam_cli.answering import DEFAULT_PROFILE

    bodies = (body for path in files for body in request_bodies(path) or [{}])
    names = {str(body.get("profile") or DEFAULT_PROFILE) for body in bodies}
    if len(names) > 1:
        raise InputError("the files name several profiles; run each alone, or pass --profile")
    return names.pop()


def _indices(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise InputError("--probes: give whole numbers between commas, as in 0,5,17") from None


def _checked(fields: dict[str, Any], kind: str) -> dict[str, Any]:
    """The fields that were given, refused once here if they would fail every request."""
    from thzbeam.messages.routes import ROUTES

    model = next(route.request for route in ROUTES if route.kind == kind)
    given = {name: value for name, value in fields.items() if value is not None}
    for name in given.keys() - model.model_fields.keys():
        option = name.replace("_", "-")
        raise InputError(f"--{option} does not apply to a profile of kind {kind}; leave it out")
    model.of(**given)
    return given
