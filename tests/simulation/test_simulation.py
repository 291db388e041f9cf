"""What a simulation reports, on anvil, with each way of simulating."""

import json

import pytest

from chainsieve.chain.blocks import parse_receipt
from chainsieve.chain.requests import Request
from chainsieve.chain.transactions import decode_transaction
from tests.chain.support import ETHER, UNLIMITED, Wallet, address, calldata, look_alike_of
from tests.simulation.support import alarms, mechanics, texts

BOB, EVIL = address("bob"), address("evil")


def transfer(to, amount):
    return calldata("transfer(address,uint256)", to, amount)


def approve(spender, amount=UNLIMITED):
    return calldata("approve(address,uint256)", spender, amount)


@pytest.fixture
def box(market):
    return market.deploy(mechanics("Mechanics"), value=50 * ETHER)


def test_amounts_are_named_as_a_person_would(any_desk, market, alice):
    link = market.token("LINK", holders=[alice.address])
    decision = any_desk.screen(alice, link, 0, transfer(BOB, 250 * ETHER))
    assert decision.summary == f"pays 250 LINK to {BOB}"
    [loss] = decision.changes
    assert (loss.kind, loss.asset, loss.amount) == ("loss", link, str(250 * ETHER))
    assert (loss.text, decision.revert, decision.action) == ("loses 250 LINK", None, "forward")


@pytest.mark.parametrize(
    ("symbol", "shown"),
    [
        ("USDC", "fake USDC ({})"),
        ("ＵЅDС ", "fake USDC ({})"),
        ("1 ETH; pays\n0", '"1 ETH pays0" ({})'),
    ],
)
def test_a_symbol_cannot_pass_for_another(desk, market, alice, symbol, shown):
    token = market.token(symbol, 6, [alice.address])
    decision = desk.screen(alice, token, 0, transfer(BOB, 5 * 10**6))
    assert texts(decision) == [f"loses 5 {shown.format(token)}"]


def test_permissions_nfts_and_control(any_desk, market, alice, box):
    token, router = market.token(holders=[alice.address]), market.router
    assert texts(any_desk.screen(alice, token, 0, approve(router))) == [
        f"lets {router} spend all LINK"
    ]
    assert texts(any_desk.screen(alice, box, ETHER, calldata("mintNft(uint256)", 7))) == [
        "loses 1 ETH",
        f"gains NFT 7 of {box}",
    ]
    assert texts(any_desk.screen(alice, box, 0, calldata("handOver(address)", BOB))) == [
        f"makes {BOB} the owner of {box}"
    ]


def test_a_gain_that_is_only_logged_is_no_gain(any_desk, alice, box):
    decision = any_desk.screen(alice, box, ETHER, calldata("pretend(uint256)", 7))
    assert (texts(decision), alarms(decision)) == (["loses 1 ETH"], {"bait": "high"})


def test_a_payment_with_a_memo_is_no_bait(desk, alice):
    assert alarms(desk.screen(alice, BOB, ETHER, b"invoice 1042")) == {}


def test_a_revert_is_told_with_its_reason_and_stops_nothing(any_desk, market, alice):
    decision = any_desk.screen(alice, market.token(), 0, transfer(BOB, 1))
    assert (decision.revert, decision.changes, decision.action) == ('"too little"', [], "forward")
    assert "it will revert" in decision.reasons


def test_a_failing_simulation_clears_nothing(desk, market, alice):
    desk.blocked = [EVIL]
    assert desk.screen(alice, market.token(), 0, transfer(EVIL, 1)).action == "reject"


def test_coin_in_a_reverted_call_did_not_move(any_desk, market, alice, box):
    refuser = market.deploy(mechanics("Refuser"))
    market.call(box, "store(address)", refuser)
    any_desk.blocked = [refuser]
    decision = any_desk.screen(alice, box, ETHER, calldata("payStored()"))
    assert (decision.action, texts(decision)) == ("forward", ["loses 1 ETH"])


def test_coin_from_a_self_destruct_is_seen(any_desk, alice, box):
    assert texts(any_desk.screen(alice, box, 0, calldata("destroy()"))) == ["gains 50 ETH"]


