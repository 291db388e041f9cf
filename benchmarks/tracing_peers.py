"""A trace as one would write it on DuckDB or igraph: they find each hop's payments, and a loop
shares the money out. It has chainsieve's rule and stops, and must give the same amounts."""

from collections import defaultdict

import duckdb
import igraph
import numpy as np
import polars as pl

from chainsieve.chain.networks import ETHEREUM
from chainsieve.tracing.parties import HUB_PARTIES
from chainsieve.tracing.payments import DUST_DOLLARS
from chainsieve.tracing.query import LEAST_DOLLARS

_PRICE = ETHEREUM.dollars(10**18, "ETH")
_DUST = DUST_DOLLARS / _PRICE


class DuckDB:
    name = "DuckDB"

    @staticmethod
    def read(folder):
        connection = duckdb.connect()
        connection.execute("set enable_progress_bar = false")
        connection.execute(
            """create table payments as
            select from_address sender, to_address recipient, value::double / 1e18 ether,
                   block_number block, hash
            from read_parquet(?)
            where receipt_status = 1 and from_address != to_address and value != '0'""",
            [f"{folder}/*.parquet"],
        )
        return connection

    def __init__(self, connection):
        self._connection = connection

    def entries(self, accounts):
        """`(account, block, is_out, other, ether)` of those that are no hubs, oldest first."""
        self._connection.register("wanted", pl.DataFrame({"account": accounts}))
        return self._connection.execute(
            f"""with entries as materialized (
                select account, block, false is_out, sender other, ether
                from payments join wanted on recipient = account
                union all
                select account, block, true, recipient, ether
                from payments join wanted on sender = account
            ), hubs as (
                select account from entries where ether >= {_DUST} group by account
                having least(count(distinct other) filter (is_out),
                             count(distinct other) filter (not is_out)) >= {HUB_PARTIES}
            )
            select * from entries anti join hubs using (account) order by account, block, is_out"""
        ).fetchall()


class Igraph:
    name = "igraph"

    @staticmethod
    def read(folder):
        kept = (pl.col("receipt_status") == 1) & (pl.col("from_address") != pl.col("to_address"))
        ether = pl.col("value").cast(pl.Float64) / 1e18
        rows = pl.scan_parquet(f"{folder}/*.parquet").filter(kept, ether > 0)
        return rows.select("from_address", "to_address", "block_number", "hash", ether).collect()

    def __init__(self, table):
        both = pl.concat([table["from_address"], table["to_address"]])
        self._names = both.unique()
        self._kind = pl.Enum(self._names)
        self._ends = both.cast(self._kind).to_physical().to_numpy().reshape(2, -1)
        self._graph = igraph.Graph(len(self._names), self._ends.T, directed=True)
        self._blocks, self._ether = table["block_number"].to_numpy(), table["value"].to_numpy()

    def entries(self, accounts):
        found = []
        vertices = pl.Series(accounts).cast(self._kind).to_physical()
        for account, vertex in zip(accounts, vertices, strict=True):
            sides = [np.array(self._graph.incident(vertex, mode), int) for mode in ("in", "out")]
            others = [self._ends[end][edges] for end, edges in enumerate(sides)]
            real = [o[self._ether[edges] >= _DUST] for o, edges in zip(others, sides, strict=True)]
            if min(len(np.unique(each)) for each in real) >= HUB_PARTIES:
                continue
            found += sorted(
                (account, block, is_out, self._names[other], ether)
                for is_out, edges in enumerate(sides)
                for block, other, ether in zip(
                    self._blocks[edges].tolist(),
                    others[is_out].tolist(),
                    self._ether[edges].tolist(),
                    strict=True,
                )
            )
        return found


def trace(tool, table, thief, exchange, hops):
    """The ether that reached each account, in a table that the tool has read."""
    peer = tool(table)
    marks, reached = defaultdict(list), defaultdict(float)
    for _, block, is_out, other, ether in peer.entries([thief]):
        if is_out:
            marks[other].append((block, ether))
    for hop in range(1, hops + 1):
        totals = {account: sum(ether for _, ether in each) for account, each in marks.items()}
        for account, ether in totals.items():
            reached[account] += ether
        going = [
            a for a, ether in totals.items() if ether * _PRICE >= LEAST_DOLLARS and a != exchange
        ]
        if hop < hops:
            marks = _shared_out(peer.entries(going), marks)
    return reached


def _shared_out(entries, marks):
    onward, current = defaultdict(list), None
    for account, block, is_out, other, ether in entries:
        if account != current:
            current, balance, held, waiting = (
                account,
                0.0,
                0.0,
                sorted(marks[account], reverse=True),
            )
        while waiting and waiting[-1][0] <= block:
            held += waiting.pop()[1]
        if not is_out:
            balance += ether
            continue
        if held:
            leaving = held * ether / max(balance, ether)
            onward[other].append((block, leaving))
            held -= leaving
        balance = max(balance - ether, 0.0)
    return onward
