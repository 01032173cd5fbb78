"""Running the view's server."""

import signal
import socket
from collections.abc import Callable

import uvicorn
from threadpoolctl import threadpool_limits

from thzbeam.errors import InputError, ThzbeamError
from thzbeam.messages.endpoints import Endpoints
from thzbeam_client.view.app import create_app

_FINISH_S = 5


def listen(host: str, port: int) -> socket.socket:
    """The view's port, taken before any time is spent on starting a service."""
    if not host:  # To a socket, that means every interface.
        raise InputError("the host is empty; give 127.0.0.1, or 0.0.0.0 for every interface")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise ThzbeamError(
            f"cannot listen on {host}:{port} ({error}); choose another --host or --port"
        ) from None


def serve_view(
    endpoints: Endpoints, listener: socket.socket, announce: Callable[[str], None]
) -> None:
    """Serve until SIGINT or SIGTERM. `announce` gets the page's URL."""
    endpoints.profiles()  # A wrong URL or key is better told here than on the page.
    config = uvicorn.Config(
        create_app(endpoints), log_level="warning", ws="none", timeout_graceful_shutdown=_FINISH_S
    )
    server = uvicorn.Server(config)
    # Uvicorn raises the signal again as it ends, which would orphan a service started for it.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    host, port = listener.getsockname()[:2]
    announce(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
    with threadpool_limits(1):
        server.run([listener])
