"""The rules that need only a message, asked through `screen`."""

import json

import pytest

import chainsieve
from chainsieve.screening.facts import WALLET
from tests.chain.messages import (
    BOB,
    EXCHANGE,
    ME,
    NFT,
    ONE_INCH,
    SEAPORT,
    WETH,
    ZERO,
    cow_order,
    seaport_item,
    seaport_order,
    sign_in_text,
    typed,
)
from tests.chain.support import ETHER, USDC, address, json_lines
from tests.screening.support import World, contract

MEME, DOLLARS = address("meme"), 10**6
APE = seaport_item(2, NFT, 1)


@pytest.fixture
def screen(tmp_path):
    def run(*documents):
        path = tmp_path / "requests.jsonl"
        path.write_text("\n".join(map(json.dumps, documents)))
        return chainsieve.screen(path, lists=False)

    return run


def signing(data, signer=ME):
    return {"method": "eth_signTypedData_v4", "params": [signer, data]}


def listing(*consideration, offer=(APE,)):
    return typed(SEAPORT, seaport_order(list(offer), list(consideration)), EXCHANGE)


def ether(amount, recipient, **more):
    return seaport_item(0, ZERO, amount, recipient, **more)


def one_inch(taking, receiver):
    sold = {"maker": ME, "makerAsset": USDC, "makingAmount": 2000 * DOLLARS}
    return typed(
        ONE_INCH, sold | {"takerAsset": WETH, "takingAmount": taking, "receiver": receiver}
    )


BID = [seaport_item(1, WETH, ETHER)]
ORDERS = {
    "a listing with fees": (listing(ether(ETHER, ME), ether(ETHER // 10, BOB)), "forward"),
    "a private sale": (listing(ether(ETHER, ME), APE | {"recipient": BOB}), "forward"),
    "a bid with fees": (
        listing(APE | {"recipient": ME}, seaport_item(1, WETH, ETHER // 10, BOB), offer=BID),
        "forward",
    ),
    "a swap": (cow_order(2000 * DOLLARS, ETHER // 3), "forward"),
    "a small swap": (cow_order(DOLLARS // 5, ETHER // 10_000), "forward"),
    "a purchase of an unknown token": (cow_order(2000 * DOLLARS, ETHER, buy=MEME), "forward"),
    "a listing for nothing": (listing(), "hold"),
    "a listing for one wei": (listing(ether(1, ME)), "hold"),
    "a price that falls to nothing": (listing(ether(ETHER, ME, end=0)), "hold"),
    "a gift": (listing(APE | {"recipient": BOB}), "hold"),
    "a fee that takes nearly all": (listing(ether(ETHER // 50, ME), ether(ETHER, BOB)), "hold"),
    "the same in an unknown token": (
        listing(seaport_item(1, MEME, ETHER, ME), seaport_item(1, MEME, 99 * ETHER, BOB)),
        "hold",
    ),
    "junk for the maker": (listing(seaport_item(1, MEME, ETHER, ME), ether(ETHER, BOB)), "hold"),
    "a bid for another": (listing(APE | {"recipient": BOB}, offer=BID), "hold"),
    "a swap for a hundredth": (cow_order(2000 * DOLLARS, ETHER // 100), "hold"),
    "a swap for dust of an unknown token": (cow_order(2000 * DOLLARS, 1, buy=MEME), "hold"),
    "a swap that pays another": (cow_order(2000 * DOLLARS, ETHER, BOB), "hold"),
    "1inch's receiver": (one_inch(ETHER, BOB), "warn"),
    "1inch's receiver, for nothing": (one_inch(1, BOB), "hold"),
}


@pytest.mark.parametrize("name", ORDERS)
def test_orders(screen, name):
    order, action = ORDERS[name]
    rules = "" if action == "forward" else "bad-order"
    assert screen(signing(order)).select("action", "rules").row(0) == (action, rules)


@pytest.mark.parametrize(("code", "action"), [(WALLET, "hold"), (contract(), "warn")])
def test_a_wallet_is_no_fee_contract(code, action):
    world = World()
    world.codes[BOB] = code
    assert world.ask("eth_signTypedData_v4", ME, one_inch(ETHER, BOB)).action == action


@pytest.mark.parametrize(
    ("site", "origin", "verdict"),
    [
        ("app.example", "https://APP.example:443/login", "low"),
        ("localhost:3000", "http://localhost:3000", "low"),
        ("https://app.example", "app.example", "low"),
        ("app.example", "https://app.example.evil.test", "high"),
        ("app.example", "https://login.app.example", "high"),
        ("app.example", "https://app.example@evil.test", "high"),
        ("app.example", "https://аpp.example", "high"),
        ("app.example", "null", "high"),
        ("app.example", "https://[", "high"),
        ("https://app.example", "http://app.example", "high"),
        ("app.example", "https://app.example:8443", "elevated"),
        ("app.example", None, "unknown"),
    ],
)
def test_a_sign_in_is_compared_with_the_page_that_asks(screen, site, origin, verdict):
    request = {"method": "personal_sign", "params": [sign_in_text(site), ME], "origin": origin}
    assert screen(request)["verdict"].to_list() == [verdict]


def test_hashes(screen):
    digest = "0x" + "9f" * 32
    rows = screen(
        {"method": "eth_sign", "params": [ME, digest]},
        {"method": "personal_sign", "params": [digest, ME]},
        signing(typed("Root(bytes32 root)", {"root": digest}, EXCHANGE)),
        {"method": "personal_sign", "params": ["thirty-two letters of plain text", ME]},
    )
    assert rows["verdict"].to_list() == ["high", "high", "unknown", "low"]
    assert "dangerous" in rows["reasons"][0]


def test_real_orders_are_told_apart_and_no_ordinary_request_is_stopped(screen, data):
    rows = json_lines(data / "requests" / "wallet_requests.jsonl.xz")
    requests = [
        signing(row["request"])
        if "Typed" in row["method"]
        else {"method": row["method"], "params": [row["request"]]}
        for row in rows
    ]
    decided = zip(rows, screen(*requests)["action"], strict=True)
    stopped = {row["name"] for row, action in decided if action not in ("forward", "warn")}
    assert not stopped & {row["name"] for row in rows if row["label"] == 0}
    assert stopped >= {"maliciousTradeOrder", "maliciousSeaport", "blur/listing-low"}
    permits = json_lines(data / "requests" / "router_permits.jsonl.xz")
    actions = screen(*(signing(row["typed_data"], row["signer"]) for row in permits))["action"]
    assert set(actions) <= {"forward", "warn"}
