"""What screening learns from blocks. A released migration never changes."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table in "holds", "decisions":
        op.add_column(table, sa.Column("changes", sa.JSON(none_as_null=True)))
    op.add_column("holds", sa.Column("screening", sa.JSON(none_as_null=True)))
    op.add_column("holds", sa.Column("nonce_key", sa.Text(), nullable=False, server_default=""))
    op.add_column("contracts", sa.Column("kind", sa.Text(), nullable=False, server_default=""))
    op.execute("UPDATE contracts SET kind = 'ponzi' WHERE verdict IN ('elevated', 'high')")
    for table, key in (
        ("planted", ("victim", "tail", "address")),
        ("drainers", ("spender", "victim")),
    ):
        op.create_table(
            table,
            *(sa.Column(name, sa.Text(), primary_key=True) for name in key),
            sa.Column("time", sa.BigInteger(), nullable=False),
            sa.Column("hash", sa.Text()),
            sa.Column("block", sa.BigInteger(), nullable=False),
            sqlite_with_rowid=False,
        )
