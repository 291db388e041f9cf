"""The schema. Times are Unix seconds. A change here needs a migration."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    text,
)

from chainsieve.service.store.columns import Hex, Text

metadata = MetaData()


def serial_id() -> Column[int]:
    """A key that only grows. SQLite counts up only in a column declared INTEGER."""
    return Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _partial_index(name: str, *columns: Any, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


def _own_id() -> Column[int]:
    return Column(
        "id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False
    )


def _by_party(side: str) -> tuple[Index, Index]:
    """SQLite ends every index with the id anyway, and would store it twice if told to."""
    columns = side, f"{side}_weight"
    return (
        Index(f"transfers_by_{side}", *columns).ddl_if(dialect="sqlite"),
        Index(f"transfers_by_{side}_id", *columns, "id").ddl_if(dialect="postgresql"),
    )


def _pairs(name: str, *key: Column[Any]) -> Table:
    """When two addresses first met. A second index would double the table, so it has none."""
    return Table(
        name,
        metadata,
        *key,
        _required("time", BigInteger),
        Column("hash", Hex),
        _required("block", BigInteger),
        _required("stored", BigInteger),  # When they last met.
        sqlite_with_rowid=False,
    )


def _key(name: str, kind: Any = Hex) -> Column[Any]:
    return Column(name, kind, primary_key=True)


# Small named values, such as the chain id and the watcher's position.
state = Table("state", metadata, Column("key", Text, primary_key=True), _required("value", JSON))

leases = Table(
    "leases",
    metadata,
    Column("name", Text, primary_key=True),
    _required("holder", Text),
    _required("expires", Double),
)

blocks = Table(
    "blocks",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    _required("hash", Text),
    _required("time", BigInteger),
    _required("transactions", Integer),
    Column("base_fee", Double),
    Column("usual_gas_price", Double),
    _required("traced", Boolean),
    _required("stored", Double),
    # Payers, victims and spenders that none of its transfers names, to undo their rows by.
    Column("unseen", LargeBinary),
    Index("blocks_by_stored", "stored"),
)

# Blocks that the node did not give. They are asked for again.
gaps = Table(
    "gaps",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    _required("found", Double),
    _required("tried", Double),
)

# Only `store.transfers` reads and writes these two.
assets = Table(
    "assets",
    metadata,
    _own_id(),
    _required("address", Hex),
    Index("assets_by_address", "address", unique=True),
)

transfers = Table(
    "transfers",
    metadata,
    _own_id(),  # The block's number, then the row's place in it.
    _required("part", Integer),  # Its place in its transaction. Only part 0 has a hash and time.
    Column("hash", Hex),
    Column("time", BigInteger),
    _required("kind", SmallInteger),
    _required("sender", BigInteger),
    _required("recipient", BigInteger),
    _required("sender_weight", SmallInteger),
    _required("recipient_weight", SmallInteger),
    _required("value", LargeBinary),
    Column("asset", BigInteger),  # Null for the chain's coin.
    Column("position", Text),
    Column("nonce", BigInteger),
    _required("failed", Boolean),
    Column("call", Boolean),
    _required("creates", Boolean),
    # The rest of `screening.activity.Sent`, on a transaction's own row.
    Column("paid_asset", BigInteger),
    Column("paid", Double),
    Column("premium", Double),
    *_by_party("sender"),
    *_by_party("recipient"),
    _partial_index("transfers_by_hash", text("substr(hash, 1, 5)"), where="hash IS NOT NULL"),
)

# Whole histories from an explorer or an export, as Parquet.
fetched_histories = Table(
    "fetched_histories",
    metadata,
    Column("address", Text, primary_key=True),
    _required("transfers", LargeBinary),
    _required("supplied", JSON),
    _required("notes", JSON),
    _required("through_block", BigInteger),
    _required("stored", Double),
    Column("cut", Text),
    Index("fetched_histories_by_block", "through_block"),
    Index("fetched_histories_by_stored", "stored"),
)

accounts = Table(
    "accounts",
    metadata,
    _own_id(),
    _required("address", Hex),
    _required("signs", Boolean),
    _required("transfers", BigInteger),  # Without noise.
    _required("last_block", BigInteger),
    _required("stale", Boolean),
    _required("revision", BigInteger),  # Rises with each change that a score could have missed.
    _required("scored_transfers", BigInteger),
    _required("complete", Boolean),
    Column("cut", Text),  # Neither complete nor cut: the node has yet to be asked.
    Column("hops", SmallInteger),  # See `store.proximity`.
    Column("fetched", Double),
    Column("verdict", Text),
    Column("score", Double),
    Column("findings", JSON(none_as_null=True)),  # Of flagged accounts only.
    Column("model", Text),
    Column("scored", Double),
    Index("accounts_by_address", "address", unique=True),
    _partial_index("accounts_to_score", "last_block", where="stale"),
    _partial_index("accounts_by_scored", "scored", where="scored IS NOT NULL"),
    _partial_index("accounts_by_hops", "hops", where="hops IS NOT NULL"),
)

# `screening.activity.Sent`, from fetched histories.
sent = Table(
    "sent",
    metadata,
    _key("sender"),
    _key("nonce", BigInteger),
    Column("hash", Hex),
    _required("time", BigInteger),
    Column("asset", Hex),
    Column("amount", Double),
    sqlite_with_rowid=False,
)

payees = _pairs(
    "payees",
    _key("payer"),
    _key("tail", Text),
    _key("payee"),
    _required("busy", Boolean),  # The payer is a service, whose payees are soon forgotten.
)
planted = _pairs("planted", _key("victim"), _key("tail", Text), _key("address"))
drainers = _pairs("drainers", _key("spender"), _key("victim"))

contracts = Table(
    "contracts",
    metadata,
    serial_id(),
    _required("address", Text),
    _required("creator", Text),
    _required("hash", Text),
    _required("block", BigInteger),
    _required("time", BigInteger),
    _required("by_factory", Boolean),
    _required("verdict", Text),
    Column("score", Double),
    _required("findings", JSON),
    _required("model", Text),
    _required("stored", Double),
    Column("kind", Text, nullable=False, server_default=""),
    Index("contracts_by_address", "address", unique=True),
    Index("contracts_by_verdict", "verdict", "id"),
    Index("contracts_by_block", "block"),
    Index("contracts_by_stored", "stored"),
    sqlite_autoincrement=True,
)

alerts = Table(
    "alerts",
    metadata,
    serial_id(),
    _required("key", Text),
    _required("time", Double),
    _required("rule", Text),
    _required("severity", Text),
    _required("address", Text),
    Column("hash", Text),
    Column("block", BigInteger),
    _required("state", Text),
    _required("origin", Text),
    _required("sentence", Text),
    _required("evidence", JSON),
    _required("source", Text),
    Column("review", Text),  # `confirmed` or `overturned`.
    Column("reviewer", Text),
    Column("note", Text),
    Column("reviewed", Double),
    Column("remedy", Text, nullable=False, server_default=""),
    Column("sender", Text),
    Column("party", Text),  # Whom else it concerns: a victim, or a watched address.
    _partial_index("alerts_by_sender", "sender", "id", where="sender IS NOT NULL"),
    _partial_index("alerts_by_party", "party", "id", where="party IS NOT NULL"),
    Index("alerts_by_key", "key", unique=True),
    Index("alerts_by_time", "time"),
    Index("alerts_by_rule", "rule", "id"),
    Index("alerts_by_severity", "severity", "id"),
    Index("alerts_by_state", "state", "id"),
    Index("alerts_by_kind", "rule", "severity", "state", "id"),
    # With every filter's column, so that a busy address is searched without reading its rows.
    Index("alerts_by_address", "address", "id", "rule", "severity", "state", "review"),
    Index("alerts_by_hash", "hash"),
    Index("alerts_by_block", "block"),
    _partial_index("alerts_reviewed", "review", "rule", "id", where="review IS NOT NULL"),
    sqlite_autoincrement=True,
)

holds = Table(
    "holds",
    metadata,
    serial_id(),
    _required("hash", Text),
    _required("sender", Text),
    _required("nonce", BigInteger),
    _required("raw", Text),  # Signed: whoever reads it can broadcast it.
    _required("method", Text),
    _required("params", Text),  # JSON, as it will be sent.
    _required("summary", Text),
    _required("verdict", Text),
    _required("findings", JSON),
    _required("state", Text),
    _required("created", Double),
    _required("expires", Double),
    Column("decided", Double),
    Column("reviewer", Text),
    Column("note", Text),
    Column("changes", JSON(none_as_null=True)),
    Column("screening", JSON(none_as_null=True)),  # What the decision rested on.
    Column("nonce_key", Text, nullable=False, server_default=""),  # A user operation's lane.
    Index("holds_by_hash", "hash", unique=True),
    Index("holds_by_sender", "sender", "nonce"),
    _partial_index("holds_by_decided", "decided", where="decided IS NOT NULL"),
    Index("holds_by_state", "state", "id"),
    sqlite_autoincrement=True,
)

# The audit log: every submitted transaction, and every later step in the life of a hold.
decisions = Table(
    "decisions",
    metadata,
    serial_id(),
    _required("time", Double),
    _required("hash", Text),
    Column("sender", Text),
    _required("action", Text),
    Column("advised", Text),
    Column("verdict", Text),
    Column("findings", JSON(none_as_null=True)),
    Column("method", Text),
    _required("actor", Text),
    Column("note", Text),
    Column("policy", Text),
    Column("account_model", Text),
    Column("contract_model", Text),
    Column("changes", JSON(none_as_null=True)),
    Index("decisions_by_hash", "hash"),
    Index("decisions_by_time", "time"),
    sqlite_autoincrement=True,
)

policies = Table(
    "policies",
    metadata,
    Column("id", Text, primary_key=True),
    _required("document", JSON),
    _required("stored", Double),
)

# Hourly counts, so that no overview has to scan a large table.
activity = Table(
    "activity",
    metadata,
    Column("hour", BigInteger, primary_key=True),
    Column("name", Text, primary_key=True),
    _required("count", BigInteger),
)

# Reviewers' labels, 1 for fraud. Pruning spares the histories of these accounts.
labels = Table(
    "labels",
    metadata,
    serial_id(),
    _required("address", Text),
    _required("label", Integer),
    _required("reviewer", Text),
    Column("note", Text),
    _required("time", Double),
    Index("labels_by_address", "address", unique=True),
    sqlite_autoincrement=True,
)

# The operator's own addresses.
watched = Table(
    "watched",
    metadata,
    serial_id(),
    _required("address", Text),
    _required("name", Text),
    _required("actor", Text),
    _required("time", Double),
    Index("watched_by_address", "address", unique=True),
    sqlite_autoincrement=True,
)
