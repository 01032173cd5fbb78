"""The service against its peers, and every endpoint and method, under wrk. About four minutes.

    python benchmarks/serving.py

Needs wrk, mosec and torch. Prints the tables of docs/results/serving.md.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

import httpx
import numpy as np
import orjson
from serving_wrk import Run, flood, worker_megabytes, wrk
from threadpoolctl import threadpool_limits

from thzbeam import Predictor, load_profile
from thzbeam.evaluation.airy_links import AiryLinks
from thzbeam.messages.routes import AIRY, MEASURED, PAIR, Route
from thzbeam.profiles.network import Network
from thzbeam.schemes.airy.ampbt import FLOAT_FILE
from thzbeam_cli.local_service import Server, free_port, running, running_service
from thzbeam_client import BeamClient
from thzbeam_client.load.workload import Tape, Workload

NUM_SWEEPS = 300
NUM_ALIGNMENTS = 100
BATCH_ITEMS = 32
MOSEC_BATCH_SIZES = (8, 32)
NUM_HEATS = 5
SECONDS = 2
SEED = 8_000_006

LOAD_COLUMNS = [
    "1 connection: requests/s",
    "p50 ms",
    "p99 ms",
    "32: requests/s",
    "p50 ms",
    "p99 ms",
]


@dataclass(frozen=True)
class Case:
    name: str
    route: Route[Any]
    bodies: list[bytes]


def main() -> None:
    threadpool_limits(1)
    with tempfile.TemporaryDirectory() as scratch:
        profiles = Path(scratch, "profiles")
        measured = measured_case(profiles / "recorded")
        with running_service("--profiles", str(profiles)) as server:
            cases = [*simulated_cases(server.url), measured]
            race(server, cases[0])
            loaded_mb = endpoints(server, cases)
            print_table(
                ["1,000 connections", "Answers/s", "503s/s", "Slowest health check, ms"],
                [[c.name, *flood(server, AIRY.path, c.bodies, 4)] for c in (cases[0], cases[3])],
            )
        in_process(Predictor.load(profiles), cases)
        start_up(Path(scratch, "numba"), loaded_mb)


def race(ours: Server, case: Case) -> None:
    """The servers take turns in each heat, so that a busy moment falls on all of them."""
    with ExitStack() as stack:
        servers = {"thzbeam, default request": ours}
        for size in MOSEC_BATCH_SIZES:
            name = f"mosec, fp32 network, batches of {size}"
            servers[name] = stack.enter_context(peer("mosec", case.bodies[0], size))
        servers["FastAPI, fp32 network on torch"] = stack.enter_context(
            peer("torch", case.bodies[0])
        )
        heats = [
            [wrk(server, AIRY.path, case.bodies, 32, SECONDS) for server in servers.values()]
            for _ in range(NUM_HEATS)
        ]
        alone = [wrk(server, AIRY.path, case.bodies, 1, SECONDS) for server in servers.values()]
    busy = [Run(*np.median([astuple(run) for run in runs], 0)) for runs in zip(*heats, strict=True)]
    best_ms = min(run.cpu_ms for run in busy[1:])
    print_table(
        ["Server", *LOAD_COLUMNS, "CPU ms", "CPU / best peer's"],
        [
            [name, *load_cells(one, many), many.cpu_ms / best_ms]
            for name, one, many in zip(servers, alone, busy, strict=True)
        ],
    )


def endpoints(server: Server, cases: Sequence[Case]) -> dict[str, float]:
    """Returns the worker's memory along the way."""

    def row(name: str, path: str, bodies: Sequence[bytes]) -> list[Any]:
        runs = (wrk(server, path, bodies, connections, SECONDS) for connections in (1, 32))
        return [f"`{path}`", name, *load_cells(*runs)]

    rows = [row(case.name, case.route.path, case.bodies) for case in cases]
    loaded_mb = {"With a fitted profile too, after the single requests": worker_megabytes(server)}
    for case in {case.route: case for case in reversed(cases)}.values():
        starts = range(0, len(case.bodies) - BATCH_ITEMS, BATCH_ITEMS)
        parts = (b",".join(case.bodies[start : start + BATCH_ITEMS]) for start in starts)
        bodies = [b'{"requests":[%b]}' % part for part in parts]
        rows.append(row(f"{BATCH_ITEMS} of: {case.name}", case.route.batch_path, bodies))
    # A batch that is cut short still gets a 200, which wrk would count.
    if 'reason="busy"} 0.0' not in httpx.get(f"{server.url}/metrics", trust_env=False).text:
        raise RuntimeError("some batch items were refused; run this on a quieter machine")
    print_table(["Route", "Request", *LOAD_COLUMNS, "CPU ms"], rows)
    return loaded_mb | {"After 32 batches at a time": worker_megabytes(server)}


