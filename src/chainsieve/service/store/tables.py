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
    Table,
    text,
)

from chainsieve.service.store.columns import Text

metadata = MetaData()


def serial_id() -> Column[int]:
    """A key that only grows. SQLite counts up only in a column declared INTEGER."""
    return Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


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
    Index("blocks_by_stored", "stored"),
)

# The fields of `sources.transfers.Transfer`.
transfers = Table(
    "transfers",
    metadata,
    serial_id(),
    _required("hash", Text),
    _required("time", BigInteger),
    _required("kind", Text),
    _required("sender", Text),
    _required("recipient", Text),
    _required("value", Text),
    Column("decimals", Integer),
    Column("asset", Text),
    Column("symbol", Text),
    _required("block", BigInteger),
    Column("position", Text),
    Column("nonce", BigInteger),
    _required("failed", Boolean),
    Column("call", Boolean),
    _required("creates", Boolean),
    Index("transfers_by_sender", "sender", "block"),
    Index("transfers_by_recipient", "recipient", "block"),
    Index("transfers_by_block", "block"),
    # A transaction's other rows are found through its block.
    _partial_index("transfers_by_hash", "hash", where="kind = 'normal'"),
)

# Whole histories from an explorer, as Parquet. Later blocks are in `transfers`.
fetched_histories = Table(
    "fetched_histories",
    metadata,
    Column("address", Text, primary_key=True),
    _required("transfers", LargeBinary),
    _required("supplied", JSON),
    _required("notes", JSON),
    _required("through_block", BigInteger),
    _required("stored", Double),
    Index("fetched_histories_by_block", "through_block"),
    Index("fetched_histories_by_stored", "stored"),
)

accounts = Table(
    "accounts",
    metadata,
    Column("address", Text, primary_key=True),
    _required("signs", Boolean),  # It has sent a transaction, so it is no contract.
    _required("transfers", BigInteger),
    _required("last_block", BigInteger),
    _required("stored", Double),
    _required("stale", Boolean),
    _required("scored_transfers", BigInteger),
    _required("complete", Boolean),
    Column("fetched", Double),  # When an explorer was last asked.
    Column("verdict", Text),
    Column("score", Double),
    Column("findings", JSON(none_as_null=True)),
    Column("model", Text),
    Column("scored", Double),
    _partial_index("accounts_to_score", "stored", where="stale"),
    _partial_index("accounts_by_scored", "scored", where="scored IS NOT NULL"),
    Index("accounts_by_stored", "stored"),
    sqlite_with_rowid=False,
)

# `screening.facts.Sent`: what each account signed.
sent = Table(
    "sent",
    metadata,
    Column("sender", Text, primary_key=True),
    Column("nonce", BigInteger, primary_key=True),
    Column("hash", Text),
    _required("time", BigInteger),
    Column("asset", Text),
    Column("amount", Double),
    Column("premium", Double),
    _required("block", BigInteger),
    Index("sent_by_block", "block"),
    sqlite_with_rowid=False,
)

payees = Table(
    "payees",
    metadata,
    Column("payer", Text, primary_key=True),
    Column("tail", Text, primary_key=True),
    Column("payee", Text, primary_key=True),
    _required("time", BigInteger),
    Column("hash", Text),
    _required("block", BigInteger),
    _required("stored", Double),
    Index("payees_by_block", "block"),
    Index("payees_by_stored", "stored"),
    sqlite_with_rowid=False,
)

planted = Table(
    "planted",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("victim", "tail", "address")),
    _required("time", BigInteger),
    Column("hash", Text),
    _required("block", BigInteger),
    sqlite_with_rowid=False,
)

drainers = Table(
    "drainers",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("spender", "victim")),
    _required("time", BigInteger),
    Column("hash", Text),
    _required("block", BigInteger),
    sqlite_with_rowid=False,
)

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
