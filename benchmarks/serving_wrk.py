"""One run of wrk against a local server, with the CPU that the server spent on it."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from thzbeam_cli.local_service import Server


@dataclass(frozen=True)
class Run:
    rate_per_s: float
    p50_ms: float
    p99_ms: float
    cpu_ms: float
    """For one request, in all of the server's processes and threads."""


def processes(server: Server) -> list[psutil.Process]:
    parent = psutil.Process(server.process.pid)
    return [parent, *parent.children(recursive=True)]


def worker_megabytes(server: Server) -> float:
    """The resident memory of the server's largest process."""
    return max(process.memory_info().rss for process in processes(server)) / 1e6


def wrk(server: Server, path: str, bodies: Sequence[bytes], connections: int, seconds: int) -> Run:
    """Send `bodies` in turn, as fast as they are answered. Any failed request is an error."""

    def cpu_s() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in processes(server))

    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(b"\n".join(bodies))
        script = Path(__file__).with_name("serving.lua")
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=10s", f"-s{script}"]
        before_s = cpu_s()
        output = subprocess.check_output(["wrk", *options, server.url + path, "--", file.name])
        spent_s = cpu_s() - before_s
    result = json.loads(output.splitlines()[-1])
    if result["errors"] or not result["count"]:
        raise RuntimeError(f"{result['errors']} of {result['count']} requests to {path} failed")
    rate_per_s, cpu_ms = result["count"] / result["seconds"], 1e3 * spent_s / result["count"]
    return Run(rate_per_s, result["p50_ms"], result["p99_ms"], cpu_ms)
