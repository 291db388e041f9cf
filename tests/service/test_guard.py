"""What passes the guard and what does not, by every way in."""

import json
import time
from hashlib import sha256
from pathlib import Path

import pytest
import rlp
from web3.exceptions import Web3RPCError
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from chainsieve.chain.transactions import decode_transaction, transaction_from_json
from chainsieve.contracts.samples import sample
from chainsieve.service.guard.websocket import NodeSocket, socket_urls
from tests.chain.support import (
    ANVIL_CHAIN,
    ETHER,
    GWEI,
    UNLIMITED,
    Wallet,
    address,
    calldata,
    hash_of,
    look_alike_of,
)
from tests.service.support import HOLD_LISTED, Relay, call, eventually

BOB, TOKEN = address("bob"), address("token")
EMPTY_POINT = b"\xc0" + bytes(47)  # The commitment to a blob of zeros, and each of its proofs.
WAYS = {
    "eth_sendRawTransaction": lambda raw: [raw],
    "eth_sendRawTransactionSync": lambda raw: [raw],
    "eth_sendRawTransactionConditional": lambda raw: [raw, {"blockNumberMax": "0x10"}],
    "eth_sendPrivateRawTransaction": lambda raw: [raw, {"fast": True}],
    "eth_sendPrivateTransaction": lambda raw: [{"tx": raw, "maxBlockNumber": "0x10"}],
    "eth_sendBundle": lambda raw: [{"txs": [Wallet("other").sign(BOB), raw], "blockNumber": "0x1"}],
    "mev_sendBundle": lambda raw: [
        {"body": [{"hash": "0x1"}, {"bundle": {"body": [{"tx": raw}]}}]}
    ],
}


def socket(guard, **options):
    return connect(guard.url.replace("http", "ws"), proxy=None, **options)


def exchange(connection, message):
    connection.send(json.dumps(message))
    return json.loads(connection.recv(60))


def test_web3_reads_and_sends_every_type_through_it(chain, start):
    web3, alice = start().web3, chain.wallet("alice")
    assert (web3.eth.chain_id, web3.eth.get_balance(alice.account.address)) == (
        ANVIL_CHAIN,
        100 * ETHER,
    )
    kinds = [
        {"gasPrice": 2 * GWEI},
        {"gasPrice": 2 * GWEI, "accessList": []},
        {},
        {
            "type": 3,
            "maxFeePerBlobGas": GWEI,
            "blobVersionedHashes": [b"\1" + sha256(EMPTY_POINT).digest()[1:]],
        },
        {"authorizationList": [alice.authorise("0x" + "0" * 40, 5)]},
    ]
    for kind, fields in enumerate(kinds):
        raw = bytes(alice.signed(BOB, 1, nonce=kind, **fields).raw_transaction)
        if kind == 3:
            sidecar = 1, [bytes(131_072)], [EMPTY_POINT], [EMPTY_POINT] * 128
            raw = raw[:1] + rlp.encode([rlp.decode(raw[1:]), *sidecar])
        sent = web3.eth.send_raw_transaction(raw)
        receipt = web3.eth.wait_for_transaction_receipt(sent, poll_latency=0.02)
        assert (receipt.status, receipt.type) == (1, kind)


def test_a_refusal_has_its_reasons_and_is_on_record(chain, listed, start):
    guard, raw = (
        start(),
        chain.wallet("alice").sign(TOKEN, 0, calldata("transfer(address,uint256)", listed, 5)),
    )
    with pytest.raises(Web3RPCError) as refusal:
        guard.web3.eth.send_raw_transaction(raw)
    error = refusal.value.rpc_response["error"]
    assert (error["code"], error["data"]["source"], error["data"]["action"]) == (
        -32003,
        "chainsieve",
        "reject",
    )
    assert error["data"]["reasons"][0].startswith(f"the payee {listed} is on the block list bad")
    assert not chain.knows(hash_of(raw))
    [entry] = guard.rows("decisions")
    assert (entry.hash, entry.action, entry.findings[0]["id"]) == (
        hash_of(raw),
        "reject",
        "listed-address",
    )
    assert (entry.account_model, entry.contract_model) == guard.service.model_ids
    assert (
        guard.rows("policies", id=entry.policy)[0].document["rules"]["listed-address"]["high"]
        == "reject"
    )


