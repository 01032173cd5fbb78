"""Time and peak memory of `predict` and `fit` as their input grows.

python benchmarks/files.py [--most 500000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from thzbeam_cli.local_service import local_service
from thzbeam_cli.terminal import print_table

NUM_BEAMS = 64
NUM_DFT_BEAMS = 255
RANGE_SPACINGS = 1334  # 2 m at 100 GHz.
CHUNK = 1000


def fields(num_sweeps: int, num_beams: int, rng: np.random.Generator, reach: float) -> np.ndarray:
    """Noisy DFT sweeps of a receiver that wanders `reach` element spacings away."""
    elements = np.arange(num_beams) - (num_beams - 1) / 2
    beams = np.exp(-1j * np.pi * np.outer(elements, np.linspace(-1, 1, num_beams)))
    sines = 0.8 * np.sin(np.arange(num_sweeps) / 20 + rng.uniform(0, 6))
    paths = np.sqrt(reach**2 + elements**2 - 2 * reach * np.outer(sines, elements))
    clean = np.exp(-1j * np.pi * paths) @ beams / num_beams
    return clean + 0.002 * (rng.standard_normal((*clean.shape, 2)) @ [1, 1j])


def write(path: Path, num_sweeps: int, is_complex: bool) -> Path:
    """A chunk at a time: a child's peak memory starts at this process's."""
    rng = np.random.default_rng(num_sweeps)
    with path.open("w") as file:
        for start in range(0, num_sweeps, CHUNK):
            count = min(CHUNK, num_sweeps - start)
            if is_complex:
                np.savetxt(file, fields(count, NUM_DFT_BEAMS, rng, RANGE_SPACINGS), "%.4f", ",")
            else:
                power_db = 20 * np.log10(np.abs(fields(count, NUM_BEAMS, rng, 1e6))) - 60
                np.savetxt(file, power_db, "%.1f", ",")
    return path


def measure(title: str, size: int, *arguments: object) -> list[str]:
    """The command's CPU time with its workers', and the peak memory of the largest of them."""
    command = [sys.executable, "-m", "thzbeam_cli", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{title} ended with status {os.waitstatus_to_exitcode(status)}")
    row = [title, f"{size:,}", f"{usage.ru_utime + usage.ru_stime:.1f}", str(usage.ru_maxrss >> 10)]
    print(*row, sep="\t", file=sys.stderr)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--most", type=int, default=500_000, help="sweeps in the largest file")
    most = parser.parse_args().most
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        profile = folder / "profiles" / "lab"
        powers = {n: write(folder / f"{n}.csv", n, False) for n in (100, most // 10, most)}
        for size in (100, most):
            options = ["--num-probes", 8, "--unit", "db", "--out", profile, "--overwrite"]
            rows.append(measure("fit, 64 beams", size, "fit", powers[size], *options))
        for size, path in powers.items():
            arguments = ["predict", path, "--profile", profile, "--json"]
            rows.append(measure("predict, measured", size, *arguments))
        with local_service(profile.parent) as url:
            for size in (100, most // 10):
                arguments = ["predict", powers[size], "--profile", "lab", "--json", "--url", url]
                rows.append(measure("predict --url, measured (client)", size, *arguments))
        for size in (100, most // 250, most // 25):
            path = write(folder / "iq.csv", size, True)
            rows.append(measure("predict, complex DFT sweeps", size, "predict", path, "--json"))
    print_table("CSV files", ("command", "sweeps", "CPU (s)", "peak memory (MB)"), rows)


if __name__ == "__main__":
    main()
