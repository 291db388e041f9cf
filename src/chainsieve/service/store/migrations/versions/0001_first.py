"""The first schema. A released migration never changes."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "accounts",
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("signs", sa.Boolean(), nullable=False),
        sa.Column("transfers", sa.BigInteger(), nullable=False),
        sa.Column("last_block", sa.BigInteger(), nullable=False),
        sa.Column("stored", sa.Double(), nullable=False),
        sa.Column("stale", sa.Boolean(), nullable=False),
        sa.Column("scored_transfers", sa.BigInteger(), nullable=False),
        sa.Column("complete", sa.Boolean(), nullable=False),
        sa.Column("fetched", sa.Double()),
        sa.Column("verdict", sa.Text()),
        sa.Column("score", sa.Double()),
        sa.Column("findings", sa.JSON(none_as_null=True)),
        sa.Column("model", sa.Text()),
        sa.Column("scored", sa.Double()),
        sa.PrimaryKeyConstraint("address"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "accounts_by_scored",
        "accounts",
        ["scored"],
        sqlite_where=sa.text("scored IS NOT NULL"),
        postgresql_where=sa.text("scored IS NOT NULL"),
    )
    op.create_index("accounts_by_stored", "accounts", ["stored"])
    op.create_index(
        "accounts_to_score",
        "accounts",
        ["stored"],
        sqlite_where=sa.text("stale"),
        postgresql_where=sa.text("stale"),
    )
    op.create_table(
        "activity",
        sa.Column("hour", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("hour", "name"),
    )
    op.create_table(
        "alerts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("rule", sa.Text(), nullable=False),
        sa.Column("severity", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text()),
        sa.Column("block", sa.BigInteger()),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("sentence", sa.Text(), nullable=False),
        sa.Column("evidence", sa.JSON(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("review", sa.Text()),
        sa.Column("reviewer", sa.Text()),
        sa.Column("note", sa.Text()),
        sa.Column("reviewed", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "alerts_by_address", "alerts", ["address", "id", "rule", "severity", "state", "review"]
    )
    op.create_index("alerts_by_block", "alerts", ["block"])
    op.create_index("alerts_by_hash", "alerts", ["hash"])
    op.create_index("alerts_by_key", "alerts", ["key"], unique=True)
    op.create_index("alerts_by_kind", "alerts", ["rule", "severity", "state", "id"])
    op.create_index("alerts_by_rule", "alerts", ["rule", "id"])
    op.create_index("alerts_by_severity", "alerts", ["severity", "id"])
    op.create_index("alerts_by_state", "alerts", ["state", "id"])
    op.create_index("alerts_by_time", "alerts", ["time"])
    op.create_index(
        "alerts_reviewed",
        "alerts",
        ["review", "rule", "id"],
        sqlite_where=sa.text("review IS NOT NULL"),
        postgresql_where=sa.text("review IS NOT NULL"),
    )
    op.create_table(
        "blocks",
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("transactions", sa.Integer(), nullable=False),
        sa.Column("base_fee", sa.Double()),
        sa.Column("usual_gas_price", sa.Double()),
        sa.Column("traced", sa.Boolean(), nullable=False),
        sa.Column("stored", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("blocks_by_stored", "blocks", ["stored"])
    op.create_table(
        "contracts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("creator", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("block", sa.BigInteger(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("by_factory", sa.Boolean(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("score", sa.Double()),
        sa.Column("findings", sa.JSON(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("stored", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("contracts_by_address", "contracts", ["address"], unique=True)
    op.create_index("contracts_by_block", "contracts", ["block"])
    op.create_index("contracts_by_stored", "contracts", ["stored"])
    op.create_index("contracts_by_verdict", "contracts", ["verdict", "id"])
    op.create_table(
        "decisions",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("sender", sa.Text()),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("advised", sa.Text()),
        sa.Column("verdict", sa.Text()),
        sa.Column("findings", sa.JSON(none_as_null=True)),
        sa.Column("method", sa.Text()),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.Column("policy", sa.Text()),
        sa.Column("account_model", sa.Text()),
        sa.Column("contract_model", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("decisions_by_hash", "decisions", ["hash"])
    op.create_index("decisions_by_time", "decisions", ["time"])
    op.create_table(
        "fetched_histories",
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("transfers", sa.LargeBinary(), nullable=False),
        sa.Column("supplied", sa.JSON(), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.Column("through_block", sa.BigInteger(), nullable=False),
        sa.Column("stored", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("address"),
    )
    op.create_index("fetched_histories_by_block", "fetched_histories", ["through_block"])
    op.create_index("fetched_histories_by_stored", "fetched_histories", ["stored"])
    op.create_table(
        "holds",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("nonce", sa.BigInteger(), nullable=False),
        sa.Column("raw", sa.Text(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("params", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("findings", sa.JSON(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("expires", sa.Double(), nullable=False),
        sa.Column("decided", sa.Double()),
        sa.Column("reviewer", sa.Text()),
        sa.Column("note", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("holds_by_hash", "holds", ["hash"], unique=True)
    op.create_index("holds_by_sender", "holds", ["sender", "nonce"])
    op.create_index("holds_by_state", "holds", ["state", "id"])
    op.create_table(
        "labels",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("label", sa.Integer(), nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.Column("time", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("labels_by_address", "labels", ["address"], unique=True)
    op.create_table(
        "leases",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("expires", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "payees",
        sa.Column("payer", sa.Text(), nullable=False),
        sa.Column("tail", sa.Text(), nullable=False),
        sa.Column("payee", sa.Text(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("hash", sa.Text()),
        sa.Column("block", sa.BigInteger(), nullable=False),
        sa.Column("stored", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("payer", "tail", "payee"),
        sqlite_with_rowid=False,
    )
    op.create_index("payees_by_block", "payees", ["block"])
    op.create_index("payees_by_stored", "payees", ["stored"])
    op.create_table(
        "policies",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("document", sa.JSON(), nullable=False),
        sa.Column("stored", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "sent",
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("nonce", sa.BigInteger(), nullable=False),
        sa.Column("hash", sa.Text()),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("asset", sa.Text()),
        sa.Column("amount", sa.Double()),
        sa.Column("premium", sa.Double()),
        sa.Column("block", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("sender", "nonce"),
        sqlite_with_rowid=False,
    )
    op.create_index("sent_by_block", "sent", ["block"])
    op.create_table(
        "state",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "transfers",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("recipient", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("decimals", sa.Integer()),
        sa.Column("asset", sa.Text()),
        sa.Column("symbol", sa.Text()),
        sa.Column("block", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.Text()),
        sa.Column("nonce", sa.BigInteger()),
        sa.Column("failed", sa.Boolean(), nullable=False),
        sa.Column("call", sa.Boolean()),
        sa.Column("creates", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("transfers_by_block", "transfers", ["block"])
    op.create_index(
        "transfers_by_hash",
        "transfers",
        ["hash"],
        sqlite_where=sa.text("kind = 'normal'"),
        postgresql_where=sa.text("kind = 'normal'"),
    )
    op.create_index("transfers_by_recipient", "transfers", ["recipient", "block"])
    op.create_index("transfers_by_sender", "transfers", ["sender", "block"])
