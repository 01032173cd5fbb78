"""The routes that describe the service: profiles, probe sets, health and metrics."""

from typing import Any, Literal

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from thzbeam.messages.base import Answer
from thzbeam.messages.batch import Refusal
from thzbeam.messages.profiles import ProbeTable, ProfileInfo
from thzbeam.predictor import Predictor
from thzbeam_service.job_queue import Job, JobQueue
from thzbeam_service.metrics import exposition

_UNKNOWN: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "Nothing has that name."}
}
_BUSY: dict[int | str, dict[str, Any]] = {
    503: {"model": Refusal, "description": "Beyond capacity."}
}


class Health(Answer):
    status: Literal["ok"]


def info_routes(predictor: Predictor, queue: JobQueue) -> APIRouter:
    router = APIRouter(generate_unique_id_function=lambda route: route.name)

    @router.get("/health/live", tags=["operation"])
    async def live() -> Health:
        """The worker is answering."""
        return Health(status="ok")

    @router.get("/health/ready", tags=["operation"])
    async def ready() -> Health:
        """Every profile is loaded and warmed: until then, a worker accepts no connection."""
        return Health(status="ok")

    @router.get("/metrics", tags=["operation"], response_class=PlainTextResponse)
    async def metrics() -> Response:
        """Prometheus metrics, summed over this server's workers."""
        return Response(exposition(), media_type=CONTENT_TYPE_LATEST)

    @router.get("/profiles", tags=["profiles"])
    async def profiles() -> list[ProfileInfo]:
        """Every loaded profile."""
        return predictor.profiles()

    @router.get("/profiles/{name}", tags=["profiles"], responses=_UNKNOWN)
    async def profile(name: str) -> ProfileInfo:
        """One profile's methods, settings and held-out report."""
        return predictor.profile(name)

    @router.get(
        "/profiles/{name}/probes/{probe_set}",
        tags=["profiles"],
        response_model=ProbeTable,
        responses=_UNKNOWN | _BUSY,
    )
    async def probes(name: str, probe_set: str) -> Response:
        """The phases of a probe set, to load into the radio."""

        def job() -> Job:
            table = predictor.probes(name, probe_set)
            yield
            return table.model_dump_json().encode()

        return Response(await queue.run(job()), media_type="application/json")

    return router
