"""Following money from some addresses or a transaction, hop by hop, until every branch stops."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.entities.categories import Category
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import InputError
from chainsieve.progress import progress
from chainsieve.sources.transfers import History
from chainsieve.tracing import starts
from chainsieve.tracing.attribution import attribute, marks_on
from chainsieve.tracing.parties import profiles_of, stand_in
from chainsieve.tracing.payments import all_in_blocks, payments_of
from chainsieve.tracing.query import Query
from chainsieve.tracing.results import FLOW_COLUMNS, Stop, Trace, tables_of
from chainsieve.tracing.sources import HistorySource

# A small theft is followed in smaller pieces.
_LEAST_PART = 0.01
# These hold nobody's money for long: what they pay out in the same transaction is what came in.
_CONDUITS = Category.PROTOCOL.value, Stop.HUB.value


def follow(query: Query, source: HistorySource, lists: AddressLists, read_from: str) -> Trace:
    """Trace the money that the query names. `read_from` is what a reader may know the source as."""
    if not query.subjects:
        raise InputError("give an address or a transaction to trace")
    lists = lists.on_chain(source.network)
    tracer = _Tracer(query, source, lists)
    with progress("Following the money") as advance:
        moved, hop = tracer.start(), 1
        while not moved.is_empty():
            moved, hop = tracer.advance(moved, hop), hop + 1
            advance(1)
    flows, ends = pl.concat(tracer.flows), pl.concat(tracer.ends, how="diagonal")
    query, network = replace(query, least_dollars=tracer.least), source.network
    lists = lists.with_claims(tracer.claims)
    rows, payments = tables_of(query, flows, ends, network, lists)
    return Trace(query, rows, payments, network, lists, read_from, tuple(tracer.notes))


@dataclass
class _Tracer:
    query: Query
    source: HistorySource
    lists: AddressLists

    def __post_init__(self) -> None:
        self.flows: list[pl.DataFrame] = []
        self.ends = [pl.DataFrame(schema=_ENDS)]
        self.notes: dict[str, None] = {}
        self.claims: dict[str, str] = {}
        self.least = self.query.least_dollars
        self._by_block: bool | None = None
        self._latest = pl.DataFrame()
        """The payments of the transactions by which the latest marks came."""

    def start(self) -> pl.DataFrame:
        """The first payments."""
        addresses, backward = self.query.addresses, self.query.backward
        if self.query.transaction:
            history = self.source.transaction(self.query.transaction)
            if history.transfers.is_empty():
                raise InputError(
                    f"no transfer of the transaction {self.query.transaction} is known"
                )
            payments = self._payments(history)
            moved = starts.from_transaction(payments, backward)
        else:
            history = self._read(addresses)
            payments = self._payments(history)
            self._note_gaps(history)
            moved = starts.from_addresses(payments, history.transfers, addresses, backward)
            if not backward:
                held = starts.still_held(payments, addresses)
                self._end(held, 0, _unless_partial(Stop.STILL_THERE, history))
        if total := float(moved["dollars"].sum()):
            self.least = min(self.least, total * _LEAST_PART)
        self._latest = payments
        return self._record(moved.with_columns(fraction=1.0), 1)

    def advance(self, moved: pl.DataFrame, hop: int) -> pl.DataFrame:
        """The payments by which the money of these left the accounts that it reached at `hop`."""
        marks = marks_on(moved, self.query.backward).with_columns(stop=pl.lit(None, pl.String))
        marks = self._with_known_stops(marks, hop)
        onward, payments = [], self._latest.clear()
        if not (going := marks.filter(pl.col("stop").is_null())).is_empty():
            largest_first = going.group_by("address").agg(pl.sum("dollars"))
            largest_first = largest_first.sort("dollars", "address", descending=True)
            history = self._read(largest_first["address"].to_list())
            payments = self._payments(history)
            marks = _with_seen_stops(marks, payments, history)
            rest = Stop.ORIGIN_UNKNOWN if self.query.backward else Stop.STILL_THERE
            going = marks.filter(pl.col("stop").is_null())
            onward.append(self._move(payments, going, hop, _unless_partial(rest, history)))
        conduit = pl.col("stop").is_in(_CONDUITS) & pl.lit(hop < self.query.hops)
        passing = marks.filter(conduit)
        within = self._latest.filter(pl.col("transaction").is_in(passing["transaction"].implode()))
        if not passing.is_empty():
            onward.append(self._move(within, passing, hop, pl.col("stop")))
        self._end(marks.filter(~conduit), hop, pl.col("stop"))
        fresh = payments.filter(~pl.col("transaction").is_in(within["transaction"].implode()))
        self._latest = pl.concat([within, fresh])
        return pl.concat(onward) if onward else moved.clear()

    def _read(self, addresses: Sequence[str]) -> History:
        history = self.source.history(addresses)
        if self.query.backward:
            return history
        # Going forward, it is no loss that the start of a history is missing.
        cut = {address: why for address, why in history.partial.items() if not why.lacks_start}
        return replace(history, partial=cut)

    def _payments(self, history: History) -> pl.DataFrame:
        self.notes |= dict.fromkeys(history.notes)
        self.claims |= history.names
        if self._by_block is None:
            self._by_block = all_in_blocks(history.transfers)
        network = self.source.network
        return payments_of(history.transfers, network, by_block=self._by_block, substantial=False)

    def _note_gaps(self, history: History) -> None:
        seen = pl.concat([history.transfers["from"], history.transfers["to"]])
        for address in self.query.addresses:
            if address in history.partial:
                self.notes[f"only a part of the history of {address} was read"] = None
            elif address not in seen:
                self.notes[f"no transfer from or to {address} is known"] = None

    def _with_known_stops(self, marks: pl.DataFrame, hop: int) -> pl.DataFrame:
        """Why the marks stop, where that takes no look at their accounts' histories."""
        address, dollars = pl.col("address"), pl.col("dollars")
        services = _services(self.lists, marks["address"].unique())
        small = (dollars.sum().over("account") < self.least) & dollars.is_not_null()
        return marks.with_columns(
            stop=pl.coalesce(
                address.replace_strict(services, default=None, return_dtype=pl.String),
                _stop_if(address.is_in(self.query.addresses), Stop.START),
                _stop_if(small, Stop.TOO_SMALL),
                _stop_if(pl.lit(hop >= self.query.hops), Stop.HOP_LIMIT),
            )
        )

    def _move(
        self, payments: pl.DataFrame, marks: pl.DataFrame, hop: int, rest: pl.Expr
    ) -> pl.DataFrame:
        moved, left = attribute(payments, marks, self.query.backward)
        self._end(left.hstack(marks.select("address", "stop")[left["mark"]]), hop, rest)
        own = pl.col("sender") == pl.col("recipient")
        self._record(moved.filter(own), hop)
        return self._record(moved.filter(~own), hop + 1)

    def _record(self, moved: pl.DataFrame, hop: int) -> pl.DataFrame:
        keyed = moved.select(*FLOW_COLUMNS, "transaction", "sender", "recipient", "fraction")
        self.flows.append(keyed.with_columns(hop=pl.lit(hop, pl.Int64), first=not self.flows))
        return keyed

    def _end(self, rests: pl.DataFrame, hop: int, stop: pl.Expr) -> None:
        kept = [column for column in ("address", "pool", "asset", "amount") if column in rests]
        self.ends.append(rests.select(*kept, stop=stop, hop=pl.lit(hop, pl.Int64)))


