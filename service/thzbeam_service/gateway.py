"""What every request passes through: its id, the key, error mapping, metrics and the log."""

import asyncio
import hashlib
import hmac
import itertools
import logging
import re
import secrets
from time import perf_counter

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from thzbeam_service.errors import UnauthorizedError, refusal
from thzbeam_service.metrics import Metrics
from thzbeam_service.settings import Settings

OPEN_PATHS = frozenset({"/health/live", "/health/ready", "/docs", "/openapi.json"})
"""Routes that need no key."""

_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")
_PROMPT_REFUSALS_PER_S = 100
_REFUSAL_PAUSE_S = 0.25
_CLIENT_LEFT = 499  # As nginx logs it.

logger = logging.getLogger("thzbeam")


class Gateway:
    """Plain ASGI middleware: `BaseHTTPMiddleware` would cost more than an answer does."""

    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app, self._metrics, self._logs = app, metrics, settings.json_logs
        self._key_digest = _digest(settings.api_key.encode()) if settings.api_key else None
        self._ids = itertools.count(secrets.randbits(63))
        self._busy_second = self._num_busy = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = perf_counter()
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if request_id is None or not _REQUEST_ID.fullmatch(request_id):
            request_id = b"%016x" % next(self._ids)

        def record(status: int) -> None:
            route = scope["route"].path if "route" in scope else "other"
            duration_s = perf_counter() - started
            self._metrics.count_request(route, status, duration_s)
            if self._logs:
                fields = {
                    "request_id": request_id.decode(),
                    "method": scope["method"],
                    "route": route,
                    "status": status,
                    "duration_s": round(duration_s, 6),
                }
                logger.info("request", extra={"fields": fields})

        async def send_tagged(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
                record(message["status"])
            await send(message)

        try:
            if self._key_digest is not None and scope["path"] not in OPEN_PATHS:
                _check_key(headers.get(b"authorization", b""), self._key_digest)
            await self._app(scope, receive, send_tagged)
            return
        except ClientDisconnect:
            record(_CLIENT_LEFT)
            return
        except Exception as error:
            response = refusal(error)
        if response.status_code == 503:
            await self._pace_refusal()
        await response(scope, receive, send_tagged)

    async def _pace_refusal(self) -> None:
        """Clients that ignore `Retry-After` would otherwise take the whole CPU with refusals."""
        second = int(perf_counter())
        self._num_busy = self._num_busy + 1 if second == self._busy_second else 1
        self._busy_second = second
        if self._num_busy > _PROMPT_REFUSALS_PER_S:
            await asyncio.sleep(_REFUSAL_PAUSE_S)


def _check_key(authorization: bytes, key_digest: bytes) -> None:
    scheme, _, key = authorization.partition(b" ")
    # Digests are equally long, so the time taken does not tell the key's length either.
    if not hmac.compare_digest(_digest(key.strip()), key_digest) or scheme.lower() != b"bearer":
        raise UnauthorizedError("authorization: missing or wrong; send 'Bearer' and the API key")


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()