@pytest.mark.parametrize(
    "shape", ["single", "batch", "notification", "batched notification", "socket"]
)
def test_every_way_of_submitting_is_screened(chain, relay, listed, start, shape):
    guard = start(node=relay.origin, watch=False)
    with socket(guard) as connection:
        for method, params in WAYS.items():
            wallet = chain.wallet(method)
            for raw, passes in (wallet.sign(listed, 1), False), (wallet.sign(BOB, 1), True):
                relay.calls.clear()
                message = call(method, *params(raw), id=... if "notification" in shape else 7)
                if shape == "socket":
                    reply = exchange(connection, message)
                else:
                    response = guard.post([message] if "batch" in shape else message)
                    reply = response.content and response.json()
                assert [sent["params"] for sent in relay.submitted()] == [params(raw)] * passes
                if "notification" in shape:
                    assert not reply
                else:
                    [reply] = reply if shape == "batch" else [reply]
                    assert (reply["id"], reply.get("error", {}).get("code")) == (
                        7,
                        None if passes else -32003,
                    )


def test_only_what_was_screened_reaches_the_node(chain, relay, listed, start):
    guard, alice = start(node=relay.origin, watch=False), chain.wallet("alice")
    good, bad = alice.sign(BOB, 1), alice.sign(listed, 1)
    send = '"method": "eth_sendRawTransaction"'
    for body in (
        f'{{"id": 1, {send}, "params": ["{good}"], "Params": ["{bad}"]}}',
        f'{{"id": 1, {send}, "params": ["{bad}"], "params": ["{good}"]}}',
        f'{{"id": 1, {send}, "params": ["{good}", "{bad}"]}}',
        json.dumps(call("eth_chainId") | {"METHOD": "eth_sendRawTransaction", "PARAMS": [bad]}),
        f'{{"id": 1, "method": "eth_sendRawTransactio\\u006e", "params": ["{bad}"]}}',
        json.dumps(call("eth_sendPrivateTransaction", {"tx": good, "TX": bad})),
        json.dumps(call("eth_sendBundle", {"txs": [good], "tx\u017f": [bad]})),
        json.dumps(call("mev_sendBundle", {"body": [{"tx": good, "Tx": bad}]})),
        json.dumps([[call("eth_sendRawTransaction", bad)]]),
    ):
        response = guard.http.post("/", content=body, headers={"content-type": "application/json"})
        assert response.status_code == 200
    assert len(relay.submitted()) == 2
    assert not any(bad.encode() in body for body in relay.bodies)


def test_signing_admin_and_unscreenable_methods_are_refused(relay, start):
    guard = start("extra_methods = ['anvil_nodeInfo']", node=relay.origin, watch=False)
    refused = [
        *("eth_sendTransaction", "eth_resend", "ETH_SENDRAWTRANSACTION"),
        *("eth_sign", "eth_signTransaction", "eth_signTypedData_v4", "personal_unlockAccount"),
        *("admin_addPeer", "miner_stop", "debug_setHead", "engine_newPayloadV3"),
        *("anvil_setBalance", "evm_mine", "eth_subscribe"),
    ]
    assert {guard.ask(method)["error"]["code"] for method in refused} == {-32601}
    assert not {message["method"] for message in relay.calls} & set(refused)
    assert "result" in guard.ask("anvil_nodeInfo")


def test_a_mixed_batch_keeps_its_ids_and_its_order(chain, relay, listed, start):
    guard, alice = start(node=relay.origin, watch=False), chain.wallet("alice")
    first, second = alice.sign(BOB, 1), alice.sign(BOB, 1, nonce=1)
    replies = guard.post(
        [
            call("eth_sendRawTransaction", first, id="a"),
            call("eth_sendRawTransaction", alice.sign(listed, 1, nonce=1), id="a"),
            call("eth_blockNumber", id=...),
            17,
            call("eth_sendRawTransaction", second, id=None),
            call("eth_chainId", id=2**70),
            call("eth_sendRawTransaction", "0x1234", id=3),
        ]
    ).json()
    assert [(r["id"], r.get("result") or r["error"]["code"]) for r in replies] == [
        ("a", hash_of(first)),
        ("a", -32003),
        (None, -32600),
        (None, hash_of(second)),
        (2**70, hex(ANVIL_CHAIN)),
        (3, -32003),
    ]
    assert [message["params"] for message in relay.submitted()] == [[first], [second]]