_ENDS = pl.Schema(
    {
        "address": pl.String(),
        "pool": pl.Int64(),
        "asset": pl.String(),
        "amount": pl.Float64(),
        "stop": pl.String(),
        "hop": pl.Int64(),
    }
)


def _stop_if(condition: pl.Expr, stop: Stop) -> pl.Expr:
    return pl.when(condition).then(pl.lit(stop.value))


def _unless_partial(stop: Stop, history: History) -> pl.Expr:
    partial = pl.col("address").is_in(list(history.partial))
    return _stop_if(partial, Stop.NOT_READ).fill_null(stop.value)


def _services(lists: AddressLists, addresses: pl.Series) -> dict[str, str]:
    """The category of each that is a service. A sanctioned mixer is a mixer still."""
    names = ((address, lists.name(address) or stand_in(address)) for address in addresses)
    services = {address: name.category.value for address, name in names if name and name.is_service}
    return {ZERO_ADDRESS: Category.TOKEN.value, **services}


def _with_seen_stops(marks: pl.DataFrame, payments: pl.DataFrame, history: History) -> pl.DataFrame:
    """Marks stop at hubs, and where a cut history does not reach the payment that they are on."""
    hubs = profiles_of(payments).filter("hub")["account"]
    cut = pl.col("address").is_in(list(history.partial))
    seen = pl.col("transaction").is_in(payments["transaction"].implode())
    return marks.with_columns(
        stop=pl.coalesce(
            "stop",
            _stop_if(pl.col("account").is_in(hubs.implode()), Stop.HUB),
            _stop_if(cut & ~seen, Stop.NOT_READ),
        )
    )
