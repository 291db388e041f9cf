import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainsieve.chain.networks import ETHEREUM
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import InputError
from chainsieve.sources.transfers import Transfer
from chainsieve.tracing.files import FileSource
from chainsieve.tracing.query import Query
from chainsieve.tracing.trace import follow
from tests.synthetic import USDT, address, history
from tests.tracing.support import crowd, lists_of, pay, swap, token

LISTS = lists_of(
    exchange=["kraken"], mixer=["blender"], bridge=["portal"], protocol=["splitter", "router"]
)
MEME = address("meme token")


def unrelated():
    rng = random.Random(0)
    names = [f"stranger {n}" for n in range(20)] + ["kraken"]
    return [pay(*rng.sample(names, 2), rng.randint(1, 50), rng.randrange(40)) for _ in range(200)]


def traced(transfers, start="thief", lists=LISTS, **options):
    by_hash = start.startswith("0x")
    query = Query.of(None if by_hash else address(start), start if by_hash else None, **options)
    return follow(query, FileSource(history(transfers), query.addresses), lists, "a test")


def check(transfers, expected, **options):
    """`expected` is `(hop, amount, stop, remaining)` by name, or by name and symbol."""
    rows = traced([*unrelated(), *transfers], **options).rows
    got = {
        (row["address"], row["symbol"]): (row["hop"], row["amount"], row["stop"], row["remaining"])
        for row in rows.iter_rows(named=True)
    }
    keys = [key if isinstance(key, tuple) else (key, "ETH") for key in expected]
    keys = [(address(name), symbol) for name, symbol in keys]
    assert got == dict(zip(keys, map(pytest.approx, expected.values()), strict=True))


def test_branches_end_at_services_or_where_the_money_lies():
    transfers = [
        pay("thief", "a", 100, 1),
        pay("a", "earlier", 7, 0),
        pay("salary", "a", 300, 2),  # A quarter of what a holds is stolen.
        pay("a", "kraken", 200, 3),
        pay("a", "b", 100, 4),
        pay("a", "crumb", 0.04, 4),
        pay("crumb", "beyond", 0.04, 5),
        pay("b", "blender", 60, 5),
        pay("b", "portal", 40, 6),
        pay("blender", "someone", 60, 7),
    ]
    expected = {
        "thief": (0, 100, None, 0),
        "a": (1, 100, "still there", 24.99),
        "kraken": (2, 50, "exchange", 50),
        "b": (2, 25, None, 0),
        "crumb": (2, 0.01, "too small", 0.01),
        "blender": (3, 15, "mixer", 15),
        "portal": (3, 10, "bridge", 10),
    }
    check(transfers, expected)


def test_backward_to_the_sources():
    transfers = [
        pay("kraken", "a", 10, 0),
        pay("miner", "a", 30, 1),
        pay("a", "elsewhere", 20, 2),
        pay("a", "thief", 25, 3),  # 5 more than a is known to have had.
        pay("late", "a", 90, 4),
        token("spammer", "thief", 10**6, 4, MEME),
    ]
    expected = {
        "thief": (0, 25, None, 0),
        "a": (1, 25, "origin unknown", 5),
        "kraken": (2, 5, "exchange", 5),
        "miner": (2, 15, "origin unknown", 15),
    }
    check(transfers, expected, backward=True)


SWAPPED = [
    pay("thief", "a", 10, 0),
    pay("salary", "a", 10, 1),
    *swap("a", 20, 36_000, 2),
    token("pool", "other trader", 500_000, 3),
    token("a", "kraken", 27_000, 4),
]


def test_a_swap_carries_the_money_into_the_new_asset():
    expected = {
        "thief": (0, 10, None, 0),
        "a": (1, 10, None, 0),
        ("a", "USDT"): (1, 18_000, "still there", 4_500),
        ("kraken", "USDT"): (2, 13_500, "exchange", 13_500),
    }
    check(SWAPPED, expected)
    (flow,) = traced(SWAPPED).flows.drop_nulls("venue").iter_rows(named=True)
    assert (flow["venue"], flow["new_asset"], flow["paid"]) == (address("router"), USDT, 20)


def test_backward_through_a_swap():
    expected = {
        ("kraken", "USDT"): (0, 27_000, None, 0),
        ("a", "USDT"): (1, 27_000, None, 0),
        "a": (1, 15, None, 0),
        "thief": (2, 7.5, "origin unknown", 7.5),
        "salary": (2, 7.5, "origin unknown", 7.5),
    }
    check(SWAPPED, expected, start=SWAPPED[-1].hash, backward=True)


def test_a_swap_seen_whole_with_a_router_a_refund_and_another_payee():
    call = pay("a", "router", 11, 2, call=True)
    within = {"hash": call.hash}
    transfers = [
        pay("thief", "a", 11, 0),
        call,
        pay("router", "a", 1, 2, kind="internal", **within),
        pay("router", ETHEREUM.wrapped, 10, 2, kind="internal", **within),
        token("router", "pool", 10, 2, ETHEREUM.wrapped, 18, **within),
        token("pool", "b", 20_000, 2, **within),
    ]
    expected = {
        "thief": (0, 11, None, 0),
        "a": (1, 11, "still there", 1),
        ("b", "USDT"): (2, 20_000, "still there", 20_000),
    }
    check(transfers, expected)