def test_an_unknown_type_is_rejected_unless_the_policy_forwards_it(relay, start):
    assert (
        start(node=relay.origin, watch=False).submit("0x06c0", "eth_sendPrivateRawTransaction")
        == "reject"
    )
    lenient = start("forward_unknown_types = true", node=relay.origin, watch=False)
    assert lenient.submit("0x06c0", "eth_sendPrivateRawTransaction") == "forward"


def test_malformed_oversized_and_deeply_nested_requests_get_a_quick_refusal(start):
    guard = start(watch=False)

    def outcome(content):
        response = guard.http.post(
            "/", content=content, headers={"content-type": "application/json"}
        )
        return response.status_code, response.json()["error"]["code"]

    deep = '{"id": 1, "method": "eth_call", "params": %s}'
    assert (
        outcome(b"{")
        == outcome(b"")
        == outcome(b'{"id": "\xff", "method": "eth_chainId"}')
        == (200, -32700)
    )
    assert (
        outcome(b"[]")
        == outcome(b'{"id": {}, "method": "eth_chainId"}')
        == outcome(b"7")
        == (200, -32600)
    )
    assert outcome(json.dumps(call("eth_sendRawTransaction", "0x02c0"))) == (200, -32602)
    assert outcome(b'{"id": 1, "method": "eth_sendRawTransaction"}') == (200, -32602)
    assert (
        outcome("[" * 2_000_000) == outcome(deep % ("[[]," * 70 + "1" + "]" * 70)) == (200, -32005)
    )
    assert outcome(json.dumps([call("eth_chainId")] * 1001)) == (200, -32005)
    assert outcome(json.dumps(call("eth_sendBundle", {"txs": ["0x"] * 1001}))) == (200, -32005)
    assert outcome(b" " * (6 << 20)) == outcome(iter([b" " * (1 << 20)] * 6)) == (413, -32005)
    assert guard.post(call("eth_chainId", id="[" * 200)).json()["result"] == hex(ANVIL_CHAIN)


def test_a_web_page_cannot_use_the_guard(chain, start):
    guard = start(
        watch=False, allowed_origins=("https://dapp.example",), allowed_hosts=("rpc.example",)
    )
    message = call("eth_sendRawTransaction", raw := chain.wallet("alice").sign(BOB, 1))

    def status(payload, **headers):
        return guard.http.post("/", json=payload, headers=headers).status_code

    for origin in (
        "https://evil.example",
        "null",
        "http://127.0.0.1:1",
        "https://dapp.example.evil.example",
    ):
        assert status(message, origin=origin) == 403
        with pytest.raises(InvalidStatus):
            socket(guard, origin=origin)
    assert status(message, host="evil.example", origin="http://evil.example") == 403
    assert guard.http.get("/", headers={"host": "evil.example"}).status_code == 403
    assert status(message, **{"content-type": "text/plain"}) == 415
    assert not chain.knows(hash_of(raw))

    read = call("eth_chainId")
    assert (
        status(read, origin="chrome-extension://wallet")
        == status(read, host="rpc.example:443")
        == 200
    )
    preflight = guard.http.options("/", headers={"origin": "https://dapp.example"})
    assert preflight.headers["access-control-allow-origin"] == "https://dapp.example"


def test_subscriptions_pass_over_the_websocket(chain, start):
    with socket(start(watch=False)) as connection:
        subscription = exchange(connection, call("eth_subscribe", "newHeads"))["result"]
        chain.request("evm_mine")
        event = json.loads(connection.recv(60))["params"]
        assert (event["subscription"], event["result"]["number"]) == (subscription, "0x1")
        assert exchange(connection, call("eth_unsubscribe", subscription, id=2))["result"] is True
        with pytest.raises(ConnectionClosed):
            exchange(connection, " " * (6 << 20))


def test_a_node_without_a_websocket_still_takes_calls_from_one(relay, start):
    relay.answer, passed = (
        lambda *request: passed(*request) if request[2] else (404, b""),
        relay.answer,
    )
    with socket(start(node=relay.origin, watch=False)) as connection:
        assert exchange(connection, call("eth_subscribe", "newHeads"))["error"]["code"] == -32002
        assert exchange(connection, call("eth_chainId"))["result"] == hex(ANVIL_CHAIN)


