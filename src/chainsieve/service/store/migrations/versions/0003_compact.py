"""Compact tables for what the watcher stores, and new columns. A released migration never changes.

It rewrites every transfer, account and payee, in batches and in one transaction.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_BATCH = 5000
_BLOCKS_AT_ONCE = 20
_KINDS = {"normal": 0, "internal": 1, "token": 2}
# Only these had a symbol in the store, and never a forged one.
_DOLLARS = {"ETH": 2500, "WETH": 2500, "stETH": 2500, "wstETH": 3000, "WBTC": 75_000}
_DOLLARS |= dict.fromkeys(("USDC", "USDT", "DAI"), 1)
_REPLACED = "transfers", "accounts", "sent", "payees"
_SCORE = "signs, last_block, stale, scored_transfers, fetched, verdict, score, model, scored"

_Number, _Bytes, _Json = sa.BigInteger(), sa.LargeBinary(), sa.JSON(none_as_null=True)


def upgrade() -> None:
    _add_columns()
    _create_tables()
    _copy_accounts()
    _copy_transfers()
    _copy_payees()
    _describe_alerts()
    for name in _REPLACED:
        op.drop_table(name)
        op.rename_table(f"new_{name}", name)
    _create_indexes()
    _count_transfers()


def _add_columns() -> None:
    def blank(name: str) -> sa.Column[Any]:
        return sa.Column(name, sa.Text(), nullable=False, server_default="")

    for table, column in (
        ("holds", sa.Column("changes", _Json)),
        ("holds", sa.Column("screening", _Json)),
        ("holds", blank("nonce_key")),
        ("decisions", sa.Column("changes", _Json)),
        ("contracts", blank("kind")),
        ("alerts", blank("remedy")),
        ("alerts", sa.Column("sender", sa.Text())),
        ("alerts", sa.Column("party", sa.Text())),
        ("blocks", sa.Column("unseen", _Bytes)),
        ("fetched_histories", sa.Column("cut", sa.Text())),
        ("webhooks", sa.Column("gone", sa.Double())),
    ):
        op.add_column(table, column)
    op.execute("UPDATE contracts SET kind = 'ponzi' WHERE verdict IN ('elevated', 'high')")
    op.execute("UPDATE fetched_histories SET cut = 'row-limit' WHERE CAST(notes AS TEXT) != '[]'")


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def _id(*, counts: bool = False) -> sa.Column[int]:
    kind = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    return sa.Column("id", kind, primary_key=True, autoincrement=counts)


def _create_tables() -> None:
    op.create_table(
        "gaps",
        sa.Column("number", _Number, primary_key=True, autoincrement=False),
        *_required(sa.Double(), "found", "tried"),
    )
    op.create_table("assets", _id(), *_required(_Bytes, "address"))
    op.create_table(
        "new_transfers",
        _id(),
        *_required(sa.Integer(), "part"),
        *_optional(_Bytes, "hash"),
        *_optional(_Number, "time", "asset", "nonce", "paid_asset"),
        *_required(sa.SmallInteger(), "kind", "sender_weight", "recipient_weight"),
        *_required(_Number, "sender", "recipient"),
        *_required(_Bytes, "value"),
        *_optional(sa.Text(), "position"),
        *_required(sa.Boolean(), "failed", "creates"),
        *_optional(sa.Boolean(), "call"),
        *_optional(sa.Double(), "paid", "premium"),
    )
    op.create_table(
        "new_accounts",
        _id(),
        *_required(_Bytes, "address"),
        *_required(sa.Boolean(), "signs", "stale", "complete"),
        *_required(_Number, "transfers", "last_block", "revision", "scored_transfers"),
        *_optional(sa.SmallInteger(), "hops"),
        *_optional(sa.Double(), "fetched", "score", "scored"),
        *_optional(sa.Text(), "cut", "verdict", "model"),
        *_optional(_Json, "findings"),
    )
    op.create_table(
        "new_sent",
        *_required(_Bytes, "sender"),
        *_required(_Number, "nonce", "time"),
        *_optional(_Bytes, "hash", "asset"),
        *_optional(sa.Double(), "amount"),
        sa.PrimaryKeyConstraint("sender", "nonce"),
        sqlite_with_rowid=False,
    )
    for table, key, more in (
        ("new_payees", ("payer", "tail", "payee"), _required(sa.Boolean(), "busy")),
        ("planted", ("victim", "tail", "address"), []),
        ("drainers", ("spender", "victim"), []),
    ):
        op.create_table(
            table,
            *(sa.Column(n, sa.Text() if n == "tail" else _Bytes, primary_key=True) for n in key),
            *more,
            *_required(_Number, "time", "block", "stored"),
            *_optional(_Bytes, "hash"),
            sqlite_with_rowid=False,
        )
    op.create_table(
        "watched",
        _id(counts=True),
        *_required(sa.Text(), "address", "name", "actor"),
        *_required(sa.Double(), "time"),
        sqlite_autoincrement=True,
    )
    op.create_index("watched_by_address", "watched", ["address"], unique=True)
    op.create_index("assets_by_address", "assets", ["address"], unique=True)
    op.create_index("accounts_by_address", "new_accounts", ["address"], unique=True)


def _create_indexes() -> None:
    for side in "sender", "recipient":
        columns = [side, f"{side}_weight"]
        if op.get_bind().dialect.name == "sqlite":
            op.create_index(f"transfers_by_{side}", "transfers", columns)
        else:
            op.create_index(f"transfers_by_{side}_id", "transfers", [*columns, "id"])
    for name, table, what, where in (
        ("transfers_by_hash", "transfers", "substr(hash, 1, 5)", "hash IS NOT NULL"),
        ("accounts_to_score", "accounts", "last_block", "stale"),
        ("accounts_by_scored", "accounts", "scored", "scored IS NOT NULL"),
        ("accounts_by_hops", "accounts", "hops", "hops IS NOT NULL"),
        ("holds_by_decided", "holds", "decided", "decided IS NOT NULL"),
        ("alerts_by_sender", "alerts", "sender, id", "sender IS NOT NULL"),
        ("alerts_by_party", "alerts", "party, id", "party IS NOT NULL"),
    ):
        op.execute(f"CREATE INDEX {name} ON {table} ({what}) WHERE {where}")


def _run(sql: str, parameters: Any = ()) -> Any:
    connection = op.get_bind()
    marked = sql if connection.dialect.name == "sqlite" else sql.replace("?", "%s")
    return connection.exec_driver_sql(marked, parameters)


def _insert(table: str, columns: str, rows: Sequence[tuple[Any, ...]]) -> None:
    if rows:
        _run(f"INSERT INTO {table} ({columns}) VALUES ({', '.join('?' * len(rows[0]))})", rows)


def _batches(table: str, key: str, rest: str) -> Iterator[list[Any]]:
    """The table's rows in the order of its key, which comes first in each."""
    width, after, last = key.count(",") + 1, "", ()
    while rows := _run(
        f"SELECT {key}, {rest} FROM {table} {after} ORDER BY {key} LIMIT {_BATCH}", last
    ).all():
        yield rows
        after, last = f"WHERE ({key}) > ({', '.join('?' * width)})", tuple(rows[-1][:width])