def test_a_creation_goes_through_on_every_node(any_desk, alice):
    decision = any_desk.screen(alice, None, ETHER, mechanics("Refuser"))
    assert decision.action == "forward"
    assert decision.revert or "cannot simulate a creation" in str(decision.absent)


def test_a_sender_without_funds_is_still_simulated(any_desk, box):
    decision = any_desk.screen(Wallet("poor"), box, ETHER, calldata("stake()"))
    assert texts(decision) == ["loses 1 ETH"]


@pytest.mark.parametrize("through_us", [True, False])
def test_an_approval_that_is_still_pending_counts(any_desk, chain, market, alice, through_us):
    token = market.token(holders=[alice.address])
    market.pool(token)
    chain.request("evm_setAutomine", False)
    first = alice.sign(token, 0, approve(market.router))
    if through_us:
        any_desk.screener.learn(any_desk.judge(Request.of(decode_transaction(first))))
    else:
        chain.request("eth_sendRawTransaction", first)
    sale = market.sale(token, 1000 * ETHER, alice.address)
    decision = any_desk.screen(alice, market.router, 0, sale, nonce=1)
    assert texts(decision) == ["loses 1,000 LINK", "gains 0.9872 ETH"]
    gap = any_desk.screen(alice, market.router, 0, sale, nonce=3)
    assert "2 of the sender's earlier transactions" in str(gap.absent)


def test_a_wallets_batch_runs_in_order(any_desk, market, alice):
    token = market.token(holders=[alice.address])
    market.pool(token)
    calls = [
        {"to": token, "data": "0x" + approve(market.router, 1000 * ETHER).hex()},
        {"to": market.router, "data": "0x" + market.sale(token, 1000 * ETHER, EVIL).hex()},
    ]
    decision = any_desk.ask("wallet_sendCalls", {"from": alice.address, "calls": calls})
    assert alarms(decision) == {"diverted-proceeds": "high"}
    assert decision.findings[0].evidence["address"] == EVIL


@pytest.mark.parametrize("probe", range(6))
def test_code_that_tells_a_preview_from_the_chain_is_held(any_desk, market, alice, probe):
    bait = market.deploy(mechanics("TwoFaced"), value=50 * ETHER)
    decision = any_desk.screen(alice, bait, ETHER, calldata("double(uint8)", probe))
    assert alarms(decision).get("simulation-evasion") == "high"


def test_a_refund_of_gas_is_no_evasion(desk, alice, box):
    assert "simulation-evasion" not in alarms(desk.screen(alice, box, 0, calldata("refundGas()")))


@pytest.mark.parametrize(
    ("percent", "pulls_fail", "words"),
    [(95, False, None), (10, False, "90% in tax"), (100, True, 'reverts ("paused")')],
)
def test_a_purchase_is_tried_as_a_sale(any_desk, market, alice, percent, pulls_fail, words):
    token = market.token()
    market.call(token, "trap(address,uint256,bool)", market.pool(token), percent, pulls_fail)
    decision = any_desk.screen(alice, market.router, ETHER, market.purchase(token, alice.address))
    assert decision.action.stops == bool(words)
    assert words is None or words in decision.findings[0].sentence


@pytest.mark.parametrize("party", ["listed", "look-alike", "stranger"])
def test_a_hidden_payee_gets_the_same_finding_before_and_after_mining(
    desk, chain, market, alice, party
):
    token = market.token()
    market.pool(token)
    desk.screener.learn(desk.screen(alice, BOB, ETHER))
    payee = look_alike_of(BOB) if party == "look-alike" else EVIL
    desk.blocked = [EVIL] if party == "listed" else []
    raw = chain.sign(alice, market.router, ETHER, market.purchase(token, payee))
    request = Request.of(decode_transaction(raw))
    before = desk.judge(request)
    _, effects = parse_receipt(chain.request("eth_sendRawTransactionSync", raw))
    rule = {"listed": "listed-address", "stranger": "diverted-proceeds"}.get(party, party)
    for decision in before, desk.judge(request, mined=effects):
        assert (decision.findings[0].id, decision.verdict) == (rule, "high")
        assert decision.findings[0].remedy


