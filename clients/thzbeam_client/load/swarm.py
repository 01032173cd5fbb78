"""Locust's users, sending a workload's requests on one schedule."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from time import perf_counter, process_time

import gevent
from locust import FastHttpUser, task
from locust.env import Environment
from locust.exception import StopUser
from locust.stats import RequestStats

from thzbeam.progress import Track, silent
from thzbeam_client.load.workload import Exchange, Workload

TIMEOUT_S = 5.0

_TICK_S = 0.01


@dataclass(frozen=True)
class Plan:
    """How hard to push."""

    rate_per_s: float
    duration_s: int
    num_users: int
    """Connections. Each has one request in flight at most."""


@dataclass(frozen=True)
class Traffic:
    """What happened."""

    stats: RequestStats
    """By workload. Times are in microseconds, as Locust rounds them to whole numbers."""
    errors: Counter[str]
    elapsed_s: float
    cpu_share: float
    """The share of one core that the generator used."""
    lag_s: float
    """How late the generator woke from a sleep, on average."""


def swarm(
    workloads: Sequence[Workload], plan: Plan, headers: dict[str, str], track: Track = silent
) -> Traffic:
    """Send the recorded requests over and over, the workloads taking turns by alignment."""
    stats, errors = RequestStats(), Counter[str]()
    schedule = enumerate(itertools.cycle(_requests(workloads)))
    started, cpu_started = perf_counter(), process_time()
    end = started + plan.duration_s

    class BaseStation(FastHttpUser):
        host = workloads[0].alignments[0].exchanges[0].url
        default_headers = headers
        network_timeout = connection_timeout = TIMEOUT_S
        insecure = False
        max_redirects = 0

        @task
        def ask(self) -> None:
            number, (name, exchange, answers) = next(schedule)
            due, now = started + number / plan.rate_per_s, perf_counter()
            if max(due, now) >= end:
                raise StopUser
            if due > now:
                gevent.sleep(due - now)
            sent = perf_counter()
            response = self.client.post(exchange.url, data=exchange.body)  # type: ignore[arg-type]
            if response.status_code == 200 and not getattr(response, "error", None):
                stats.log_request("POST", name, round(1e6 * (perf_counter() - sent)), 0)
                if answers is not None:
                    answers[bytes(response.content)] += 1
            else:
                cause = f"HTTP {response.status_code}" if response.status_code else "no response"
                stats.log_error("POST", name, cause)
                errors[cause] += 1

    runner = Environment(user_classes=[BaseStation], catch_exceptions=False).create_local_runner()
    runner.spawn_users({BaseStation.__name__: plan.num_users})
    late_s, num_ticks = 0.0, 0
    for second in track(range(plan.duration_s), "Loading", plan.duration_s):
        while (before := perf_counter()) < started + second + 1:
            gevent.sleep(_TICK_S)
            late_s += max(0.0, perf_counter() - before - _TICK_S)
            num_ticks += 1
    runner.user_greenlets.join()
    elapsed_s = perf_counter() - started
    cpu_share = (process_time() - cpu_started) / elapsed_s
    runner.quit()
    return Traffic(stats, errors, elapsed_s, cpu_share, late_s / max(1, num_ticks))


def _requests(
    workloads: Sequence[Workload],
) -> Iterator[tuple[str, Exchange, Counter[bytes] | None]]:
    """Each request with its workload's name and, if it is a last round, where its answers go."""
    for alignments in zip(*(workload.alignments for workload in workloads), strict=True):
        for workload, alignment in zip(workloads, alignments, strict=True):
            *earlier, last = alignment.exchanges
            yield from ((workload.name, exchange, None) for exchange in earlier)
            yield workload.name, last, alignment.final_answers
