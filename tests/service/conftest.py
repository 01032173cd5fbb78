import socket
import time
from contextlib import ExitStack

import httpx
import numpy as np
import pytest

from thzbeam import Predictor, Scene


@pytest.fixture
def http(service_url):
    with httpx.Client(base_url=service_url, timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture(scope="session")
def predictor():
    return Predictor.load()


@pytest.fixture(scope="session")
def sweeps(predictor):
    """Complex DFT sweeps of three receivers in free space."""
    channels = Scene(100e9, 255).channel([[2.0, 0.3], [1.2, -0.5], [3.0, 1.0]])
    return channels @ np.exp(1j * np.array(predictor.probes("airy-paper", "dft").phases_rad)).T


@pytest.fixture(scope="session")
def bodies(sweeps):
    return [{"iq": {"re": iq.real.tolist(), "im": iq.imag.tolist()}} for iq in sweeps]


@pytest.fixture
def start_post():
    """Opens a connection and sends a POST's headers and as much of its body as is given."""
    with ExitStack() as stack:

        def start(url, path, body, length=None, headers=""):
            link = stack.enter_context(socket.create_connection(("127.0.0.1", httpx.URL(url).port)))
            link.settimeout(60)
            head = f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {length or len(body)}\r\n"
            link.sendall(f"{head}{headers}\r\n".encode() + body)
            return link

        yield start


@pytest.fixture(scope="session")
def eventually():
    """Waits for a condition. The limit only keeps a broken test from hanging."""

    def wait(condition):
        deadline = time.monotonic() + 120
        while not (result := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return result

    return wait