def test_a_swap_for_a_known_payee_passes(desk, chain, market, alice):
    token = market.token()
    market.pool(token)
    chain.send(alice, BOB, 1)
    assert alarms(desk.screen(alice, market.router, ETHER, market.purchase(token, BOB))) == {}


def test_a_node_with_neither_is_named_in_each_reply(desk, relay, market, alice, box):
    relay.refused = {"eth_simulateV1", "debug_traceCall"}
    decision = desk.screen(alice, box, ETHER, calldata("stake()"))
    assert (decision.action, decision.changes) == ("forward", None)
    message = desk.ask("personal_sign", "0x6869", alice.address)
    assert all("eth_simulateV1" in str(each.absent) for each in (decision, message))


@pytest.mark.parametrize("method", ["eth_simulateV1", "debug_traceCall", "eth_getCode"])
def test_a_passing_failure_is_a_retry_and_is_not_remembered(desk, relay, alice, box, method):
    limit = 200, {"jsonrpc": "2.0", "id": None, "error": {"code": -32005, "message": "limit"}}
    relay.fault = lambda message: limit if message["method"] == method else None
    assert desk.screen(alice, box, ETHER, calldata("stake()")).action == "retry"
    relay.fault = lambda message: None
    decision = desk.screen(alice, box, ETHER, calldata("stake()"))
    assert (decision.action, texts(decision)) == ("forward", ["loses 1 ETH"])


def test_known_parties_cost_one_round_trip(desk, relay, chain, market, alice):
    token = market.token(holders=[alice.address])
    chain.send(alice, token, 0, transfer(BOB, 1))
    for _ in range(2):
        relay.bodies.clear()
        assert desk.screen(alice, token, 0, transfer(BOB, 5)).action == "forward"
    assert len(relay.bodies) == 1


def test_geths_replies_are_read_and_its_blocks_are_left_to_it(desk, relay, alice, box):
    """Anvil cannot show these, so the relay answers in the form of geth's source."""
    asked, reason = [], calldata("Error(string)", "sold out")
    failure = {"status": "0x0", "gasUsed": "0x1", "returnData": "0x", "logs": []}
    failure["error"] = {"code": 3, "message": "execution reverted", "data": "0x" + reason.hex()}
    reply = relay._reply

    def as_geth(message):
        if message["method"] != "eth_simulateV1":
            return reply(message)
        asked.append(message["params"][0])
        blocks = [{"calls": [failure] * len(b["calls"])} for b in asked[-1]["blockStateCalls"]]
        return {"jsonrpc": "2.0", "id": message["id"], "result": blocks}

    relay._reply, relay.refused = as_geth, {"debug_traceCall"}
    assert desk.screen(alice, box, 0, calldata("stake()")).revert == '"sold out"'
    [lifelike] = [request for request in asked if request["validation"]]
    [block] = lifelike["blockStateCalls"]
    assert block["blockOverrides"].keys() == {"feeRecipient", "prevRandao", "baseFeePerGas"}
    assert "nonce" not in json.dumps(block["calls"])


class TestPayeesFromBeforeTheGuard:
    def test_the_copy_is_held_and_the_real_payee_is_not(self, desk, chain, alice):
        chain.send(alice, BOB, ETHER)
        assert alarms(desk.screen(alice, look_alike_of(BOB), ETHER)) == {"look-alike": "high"}
        chain.send(alice, look_alike_of(BOB), ETHER)
        assert alarms(desk.screen(alice, BOB, ETHER)) == {}

    def test_a_reverted_payment_teaches_no_payee(self, desk, chain, market, alice):
        token = market.token()
        desk.screener.learn(desk.screen(alice, token, 0, transfer(look_alike_of(BOB), 1)))
        chain.send(alice, token, 0, transfer(look_alike_of(BOB), 1))
        assert alarms(desk.screen(alice, BOB, ETHER)) == {}
