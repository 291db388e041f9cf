"""What an operator does: configure, check, back up, restore, and keep the lists fresh."""

import inspect
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from chainsieve.cli import serve
from chainsieve.cli.service_options import read_config
from chainsieve.entities.public import PUBLIC_LISTS
from chainsieve.entities.store import AddressList, save_list
from chainsieve.entities.update import GITHUB
from chainsieve.service import server
from chainsieve.service.operations import list_updates
from chainsieve.service.store.database import Store
from chainsieve.service.web.access.tokens import Role, add_token
from tests.chain.support import address, hash_of
from tests.conftest import ROOT
from tests.explorer.fake import LocalServer
from tests.service.fixtures import new_database
from tests.service.support import HOLD_LISTED, eventually


@pytest.fixture
def options_of(cli, monkeypatch):
    """The options that `serve` would run with."""

    def parsed(*arguments):
        seen = []
        monkeypatch.setattr(server, "serve", seen.append)
        run = cli(*arguments)
        assert run.code == 0, run.err
        return seen[0]

    return parsed


def test_a_file_holds_the_options_and_the_command_line_wins(options_of, tmp_path, monkeypatch):
    config = tmp_path / "chainsieve.toml"
    config.write_text(
        'node = "http://file"\nbundler = "http://bundler"\nchain = "base"\nport = 1\n'
        'watch = false\nwatch-only = true\nstore = "data/store.db"\nhistory_days = 2.5\n'
        'allow-host = "one"\nallow-origin = ["https://a", "https://b"]\nupdate-lists = 24\n'
    )
    monkeypatch.setenv("CHAINSIEVE_NODE", "http://environment")
    options = options_of("serve", "--port", 2, "--config", config)
    assert (options.node, options.bundler) == ("http://environment", "http://bundler")
    assert (options.port, options.chain_id, options.list_hours) == (2, 8453, 24)
    assert (options.watch, options.watch_only, options.retention.history_days) == (False, True, 2.5)
    assert options.store == str(tmp_path / "data/store.db")
    assert (options.allowed_hosts, len(options.allowed_origins)) == (("one",), 2)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("polcy = 'a'", "did you mean policy?"),
        ("port = 1.5", "port"),
        ("watch = 'maybe'", "watch"),
        ("node = ['a']", "node takes a string"),
        ("node = http://a/SECRET", "line 1"),
    ],
)
def test_a_faulty_file_is_refused_by_name(cli, tmp_path, text, named):
    (tmp_path / "a.toml").write_text(text)
    run = cli("serve", "--config", tmp_path / "a.toml")
    assert (run.code, named in run.err, "SECRET" in run.err) == (2, True, False)


def test_the_shipped_files_start_the_service_as_they_say(options_of, tmp_path):
    deploy, program = ROOT / "deploy", shutil.which("true")
    unit = (deploy / "chainsieve.service").read_text()
    started, *arguments = shlex.split(unit.partition("ExecStart=")[2].splitlines()[0])
    config = deploy / Path(arguments[-1]).name
    assert options_of(*arguments[:-1], config).chain_id == 1
    (tmp_path / "all.toml").write_text(re.sub(r"(?m)^# (?=\S+ = )", "", config.read_text()))
    assert read_config(tmp_path / "all.toml").keys() > read_config(config).keys()
    command = json.loads((deploy / "Dockerfile").read_text().rpartition("\nCMD ")[2])
    assert options_of(*command).host == "0.0.0.0"
    if shutil.which("systemd-analyze"):
        (copy := tmp_path / "chainsieve.service").write_text(unit.replace(started, program))
        checked = subprocess.run(["systemd-analyze", "verify", copy], capture_output=True)
        assert (checked.returncode, b"chainsieve" in checked.stderr) == (0, False), checked.stderr


def test_every_option_is_in_the_manual():
    page = (ROOT / "docs/deploying.md").read_text()
    names = inspect.signature(serve.command).parameters
    assert [name for name in names if f"`--{name.replace('_', '-')}" not in page] == []


