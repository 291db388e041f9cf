"""The shipped model, its reasons, and proxies on a real chain."""

import polars as pl
import pytest

import chainsieve
from chainsieve.contracts.analysis.proxies import BEACON_SLOT, IMPLEMENTATION_SLOT
from tests.chain.support import address
from tests.contracts.compiled import COMPILED, code, minimal_proxy, slot_proxy

FLAGGED = ("elevated", "high")


def test_the_reasons_name_the_behaviour_and_the_nearest_family(scorer):
    judged = scorer.assess(code("Doubler"))
    assert judged.verdict == "high"
    assert [finding.sentence for finding in judged.findings[1:4]] == [
        "records each depositor's address and the amount paid",
        "sends 2 times the recorded deposit to earlier depositors, in turn along a queue, "
        "in a loop, on the path that takes a deposit",
        "pays a fixed address a fee of about 5% of each deposit",
    ]
    assert code("Doubler")[int(judged.findings[2].evidence["code_offset"], 16)] == 0xF1  # CALL
    assert judged.findings[-1].evidence.keys() == {"family", "similarity"}


def test_variants_that_it_was_not_trained_on(scorer):
    unseen = COMPILED.filter(kind="unseen")
    flags = [each.verdict in FLAGGED for each in scorer.assess_many(unseen["bytecode"].to_list())]
    share = dict(
        unseen.with_columns(flag=pl.Series(flags)).group_by("label").agg(pl.mean("flag")).rows()
    )
    assert share[1] >= 0.75 and share[0] <= 0.15


@pytest.mark.parametrize(
    ("bytecode", "cause"),
    [
        (b"", "no code"),
        (b"\x0c\x0d\x0e", "do not run"),
        (code("Doubler", form="creation")[:400], "cut off"),
        (code("Doubler")[:400], "cut off"),
        (bytes.fromhex(address("x")[2:]), "an address, not code"),
        (bytes.fromhex("60043556"), "computes jumps"),
        (minimal_proxy(address("x")), f"fixed proxy for {address('x')}"),
        (slot_proxy(IMPLEMENTATION_SLOT), "upgradeable proxy"),
        (bytes.fromhex("ef0100" + address("x")[2:]), "EIP-7702"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_seen_is_unknown(bytecode, cause, scorer):
    judged = scorer.assess(bytecode)
    assert (judged.verdict, judged.score) == ("unknown", None)
    assert cause in judged.reasons


def test_proxies_are_followed_through_a_node(chain, cli):
    codes = {
        "scheme": code("Doubler"),
        "honest": code("Escrow"),
        "clone": minimal_proxy(address("scheme")),
        "honest clone": minimal_proxy(address("honest")),
        "upgradeable": slot_proxy(IMPLEMENTATION_SLOT),
        "delegated": bytes.fromhex("ef0100" + address("scheme")[2:]),
        "unset": slot_proxy(IMPLEMENTATION_SLOT),
        "circle": minimal_proxy(address("circle")),
        "wallet": b"",
        # Asks the beacon for the implementation, then delegates to it.
        "beaconed": bytes.fromhex(
            f"635c60da1b5f5260205f6004601c7f{BEACON_SLOT:064x}545afa505f51365f5f375f5f365f845af400"
        ),
        "beacon": bytes.fromhex(f"73{address('scheme')[2:]}5f5260205ff3"),
    }
    for name, bytecode in codes.items():
        chain.request("anvil_setCode", address(name), "0x" + bytecode.hex())
    for name, slot, target in (
        ("upgradeable", IMPLEMENTATION_SLOT, "clone"),
        ("beaconed", BEACON_SLOT, "beacon"),
    ):
        chain.request(
            "anvil_setStorageAt", address(name), hex(slot), f"0x{address(target)[2:]:0>64}"
        )
    rows = cli("contract", *map(address, codes), "--node", chain.url, "--format", "json").rows
    assert dict(zip(codes, (row["verdict"] for row in rows), strict=True)) == {
        **dict.fromkeys(("scheme", "clone", "upgradeable", "delegated", "beaconed"), "high"),
        **dict.fromkeys(("honest", "honest clone", "beacon"), "low"),
        **dict.fromkeys(("unset", "circle", "wallet"), "unknown"),
    }
    assert address("scheme") in rows[2]["reasons"]


def test_real_creation_code_gets_the_verdict_of_its_runtime_code(data):
    real = pl.read_parquet(data / "contracts" / "contracts.parquet")
    real = real.drop_nulls("creation_bytecode").sample(400, seed=0)
    runtime = chainsieve.contract(real.select("bytecode"))
    creation = chainsieve.contract(real.select("creation_bytecode"))
    assert runtime["verdict"].is_in(FLAGGED).sum() > 20
    assert (runtime["verdict"] == creation["verdict"]).all()
