"""`thzbeam view`."""

from typing import Annotated

import typer

from thzbeam_cli.commands.emulate import Url
from thzbeam_cli.options import ProfilesDir


def view(
    host: Annotated[str, typer.Option(help="0.0.0.0 opens it to the network.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8050,
    url: Url = None,
    profiles: ProfilesDir = None,
) -> None:
    """Serve a page that shows the beams which the service chooses."""
    from thzbeam_cli.emulating import service_at
    from thzbeam_client import BeamClient
    from thzbeam_client.view.server import listen, serve_view

    with listen(host, port) as listener, service_at(url, profiles) as at, BeamClient(at) as client:
        serve_view(client, listener, lambda page: typer.echo(f"The view is at {page}"))
