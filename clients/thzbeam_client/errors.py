"""What can go wrong between a client and the service."""

from thzbeam.errors import InputError, ThzbeamError, UnknownNameError


class ServiceError(ThzbeamError):
    """The service gave no answer. `status` is its HTTP status, if it sent one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class ServiceUnavailableError(ServiceError):
    """The service is down, too slow or busy, and the retries are spent."""


class RefusedError(ServiceError, InputError):
    """The service refused the request. In process, the same request raises an `InputError`."""


class NotFoundError(RefusedError, UnknownNameError):
    """The service has no profile or probe set of that name."""


_KINDS: dict[int, type[ServiceError]] = {
    404: NotFoundError,
    413: RefusedError,
    422: RefusedError,
    **dict.fromkeys((408, 429, 502, 503, 504), ServiceUnavailableError),
}


def error_for(status: int, message: str) -> ServiceError:
    """The error that an HTTP status stands for."""
    return _KINDS.get(status, ServiceError)(message, status)
