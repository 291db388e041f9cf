"""The node client tells a revert, an unsupported method and a passing failure apart."""

import threading
import time

import pytest

from chainsieve.sources.node import Node, Reverted, RpcError, Unavailable, Unsupported
from tests.chain.support import address


def error(code, message):
    return {"jsonrpc": "2.0", "id": 0, "error": {"code": code, "message": message}}


FAILURES = [
    (200, error(3, "execution reverted: rate limit"), Reverted, None),
    (200, error(-32000, "invalid opcode: INVALID"), Reverted, None),
    (403, error(-32601, "rpc method is not whitelisted"), Unsupported, None),
    (403, b"<html>Forbidden</html>", Unsupported, None),
    (200, {"id": 0, "error": "the method does not exist"}, Unsupported, None),
    (200, error(-32005, "limit exceeded"), Unavailable, False),
    (200, error(429, "slow down"), Unavailable, False),
    (429, b"slow down", Unavailable, False),
    (401, b"", Unavailable, False),
    (503, b"", Unavailable, True),
    (200, error(-32002, "request timed out"), Unavailable, True),
    (None, b"", Unavailable, True),
    (200, error(-32005, "query returned more than 10000 results"), RpcError, None),
    (200, error(-32000, "missing trie node"), RpcError, None),
]


def test_each_failure_has_its_kind(relay):
    with Node(relay.origin) as node:
        for status, body, kind, may_have_arrived in FAILURES:
            relay.fault = lambda message, reply=(status, body): reply
            with pytest.raises(kind) as caught:
                node.chain_id()
            assert type(caught.value) is kind, body
            assert getattr(caught.value, "may_have_arrived", None) is may_have_arrived, body


def test_a_batch_gives_each_call_its_own_outcome(chain, relay):
    chain.request("anvil_setCode", address("reverts"), "0x60ab5f5360015ffd")
    chain.request("anvil_setCode", address("halts"), "0xfe")
    relay.fault = lambda message: message["method"] == "trace_block" and (403, b"")
    calls = [("eth_call", [{"to": address(name)}, "latest"]) for name in ("reverts", "halts")]
    with Node(relay.origin) as node:
        *failures, chain_id = node.batch([*calls, ("trace_block", []), ("eth_chainId", [])])
        assert bytes(node.request("eth_chainId", raw=True)) == b'"0x7a69"'
    assert [type(failure) for failure in failures] == [Reverted, Reverted, Unsupported]
    assert (failures[0].data, chain_id) == (b"\xab", "0x7a69")


def test_no_key_is_echoed_and_no_proxy_is_used(relay, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", relay.origin.replace("http", "unusable"))
    url = relay.origin.replace("//", "//ann:pw@") + "/v3/PATHKEY?key=QUERY%2BKEY"
    relay.fault = lambda message: (200, error(-32000, f"bad\x00 {url} QUERY+KEY"))
    with Node(url) as node, pytest.raises(RpcError, match="bad http") as caught:
        node.chain_id()
    assert not any(key in str(caught.value) for key in ("KEY", "pw"))


def test_a_call_ends_at_its_deadline_or_when_the_client_closes(relay):
    over, node = threading.Event(), Node(relay.origin, timeout=600)
    with pytest.raises(Unavailable) as caught:
        node.request("eth_chainId", deadline=time.monotonic() - 1)
    assert (caught.value.may_have_arrived, relay.calls) == (False, [])
    try:
        relay.fault = lambda message: over.wait() and (None, b"")
        with pytest.raises(Unavailable, match="timed out"):
            node.request("eth_chainId", deadline=time.monotonic() + 0.05)
        relay.fault = lambda message: node.close() or (over.wait() and (None, b""))
        with pytest.raises(Unavailable, match="disconnected"):
            node.chain_id()
    finally:
        over.set()
