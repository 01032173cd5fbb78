"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is at --out.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A Dask scheduler to use instead of the local cores."),
]
ProfilesDir = Annotated[
    Path | None,
    typer.Option(
        "--profiles",
        envvar="THZBEAM_PROFILES",
        metavar="DIR",
        help="A folder of profiles to add to the bundled ones.",
    ),
]
