"""The supervisor: it owns the port, starts the workers and replaces any that dies."""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import uvicorn
from prometheus_client.multiprocess import mark_process_dead
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from thzbeam.errors import ThzbeamError
from thzbeam_service.connection import Connection
from thzbeam_service.logs import log_config
from thzbeam_service.settings import Settings

_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMBA")
_KEEP_ALIVE_S = 75  # Longer than a proxy's, so that the proxy is the one to close.
_CONNECTION_AGE_S = 60  # Or a base station's one connection would never reach a new replica.
_FINISH_S = 7
_SILENT_WORKER_S = 60

logger = logging.getLogger("thzbeam")


def serve(settings: Settings) -> None:
    """Serve until SIGINT or SIGTERM, then finish the requests already accepted."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    with (
        socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener,
        tempfile.TemporaryDirectory(prefix="thzbeam-") as folder,
    ):
        _bind(listener, settings)
        # Workers inherit these. Thread pools double the CPU that a small request costs.
        os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in _THREAD_POOLS})
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        config = uvicorn.Config(
            partial(_start_worker, settings, listener, Path(folder, "started")),
            factory=True,
            workers=settings.num_workers,
            http=Connection,
            ws="none",
            lifespan="off",
            log_config=log_config(json_logs=settings.json_logs),
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            limit_connection_max_age=_CONNECTION_AGE_S,
            timeout_keep_alive=_KEEP_ALIVE_S,
            timeout_lame_duck=settings.drain_s,
            timeout_graceful_shutdown=_FINISH_S,
            timeout_worker_healthcheck=_SILENT_WORKER_S,
        )
        supervisor = _Supervisor(config, [listener])
        supervisor.run()
    if any(process.exitcode == STARTUP_FAILURE for process in supervisor.processes):
        raise SystemExit(1)


class _Supervisor(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        before = set(self.processes)
        for process in before:
            # While we hold the worker's end too, a ping to one that dies waits out its time limit.
            process.child_conn.close()
        super().keep_subprocess_alive()
        for process in before - set(self.processes):
            if process.exitcode:
                logger.warning("Worker %s died and is being replaced", process.pid)
            # Or its queue would stay in the gauge for good.
            mark_process_dead(process.pid)  # type: ignore[no-untyped-call]

    def terminate_all(self) -> None:
        super().terminate_all()
        # While this copy is open, the port takes connections that no worker will answer.
        for listener in self.sockets:
            listener.close()


def _bind(listener: socket.socket, settings: Settings) -> None:
    """Bound but not listening: the first worker to be warm opens the port."""
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    with _naming_the_port(settings):
        listener.bind((settings.host, settings.port))


@contextmanager
def _naming_the_port(settings: Settings) -> Iterator[None]:
    try:
        yield
    except (OSError, TypeError) as error:
        raise ThzbeamError(
            f"cannot listen on {settings.host}:{settings.port} ({error}); "
            "choose another --host or --port"
        ) from None


def _start_worker(settings: Settings, listener: socket.socket, started_mark: Path) -> ASGIApp:
    threading.Thread(target=_stop_with_supervisor, daemon=True).start()
    # There is nothing to finish yet, and uvicorn's handler would wait for the compiler.
    finish_and_exit = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        app = _warm_app(settings, started_mark)
        signal.signal(signal.SIGTERM, finish_and_exit)
        # Another server may have opened the port meanwhile, and uvloop would not say so.
        with _naming_the_port(settings):
            listener.listen()
    except Exception as error:
        logger.error("%s", error, exc_info=not isinstance(error, ThzbeamError))
        sys.exit(STARTUP_FAILURE)  # Any other exit would be restarted, and fail again.
    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    guard = "with a key" if settings.api_key else "with no key"
    logger.info("Worker %d is ready at %s, %s; see %s/docs", os.getpid(), url, guard, url)
    return app


def _warm_app(settings: Settings, started_mark: Path) -> ASGIApp:
    if is_first := not started_mark.exists():
        logger.info("Loading the profiles. The first start compiles their kernels.")
    # Imported here so that the engine takes no memory in the supervisor.
    from numba.core.event import install_recorder

    from thzbeam_service.app import create_app

    with install_recorder("numba:compile") as compiles:
        app = create_app(settings)
    started_mark.touch()
    # The compiler keeps 170 MB for good, so a successor reads the cache instead. A later worker
    # stays, since its exit would call off the SIGHUP that started it.
    if compiles.buffer and is_first:
        logger.info("The kernels are compiled, and kept for later starts")
        sys.exit()
    gc.freeze()  # A full collection over the libraries' objects would stall every request.
    return app


def _stop_with_supervisor() -> None:
    """A worker whose supervisor was killed must not keep the port."""
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os.kill(os.getpid(), signal.SIGTERM)
