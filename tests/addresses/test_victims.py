from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from chainsieve.addresses.victims import victim_findings
from chainsieve.chain.networks import ETHEREUM
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.store import AddressList
from chainsieve.sources.transfers import Kind
from tests import synthetic as s

ME, FRIEND, THIEF, FORGED = map(s.address, ("me", "friend", "thief", "forged token"))
COPY = FRIEND[:5] + "9" * 33 + FRIEND[-4:]
ROUTER = "0x7a250d5630b4cf539739df2c5dacb4c659f2488d"
DAY = 86_400


def found(transfers, lists=None, accounts=(ME,), owners=(ME,)):
    history = replace(s.history(transfers, Kind.NORMAL, Kind.TOKEN), owners=owners)
    findings = victim_findings(history, accounts, lists or AddressLists()).get(ME, [])
    assert all(each.severity == "low" and each.remedy for each in findings)
    return findings


def test_a_poisoning_victim_is_told_and_stays_low(cli):
    (row,) = cli(
        "score", Path(__file__).parent / "cases/poison_victim.csv", "--format", "json"
    ).rows
    assert row["verdict"] == "low"
    assert row["reasons"].startswith("a victim of address poisoning: it paid 50 ETH")


@pytest.mark.parametrize("accounts", [[ME], None])
@pytest.mark.parametrize(
    "bait",
    [
        s.pay(COPY, ME, 0.00001, 20),
        s.token(COPY, ME, 2 * 10**6, 20),
        s.token(ME, COPY, 0, 20),
        s.token(ME, COPY, 5 * 10**18, 20, asset=FORGED, decimals=18),
    ],
)
def test_each_kind_of_bait_is_an_attempt_until_the_copy_is_paid(bait, accounts):
    before = [s.pay(ME, FRIEND, 5, 10), bait, s.pay(ME, FRIEND, 1, 30)]
    (attempt,) = found(before, accounts=accounts)
    assert (attempt.id, attempt.evidence["look_alikes"]) == ("poisoning-attempt", [COPY])
    loss = s.pay(ME, COPY, 7, 40)
    (paid,) = found([loss, *before], accounts=accounts)
    assert (paid.evidence["look_alike"], paid.evidence["intended"]) == (COPY, FRIEND)
    assert paid.evidence["transactions"] == [loss.hash]


def test_the_copy_is_told_by_its_bait_even_if_it_was_paid_first():
    (paid,) = found([s.pay(COPY, ME, 0, 5), s.pay(ME, COPY, 7, 10), s.pay(ME, FRIEND, 5, 20)])
    assert paid.evidence["look_alike"] == COPY


def test_without_bait_it_is_only_a_possibility_and_a_real_payer_is_no_copy():
    (paid,) = found([s.pay(ME, FRIEND, 5, 10), s.pay(ME, COPY, 7, 40)])
    assert paid.sentence.startswith("may be a victim")
    assert not found([s.pay(ME, FRIEND, 5, 10), s.pay(COPY, ME, 3, 20), s.pay(ME, COPY, 7, 40)])
    assert not found([s.pay(ME, FRIEND, 5, 10), s.pay(ME, COPY, 7, 40, failed=True)])
    typo = FRIEND[:20] + "00" + FRIEND[22:]
    assert "typing error" in found([s.pay(ME, FRIEND, 5, 10), s.pay(ME, typo, 7, 40)])[0].sentence


def test_real_poisoning_payments_are_found_beside_a_synthetic_bait(data):
    cases = pl.read_csv(data / "lists/poisoning_payments.csv", infer_schema=False)
    parties = cases.select(
        pl.col("topics_from_addr", "topics_to_addr", "intended_addr").str.to_lowercase()
    )
    transfers = [
        transfer
        for victim, copy, intended in parties.rows()
        for transfer in (
            s.pay(victim, intended, 1, 0),
            s.pay(copy, victim, 0, 9),
            s.pay(victim, copy, 1, 99),
        )
    ]
    findings = victim_findings(s.history(transfers), None, AddressLists())
    told = {(w, f.evidence.get("look_alike")) for w, theirs in findings.items() for f in theirs}
    pairs = {(victim, copy) for victim, copy, _ in parties.rows()}
    assert len(told & pairs) > 0.98 * len(pairs)


FUNDED = [s.token(FRIEND, ME, 5_000 * 10**6, 0), s.pay(ME, s.USDT, 0, 10)]
PULL = s.token(ME, THIEF, 5_000 * 10**6, 60)


def test_a_drain_is_what_left_unsigned_for_nothing():
    (drain,) = found([*FUNDED, PULL])
    assert drain.sentence.startswith(f"may be a victim of a drain: 5,000 USDT went to {THIEF}")
    lists = AddressLists([AddressList.of("scams", "block", [THIEF])])
    small = PULL._replace(value="1000000")
    assert found([*FUNDED, small], lists)[0].sentence.startswith("a victim of a drain: 1 USDT")
    signed_by_thief = s.pay(THIEF, s.USDT, 0, 60)._replace(hash=PULL.hash)
    assert found([*FUNDED, PULL, signed_by_thief], accounts=None, owners=())


@pytest.mark.parametrize(
    "transfers",
    [
        pytest.param([PULL, s.pay(ME, s.USDT, 0, 60)._replace(hash=PULL.hash)], id="signed"),
        pytest.param([PULL, s.token(THIEF, ME, 9, 60, asset=FORGED, hash=PULL.hash)], id="a trade"),
        pytest.param([PULL._replace(recipient=ROUTER)], id="a named service"),
        pytest.param([PULL._replace(asset=FORGED)], id="a forged token"),
        pytest.param([PULL._replace(value=str(200 * 10**6))], id="a small share"),
        pytest.param([PULL, s.token(ME, THIEF, 10**6, 30 * DAY)], id="a subscription"),
        pytest.param([s.token(ME, THIEF, 10**18, 60, ETHEREUM.wrapped, 18)], id="an accepted bid"),
    ],
)
def test_what_is_no_drain(transfers):
    assert not found([*FUNDED, *transfers])


def test_a_missing_transaction_proves_nothing_unless_the_history_is_the_wallets_own():
    assert not found([*FUNDED, PULL], owners=())
