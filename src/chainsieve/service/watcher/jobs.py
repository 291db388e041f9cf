"""The watcher's background jobs, in the service's own process or in one beside it."""

from contextlib import suppress
from functools import partial

from chainsieve.chain.blocks import Block
from chainsieve.errors import ServiceError
from chainsieve.screening.screener import Screener
from chainsieve.service import webhooks
from chainsieve.service.core import Service
from chainsieve.service.models.versions import ModelSync
from chainsieve.service.options import Options
from chainsieve.service.store import blocks
from chainsieve.service.store.database import Store
from chainsieve.service.store.retention import prune
from chainsieve.service.watcher.examining import BlockExaminer
from chainsieve.service.watcher.following import Follower
from chainsieve.service.watcher.new_contracts import ContractScanner
from chainsieve.service.watcher.own_addresses import with_own_alerts
from chainsieve.service.watcher.pool import PoolWatcher
from chainsieve.service.watcher.process import Parent, WatcherProcess
from chainsieve.service.watcher.progress import StallDetector
from chainsieve.sources.node import Node

_BLOCKS = "blocks"
_ALSO_IN_PARENT = "policy", "lists"
"""Tasks whose problems the service reports for itself. They keep no block from being read."""


def add_watching(service: Service, *, own_process: bool) -> None:
    """Have the service follow the chain. The task `watcher` fails while that has stalled."""
    options, node = service.options, service.node
    if node is not None:
        detector = StallDetector(service.store.network.block_seconds)
        service.every(options.poll_seconds, "watcher", partial(_observe, service, node, detector))
        service.every(5 * options.poll_seconds, "gaps", partial(_report_gaps, service.store))
    if node is None or not options.watch:
        service.every(options.poll_seconds, "scores", partial(_renew_scores, service))
        _add_pruning(service)
    elif own_process:
        with suppress(ServiceError):  # So that no block is missed while the process starts.
            blocks.start_at(service.store, node.block_number())
        process = WatcherProcess(partial(_run_alone, options))
        service.every(0.2, _BLOCKS, process.check)
        service.on_close(process.close)
    else:
        _add_following(service, node)


def _observe(service: Service, node: Node, detector: StallDetector) -> None:
    try:
        if service.head is None and (chain_id := node.chain_id()) != service.chain_id:
            raise ServiceError(f"the node is on chain {chain_id}, not {service.chain_id}")
        service.head = head = node.block_number()
    except ServiceError:
        service.head = None
        raise
    if service.options.watch:
        latest = blocks.latest_stored(service.store)
        detector.check(latest, head, service.tasks.problems.get(_BLOCKS))


def _report_gaps(store: Store) -> None:
    if blocks.gap_count(store):
        raise ServiceError("some blocks could not be read, and are being asked for again")


def _renew_scores(service: Service) -> None:
    service.accounts.follow_seeds()
    if service.node is None:  # Otherwise that is the work of a guard which watches.
        service.accounts.rescore_stale()


def _add_pruning(service: Service) -> None:
    service.every(60, "pruning", partial(prune, service.store, service.options.retention))


def follower_of(service: Service, node: Node) -> Follower:
    store, scores, scanner = service.store, service.accounts, ContractScanner(node)
    examiner = BlockExaminer(store, service.lookups.for_blocks, service.setting, service.reports)

    def examine(block: Block) -> blocks.BlockRecord:
        record = examiner.examine(block, scanner.scan(block, service.contract_scorer))
        return with_own_alerts(record, store, scores)

    return Follower(store, node, scores, examine, service.tasks.stopping, service.options.backfill)


def _add_following(service: Service, node: Node) -> None:
    follower, seconds = follower_of(service, node), service.options.poll_seconds
    service.on_close(follower.resign)
    service.every(seconds, _BLOCKS, follower.step)
    if service.options.pending:
        screener = Screener(service.lookups.for_pool, service.screener.memory)
        pool = PoolWatcher(
            service.store,
            node,
            lambda request: screener.screen(request, service.setting()),
            follower.is_active,
        )
        service.every(seconds, "pending pool", pool.step)
    _add_pruning(service)


def _run_alone(options: Options, parent: Parent) -> None:
    with Service(options) as service:
        assert service.node is not None
        service.store.alert_hooks.append(webhooks.enqueue)
        models = ModelSync(service.store, service)
        models.follow()
        service.every(1, "models", models.follow)
        _add_following(service, service.node)
        service.warm_up()
        service.tasks.start()
        parent.report_until_stopped(service.tasks.problems, _ALSO_IN_PARENT)
