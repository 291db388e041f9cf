"""Stored verdicts: what strangers cannot do to them, their exposure, and the watch list."""

import pytest

from chainsieve.chain.tokens import TRANSFER_TOPIC
from chainsieve.entities.store import AddressList, save_list
from chainsieve.service.facts import stored_scoring
from chainsieve.service.store import histories, queries
from chainsieve.service.store.database import Store
from chainsieve.service.store.histories import StoreSource, save_history, stored_history
from chainsieve.service.store.retention import Retention, prune
from chainsieve.service.web.access.tokens import Role, add_token
from chainsieve.sources.transfers import Cut, History, Kind, Transfer, transfers_frame
from tests.chain.support import ETHER, Wallet, address, calldata, look_alike_of
from tests.service.support import eventually
from tests.service.test_watcher import BOB, collect, flag_everyone

USDC = "0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48"
# Logs `Transfer(first word, second word, third word)` as often as the fourth word says.
LOGGER = f"0x6044355f526064355b6024356004357f{TRANSFER_TOPIC[2:]}60205fa3600190038060085700"


def log_transfers(chain, signer, token, sender, recipient, amount, times=1):
    chain.request("anvil_setCode", token, LOGGER)
    data = calldata("log(address,address,uint256,uint256)", sender, recipient, amount, times)
    assert len(chain.send(signer, token, 0, data, gas=10_000_000)["logs"]) == times


def stored_verdict(guard, account):
    return guard.service.accounts.find(account).verdict


def as_admin(guard):
    token = add_token(guard.service.store, "ann", Role.ADMIN)
    guard.http.headers["authorization"] = f"Bearer {token}"
    return guard.http


def test_neither_noise_nor_bulk_nor_idleness_erases_a_high_verdict(chain, start, location):
    guard, stranger, alice = start(store=location), chain.wallet("stranger"), chain.wallet("alice")
    store = guard.service.store
    flag_everyone(guard)
    collect(chain, BOB)
    guard.catch_up(chain)  # Before the noise, whose stand-in for USDC gives no balance.
    assert stored_verdict(guard, BOB) == "high"
    for token, amount in (address("forged"), 10**20), (USDC, 1):
        log_transfers(chain, stranger, token, address("x"), BOB, amount, 2001)
    log_transfers(chain, stranger, USDC, BOB, address("x"), 0, 2001)
    guard.catch_up(chain)
    history = stored_history(store, BOB)
    assert (history.partial, history.transfers["asset"].to_list().count("ETH")) == ({}, 4)
    assert guard.service.accounts.assess(BOB).verdict == "high"

    prune(store, Retention(history_days=0))
    assert stored_history(store, BOB).transfers.height == history.transfers.height
    assert guard.submit(alice.sign(BOB, ETHER)) == "hold"

    log_transfers(chain, stranger, USDC, address("x"), BOB, 10**7, 2001)
    guard.catch_up(chain)
    assert stored_history(store, BOB).partial == {BOB: Cut.ROW_LIMIT}
    assert guard.service.accounts.assess(BOB).verdict == stored_verdict(guard, BOB) == "high"


def test_a_pruned_history_is_partial(chain, start):
    guard = start()
    collect(chain, BOB)
    guard.catch_up(chain)
    assert stored_history(guard.service.store, BOB).partial == {}
    with guard.service.store.writing() as connection:
        connection.exec_driver_sql("UPDATE blocks SET stored = 1 WHERE number < 2")
    prune(guard.service.store, Retention())
    history = stored_history(guard.service.store, BOB)
    assert (history.transfers.height, history.partial) == (3, {BOB: Cut.PRUNED})


def test_a_contract_watched_from_its_creation_is_whole(chain, start):
    guard = start()
    flag_everyone(guard)
    deployed = chain.send(chain.wallet("alice"), None, 0, bytes.fromhex("60015ff3"))
    collect(chain, contract := deployed["contractAddress"])
    guard.catch_up(chain)
    assert stored_history(guard.service.store, contract).partial == {}
    assert stored_verdict(guard, contract) == "elevated"  # Being paid by strangers is its job.


def test_one_account_that_cannot_be_scored_holds_up_no_other(chain, start, monkeypatch):
    def histories_of(store, group):
        assert BOB not in [account.address for account in group]
        return histories.histories_of(store, group)

    monkeypatch.setattr(stored_scoring, "histories_of", histories_of)
    for account in BOB, address("carol"):
        collect(chain, account)
    guard = start(backfill=range(100))
    eventually(lambda: guard.service.accounts.find(address("carol")).score is not None)
    guard.catch_up(chain)
    assert stored_verdict(guard, BOB) == "unknown"


