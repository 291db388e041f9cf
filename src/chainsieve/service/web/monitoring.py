"""Health, readiness and Prometheus metrics."""

import time
from collections.abc import Callable, Iterator

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chainsieve.errors import ServiceError
from chainsieve.screening.rule import Action
from chainsieve.service.core import Service
from chainsieve.service.models.versions import SUBJECTS, model_in_use
from chainsieve.service.operations.list_updates import age_in_seconds, last_update
from chainsieve.service.store.blocks import gap_count
from chainsieve.service.store.holds import HoldState
from chainsieve.service.store.queries import held_count
from chainsieve.service.web.access.dependencies import Served
from chainsieve.service.web.overview import counts_since
from chainsieve.service.webhooks import list_webhooks
from chainsieve.sources.node import as_number

_VITAL_JOBS = "audit log", "watcher", "lists"
_SECONDS_FOR_NODE = 5

router = APIRouter(include_in_schema=False)


@router.get("/healthz")
async def health() -> dict[str, str]:
    return {"status": "up"}


@router.get("/readyz")
def readiness(service: Served) -> Response:
    """Whether a transaction would be fully screened and sent. It is open, so it gives no detail."""
    checks: dict[str, Callable[[], object]] = {"store": lambda: service.store.get("chain_id")}
    if node := service.node:
        checks["node"] = lambda: as_number(
            node.request("eth_blockNumber", deadline=time.monotonic() + _SECONDS_FOR_NODE)
        )
    problems = {*service.tasks.problems, *(["lists"] if service.lists.problems else [])}
    failing = [name for name in _VITAL_JOBS if name in problems]
    for name, check in checks.items():
        try:
            check()
        except ServiceError:
            failing.append(name)
    warnings = sorted(problems - {*failing}) + ([] if service.lists.blocked else ["no block list"])
    report = {"ready": not failing, "failing": failing, "warnings": warnings}
    return JSONResponse(report, 503 if failing else 200)


@router.get("/metrics")
def metrics(request: Request) -> Response:
    content = generate_latest(request.app.state.metrics.registry)
    return Response(content, media_type=CONTENT_TYPE_LATEST)


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service
        self._at_start = counts_since(service.store, service.started)
        self.registry = CollectorRegistry()
        self.requests = Histogram(
            "chainsieve_http_request_seconds",
            "Time to answer the console and the API",
            ["route", "status"],
            registry=self.registry,
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterator[Metric]:
        service = self._service
        counts = counts_since(service.store, service.started) - self._at_start
        rules = {n.removeprefix("alerts:"): counts[n] for n in counts if n.startswith("alerts:")}
        ends = [state for state in HoldState if state not in (HoldState.HELD, HoldState.SENDING)]
        for name, text, label, values in (
            ("decisions", "Submitted transactions", "action", {a: counts[a] for a in Action}),
            ("holds_ended", "Holds that ended", "state", {state: counts[state] for state in ends}),
            ("alerts", "Alerts raised", "rule", rules),
            ("watched", "Watched", "unit", {n: counts[n] for n in ("blocks", "transactions")}),
        ):
            counter = CounterMetricFamily(f"chainsieve_{name}", text, labels=[label])
            for key, value in values.items():
                counter.add_metric([str(key)], value)
            yield counter
        waiting = sum(hook.waiting for hook in list_webhooks(service.store))
        for name, text, level in (
            ("holds_waiting", "Transactions waiting for review", held_count(service.store)),
            ("blocks_behind", "Blocks that the watcher is behind", service.progress().behind),
            ("blocks_skipped", "Blocks still to be tried again", gap_count(service.store)),
            ("audit_waiting", "Audit entries not yet stored", len(service.audit)),
            ("webhooks_waiting", "Deliveries not yet accepted", waiting),
            ("failing_jobs", "Background jobs that are failing", len(service.tasks.problems)),
            ("blocked_addresses", "Addresses on block lists", len(service.lists.blocked)),
            ("lists_unreadable", "Lists that are damaged or gone", len(service.lists.problems)),
            ("lists_updated_timestamp_seconds", "The last scheduled update", last_update()),
        ):
            if level is not None:
                yield GaugeMetricFamily(f"chainsieve_{name}", text, level)
        ages = GaugeMetricFamily("chainsieve_list_age_seconds", "Of its data", labels=["list"])
        for listed in service.lists.block_lists:
            ages.add_metric([listed.name], age_in_seconds(listed))
        yield ages
        models = GaugeMetricFamily("chainsieve_model_info", "In use", labels=["subject", "id"])
        for subject in SUBJECTS:
            models.add_metric([subject, model_in_use(service, subject).id], 1)
        yield models


class Timing:
    """ASGI middleware that times each request, by its route's pattern."""

    def __init__(self, app: ASGIApp, requests: Histogram) -> None:
        self._app, self._requests = app, requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                series = self._requests.labels(
                    getattr(scope.get("route"), "path", ""), message["status"]
                )
                series.observe(time.perf_counter() - started)
            await send(message)

        await self._app(scope, receive, timed)
