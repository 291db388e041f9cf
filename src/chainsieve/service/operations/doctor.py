"""What this node, store and set of lists can and cannot protect against. Nothing is changed."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from chainsieve.chain_settings import find_network
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import ChainsieveError, ServiceError
from chainsieve.screening.node_facts import NodeFacts
from chainsieve.service.operations.list_updates import NO_BLOCK_LIST, age_in_seconds
from chainsieve.service.options import Options
from chainsieve.service.policy_file import read_policy
from chainsieve.service.screener import stops_unchecked
from chainsieve.service.store.blocks import POSITION
from chainsieve.service.store.database import NoStore, Store, sqlite_path
from chainsieve.service.store.engines import OLDEST_SQLITE
from chainsieve.sources.node import Call, Node, NodeError, as_number

_OLD_LIST_DAYS = 30
_OLD_HEAD_SECONDS = 600
_LITTLE_DISK_GB = 5


class Health(StrEnum):
    OK = "ok"
    LIMITED = "limited"
    """It works, and some fraud will be missed."""
    FAILING = "failing"


class Check(NamedTuple):
    check: str
    status: Health
    detail: str


def examine(options: Options) -> list[Check]:
    checks, chain_id = [], options.chain_id
    if options.node is None:
        detail = "none was given, so nothing is guarded, watched or simulated"
        checks.append(Check("node", Health.LIMITED, detail))
    else:
        with Node(options.node, timeout=options.node_seconds) as node:
            try:
                chain_id = node.chain_id()
                checks += _node(node, chain_id, options.chain_id)
            except ServiceError as error:
                checks.append(Check("node", Health.FAILING, str(error)))
        checks.append(_bundler(options.bundler or options.node, options))
    for name, examined in (
        ("store", _store(options, chain_id)),
        ("lists", _lists()),
        ("policy", _policy(options)),
    ):
        try:
            checks += examined
        except (ChainsieveError, OSError) as error:
            checks.append(Check(name, Health.FAILING, str(error)))
    return checks


def _either(name: str, works: bool, given: str, missed: str) -> Check:
    return Check(name, Health.OK, given) if works else Check(name, Health.LIMITED, missed)


def _node(node: Node, chain_id: int, expected: int | None) -> Iterator[Check]:
    head = node.request("eth_getBlockByNumber", "latest", False)
    if not isinstance(head, dict):
        raise NodeError("the node has no latest block")
    number, age = as_number(head.get("number")), time.time() - as_number(head.get("timestamp"))
    where = f"{node.name} is on {find_network(chain_id).name}, at block {number:,}"
    if expected not in (None, chain_id):
        yield Check("node", Health.FAILING, f"{where}, but --chain says {expected}")
    else:
        old = f"{where}, which is {age / 60:,.0f} minutes old: newer contracts are not seen"
        yield _either("node", age < _OLD_HEAD_SECONDS, where, old)

    def offered(name: str, given: str, missed: str, *calls: Call) -> Check:
        for method, params in calls:
            with suppress(NodeError):
                if node.request(method, *params) is not None:
                    return Check(name, Health.OK, f"{method}: {given}")
        methods = " or ".join(method for method, _ in calls)
        return Check(name, Health.LIMITED, f"no answer to {methods}: {missed}")

    method = NodeFacts(node, find_network(chain_id), ContractScorer).simulation_method()
    yield _either(
        "simulation",
        method is not None,
        f"{method}: what a call will do is screened",
        "none: honeypots, diverted proceeds and parties inside a call are missed",
    )
    yield offered(
        "traces",
        "internal transfers are watched",
        "coin that contracts pay out, and contracts that factories make, are partly missed",
        ("trace_block", [hex(number)]),
        ("debug_traceBlockByHash", [head.get("hash"), {"tracer": "callTracer"}]),
    )
    yield offered(
        "receipts",
        "one call a block",
        "the watcher needs a call for each transaction, and may fall behind",
        ("eth_getBlockReceipts", [head.get("hash")]),
    )
    yield offered(
        "earlier payees",
        "a wallet's payees from before the start are known",
        "a look-alike of a payee from before the start may be missed; --backfill helps",
        ("ots_getApiLevel", []),
    )
    yield offered(
        "finality",
        "the node says which blocks are final",
        "finality is judged by depth",
        ("eth_getBlockByNumber", ["finalized", False]),
    )


def _bundler(url: str, options: Options) -> Check:
    with Node(url, timeout=options.node_seconds) as bundler:
        try:
            bundler.request("eth_supportedEntryPoints")
        except NodeError as error:
            if options.bundler:
                return Check("bundler", Health.FAILING, str(error))
            return Check("bundler", Health.LIMITED, "none, so user operations cannot be sent")
        return Check("bundler", Health.OK, f"user operations are screened for {bundler.name}")


def _store(options: Options, chain_id: int | None) -> Iterator[Check]:
    if path := sqlite_path(options.store):
        version = sqlite3.sqlite_version
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            needed = ".".join(map(str, OLDEST_SQLITE))
            yield Check("sqlite", Health.FAILING, f"version {version}: {needed} is needed")
            return
        yield Check("sqlite", Health.OK, f"version {version}")
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        free = shutil.disk_usage(folder).free / 1e9
        room = f"{free:,.1f} GB free"
        yield _either("disk", free >= _LITTLE_DISK_GB, room, f"{room}: a full disk stops holds")
    try:
        store = Store(options.store, upgrade=False)
    except NoStore:
        yield Check("store", Health.LIMITED, "there is none yet: `serve` makes it")
        return
    with store:
        stored, block = store.get("chain_id"), store.get(POSITION)
    if None not in (stored, chain_id) and stored != chain_id:
        yield Check("store", Health.FAILING, f"it holds chain {stored}, not {chain_id}")
    else:
        missed = "no block has been watched, so senders' earlier payees are not known"
        yield _either("store", (block or 0) > 0, f"watched up to block {block}", missed)


def _lists() -> Iterator[Check]:
    lists = AddressLists.load()
    if not lists.blocked:
        yield Check("lists", Health.LIMITED, NO_BLOCK_LIST)
    for listed in lists.block_lists:
        detail = f"{len(listed.entries):,} addresses, as of {listed.date}"
        is_fresh = age_in_seconds(listed) <= 86_400 * _OLD_LIST_DAYS
        yield _either(f"list {listed.name}", is_fresh, detail, f"{detail}: newer ones are missed")


def _policy(options: Options) -> Iterator[Check]:
    policy = read_policy(options)
    if policy.watch_only:
        yield Check("policy", Health.LIMITED, "watch-only: nothing is stopped")
    else:
        missed = "what cannot be checked is forwarded"
        yield _either(
            "policy", stops_unchecked(policy), "what cannot be checked is not sent", missed
        )
