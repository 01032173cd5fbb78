"""`thzbeam export`."""

from pathlib import Path
from typing import Annotated

import typer

from thzbeam.errors import InputError
from thzbeam_cli import file_options as shared
from thzbeam_cli.options import Overwrite, ProfilesDir


def export(
    out: Annotated[Path, typer.Option(help="A .csv, .npy, .npz or .mat file.")],
    probe_set: Annotated[
        str | None,
        typer.Argument(metavar="[SET]", help="`dft` or `compact` for an Airy profile."),
    ] = None,
    profile: shared.ProfileChoice = None,
    phase_unit: shared.PhaseUnit = "rad",
    phase_bits: shared.PhaseBits = None,
    overwrite: Overwrite = False,
    url: shared.ServiceUrl = None,
    profiles: ProfilesDir = None,
) -> None:
    """Write a profile's probes as a beam table to load into the radio."""
    import numpy as np

    from thzbeam.files.beam_tables import Beams, TableFile
    from thzbeam_cli.answering import DEFAULT_PROFILE, open_answerer

    with open_answerer(profile or DEFAULT_PROFILE, profiles, url) as answerer:
        info = answerer.info
        table = TableFile(out, phase_unit, phase_bits or answerer.phase_bits, overwrite)
        if probe_set is not None:
            phases_rad = np.array(answerer.endpoints.probes(info.name, probe_set).phases_rad)
            beams = Beams({"index": np.arange(len(phases_rad))}, phases_rad)
        elif info.probes is not None:
            beams = Beams({"index": np.array(info.probes)})
        else:
            names = ", ".join(info.probe_sets) or "none"
            raise InputError(f"name the probe set to export; {info.name} has {names}")
    table.write([beams])
    print(f"Wrote {len(beams.columns['index'])} probes to {out}")
