"""Clients of the service."""

from thzbeam_client.client import DEFAULT_URL, AsyncBeamClient, BeamClient
from thzbeam_client.errors import (
    NotFoundError,
    RefusedError,
    ServiceError,
    ServiceUnavailableError,
)
from thzbeam_client.nr import nr_report

__all__ = [
    "DEFAULT_URL",
    "AsyncBeamClient",
    "BeamClient",
    "NotFoundError",
    "RefusedError",
    "ServiceError",
    "ServiceUnavailableError",
    "nr_report",
]
