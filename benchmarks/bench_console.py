"""The console and the API over a large synthetic SQLite store.

CHAINSIEVE_BENCH_STORE names a file to keep it in.
"""

import http.client
import os
import re
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing, contextmanager
from itertools import product
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.harness import Figure
from benchmarks.serving import served
from chainsieve.service.store import accounts, transfers
from chainsieve.service.store.database import Store
from chainsieve.sources.transfers import Transfer

ALERTS, TRANSFERS, ACCOUNTS = 200_000, 100_000, 5_000

_BATCH = 10_000


def _address(number):
    return f"0x{number:040x}"


def _sql_address(expression):
    return f"printf('0x%040x', {expression})"


# Account 0 stands for an exchange, with a tenth of all transfers and alerts. Filters are skewed so
# that a common value meets a rare one, which is the hard case for an index.
_HASH = "printf('0x%064x', i)"
_PARTY = _sql_address(f"iif(i % 10 = 0, 0, i * 7919 % {ACCOUNTS})")
_FINDINGS = f"""json_array(json_object('id', 'x', 'severity', 'high', 'sentence', 'made up',
    'evidence', json_object('address', {_PARTY})))"""
_ROWS = {
    "alerts": (
        ALERTS,
        f"""i, i, :now - ({ALERTS} - i) * 2,
        iif(i % 2, 'common', iif(i < 90, 'rare', 'rule-' || (i % 16))),
        iif(i % 2, 'elevated', 'high'), {_PARTY}, {_HASH}, i / 200,
        iif(i < 60, 'retracted', iif(i % 4 = 0, 'pending', 'final')), 'block', 'a made-up finding',
        json_object('address', {_PARTY}), 'rule',
        CASE i % 97 WHEN 0 THEN 'confirmed' WHEN 1 THEN 'overturned' END, NULL, NULL, NULL,
        '', {_PARTY}, NULL""",
    ),
    "contracts": (
        50_000,
        f"""i, {_sql_address("i + 1e9")}, {_PARTY}, {_HASH}, i, :now, 0,
        iif(i < 99, 'high', 'low'), 0.1, {_FINDINGS}, 'model', :now, ''""",
    ),
    "holds": (
        50_000,
        f"""i, printf('0x%064x', i + 1e9), {_sql_address("i / 100")}, i, '', '', '[]',
        'pays someone', 'high', {_FINDINGS},
        iif(i % 10, 'released', 'held'), :now, :now + 3e7, iif(i % 10, :now, NULL),
        NULL, NULL, NULL, NULL, ''""",
    ),
    "decisions": (
        ALERTS,
        f"""i, :now, {_HASH}, {_PARTY}, 'forward', 'forward', 'low', '[]', '', 'guard', NULL,
        'policy', 'model', 'model', NULL""",
    ),
    "labels": (10_000, f"i, {_sql_address('i + 2e9')}, i % 2, 'reviewer', NULL, :now"),
    "activity": (175_000, "(:now / 3600 - i / 20) * 3600, 'alerts:' || (i % 20), 9"),
}


def _transfer(i):
    sender, recipient = i * 104729 % (ACCOUNTS - 9), i * 7919 % ACCOUNTS if i % 10 else 0
    parties, value = (_address(sender), _address(recipient)), str((i % 997 + 1) * 10**15)
    return Transfer(f"0x{i:064x}", 1_700_000_000 + i, "normal", *parties, value, block=i // 200)


def _add_transfers(store):
    for block, start in enumerate(range(1, TRANSFERS, _BATCH), start=1):
        rows = list(map(_transfer, range(start, start + _BATCH)))
        weighed = list(zip(rows, transfers.weights_of(rows, store.network), strict=True))
        counts = transfers.counts_of((row.sender, row.recipient, *both) for row, both in weighed)
        with store.writing() as connection:
            touched = accounts.touch(store, connection, counts, (), block)
            ids = {address: id_ for address, (id_, _) in touched.items()}
            transfers.add_transfers(store, connection, block, weighed, ids, [])


def _build(path):
    with Store(path) as store:
        _add_transfers(store)
    values = {"now": int(time.time())}
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(
            "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-900000"
        )
        indexes = db.execute(
            "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql > ''"
        )
        indexes = indexes.fetchall()
        for name, _ in indexes:
            db.execute(f"DROP INDEX {name}")
        for table, (count, columns) in _ROWS.items():
            numbers = f"WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})"
            db.execute(f"{numbers} INSERT INTO {table} SELECT {columns} FROM n", values)
        for _, sql in indexes:
            db.execute(sql)


@contextmanager
def _served(path, home):
    """A function that times one GET, in milliseconds."""
    with served(path, home) as (port, headers):
        connection = http.client.HTTPConnection("127.0.0.1", port)

        def get(target):
            start = time.perf_counter()
            connection.request("GET", target, headers=headers)
            reply = connection.getresponse()
            body = reply.read()
            assert reply.status == 200, (target, body[:500])
            return 1000 * (time.perf_counter() - start)

        yield get


def _alert_filters():
    choices = {
        "rule": ["common", "rare"],
        "severity": ["high"],
        "state": ["pending", "retracted"],
        "review": ["open", "overturned"],
        "address": [_address(0)],
    }
    for values in product(*([None, *options] for options in choices.values())):
        yield urlencode({name: value for name, value in zip(choices, values, strict=True) if value})


def run():
    pages = [
        *("/", "/holds", "/alerts", "/alerts?before=500", "/contracts", "/contracts?verdict=high"),
        *("/overview", "/labels", "/lists", "/models", "/settings", "/check", "/watched"),
        *(f"/address/{_address(number)}" for number in (0, 4321)),
        *(f"/transaction/0x{number:064x}" for number in (77_770, 199_001)),
    ]
    calls = [f"/api/v1/alerts?{query}" for query in _alert_filters()]
    calls += [
        f"/api/v1/{name}" for name in ("holds", "contracts", "labels", "decisions", "overview")
    ]
    calls += [
        "/api/v1/alerts?limit=1000",
        f"/api/v1/holds?sender={_address(0)}&state=expired",
        "/metrics",
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(os.environ.get("CHAINSIEVE_BENCH_STORE") or Path(folder, "store.db"))
        if not path.exists():
            _build(path)
        with _served(path, folder) as get:
            for name, targets in ("page", pages), ("list call", calls):
                times = {t: statistics.median(get(t) for _ in range(3)) for t in targets}
                slowest = max(times, key=times.get)
                yield Figure(
                    f"Median of {len(times)} {name}s", statistics.median(times.values()), "ms"
                )
                shown = re.sub(r"0x\w+", "0x…", slowest)
                yield Figure(f"Slowest {name}, `{shown}`", times[slowest], "ms")
            asked = [f"/api/v1/addresses/{_address(n)}" for n in range(1, ACCOUNTS, 50)]
            known = [get(target) for target in asked * 3][len(asked) :]  # The first round scores.
            yield Figure("A known address over HTTP, median", statistics.median(known), "ms")
            yield Figure("The same, p99", statistics.quantiles(known, n=100)[98], "ms")
