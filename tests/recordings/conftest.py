import json
import sys
from dataclasses import dataclass

import numpy as np
import pytest

from thzbeam.building.measured import Budget, FitOptions, build_measured
from thzbeam.files.recordings import Recordings
from thzbeam.learning.measured.ensemble import Effort
from thzbeam.profiles.store import save_profile
from thzbeam_cli.main import main

QUICK = Budget(probes=Effort(1, 6_000), ranker=Effort(1, 25_000))
FLOOR_DB = -100.0


def record_passes(seed, num_sweeps=480, noise=0.02):
    """A flawed array of 12 elements turned to and fro: 24 directional beams and 12 random ones."""
    hardware, rng = np.random.default_rng(0), np.random.default_rng(seed)
    elements = np.arange(12)
    flaws = np.exp(0.4j * hardware.standard_normal(12))
    beams = np.exp(-1j * np.pi * np.outer(np.linspace(-0.7, 0.7, 24), elements))
    probes = 1j ** hardware.integers(4, size=(12, 12))
    sines = 0.7 * np.sin(np.linspace(0, 37, num_sweeps) + rng.uniform(0, 6))
    channels = flaws * np.exp(1j * np.pi * np.outer(sines, elements)) / 12
    fields = channels @ np.concatenate([beams, probes]).T
    fields += noise * (rng.standard_normal((*fields.shape, 2)) @ [1, 1j]) / np.sqrt(2)
    power_db = 20 * np.log10(np.abs(fields)) - 62 + rng.normal(0, 1, (num_sweeps, 1))
    power_db[power_db < -92] = FLOOR_DB
    return power_db[:, :24], power_db[:, 24:]


@pytest.fixture(scope="session")
def record():
    return record_passes


@pytest.fixture(scope="session")
def quick_options():
    return lambda num_probes, seed=0: FitOptions(num_probes, seed, QUICK, QUICK)


@pytest.fixture(scope="session")
def bench():
    """A measured profile with six probes."""
    final = Budget(probes=Effort(2, 10_000), ranker=Effort(2, 60_000))
    return build_measured("bench", Recordings.of(*record_passes(1)), FitOptions(6, 0, final, QUICK))


@pytest.fixture(scope="session")
def bench_folder(bench, tmp_path_factory):
    folder = tmp_path_factory.mktemp("profiles") / "bench"
    save_profile(bench, folder)
    return folder


@pytest.fixture(scope="session")
def bench_url(bench_folder):
    from thzbeam_cli.local_service import local_service

    with local_service(bench_folder.parent) as url:
        yield url


@dataclass
class Run:
    out: str
    err: str
    failure: str | None

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """The command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("THZBEAM_PROFILES", raising=False)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["thzbeam", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return Run(*capsys.readouterr(), str(exit.value.code) if exit.value.code else None)

    return run