@pytest.mark.parametrize("restored_to", ["sqlite", "postgres"])
def test_a_backup_of_a_running_service_restores_whole(
    chain, listed, start, location, restored_to, postgres_server, cli, tmp_path, monkeypatch
):
    guard, alice = start(HOLD_LISTED, store=location), chain.wallet("alice")
    chain.send(alice, address("bob"), 1)
    assert guard.submit(raw := alice.sign(listed, 5, nonce=1)) == "hold"
    guard.catch_up(chain)
    backup, policy = tmp_path / "backup.db", guard.service.options.policy
    for _ in range(2):
        assert cli("backup", backup, "--store", location, "--policy", policy).code == 0
    assert (backup.stat().st_mode & 0o777, len(list(tmp_path.glob("*backup*")))) == (0o600, 1)
    before = {name: guard.rows(name) for name in ("holds", "decisions", "alerts", "blocks")}
    start.stop_all()

    monkeypatch.setenv("CHAINSIEVE_HOME", str(new_home := tmp_path / "elsewhere"))
    store = new_database(postgres_server) if restored_to == "postgres" else new_home / "store.db"
    assert cli("restore", backup, "--store", store).code == 0
    assert cli("restore", backup, "--store", store).code == 2
    guard = start((new_home / "policy.toml").read_text(), store=store)
    assert {name: guard.rows(name) for name in before} == before
    assert guard.service.review.release(hash_of(raw), "ann") == "released"
    assert guard.submit(alice.sign(listed, 5, nonce=2)) == "hold"


def test_a_backup_invents_no_store_and_overwrites_no_other_file(cli, tmp_path):
    store = tmp_path / "store.db"
    assert "there is no store" in cli("backup", tmp_path / "a.db", "--store", store).err
    Store(store).close()
    assert "not a backup" in cli("backup", store, "--store", store).err
    assert "not a file that" in cli("restore", store, "--store", tmp_path / "new.db").err
    assert {path.suffix for path in tmp_path.glob("[an]*")} == set()


def test_the_doctor_says_what_is_missing(relay, cli, tmp_path, home, request):
    def statuses(*arguments):
        run = cli("doctor", "--node", relay.origin, "--format", "json", *arguments)
        return run.code, {row["check"]: row["status"] for row in json.loads(run.out)}

    code, found = statuses()
    assert (code, found["lists"], found["store"]) == (0, "limited", "limited")
    assert {found[name] for name in ("node", "simulation", "traces", "receipts", "sqlite")} == {
        "ok"
    }
    assert not (home / "chainsieve.db").exists()

    request.getfixturevalue("listed")
    relay.refused |= {"eth_simulateV1", "debug_traceCall", "trace_block", "ots_getApiLevel"}
    assert found["earlier payees"] == "ok"
    _, found = statuses()
    assert found["earlier payees"] == "limited"
    assert (found["simulation"], found["traces"], found["list bad"]) == ("limited", "ok", "ok")

    (home / "lists/bad.json").write_text("{")
    code, found = statuses("--chain", "base", "--bundler", relay.origin)
    assert (code, {found["lists"], found["node"], found["bundler"]}) == (1, {"failing"})


def test_lists_are_updated_on_schedule_and_their_age_is_a_metric(start, monkeypatch):
    class Mirror(LocalServer):
        status, asked = 503, 0

        def answer(self, path, query, body):
            self.asked += 1
            return self.status, address("evil").encode()

    save_list(
        replace(AddressList.of("mew", "block", []), origin=f"{GITHUB}/{PUBLIC_LISTS['mew'].path}")
    )
    monkeypatch.setattr(server, "SECONDS_BETWEEN_TRIES", 0.02)
    with Mirror() as mirror:
        guard = start(node=None, list_hours=1, list_mirror=mirror.origin)
        warnings = ["list updates", "no block list"]
        eventually(lambda: guard.http.get("/readyz").json()["warnings"] == warnings)
        mirror.status = 200
        eventually(lambda: guard.http.get("/readyz").json()["warnings"] == [])
        asked = mirror.asked
        list_updates.ListUpdater(1, mirror.origin).step()
        assert mirror.asked == asked
    token = add_token(guard.service.store, "prometheus", Role.READ_ONLY)
    metrics = guard.http.get("/metrics", headers={"authorization": f"Bearer {token}"}).text
    assert 'chainsieve_list_age_seconds{list="mew"}' in metrics
    assert "chainsieve_blocked_addresses 1.0" in metrics


def test_models_are_changed_in_the_store_that_the_file_names(cli, home, tmp_path, monkeypatch):
    (config := tmp_path / "chainsieve.toml").write_text('store = "named.db"')
    monkeypatch.setenv("CHAINSIEVE_CONFIG", str(config))
    assert cli("models", "reset").code == 0
    assert (tmp_path / "named.db").exists() and not (home / "chainsieve.db").exists()