def test_exposure_follows_lists_and_labels(chain, start, location):
    thief, mule, customer = chain.wallet("thief", 1000), Wallet("mule"), address("customer")
    guard, alice = start(store=location), chain.wallet("alice")
    api = as_admin(guard)
    chain.send(thief, mule.address, 500 * ETHER)
    chain.send(mule, customer, 300 * ETHER)
    chain.send(thief, BOB, 1000)
    guard.catch_up(chain)

    def flagged():
        accounts = mule.address, customer, BOB
        return [stored_verdict(guard, a) in ("elevated", "high") for a in accounts]

    assert flagged() == [False, False, False]
    api.put(f"/api/v1/labels/{thief.address}", json={"label": "fraud"}).raise_for_status()
    eventually(lambda: flagged() == [True, True, False])
    api.delete(f"/api/v1/labels/{thief.address}").raise_for_status()
    eventually(lambda: flagged() == [False, False, False])

    save_list(AddressList.of("ofac", "block", [thief.address]))
    eventually(lambda: flagged() == [True, True, False])
    [finding, *_] = guard.service.accounts.assess(customer).findings
    assert (finding.id, finding.evidence["hops"]) == ("listed-source", 2)
    assert guard.submit(alice.sign(mule.address, ETHER)) == "hold"
    chain.send(thief, late := address("late"), 100 * ETHER)
    guard.catch_up(chain)
    assert stored_verdict(guard, late) == "high"
    chain.request("anvil_reorg", 1, [])
    guard.catch_up(chain)
    assert stored_verdict(guard, late) is None

    source = StoreSource(guard.service.store)
    [paid] = source.history([customer]).transfers["hash"]
    assert source.transaction(paid).transfers["from"].to_list() == [mule.address]


def test_the_watch_list_alerts_on_dealings_with_risky_parties(chain, start, location):
    evil, own, stranger = (chain.wallet(name) for name in ("evil", "treasury", "stranger"))
    save_list(AddressList.of("bad", "block", [evil.address]))
    guard, token = start(store=location), address("token")
    api = as_admin(guard)
    body = {"addresses": [{"address": own.address, "name": "Treasury"}]}
    api.post("/api/v1/watched", json=body).raise_for_status()
    assert [row["name"] for row in api.get("/api/v1/watched").json()["items"]] == ["Treasury"]
    log_transfers(chain, stranger, USDC, evil.address, own.address, 2500 * 10**6)
    log_transfers(chain, own, token, own.address, evil.address, 7)
    log_transfers(chain, stranger, token, own.address, evil.address, 7)  # Forged.
    chain.send(evil, own.address, 1)  # Dust.
    chain.send(stranger, own.address, ETHER)
    guard.catch_up(chain)
    api.delete(f"/api/v1/watched/{own.address}").raise_for_status()
    chain.send(evil, own.address, ETHER)
    guard.catch_up(chain)
    asked = {"rule": "watched-address", "address": own.address, "after": 0}
    alerts = api.get("/api/v1/alerts", params=asked).json()["items"]
    assert [alert["sentence"].split(", which")[0] for alert in alerts] == [
        f"Treasury ({own.address}) received 2,500 USDC from {evil.address}",
        f"Treasury ({own.address}) sent 7 base units of token {token} to {evil.address}",
    ]
    assert {alert["severity"] for alert in alerts} == {"high"}


def test_alerts_are_found_by_their_sender_and_their_victim(chain, start, location):
    guard, alice, poisoner = start(store=location), chain.wallet("alice"), chain.wallet("poisoner")
    chain.send(alice, BOB, ETHER)
    log_transfers(chain, poisoner, USDC, alice.address, copy := look_alike_of(BOB), 0)
    guard.catch_up(chain)

    def rules(party):
        return [a.rule for a in queries.AlertQuery(address=party).page(guard.service.store).items]

    assert rules(copy) == rules(alice.address) == rules(poisoner.address) == ["poisoning-transfer"]
    assert rules(BOB) == []
    assert [row.address for row in guard.rows("planted")] == [copy]
    chain.request("anvil_reorg", 1, [])
    guard.catch_up(chain)
    assert guard.rows("planted") == []


@pytest.mark.parametrize("order", [1, -1])
def test_kept_exports_are_merged(location, order):
    def export(kind, count, partial):
        rows = [
            Transfer(f"0x{n:064x}", n, kind, address(n), BOB, str(ETHER), block=n)
            for n in range(count)
        ]
        return History(transfers_frame(rows), frozenset({kind}), (BOB,), partial=partial)

    exports = [export(Kind.NORMAL, 9, {BOB: Cut.ROW_LIMIT}), export(Kind.INTERNAL, 4, {})][::order]
    with Store(location) as store:
        for history in *exports, exports[0]:
            save_history(store, BOB, history)
        kept = stored_history(store, BOB)
    assert (kept.transfers.height, kept.partial) == (13, {BOB: Cut.ROW_LIMIT})
    assert kept.lacking == {Kind.TOKEN: {BOB}}