def in_process(predictor: Predictor, cases: Sequence[Case]) -> None:
    """Each answer's CPU with no HTTP or JSON, beside one bare fp32 inference."""
    predictor.warm()
    network = Network(load_profile("airy-paper").files[FLOAT_FILE])
    sweeps = np.random.default_rng(SEED).standard_normal((NUM_SWEEPS, 1, 2, 255), np.float32)
    timed = {"One AMPBT-Net fp32 inference": (network, list(sweeps))}
    for case in cases:
        requests = [case.route.request.model_validate_json(body) for body in case.bodies]
        timed[case.name] = predictor.respond, requests
    heats = [[cpu_ms(*pair) for pair in timed.values()] for _ in range(3)]
    costs_ms = [statistics.median(column) for column in zip(*heats, strict=True)]
    print_table(
        ["In process", "CPU ms", "CPU / inference"],
        [[name, ms, ms / costs_ms[0]] for name, ms in zip(timed, costs_ms, strict=True)],
    )


def start_up(cache: Path, loaded_mb: dict[str, float]) -> None:
    os.environ["NUMBA_CACHE_DIR"] = str(cache)
    rows = []
    for name in ("First start: kernels compile", "Any later start"):
        started = perf_counter()
        with running_service() as server:
            rows.append([name, perf_counter() - started, worker_megabytes(server)])
    rows += [[name, "", megabytes] for name, megabytes in loaded_mb.items()]
    print_table(["Worker", "Seconds to ready", "Resident MB"], rows)


def simulated_cases(url: str) -> Iterator[Case]:
    """Every round that carries measurements. Airy links are in rooms that the profile never saw."""
    tape = Tape()
    with BeamClient(url, transport=tape) as client:

        def rounds(profile: str, scheme: str, count: int = NUM_ALIGNMENTS) -> list[bytes]:
            workload = Workload(client, tape, profile, scheme)
            if profile == "airy-paper":
                workload.links = AiryLinks(client.profile(profile).settings, rooms="unknown")
            workload.record(count, SEED)
            bodies = (e.body for alignment in workload.alignments for e in alignment.exchanges)
            fields = ("iq", "power_db", "tx_power_db", "measurements")
            return [body for body in bodies if any(map(orjson.loads(body).get, fields))]

        sweeps = [orjson.loads(body)["iq"] for body in rounds("airy-paper", "matched", NUM_SWEEPS)]
        for name, fields in {
            "`matched`, the default": {},
            "`matched`, 1 free beam": {"beams": "free", "top": 1},
            "`ampbt`": {"method": "ampbt"},
        }.items():
            yield Case(name, AIRY, [orjson.dumps({"iq": iq, **fields}) for iq in sweeps])
        for name, scheme in {
            "compact powers, 8 free beams": "compact",
            "compact powers, 8 codewords": "compact-codewords",
            "255 DFT powers, 45 codewords": "dft-powers",
        }.items():
            yield Case(f"`shadow-fit`, {name}", AIRY, rounds("airy-paper", scheme))
        for method in ("posterior", "first-layer", "incept-resnet"):
            yield Case(f"`{method}`, one step", PAIR, rounds("umimo-256", method))


def measured_case(folder: Path) -> Case:
    """A profile fitted to simulated sweeps of 64 beams, and requests from others like them."""
    rng = np.random.default_rng(SEED)
    paths = np.exp(1j * np.pi * rng.uniform(-1, 1, (1000 + NUM_SWEEPS, 1)) * np.arange(16))
    noise = rng.standard_normal((len(paths), 128)).view(complex)
    powers_db = 20 * np.log10(np.abs(np.fft.fft(paths, 64) + 0.1 * noise))
    file = folder.parent.with_name("sweeps.npy")
    np.save(file, powers_db[NUM_SWEEPS:])
    command = ["fit", str(file), "--num-probes=8", "--unit=db", f"--out={folder}"]
    subprocess.run([sys.executable, "-m", "thzbeam_cli", *command], check=True, capture_output=True)
    rows = powers_db[:NUM_SWEEPS, load_profile(folder).settings.probes].tolist()
    bodies = [orjson.dumps({"profile": folder.name, "power_db": row}) for row in rows]
    return Case("a fitted profile, 8 of 64 beams", MEASURED, bodies)


@contextmanager
def peer(kind: str, body: bytes, batch_size: int = 1) -> Iterator[Server]:
    port = free_port()
    variables = {**os.environ, "PORT": str(port), "BATCH_SIZE": str(batch_size)}
    if kind == "mosec":
        variables |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    script = Path(__file__).with_name("serving_peers.py")
    flags = ["--address=127.0.0.1", f"--port={port}", "--log-level=error"]

    def answers(url: str) -> bool:
        try:
            response = httpx.post(url + AIRY.path, content=body, headers=headers, trust_env=False)
        except httpx.TransportError:
            return False
        return response.is_success and len(response.json()["candidates"]) == 45

    headers = {"content-type": "application/json"}
    with running([sys.executable, str(script), kind, *flags], port, variables, answers) as server:
        yield server


def cpu_ms(function: Callable[[Any], Any], arguments: Sequence[Any]) -> float:
    started = process_time()
    for argument in arguments:
        function(argument)
    return 1e3 * (process_time() - started) / len(arguments)


def load_cells(one: Run, many: Run) -> list[float]:
    return [*astuple(one)[:3], *astuple(many)]


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    def cell(value: Any) -> str:
        if isinstance(value, str):
            return value
        return (
            f"{value:,.0f}" if value >= 100 else f"{value:#.3g}" if value >= 1 else f"{value:.2f}"
        )

    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(cell, row))} |")
    print(flush=True)


if __name__ == "__main__":
    main()
