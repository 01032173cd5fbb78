"""The FastAPI application of one worker."""

import warnings
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from pydantic.warnings import UnsupportedFieldAttributeWarning

from thzbeam.messages.batch import Refusal
from thzbeam.predictor import Predictor
from thzbeam_service.beam_routes import Shortcut, beam_routes
from thzbeam_service.errors import no_such_route, wrong_method
from thzbeam_service.gateway import OPEN_PATHS, Gateway
from thzbeam_service.info_routes import info_routes
from thzbeam_service.job_queue import JobQueue
from thzbeam_service.metrics import Metrics
from thzbeam_service.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    """Load and warm every profile, and put the routes in front of them."""
    predictor = Predictor.load(settings.profiles_dir)
    predictor.warm()
    metrics = Metrics()
    queue = JobQueue(settings.queue_depth, metrics.queue_depth.set)
    for profile in predictor.profiles():
        metrics.confidence(profile.name)  # A series that starts at zero has a rate from the start.
    app = FastAPI(
        title="thzbeam",
        version=version("thzbeam"),
        description="Send what the radio has measured; get ranked beams, a confidence and what "
        "to measure next. Nothing is kept between requests.",
        redoc_url=None,
        swagger_ui_oauth2_redirect_url=None,
        redirect_slashes=False,
        exception_handlers={404: no_such_route, 405: wrong_method},
        # FastAPI otherwise exports to OpenTelemetry when the environment asks it to.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    routes = list(beam_routes(predictor, queue, metrics))
    app.router.routes.extend(routes)
    app.include_router(info_routes(predictor, queue))
    app.add_middleware(Shortcut, routes)
    app.add_middleware(Gateway, settings, metrics)
    # FastAPI silences this warning itself, but not for models whose building is deferred.
    with warnings.catch_warnings(action="ignore", category=UnsupportedFieldAttributeWarning):
        schema = app.openapi()  # FastAPI keeps this, and serves it with our additions.
    if settings.api_key:
        _document_key(schema)
    return app


def _document_key(schema: dict[str, Any]) -> None:
    schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{Refusal.__name__}"}}}
    for path in schema["paths"].keys() - OPEN_PATHS:
        for operation in schema["paths"][path].values():
            operation["security"] = [{"key": []}]
            operation["responses"]["401"] = {"description": "No valid key.", "content": content}