def test_live_look_ups_of_code_nonce_and_balance(chain, start):
    guard, alice = start(watch=False), chain.wallet("alice")
    scheme, escrow, nft = address("scheme"), address("escrow"), address("nft")
    chain.request("anvil_setCode", scheme, "0x" + sample("doubler").runtime.hex())
    chain.request("anvil_setCode", escrow, "0x" + sample("escrow").runtime.hex())
    chain.request("anvil_setCode", nft, "0x600160005260206000f3")  # Answers every call with true.

    def outcome(*arguments):
        response = guard.post(call("eth_sendRawTransactionSync", chain.sign(alice, *arguments)))
        error = response.json().get("error")
        return (
            error["data"]["findings"][0]["id"]
            if error
            else response.headers.get("x-chainsieve-warnings")
        )

    def approve(spender, amount=UNLIMITED):
        return calldata("approve(address,uint256)", spender, amount)

    assert (
        outcome(scheme, ETHER) == outcome(None, 0, sample("doubler").creation) == "ponzi-contract"
    )
    assert outcome(TOKEN, 0, approve(address("blank"))) == "risky-approval"
    assert outcome(nft, 0, approve(scheme, 0)) == "ponzi-contract"
    assert outcome(TOKEN, 0, approve(scheme, 0)) is outcome(TOKEN, 0, approve(escrow)) is None
    assert [outcome(BOB, ETHER) for _ in range(3)] == [None] * 3
    assert outcome(look_alike_of(BOB), ETHER) == "look-alike"
    assert outcome(address("stranger"), 96 * ETHER) == "wallet-emptied"


def test_what_the_node_refused_teaches_no_payee(chain, start):
    guard, alice = start(watch=False), chain.wallet("alice")
    mistake = alice.sign(look_alike_of(BOB), ETHER, gasPrice=1)
    assert "data" not in guard.ask("eth_sendRawTransaction", mistake)["error"]
    assert guard.submit(chain.sign(alice, BOB, 1)) == "forward"


def test_a_burst_is_measured_against_the_gas_price_of_recent_blocks(chain, start):
    guard, alice = start(), chain.wallet("alice")
    for _ in range(8):
        chain.send(chain.wallet("bob"), BOB, 1)
    eventually(
        lambda: (
            guard.service.setting().moment.usual_gas_price and guard.service.progress().block == 8
        )
    )
    raws = [alice.sign(BOB, 1, nonce=nonce, gasPrice=50 * GWEI) for nonce in range(5)]
    responses = [guard.post(call("eth_sendRawTransaction", raw)) for raw in raws]
    assert [r.headers.get("x-chainsieve-warnings") for r in responses] == [None] * 4 + ["gas-burst"]


def test_watch_only_forwards_and_a_changed_policy_applies_at_once(chain, listed, start):
    guard, alice = start("watch_only = true", watch=False), chain.wallet("alice")
    assert guard.submit(alice.sign(listed, 1)) == "forward"
    assert [(entry.action, entry.advised) for entry in guard.rows("decisions")] == [
        ("warn", "reject")
    ]
    assert [alert.rule for alert in guard.rows("alerts")] == ["listed-address"]

    guard.service.options.policy.write_text("watch_only = maybe")
    eventually(lambda: "policy" in guard.service.tasks.problems)
    assert guard.service.policy.watch_only
    guard.service.options.policy.write_text("watch_only = false")
    eventually(lambda: not guard.service.policy.watch_only)
    assert guard.submit(alice.sign(listed, 1, nonce=1)) == "reject"


def test_without_a_node_it_says_so_and_still_screens(listed, start):
    guard = start(node=None)
    response = guard.post(call("eth_chainId"))
    assert response.status_code == 503
    assert "--node" in response.json()["error"]["message"]
    assert (
        guard.service.screen(transaction_from_json({"to": listed, "value": 1})).action == "reject"
    )


@pytest.mark.parametrize("batched", [True, False])
def test_an_approval_to_the_senders_own_pending_contract_passes(chain, start, batched):
    guard = start(watch=False)
    calls = json.loads(Path(__file__).with_name("approve_own_pending_contract.json").read_text())
    sender = decode_transaction(calls[0]["params"][0]).sender
    chain.request("anvil_setBalance", sender, hex(ETHER))
    chain.request("evm_setAutomine", False)
    replies = guard.post(calls).json() if batched else [guard.post(one).json() for one in calls]
    assert [reply.get("result") for reply in replies] == [hash_of(c["params"][0]) for c in calls], (
        replies
    )


