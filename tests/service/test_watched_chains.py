"""Blocks of other chains and forks, from the node's JSON to the store."""

import json

import pytest

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.blocks import parse_block
from chainsieve.chain.effects import COIN_LOGGER
from chainsieve.chain.networks import network_of
from chainsieve.chain.tokens import TRANSFER_TOPIC
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.service.core import Service
from chainsieve.service.options import Options
from chainsieve.service.store import facts, queries
from chainsieve.service.store.blocks import NewContract, add_block
from chainsieve.service.store.histories import StoreSource
from chainsieve.service.watcher.examining import BlockExaminer
from chainsieve.sources.blocks import block_transfers
from chainsieve.sources.transfers import transfers_frame
from tests.chain.support import ETHER, address

ALICE, BOB, CAROL = map(address, ("alice", "bob", "carol"))
HASH = "0x" + "1" * 64


def block_of(**fields):
    tx = {"hash": HASH, "from": ALICE, "to": BOB, "value": hex(ETHER), "nonce": "0x0"} | fields
    place = {"number": "0x1", "hash": HASH, "parentHash": HASH, "timestamp": "0x1"}
    return place | {"transactions": [tx]}


def receipt_of(*transfers, hash_=HASH, status=1):
    logs = [
        {
            "address": token,
            "topics": [TRANSFER_TOPIC, *("0x" + party[2:].zfill(64) for party in parties)],
            "data": f"{amount:#066x}",
        }
        for token, *parties, amount in transfers
    ]
    return {"transactionHash": hash_, "status": hex(status), "logs": logs}


def moves(rows):
    return [(row.kind, row.sender, row.recipient, int(row.value)) for row in rows if not row.failed]


@pytest.mark.parametrize("traced", [False, True])
def test_a_coin_transfer_that_is_also_logged_counts_once(traced):
    receipt = receipt_of((COIN_LOGGER, ALICE, BOB, ETHER), (COIN_LOGGER, BOB, CAROL, 5))
    inner = {"type": "CALL", "from": BOB, "to": CAROL, "value": "0x5"}
    traces = [{"result": {"type": "CALL", "calls": [inner]}}] if traced else None
    assert moves(block_transfers(block_of(), [receipt], traces)) == [
        ("normal", ALICE, BOB, ETHER),
        ("internal", BOB, CAROL, 5),
    ]


def test_a_deposit_mints_even_if_it_fails():
    deposit = block_of(type="0x7e", mint=hex(2 * ETHER))
    rows = block_transfers(deposit, [receipt_of(status=0)], network=network_of("base"))
    assert moves(rows) == [("internal", ZERO_ADDRESS, ALICE, 2 * ETHER)]


def assert_stored_whole(location, chain, block, receipts):
    with Service(Options(store=location, chain_id=network_of(chain).id)) as service:
        store = service.store
        examiner = BlockExaminer(
            store, service.lookups.for_blocks, service.setting, service.reports
        )
        record = examiner.examine(parse_block(block, receipts))
        assert add_block(store, record, service.lists, following=False)
        source, expected = StoreSource(store), transfers_frame(record.transfers)
        assert source.history(expected["from"].to_list()).transfers.equals(expected)
        assert source.transaction(expected["hash"][-1]).transfers.row(-1) == expected.row(-1)
    return expected


def test_polygons_state_sync_has_a_receipt_and_no_transaction(location):
    usdc = next(a for a, token in network_of("polygon").tokens.items() if token.symbol == "USDC")
    sync = receipt_of((usdc, ZERO_ADDRESS, CAROL, 5_000_000), hash_="0x" + "2" * 64)

    rows = assert_stored_whole(location, "polygon", block_of(), [receipt_of(), sync])
    assert rows.select("to", "symbol", "decimals").row(-1) == (CAROL, "USDC", 6)


@pytest.mark.parametrize(("chain", "name"), [("polygon", "polygon"), ("base", "base_goerli")])
def test_real_blocks_read_back_as_they_were_stored(data, location, chain, name):
    block, receipts = (
        json.loads((data / "other_chains" / f"{name}_{part}.json").read_text())
        for part in ("block", "receipts")
    )
    rows = assert_stored_whole(location, chain, block, receipts)
    assert rows["kind"].to_list().count("normal") == len(block["transactions"])


@pytest.mark.parametrize("kind", ["bait", "drainer", "sweeper", "token-trap", "attack"])
def test_a_new_contract_of_any_kind_is_stored_with_it_and_alerted_on(kind):
    finding = Finding(f"{kind}-code", Verdict.ELEVATED, "a made-up finding")
    assessment = Assessment(CAROL, Verdict.ELEVATED, 0.9, (finding,), kind)
    with Service(Options()) as service:
        store = service.store
        examiner = BlockExaminer(
            store, service.lookups.for_blocks, service.setting, service.reports
        )
        created = NewContract(assessment, ALICE, HASH, False, "model")
        record = examiner.examine(parse_block(block_of()), [created])
        add_block(store, record, service.lists, following=False)
        assert facts.contracts(store, [CAROL])[CAROL].assessment == assessment
        [alert] = queries.AlertQuery(address=CAROL).page(store).items
    assert (alert.rule, alert.evidence["kind"]) == ("malicious-contract", kind)
