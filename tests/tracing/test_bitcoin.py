import hashlib
import json
import lzma

import msgspec
import pytest

from chainsieve.errors import InputError, ServiceError
from chainsieve.tracing import esplora as client
from chainsieve.tracing.bitcoin import BITCOIN, BitcoinTransaction, transfers_in
from chainsieve.tracing.esplora import Esplora
from chainsieve.tracing.exposure import exposure_findings
from chainsieve.tracing.surroundings import with_counterparties
from tests.explorer.fake import LocalServer
from tests.tracing.support import lists_of

COIN = 10**8


def owner(name):
    """A synthetic address, with no valid checksum."""
    digits = hashlib.sha256(name.encode()).hexdigest()[:38]
    return "bc1q" + digits.translate(str.maketrans("1b", "xy"))


class FakeEsplora(LocalServer):
    """Pages as Esplora's API page describes: 25 confirmed transactions, newest first."""

    def __init__(self):
        self.transactions, self.paths, self.script = [], [], []

    def add(self, inputs, outputs, confirmed=True):
        def coins(pairs):
            pairs = pairs.items() if isinstance(pairs, dict) else pairs
            return [{"scriptpubkey_address": owner(n), "value": round(v * COIN)} for n, v in pairs]

        height = 800_000 + len(self.transactions)
        # A block's time may be earlier than its parent's.
        status = {"block_height": height, "block_time": 1_700_000_000 - height} if confirmed else {}
        transaction = {
            "txid": f"{height:064x}",
            "vin": [{"prevout": coin} for coin in coins(inputs)] or [{"prevout": None}],
            "vout": coins(outputs),
            "status": {"confirmed": confirmed, **status},
        }
        self.transactions.insert(0, transaction)
        return transaction["txid"]

    def answer(self, path, query, body):
        self.paths.append(path)
        if self.script:
            return self.script.pop(0)
        kind, subject, *rest = path.removeprefix("/api/").split("/")
        if kind == "tx":
            found = [each for each in self.transactions if each["txid"] == subject]
            return (200, found[0]) if found else (404, b"Transaction not found")
        own = [each for each in self.transactions if subject in json.dumps(each)]
        mined = [each for each in own if each["status"]["confirmed"]]
        if rest == ["txs"]:
            return 200, [each for each in own if each not in mined] + mined[:25]
        start = [each["txid"] for each in mined].index(rest[2]) + 1 if rest[2:] else 0
        return 200, mined[start : start + 25]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(client, "_RETRY_SECONDS", (0, 0))
    with FakeEsplora() as fake:
        monkeypatch.setenv("CHAINSIEVE_ESPLORA_URL", f"{fake.origin}/api")
        yield fake


def findings(name):
    lists, address = lists_of(sanctions=[owner("state")]), owner(name)
    with Esplora() as esplora:
        transfers = with_counterparties(esplora.history([address]), [address], esplora, lists)
    return exposure_findings(transfers, lists, BITCOIN).get(address, ())


def test_exposure_is_each_input_s_part_and_passes_through_change(server):
    server.add({"state": 3, "other": 1}, {"mule": 2, "someone": 2})
    server.add({"mule": 2}, {"shop": 0.4, "fresh change": 1.6})
    server.add({"fresh change": 1.6}, {"customer": 1, "fresh change": 0.6})
    assert findings("mule")[0].evidence["amounts"] == ["1.5 BTC"]
    (far,) = findings("customer")
    assert (far.evidence["amounts"], far.evidence["hops"]) == (["0.75 BTC"], 3)
    assert far.severity == "high"


def test_a_payer_s_change_is_not_exposed_to_its_payee(server):
    server.add({"payer": 5}, {"state": 1, "change": 4})
    assert [finding.id for finding in findings("payer")] == ["sanctioned-payee"]
    assert not findings("change")


def test_dust_counts_for_nothing_and_many_small_inputs_are_no_dust(server):
    server.add({"state": 0.00000555}, {"dusted": 0.00000555})
    server.add({"state": 0.0001} | {f"input {n}": 0.0001 for n in range(99)}, {"paid": 0.01})
    assert not findings("dusted")
    assert findings("paid")[0].evidence["amounts"] == ["0.0001 BTC"]