def test_a_nodes_rate_limit_reaches_the_client_and_its_key_does_not(relay, start):
    guard = start(node=f"{relay.origin}/v3/SECRETKEY", watch=False)
    error = {"code": -32005, "message": "too many requests for /v3/SECRETKEY"}
    for body in b"slow down", {"jsonrpc": "2.0", "id": 0, "error": error}:
        relay.fault = lambda message, body=body: (429, body)
        for request in call("eth_getStorageValues"), [call("eth_capabilities")]:
            response = guard.post(request)
            assert (response.status_code, response.headers["retry-after"]) == (429, "1")
            assert "-32005" in response.text and "SECRETKEY" not in response.text


def test_a_synchronous_send_may_outlast_the_usual_timeout(chain, relay, start):
    guard = start(node=relay.origin, watch=False, node_seconds=1)
    relay.fault = lambda message: message["method"].endswith("Sync") and time.sleep(1.2)
    assert guard.submit(chain.wallet("alice").sign(BOB, 1)) == "forward"


def test_the_websocket_is_sought_where_geth_has_it():
    assert socket_urls("http://node:8545/") == ["ws://node:8545/", "ws://node:8546/"]
    assert socket_urls("https://node/v2/key") == ["wss://node/v2/key"]


def test_an_error_from_the_nodes_websocket_quotes_no_key():
    told = NodeSocket(["ws://node/v2/SECRETKEY"]).for_client(b'{"error":"bad /v2/SECRETKEY"}')
    assert told == '{"error":"bad /v2/..."}'


def test_absent_sources_are_named_and_stop_nothing(chain, start):
    response = start(watch=False).post(
        call("eth_sendRawTransaction", chain.wallet("alice").sign(BOB, 1))
    )
    assert "result" in response.json()
    assert "explorer" in response.headers["x-chainsieve-absent"]


def test_user_operations_are_screened_for_a_bundler(chain, listed, start):
    account, entry_point = address("account"), "0x0000000071727De22E5E9d8BAf0edAc6f37da032"

    def paying(payee, nonce=0, **more):
        data = calldata("execute(address,uint256,bytes)", payee, 1, b"")
        gas = ("callGasLimit", "verificationGasLimit", "preVerificationGas", "maxFeePerGas")
        operation = dict.fromkeys((*gas, "maxPriorityFeePerGas"), "0x186a0") | more
        operation |= {"sender": account, "nonce": hex(nonce), "signature": "0x01"}
        return [operation | {"callData": "0x" + data.hex()}, entry_point]

    def outcome(params):
        reply = guard.ask("eth_sendUserOperation", *params)
        return reply.get("result") or reply["error"]["data"].get("action", reply["error"]["code"])

    with Relay(chain) as bundler:
        guard = start(HOLD_LISTED, bundler=bundler.origin, watch=False)
        held, cancelled = paying(listed, 7 << 64), paying(listed, 9 << 64)
        assert [outcome(params) for params in (held, held, cancelled)] == ["hold"] * 3
        assert outcome(paying(BOB, CallData="0x")) == -32602
        assert outcome(paying(BOB, 9 << 64)) == "taken"
        first, second = guard.rows("holds")
        assert (first.sender, first.state, second.state) == (account, "held", "replaced")
        assert guard.service.review.release(first.hash, "ann") == "released"
        assert outcome(held) == first.hash
        assert [sent["params"] for sent in bundler.submitted()] == [paying(BOB, 9 << 64), held]

        bundler.calls.clear()
        replies = guard.post([call("eth_supportedEntryPoints"), call("eth_chainId", id=2)]).json()
        assert replies[1]["result"] == hex(ANVIL_CHAIN)
        assert [message["method"] for message in bundler.calls] == ["eth_supportedEntryPoints"]

        invalid = {"jsonrpc": "2.0", "id": 0, "error": {"code": -32500, "message": "AA21"}}
        bundler.fault = lambda message: (200, invalid)
        assert outcome(paying(listed, 1)) == "reject"
