"""`thzbeam demo`."""

from pathlib import Path
from typing import Annotated

import typer

from thzbeam_cli.options import Json, Seed

PROFILES = ("airy-paper", "umimo-256")
NUM_LINKS = 50


def demo(
    json: Json = False,
    links: Annotated[
        int, typer.Option(min=1, max=100_000, help="Links in each table.")
    ] = NUM_LINKS,
    seed: Seed = 0,
    picture: Annotated[
        Path, typer.Option(help="Where to save the beam. A name that is taken gets a number.")
    ] = Path("beam.png"),
) -> None:
    """Start the service and play both papers' links against it."""
    from thzbeam_cli.emulating import emulate_still
    from thzbeam_cli.emulation_tables import print_still
    from thzbeam_cli.local_service import local_service
    from thzbeam_cli.terminal import print_json
    from thzbeam_client import BeamClient
    from thzbeam_client.emulation.picture import check_picture, save_beam_picture

    check_picture(picture)
    typer.echo("Starting the service. The first start compiles its kernels.", err=True)
    with local_service() as url, BeamClient(url) as client:
        tables = emulate_still(client, PROFILES, (), links, seed)
        saved = save_beam_picture(client, picture, seed)
    if json:
        print_json({"comparisons": tables, "picture": str(saved.absolute())})
    else:
        print_still(tables)
        print(f"The beam bending past the obstacle is in {saved}")
