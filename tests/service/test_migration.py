"""A store of release 0.1.0 opens whole. The fixture is synthetic, written on anvil."""

import base64
import json
import lzma
from pathlib import Path

import pytest
import sqlalchemy as sa

from chainsieve.chain.lookalikes import tail
from chainsieve.errors import InputError
from chainsieve.service.store import facts, queries, schema
from chainsieve.service.store.accounts import find_accounts
from chainsieve.service.store.blocks import POSITION, drop_block
from chainsieve.service.store.database import Store
from chainsieve.service.store.histories import stored_history
from chainsieve.service.store.transfers import transaction_transfers
from tests.chain.support import Wallet, address
from tests.service.support import rows_of

REWRITTEN = "transfers", "accounts", "sent", "payees"


@pytest.fixture(scope="module")
def released():
    with lzma.open(Path(__file__).with_name("store-0002.json.xz")) as file:
        return json.load(file)


@pytest.fixture
def old_store(location, released, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(schema, "LATEST", "0002")
        with Store(location) as store, store.writing() as connection:
            for name, rows in released["tables"].items():
                table = sa.Table(name, sa.MetaData(), autoload_with=connection)
                binary = [c.name for c in table.c if isinstance(c.type, sa.LargeBinary)]
                for row in rows:
                    row = row | {column: base64.b64decode(row[column]) for column in binary}
                    given = {column: value for column, value in row.items() if value is not None}
                    connection.execute(table.insert().values(given))
    return location


def assert_whole(location, released):
    old = released["tables"]
    with Store(location) as store:
        for account, rows in released["histories"].items():
            assert list(map(list, stored_history(store, account).transfers.rows())) == rows
        for row in old["transfers"]:
            assert row["value"] in transaction_transfers(store, row["hash"])["value"]
        for row in old["payees"]:
            key = row["payer"], tail(row["payee"])
            assert (row["payee"], row["time"], row["hash"]) in facts.payees(store, [key])[key]
        for row in old["sent"]:
            past = [sent._asdict() for sent in facts.past(store, [row["sender"]])[row["sender"]]]
            assert {name: row[name] for name in past[0]} in past
        for row in old["accounts"]:
            [account] = find_accounts(store, [row["address"]]).values()
            for name in "signs", "complete", "verdict", "score", "model", "fetched":
                assert getattr(account, name) == row[name]
            if row["verdict"] == "high":
                assert account.assessment.reasons.startswith(row["findings"][0]["sentence"])
        for name in old.keys() - {*REWRITTEN, "alerts", "fetched_histories"}:
            with store.reading() as connection:
                now = connection.execute(schema.METADATA.tables[name].select()).mappings().all()
            kept = [{column: row[column] for column in old[name][0]} for row in now]
            assert len(kept) == len(old[name])
            assert all(row in kept for row in old[name])
        sentences = [alert.sentence for alert in queries.AlertQuery().page(store).items]
        assert sorted(sentences) == sorted(alert["sentence"] for alert in old["alerts"])


def test_everything_in_it_reads_as_before(old_store, released):
    with pytest.raises(InputError, match="older chainsieve"):
        Store(old_store, upgrade=False)
    assert_whole(old_store, released)


def test_its_rows_gain_the_new_columns_and_its_blocks_can_be_undone(old_store):
    alice, dave = Wallet("alice").address, Wallet("dave").address
    with Store(old_store) as store:
        assert [contract.kind for contract in rows_of(store, "contracts")] == ["ponzi"]
        assert stored_history(store, address("old")).partial == {address("old"): "row-limit"}
        assert [a.state for a in queries.AlertQuery(address=dave).page(store).items] == ["stopped"]
        rules = {alert.rule for alert in queries.AlertQuery(address=alice).page(store).items}
        assert {"poisoning-transfer", "listed-address"} <= rules
        for number in range(store.get(POSITION), 0, -1):
            drop_block(store, number)
        assert rows_of(store, "transfers") == rows_of(store, "payees") == []
