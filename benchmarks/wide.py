"""Times every feature through each interface at two sizes, then races the simulator's peers.

Usage: python benchmarks/wide.py [--diffractio PYTHON] [--only WORD]

Each case runs in a process of its own, so that its peak memory is its own. `--diffractio` names
the interpreter of an environment that has diffractio, which needs an older NumPy than ours.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from wide_cases import CASES
from wide_peers import races


def measure(name: str, size: int) -> tuple[float, float]:
    """Seconds and peak megabytes of one case."""
    command = [sys.executable, str(Path(__file__).with_name("wide_cases.py")), name, str(size)]
    result = subprocess.run(command, stdout=subprocess.PIPE, check=True)
    seconds, megabytes = json.loads(result.stdout)
    return seconds, megabytes


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--diffractio", metavar="PYTHON")
    parser.add_argument("--only", default="", help="only rows whose name holds this word")
    args = parser.parse_args()
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        os.execve(sys.executable, sys.orig_argv, os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    print("| Job | Sizes | Time | Peak MB | Tenfold: time, memory |\n|" + " --- |" * 5)
    for name, case in CASES.items():
        if args.only in name:
            seconds, megabytes = zip(*(measure(name, size) for size in case.sizes), strict=True)
            row = (
                name,
                f"{', '.join(map(str, case.sizes))} {case.unit}",
                ", ".join(map(duration, seconds)),
                ", ".join(f"{value:.0f}" for value in megabytes),
                f"{seconds[-1] / seconds[-2]:.1f} x, {megabytes[-1] / megabytes[-2]:.1f} x",
            )
            print(f"| {' | '.join(row)} |", flush=True)
    # Last, because a child's peak memory starts at that of this process.
    if args.only in "peers":
        print("\n| Job | Ours | Against | Theirs | Ratio |\n|" + " --- |" * 5)
        for job, ours_s, peer, peer_s in races(args.diffractio):
            row = job, duration(ours_s), peer, duration(peer_s), f"{peer_s / ours_s:.3g} x"
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
