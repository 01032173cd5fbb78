"""The real service on a real socket, shared by every test of a session."""

import pytest

from thzbeam_cli.local_service import local_service


@pytest.fixture(scope="session")
def service_url():
    """The bundled profiles, with default settings."""
    with local_service() as url:
        yield url