def _packed(text: str | None) -> bytes | None:
    """`None` for the chain's coin, and for what an export had in place of a hash."""
    try:
        return bytes.fromhex(text[2:]) if text and text.startswith("0x") else None
    except ValueError:
        return None


def _ids(table: str, addresses: set[str], blank: dict[str, Any]) -> dict[str | None, int]:
    """Each address's id. One that has no row gets a blank one."""
    keys, ids = {_packed(address): address for address in addresses}, {}
    wanted = list(keys)
    for start in range(0, len(wanted), _BATCH):
        some = tuple(wanted[start : start + _BATCH])
        sql = f"SELECT address, id FROM {table} WHERE address IN ({', '.join('?' * len(some))})"
        ids.update(_run(sql, some).all())
    last = _run(f"SELECT max(id) FROM {table}").scalar() or 0
    new = [(id_, key) for id_, key in enumerate((k for k in keys if k not in ids), last + 1)]
    _insert(table, ", ".join(["id", "address", *blank]), [(*r, *blank.values()) for r in new])
    return {keys[key]: id_ for key, id_ in (*ids.items(), *map(reversed, new))}


def _copy_accounts() -> None:
    count = 0
    json = "CAST(? AS JSON)" if op.get_bind().dialect.name == "postgresql" else "?"
    findings = "CASE WHEN verdict IN ('elevated', 'high') THEN CAST(findings AS TEXT) END"
    columns = f"id, address, revision, {_SCORE}, transfers, complete, findings"
    sql = f"INSERT INTO new_accounts ({columns}) VALUES ({'?, ' * 14}{json})"
    for rows in _batches("accounts", "address", f"{_SCORE}, transfers, complete, {findings}"):
        _run(sql, [(id_, _packed(r[0]), 0, *r[1:]) for id_, r in enumerate(rows, count + 1)])
        count += len(rows)


