import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from chainsieve.errors import InputError
from chainsieve.service.store import console_tables, tables
from chainsieve.service.store.database import Store, StoreError


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migrations_build_the_schema_that_the_code_uses(location):
    with Store(location) as store, store.reading() as connection:
        differences = compare_metadata(MigrationContext.configure(connection), tables.metadata)
    # Each database has its own form of two indexes, which Alembic takes for missing.
    suffix = "_id" if store.is_local else ""
    assert sorted((change[0], change[1].name) for change in differences) == [
        ("add_index", f"transfers_by_{side}{suffix}") for side in ("recipient", "sender")
    ]


def test_guards_that_start_together_migrate_once(location):
    def open_and_lease(holder):
        with Store(location) as store:
            return store.lease("job", holder, 600)

    with ThreadPoolExecutor(3) as threads:
        assert sorted(threads.map(open_and_lease, "abc")) == [False, False, True]


def test_a_failed_transaction_leaves_nothing(location):
    with Store(location) as store:
        with pytest.raises(StoreError) as failure, store.writing() as connection:
            store.put(connection, "key", 1)
            connection.execute(tables.holds.insert().values(raw="0xSIGNED"))
        assert store.get("key") is None
        assert failure.value.is_permanent


def test_any_text_can_be_stored(location):
    text = "a\0b\ud800"
    with Store(location) as store:
        with store.writing() as connection:
            store.put(connection, "key", {text: [text]})
            row = (text, text, "admin", 0)
            store.insert_rows(
                connection, console_tables.tokens, console_tables.tokens.c.keys(), [row]
            )
            connection.execute(tables.leases.insert().values(name=text, holder="", expires=0))
        assert store.get("key") == {"a\ufffdb?": ["a\ufffdb?"]}
        assert store.look_up("SELECT name FROM tokens UNION SELECT name FROM leases") == [
            ("a\ufffdb?",)
        ]


@pytest.mark.parametrize("count", [0, 1, 20, 67])
def test_rows_are_stored_and_found_however_many(location, count):
    rows = [(f"job {number}", "ab"[number % 2], number) for number in range(count)]
    with Store(location) as store:
        with store.writing() as connection:
            store.insert_rows(connection, tables.leases, tables.leases.c.keys(), rows)
        sql = "SELECT a, b, expires FROM wanted CROSS JOIN leases WHERE name = a AND holder = b"
        found = store.look_up_each(sql, [row[:2] for row in rows] * 2)
    assert sorted(found) == sorted(rows)


def test_a_store_from_a_newer_release_is_left_alone(location):
    with Store(location) as store, store.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(InputError, match="newer chainsieve"):
        Store(location)


def test_the_default_store_is_private_to_its_owner(home):
    with Store():
        assert {stat.S_IMODE(file.stat().st_mode) for file in home.iterdir()} == {0o600}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--store", "mysql://user:SECRET@127.0.0.1/db"], "SQLite file or a postgresql:// URL"),
        (["--store", "postgresql://user:SECRET@127.0.0.1:port/db"], "malformed"),
        (["--node", "ws://127.0.0.1/SECRET"], "must start with http"),
        (["--backfill", "5"], "need --node"),
        (["--node", "http://127.0.0.1/SECRET", "--backfill", "9-5"], "FIRST-LAST"),
        (["--policy", "absent.toml"], "no such file"),
    ],
)
def test_serve_names_a_bad_option_and_no_secret(cli, arguments, message):
    run = cli("serve", "--port", 0, *arguments)
    assert run.code == 2
    assert message in run.err
    assert "SECRET" not in run.err


def test_a_file_that_is_no_store_is_not_overwritten(cli, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("my notes " * 100)
    run = cli("serve", "--port", 0, "--store", notes)
    assert (run.code, notes.read_text()) == (2, "my notes " * 100)
    assert "not a database" in run.err