def test_a_trace_follows_a_peel_chain_to_a_coinjoin(server, cli):
    server.add({}, {"thief": 10})
    theft = server.add({"thief": 10}, {"first peel": 1, "change": 9})
    server.add({"change": 9}, {"second peel": 2, "more change": 7})
    server.add({"more change": 7, "a": 7, "b": 7}, {"x": 7, "y": 7, "z": 7})
    server.add({"first peel": 1}, {"unconfirmed": 1}, confirmed=False)
    for start in (("--address", owner("thief")), ("--tx", theft)):
        run = cli("trace", *start, "--format", "json")
        ends = [(r["hop"], r["amount"], r["asset"], r["stop"]) for r in run.rows if r["stop"]]
        assert ends == [
            (1, 1, "BTC", "still there"),
            (2, 2, "BTC", "still there"),
            (3, 7, "BTC", "mixer"),
        ]
        assert "unconfirmed" in run.err
    rows = cli("trace", "--address", owner("second peel"), "--backward", "--format", "json").rows
    assert (rows[-1]["name"], rows[-1]["amount"]) == ("Block reward", 2)


@pytest.mark.parametrize(("count", "requests"), [(0, 1), (24, 1), (25, 2), (60, 3)])
def test_every_page_is_read(count, requests, server):
    for number in range(count):
        server.add({f"payer {number}": 1}, {"wallet": 1})
    with Esplora() as esplora:
        history = esplora.history([owner("wallet")])
    assert (history.transfers.height, len(server.paths), history.partial) == (count, requests, {})


def test_a_long_history_is_partial_and_a_mempool_hides_nothing(server):
    for number in range(90):
        server.add({f"payer {number}": 1}, {"wallet": 1}, confirmed=number < 60)
    with Esplora(most_transactions=50) as esplora:
        history = esplora.history([owner("wallet")])
    assert (history.transfers.height, list(history.partial)) == (50, [owner("wallet")])


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ([(429, b"")] * 3, "HTTP 429"),
        ([(400, b"Invalid Bitcoin address")], "HTTP 400"),
        ([(200, b"<html>")], "not Esplora's"),
        ([(200, [{"txid": "x"}])], "not Esplora's"),
    ],
)
def test_a_failure_is_never_an_empty_history(script, cause, server):
    server.script = list(script)
    with Esplora(f"{server.origin}/api?key=SECRET") as esplora:
        with pytest.raises(ServiceError, match=cause) as failure:
            esplora.history([owner("wallet")])
        server.script = [(503, b"")]
        assert esplora.history([owner("wallet")]).transfers.is_empty()
    assert "SECRET" not in str(failure.value)


def test_a_url_must_be_one():
    with pytest.raises(InputError, match="must look like"):
        Esplora("blockstream.info")


def test_real_replies(data):
    with lzma.open(data / "bitcoin" / "esplora_replies.jsonl.xz") as lines:
        replies = {record["name"]: record["reply"] for record in map(json.loads, lines)}
    listed = replies["satoshi-genesis-txs"]
    singles = {name: reply for name, reply in replies.items() if "vin" in reply}
    mixed = set()
    for name, reply in [*singles.items(), *enumerate(listed)]:
        transfers = list(transfers_in(msgspec.convert(reply, BitcoinTransaction)))
        if any(each.sender.startswith("coinjoin:") for each in transfers):
            mixed.add(name)
        spenders = {each["prevout"].get("scriptpubkey_address") for each in reply["vin"]}
        for payee in (
            {each.get("scriptpubkey_address") for each in reply["vout"]} - spenders - {None}
        ):
            paid = sum(o["value"] for o in reply["vout"] if o.get("scriptpubkey_address") == payee)
            got = sum(int(each.value) for each in transfers if each.recipient == payee)
            assert paid - len(spenders) <= got <= paid
    assert mixed == {"wabisabi-coinjoin", "whirlpool-coinjoin"}
