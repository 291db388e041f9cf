"""Dealings with listed addresses in assets that have no price. All histories are synthetic."""

from dataclasses import replace

import pytest

import chainsieve
from chainsieve.accounts.scorer import AccountScorer
from chainsieve.addresses.scoring import account_rows
from chainsieve.chain.networks import ETHEREUM, Network
from chainsieve.chain.tokens import ETHER, Token
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.store import AddressList, save_list
from chainsieve.scale import sizing
from chainsieve.sources.transfers import Kind
from tests import synthetic as s

ME, SANCTIONED, FRIEND, TOKEN = map(s.address, ("me", "sanctioned", "friend", "token"))
LATER = 400 * s.DAY
FANTOM = Network(250, "fantom", 1, {ETHER: Token("FTM", 18)})
NOTHING = "no substantial money"


def moved(sender, recipient, whole, after=0):
    return s.token(sender, recipient, whole * 10**18, LATER + after, asset=TOKEN, decimals=18)


def signed(recipient, whole):
    transfer = moved(ME, recipient, whole, 600)
    return [transfer, s.pay(ME, TOKEN, 0, LATER + 600, hash=transfer.hash)]


def judged(transfers, network=ETHEREUM, listed_as="ofac"):
    history = s.history(s.wallet(ME) + transfers, Kind.NORMAL, Kind.TOKEN)
    history = replace(history, owners=(ME,), network=network)
    lists = AddressLists([AddressList.of(listed_as, "block", [SANCTIONED])])
    ways = [
        account_rows(history, accounts, AccountScorer(), lists, detailed=detailed)
        for accounts, detailed in (([ME], False), ([ME], True), (None, False))
    ]
    (answer,) = {rows.filter(address=ME).select("verdict", "reasons").row(0) for rows in ways}
    return answer


@pytest.mark.parametrize(
    ("transfers", "verdict", "said"),
    [
        (signed(SANCTIONED, 100_000), "elevated", f"paid 100,000 of token {TOKEN}, of unknown"),
        ([moved(SANCTIONED, ME, 500), *signed(FRIEND, 500)], "elevated", "received 500 of token"),
        ([moved(SANCTIONED, ME, 500)], "low", "which may be spam or forged"),
        (
            [moved(FRIEND, ME, 500), moved(SANCTIONED, ME, 1), *signed(FRIEND, 9)],
            "low",
            "received 1",
        ),
    ],
)
def test_a_token_without_a_price_is_told_and_counts_if_the_account_used_it(
    transfers, verdict, said
):
    found, reasons = judged(transfers)
    assert found == verdict
    assert said in reasons
    assert NOTHING not in reasons


def test_a_forged_payment_and_a_scams_airdrop_are_no_dealings():
    airdrop = [moved(SANCTIONED, ME, 500), *signed(FRIEND, 500)]
    for verdict, reasons in judged([moved(ME, SANCTIONED, 5)]), judged(airdrop, listed_as="scams"):
        assert verdict == "low"
        assert NOTHING in reasons


def test_a_coin_without_a_price_counts_by_its_share():
    verdict, reasons = judged([s.pay(SANCTIONED, ME, 50_000, LATER)], FANTOM)
    assert verdict == "elevated"
    assert reasons.startswith("received 50,000 FTM, of unknown worth, directly from the sanctioned")
    assert judged([s.pay(SANCTIONED, ME, 0.001, LATER)], FANTOM)[0] == "low"


@pytest.mark.parametrize("in_memory_rows", [sizing.IN_MEMORY_ROWS, -1])
def test_files_of_any_size_give_it_and_never_clear_a_counterparty(
    in_memory_rows, tmp_path, monkeypatch
):
    monkeypatch.setattr(sizing, "IN_MEMORY_ROWS", in_memory_rows)
    save_list(AddressList.of("ofac", "block", [SANCTIONED]))
    paid, call = signed(SANCTIONED, 100_000)
    (tmp_path / "normal.csv").write_text(s.as_csv(s.etherscan_rows([*s.wallet(ME), call], ME)))
    (tmp_path / "tokens.csv").write_text(s.as_csv(s.etherscan_token_rows([paid])))
    own, other = chainsieve.score(tmp_path, addresses=[ME, s.address("exchange")]).to_dicts()
    assert (own["verdict"], other["verdict"]) == ("elevated", "unknown")
    assert "other accounts' exports" in other["reasons"]
