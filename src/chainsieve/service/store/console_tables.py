"""The tables of access, webhooks and model versions. A change here needs a migration."""

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    Table,
)

from chainsieve.service.store.columns import Text
from chainsieve.service.store.tables import metadata, serial_id

# Tokens and sessions are kept as SHA-256 digests, so a copy of the store signs nobody in.
tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("created", Double, nullable=False),
    Index("tokens_by_digest", "digest", unique=True),
)

sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("token", Text, nullable=False),
    Column("expires", Double, nullable=False),
)

webhooks = Table(
    "webhooks",
    metadata,
    serial_id(),
    Column("url", Text, nullable=False),
    Column("secret", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("failures", Integer, nullable=False),  # In a row.
    Column("paused_until", Double, nullable=False),
    Column("problem", Text),
    Column("gone", Double),  # When the receiver answered 410.
    sqlite_autoincrement=True,
)

# Only what is still to be delivered.
deliveries = Table(
    "deliveries",
    metadata,
    serial_id(),
    Column("webhook", BigInteger, nullable=False),
    Column("message", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("due", Double, nullable=False),
    Index("deliveries_by_due", "webhook", "due", "id"),
)

model_versions = Table(
    "model_versions",
    metadata,
    serial_id(),
    Column("subject", Text, nullable=False),
    Column("lineage", Text, nullable=False),  # `shipped`, or the id of a `serve --model`.
    Column("model", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("rolled_back", Double),
    Column("content", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)
