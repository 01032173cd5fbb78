import pytest

from thzbeam import Predictor, Profile, load_profile
from thzbeam.messages.pair_settings import PairSettings


@pytest.fixture(scope="session")
def bundled():
    return load_profile("umimo-256")


@pytest.fixture(scope="session")
def predictor(bundled):
    return Predictor([bundled])


@pytest.fixture(scope="session")
def make_profile():
    def make(num_elements=64, array=None, **fields):
        array = {"frequency_hz": 140e9, "num_elements": num_elements, **(array or {})}
        return Profile("own", PairSettings.of(kind="umimo", array=array, **fields))

    return make