def test_through_a_token_of_no_known_worth_but_not_a_forged_one():
    buy, sell = pay("a", "router", 8, 1, call=True), pay("a", "router", 0, 2)
    transfers = [
        pay("thief", "a", 8, 0),
        token("thief", "look-alike", 8, 0, address("forged ether")),
        buy,
        token("pool", "a", 1_000, 1, MEME, hash=buy.hash),
        sell,
        token("a", "pool", 1_000, 2, MEME, hash=sell.hash),
        pay("router", "a", 6, 2, kind="internal", hash=sell.hash),
        pay("a", "kraken", 6, 3),
    ]
    rows = traced(transfers).rows
    assert rows.drop_nulls("stop").select("name", "amount").rows() == [("kraken", 6)]
    assert address("look-alike") not in rows["address"]


def test_a_long_peel_chain_and_the_limit_of_hops():
    transfers = [pay("thief", "link 0", 100, 0)]
    for n in range(20):
        transfers.append(pay(f"link {n}", "kraken", 2, n + 1))
        transfers.append(pay(f"link {n}", f"link {n + 1}", 98 - 2 * n, n + 1))
    ends = traced(transfers).rows.drop_nulls("stop").select("hop", "amount", "stop")
    assert ends.rows() == [(2, 40, "exchange"), (21, 60, "still there")]
    ends = traced(transfers, hops=3).rows.drop_nulls("stop").select("hop", "amount", "stop")
    assert ends.rows() == [(2, 4, "exchange"), (3, 96, "hop limit")]


def test_a_hub_stops_it_however_busy():
    busy = [pay(f"payer {n % 70}", "hub", 0.1, n / 3600, time=n) for n in range(4_500)]
    transfers = [*crowd("hub"), *busy, pay("thief", "hub", 5, 9), pay("hub", "customer", 400, 10)]
    check(transfers, {"thief": (0, 5, None, 0), "hub": (1, 5, "hub", 5)})


def test_a_protocol_that_pays_on_in_the_same_transaction_is_passed_through():
    call = pay("thief", "splitter", 10, 1, call=True)
    transfers = [call, pay("splitter", "other customer", 50, 2, kind="internal")]
    for payee, ether in (("a", 6), ("b", 4)):
        transfers.append(pay("splitter", payee, ether, 1, kind="internal", hash=call.hash))
    expected = {
        "thief": (0, 10, None, 0),
        "splitter": (1, 10, None, 0),
        "a": (2, 6, "still there", 6),
        "b": (2, 4, "still there", 4),
    }
    check(transfers, expected)


def test_from_a_transaction_only_its_net_gain_is_followed():
    call = pay("thief", "exploit", 0, 1)
    steps = [("lender", "exploit", 900), ("vault", "exploit", 50), ("exploit", "lender", 900)]
    transfers = [pay("salary", "thief", 50, 0), call, pay("thief", "kraken", 100, 2)]
    for step in [*steps, ("exploit", "thief", 50)]:
        transfers.append(pay(*step, 1, kind="internal", hash=call.hash))
    expected = {
        "vault": (0, 50, None, 0),
        "thief": (1, 50, None, 0),
        "kraken": (2, 50, "exchange", 50),
    }
    check(transfers, expected, start=call.hash)


def test_money_that_never_left_or_came_back_is_at_the_start():
    transfers = [pay("victim", "thief", 30, 0), pay("thief", "a", 10, 1), pay("a", "thief", 10, 2)]
    rows = traced(transfers).rows.drop_nulls("stop")
    assert rows.select("hop", "stop", "remaining").rows() == [(0, "still there", 30)]
    check(transfers[:1], {"thief": (0, 30, "still there", 30)})


def test_what_a_start_bought_is_still_there_and_what_it_was_spammed_with_is_not():
    buy = pay("thief", "router", 8, 1, call=True)
    transfers = [
        pay("victim", "thief", 8, 0),
        buy,
        token("pool", "thief", 900, 1, MEME, hash=buy.hash),
    ]
    transfers.append(token("spammer", "thief", 5, 2, address("spam")))
    rows = traced(transfers).rows.select("asset", "remaining", "stop")
    assert rows.rows() == [(MEME, 900, "still there")]


def test_an_unknown_subject_is_said_to_be_so():
    found = traced(unrelated())
    assert found.rows.is_empty()
    assert found.notes == (f"no transfer from or to {address('thief')} is known",)
    with pytest.raises(InputError, match="no transfer of the transaction"):
        traced(unrelated(), "0x" + "1" * 64)


_NAMES = st.sampled_from(["kraken", *"abcde"])


@settings(max_examples=15)
@given(st.lists(st.tuples(_NAMES, _NAMES, st.integers(1, 99), st.integers(0, 5)), max_size=25))
def test_what_stops_adds_up_to_what_was_sent(steps):
    transfers = [pay("thief", "a", 64, 1), *(pay(*step) for step in dict.fromkeys(steps))]
    rows = traced(transfers, hops=4).rows
    assert rows["remaining"].sum() == pytest.approx(64)


def test_it_reaches_the_end_points_that_experts_found(data):
    flows = pl.read_parquet(data / "tracing" / "flows.parquet")
    ends = pl.read_parquet(data / "tracing" / "ends.parquet")
    reached = 0
    for (case,), rows in flows.partition_by("cluster", as_dict=True).items():
        columns = "hash", "from_address", "to_address", "value_usd", "block_number"
        transfers = [
            Transfer(hash_, None, "token", sender, to, str(round(usd * 100)), 2, USDT, block=block)
            for hash_, sender, to, usd, block in rows.select(columns).iter_rows()
        ]
        sources, terminals = (
            ends.filter(cluster=case, role=role)["address"] for role in ("source", "terminal")
        )
        found = follow(Query.of(sources, None), FileSource(history(transfers)), AddressLists(), "")
        reached += terminals.is_in(found.rows["address"].implode()).sum()
    assert reached >= 0.9 * ends.filter(role="terminal").height