def _copy_transfers() -> None:
    blank: dict[str, Any] = dict.fromkeys(("signs", "stale", "complete"), False)
    blank |= dict.fromkeys(("transfers", "last_block", "revision", "scored_transfers"), 0)
    select = """SELECT t.*, s.asset AS paid_asset, s.amount AS paid, s.premium
        FROM transfers t LEFT JOIN sent s ON s.sender = t.sender AND s.nonce = t.nonce
        WHERE t.block >= ? AND t.block < ? ORDER BY t.block, t.id"""
    columns = """id, part, hash, time, kind, sender, recipient, sender_weight, recipient_weight,
        value, asset, position, nonce, failed, call, creates, paid_asset, paid, premium"""
    end = 0
    while (
        start := _run("SELECT min(block) FROM transfers WHERE block >= ?", (end,)).scalar()
    ) is not None:
        end = start + _BLOCKS_AT_ONCE
        old = _run(select, (start, end)).all()
        parties = _ids("new_accounts", {a for r in old for a in (r.sender, r.recipient)}, blank)
        assets = _ids(
            "assets", set(filter(_packed, {a for r in old for a in (r.asset, r.paid_asset)})), {}
        )
        new = [
            row
            for block, rows in groupby(old, lambda row: row.block)
            for row in _block_rows(block, list(rows), parties, assets)
        ]
        _insert("new_transfers", columns, new)


def _block_rows(
    block: int, rows: list[Any], parties: dict[str | None, int], assets: dict[str | None, int]
) -> Iterator[tuple[Any, ...]]:
    signers = {row.hash: row.sender for row in rows if row.kind == "normal"}
    last, part = None, 0
    for id_, row in enumerate(rows, block << 20):
        part, last, value = part + 1 if row.hash == last else 0, row.hash, int(row.value)
        amount, price = 0 if row.failed else value, _DOLLARS.get(row.symbol or row.asset)
        is_real = row.creates or (price and amount * price >= 10**row.decimals)
        asked = signers.get(row.hash) if amount else None
        yield (
            *(id_, part, *((None, None) if part else (_packed(row.hash), row.time))),
            *(_KINDS[row.kind], parties[row.sender], parties[row.recipient]),
            2 if row.kind == "normal" else int(is_real or row.sender == asked),
            int(is_real or row.recipient == asked),
            *(value.to_bytes((value.bit_length() + 7) // 8), assets.get(row.asset), row.position),
            *(row.nonce, row.failed, row.call, row.creates),
            *(assets.get(row.paid_asset), row.paid, row.premium),
        )


def _copy_payees() -> None:
    for rows in _batches("payees", "payer, tail, payee", "time, hash, block, stored"):
        new = [
            (_packed(payer), tail, _packed(payee), False, time, _packed(hash_), block, int(stored))
            for payer, tail, payee, time, hash_, block, stored in rows
            if _packed(payee)
        ]
        _insert("new_payees", "payer, tail, payee, busy, time, hash, block, stored", new)
    # What the watcher saw is now on its transaction's row.
    op.execute("DELETE FROM sent WHERE sender NOT IN (SELECT address FROM fetched_histories)")
    for rows in _batches("sent", "sender, nonce", "hash, time, asset, amount"):
        sent = [(_packed(r[0]), r[1], _packed(r[2]), r[3], _packed(r[4]), r[5]) for r in rows]
        _insert("new_sent", "sender, nonce, hash, time, asset, amount", sent)


def _describe_alerts() -> None:
    victim = "json_extract(evidence, '$.victim')"
    if op.get_bind().dialect.name == "postgresql":  # Its JSON operators fail on a NUL.
        victim = """substring(CAST(evidence AS TEXT) FROM '"victim": ?"(0x[0-9a-f]{40})"')"""
    op.get_bind().exec_driver_sql(
        f"""UPDATE alerts SET party = {victim}, sender = coalesce(
            (SELECT min(sender) FROM transfers WHERE hash = alerts.hash AND kind = 'normal'),
            (SELECT min(sender) FROM decisions WHERE hash = alerts.hash))"""
    )
    op.execute(
        """UPDATE alerts SET state = 'stopped' WHERE state = 'pending' AND EXISTS (
            SELECT 1 FROM decisions WHERE hash = alerts.hash
                AND action IN ('reject', 'rejected', 'expired', 'replaced', 'failed'))"""
    )


def _count_transfers() -> None:
    """Noise no longer counts. An account that has fewer rows than it had was pruned."""
    sent = "SELECT count(*) FROM transfers WHERE sender = accounts.id"
    received = (
        "SELECT count(*) FROM transfers WHERE recipient = accounts.id AND sender != recipient"
    )
    op.execute(
        f"""UPDATE accounts SET complete = FALSE, cut = 'pruned'
            WHERE fetched IS NULL AND transfers > ({sent}) + ({received})"""
    )
    real = f"({sent} AND sender_weight > 0) + ({received} AND recipient_weight > 0)"
    op.execute(f"UPDATE accounts SET transfers = {real}")
    op.execute(
        "UPDATE accounts SET scored_transfers = transfers WHERE scored_transfers > transfers"
    )
