import random
from dataclasses import replace

import polars as pl
import pytest

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.addresses.histories import assess_histories
from chainsieve.addresses.rows import listed_rows
from chainsieve.addresses.scoring import account_rows
from chainsieve.addresses.verdict import Evidence, assess_address
from chainsieve.chain.networks import network_of
from chainsieve.entities.categories import Category
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.store import AddressList
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.sources.transfers import Cut
from tests import synthetic as s
from tests.addresses.conftest import CASES

ME, THIEF, DELEGATE = map(s.address, ("me", "thief", "delegate"))
LISTS = AddressLists([AddressList.of("ofac", "block", [THIEF])])


def of_history(transfers, lists=LISTS, **fields):
    history = replace(s.history(transfers), **fields)
    return assess_histories(history, [ME], AccountScorer(), lists)[0]


def code(verdict):
    finding = Finding("code", Verdict(verdict), "sweeps whatever it gets")
    return Assessment(ME, Verdict(verdict), 0.5, (finding,), "sweeper")


@pytest.mark.parametrize("cut", list(Cut))
def test_the_model_makes_part_of_a_history_neither_high_nor_low(cut):
    assert of_history(s.phishing(ME), partial={ME: cut}).verdict == "elevated"
    assert of_history(s.wallet(ME), partial={ME: cut}).verdict == "unknown"


def test_money_from_a_listed_address_is_capped_by_neither_a_cut_nor_code():
    history = of_history([*s.wallet(ME), s.pay(THIEF, ME, 500, 9)], partial={ME: Cut.PRUNED})
    assert assess_address(ME, Evidence(history, code("low")), LISTS).verdict == "high"
    busy = of_history(s.phishing(ME))
    assert assess_address(ME, Evidence(busy, code("low")), LISTS).verdict == "elevated"


@pytest.mark.parametrize(
    ("evidence", "verdict", "said"),
    [
        ({}, "low", "on no block list (ofac)"),
        ({"missing": {"code": "late"}}, "unknown", "the code could not be fetched: late"),
        ({"delegate": THIEF}, "high", "which is on the block list ofac"),
        ({"delegate": DELEGATE, "delegate_code": code("high")}, "high", "sweeps whatever"),
        ({"delegate": DELEGATE, "delegate_code": code("unknown")}, "unknown", "not be judged"),
        ({"delegate": DELEGATE, "delegate_code": code("low")}, "low", "no substantial money"),
        ({"code": code("high")}, "high", "sweeps whatever"),
    ],
)
def test_an_ordinary_history_with_other_evidence(evidence, verdict, said):
    assessment = assess_address(ME, Evidence(of_history(s.wallet(ME)), **evidence), LISTS)
    assert assessment.verdict == verdict
    assert said in assessment.reasons
    assert all(finding.remedy for finding in assessment.findings if finding.id != "code")


def test_an_allow_list_outweighs_the_model_but_not_a_listed_delegate():
    lists = AddressLists([*LISTS.lists, AddressList.of("ours", "allow", [ME])])
    history = of_history(s.phishing(ME), lists)
    allowed = assess_address(ME, Evidence(history), lists)
    assert (allowed.verdict, allowed.score) == ("low", history.score)
    assert assess_address(ME, Evidence(history, delegate=THIEF), lists).verdict == "high"


def test_no_history_is_not_called_too_little():
    for history in (None, of_history([])):
        assessment = assess_address(ME, Evidence(history), LISTS)
        assert (assessment.verdict, assessment.reasons[:11]) == ("unknown", "no history:")


@pytest.mark.parametrize(("seed", "chain"), [(0, 1), (1, 1), (2, 8453)])
def test_rows_made_a_table_at_a_time_equal_those_made_one_by_one(seed, chain):
    rng, owners = random.Random(seed), [s.address(n) for n in range(24)]
    transfers = [t for n, a in enumerate(owners) for t in (s.wallet, s.phishing)[n % 2](a, n)]
    scammer = s.address("scammer")
    for _ in range(24):
        parties = rng.sample([*owners, *[THIEF, scammer] * 5], 2)
        transfers.append(s.pay(*parties, rng.choice([1, 9, 300]), rng.randrange(10**7)))
    history = replace(
        s.history(transfers),
        partial=dict.fromkeys(owners[:2], Cut.ROW_LIMIT),
        network=network_of(chain),
        names={owners[6]: "a tag"},
    )
    lists = AddressLists(
        [
            *LISTS.lists,
            AddressList.of("scams", "block", [scammer, owners[2]]),
            AddressList.of("ours", "allow", [owners[3], owners[8]]),
            AddressList.of("markets", "names", owners[4:5], Category.EXCHANGE),
        ]
    )
    rows = account_rows(history, None, AccountScorer(), lists)
    detailed = account_rows(history, None, AccountScorer(), lists, detailed=True)
    assert rows.rows() == detailed.drop("findings").rows()
    assert {"low", "unknown", "high"} <= set(rows["verdict"])
    assert rows["reasons"].str.contains("trained on mainnet").any() == (chain != 1)


def test_lists_decide_on_the_rows_of_a_table_model_too():
    rows = pl.DataFrame(
        {"address": [THIEF.upper(), ME, None], "verdict": ["low"] * 3, "reasons": ["", "calm", ""]}
    )
    assert listed_rows(rows, LISTS).drop("address").rows() == [
        ("high", LISTS.finding(THIEF).sentence),
        ("low", "calm"),
        ("low", ""),
    ]


def test_money_from_a_sanctioned_address_raises_the_verdict_unless_lists_are_off(cli, sanctioned):
    files = [CASES / f"{name}.csv" for name in ("ofac_direct", "hop_mule", "hop_customer")]
    direct, mule, customer = cli("score", *files, "--format", "json").rows
    assert (direct["verdict"], mule["verdict"]) == ("high", "high")
    assert "500.123 ETH" in direct["reasons"]
    assert "9 payments in" in direct["reasons"]
    assert sanctioned in customer["findings"][0]["sentence"]
    assert all(finding["remedy"] for row in (direct, mule) for finding in row["findings"])
    unlisted = cli("score", *files, "--no-lists", "--format", "json").rows
    assert [row["verdict"] for row in unlisted] == ["low", "unknown", "low"]
    assert [row["score"] for row in unlisted] == [r["score"] for r in (direct, mule, customer)]


def test_score_points_an_address_to_check(cli):
    run = cli("score", ME)
    assert run.code == 2
    assert f"chainsieve check {ME}" in run.err


def test_a_coin_worth_cents_is_not_taken_for_ether():
    crowd = [t._replace(value=str(int(t.value) // 100)) for t in s.phishing(ME)]
    assert of_history(crowd).verdict == "high"
    assert of_history(crowd, network=network_of("polygon")).verdict == "unknown"
