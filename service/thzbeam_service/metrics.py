"""Prometheus metrics. Each worker writes its own files, and any worker can sum them all."""

from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from thzbeam_service.errors import REASONS

_LATENCY_BUCKETS_S = (25e-5, 5e-4, 1e-3, 25e-4, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5)
_CONFIDENCE_BUCKETS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)


class Metrics:
    """Labels are route templates, statuses and loaded profiles' names: never a client's text."""

    def __init__(self) -> None:
        requests = Counter("thzbeam_requests", "HTTP requests.", ["route", "status"], registry=None)
        latency = Histogram(
            "thzbeam_request_seconds",
            "From a request's headers to its response, the wait in the queue included.",
            ["route"],
            buckets=_LATENCY_BUCKETS_S,
            registry=None,
        )
        refusals = Counter(
            "thzbeam_refusals", "Requests and batch items refused.", ["reason"], registry=None
        )
        confidence = Histogram(
            "thzbeam_confidence",
            "Confidence of final answers: those that ask for no more probes.",
            ["profile"],
            buckets=_CONFIDENCE_BUCKETS,
            registry=None,
        )
        self.queue_depth = Gauge(
            "thzbeam_queue_depth",
            "Requests accepted and not yet answered.",
            multiprocess_mode="livesum",
            registry=None,
        )
        # Looking a series up by its labels costs more than updating it.
        self._requests = cache(requests.labels)
        self._latency = cache(latency.labels)
        self.confidence = cache(confidence.labels)
        self._refusals = {status: refusals.labels(reason) for status, reason in REASONS.items()}

    def count_request(self, route: str, status: int, duration_s: float) -> None:
        self._requests(route, status).inc()
        self._latency(route).observe(duration_s)
        self.count_refusal(status)

    def count_refusal(self, status: int) -> None:
        """Counts `status` if it is that of a refusal."""
        if status in self._refusals:
            self._refusals[status].inc()


def exposition() -> bytes:
    """The sums over all workers, living and dead, in Prometheus's text format."""
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
