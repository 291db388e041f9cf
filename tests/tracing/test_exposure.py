import random
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from chainsieve.chain.networks import ETHEREUM
from chainsieve.findings import Verdict
from chainsieve.sources.exports import read_history
from chainsieve.sources.transfers import transfers_frame
from chainsieve.tracing.exposure import exposure_findings, exposure_table
from tests.synthetic import address
from tests.tracing.support import crowd, lists_of, pay, swap, token

CASES = Path(__file__).parent / "cases"
SANCTIONED = "0x098b716b8aaf21512996dc57eb0615e2383e2f96"
LISTS = lists_of(
    sanctions=["state", SANCTIONED],
    scam=["thief", "second thief"],
    exchange=["kraken"],
    mixer=["blender"],
    allowed=["treasury"],
)
FORGED = address("forged token")


def findings(transfers, name):
    return exposure_findings(transfers_frame(transfers), LISTS, ETHEREUM).get(address(name), ())


def verdict(transfers, name):
    return Verdict.worst(finding.severity for finding in findings(transfers, name))


def ether(transfers, name, relation="in"):
    table = exposure_table(transfers_frame(transfers), LISTS, ETHEREUM)
    return table.filter(address=address(name), relation=relation)[
        "dollars"
    ].sum() / ETHEREUM.dollars(10**18, "ETH")


def test_money_from_a_sanctioned_address_and_back_to_it():
    history = read_history([CASES / "ofac_direct.csv"])
    ((owner, (received, paid)),) = exposure_findings(
        history.transfers, LISTS, ETHEREUM, history.owners
    ).items()
    assert (owner,) == history.owners
    assert (received.id, received.severity) == ("listed-source", "high")
    assert received.sentence == (
        "received 500.123 ETH, 99% of its inflow, directly from the sanctioned address "
        f"{SANCTIONED} (list sanctions)"
    )
    assert (paid.id, paid.severity) == ("sanctioned-payee", "high")
    assert paid.evidence["amounts"] == ["25.5 ETH"]
    assert paid.evidence["path"] == [owner, SANCTIONED]


def test_one_hop_across_two_exports_names_the_path():
    mule = read_history([CASES / "hop_mule.csv"]).transfers
    history = read_history([CASES / "hop_mule.csv", CASES / "hop_customer.csv"])
    found = exposure_findings(history.transfers, LISTS, ETHEREUM, history.owners)
    (of_mule,), (of_customer,) = found[mule["to"][0]], found[mule["to"][1]]
    assert of_mule.severity == of_customer.severity == "high"
    assert "300.49 ETH" in of_customer.sentence
    assert of_customer.evidence["hops"] == 2
    assert of_customer.evidence["path"] == [SANCTIONED, *mule["to"]]
    assert of_customer.evidence["transactions"] == mule["hash"].to_list()


def test_value_is_shared_pro_rata_in_the_order_of_time():
    transfers = [
        pay("salary", "mule", 90, 0),
        pay("mule", "early", 30, 1),
        pay("state", "mule", 40, 2),  # 40 of 100
        pay("mule", "first", 50, 3),  # 20 of 50 stay
        pay("salary", "mule", 150, 4),  # 20 of 200
        pay("mule", "second", 100, 5),
        pay("second", "third", 10, 6),
        pay("third", "fourth", 10, 7),
    ]
    got = [ether(transfers, name) for name in ("early", "mule", "first", "second", "third")]
    assert got == pytest.approx([0, 40, 20, 10, 1])
    assert ether(transfers, "fourth") == 0


def test_no_more_is_passed_on_than_arrived():
    transfers = [pay("state", "mule", 10, 0), pay("mule", "a", 40, 1), pay("mule", "b", 40, 2)]
    assert (ether(transfers, "a"), ether(transfers, "b")) == (pytest.approx(10), 0)


def test_outgoing_exposure_is_the_same_rule_backward_and_accuses_nobody():
    transfers = [
        pay("a", "broker", 10, 0),
        pay("b", "broker", 30, 1),
        pay("broker", "state", 20, 2),
        pay("late", "broker", 50, 3),
    ]
    got = [ether(transfers, name, "out") for name in ("a", "b", "late", "broker")]
    assert got == pytest.approx([5, 15, 0, 20])
    assert [verdict(transfers, name) for name in ("b", "broker")] == ["low", "high"]


def test_a_swap_does_not_wash_money_or_mark_the_pool():
    transfers = [pay("state", "mule", 100, 0), *swap("mule", 50, 90_000, 1)]
    transfers += [token("mule", "fence", 90_000, 2), *swap("mule", 50, 80_000, 3, to="friend")]
    assert findings(transfers, "fence")[0].evidence["amounts"] == ["90,000 USDT"]
    assert findings(transfers, "friend")[0].evidence["amounts"] == ["80,000 USDT"]
    assert not findings(transfers, "router")


@pytest.mark.parametrize(
    ("middle", "traffic"),
    [
        ("kraken", []),
        ("treasury", []),
        ("hub", crowd("hub")),
        ("signer", [pay("signer", "someone", 1, 0, nonce=250_000)]),
    ],
)
def test_it_stops_at_services_and_hubs(middle, traffic):
    transfers = [*traffic, pay("state", middle, 500, 1), pay(middle, "customer", 400, 2)]
    assert not findings(transfers, "customer")
    assert findings(transfers, middle)[0].evidence["amounts"] == ["500 ETH"]


def test_a_named_service_is_never_raised():
    transfers = [pay("state", "kraken", 500, 1), pay("kraken", "state", 500, 2)]
    assert verdict(transfers, "kraken") == "low"


@pytest.mark.parametrize(
    "planted",
    [
        [pay("state", "wallet", 0.003, hour) for hour in range(300)],
        [pay("state", "wallet", 500, 1, failed=True), pay("wallet", "state", 500, 2, failed=True)],
        [token("state", "wallet", 10**9, 1, FORGED), token("wallet", "state", 10**9, 2, FORGED)],
        [token("wallet", "state", 0, 1), pay("state", "wallet", 0, 2)],
        [pay("kraken", "wallet", 5, 0), pay("state", "wallet", 0.1, 1)],
        [pay("state", "wallet", 0.02, 1)],
    ],
)
def test_dust_and_forgeries_raise_nothing(planted):
    assert verdict(planted, "wallet") == "low"


def test_strangers_cannot_hide_a_thief():
    laundering = [pay("state", "mule", 100, 0), pay("mule", "fence", 100, 9)]
    noise = [pay(f"stranger {n}", "mule", 0.005, 1) for n in range(200)]
    noise += [token("mule", f"stranger {n}", 10**9, 2, FORGED) for n in range(200)]
    noise += [token("mule", f"stranger {n}", 0, 2) for n in range(200)]
    noise += [token("stranger", "mule", 10**20, 3, FORGED), pay("whale", "fence", 10**5, 3)]
    assert verdict(laundering + noise, "mule") == "high"
    assert verdict(laundering + noise, "fence") == "elevated"
    assert ether(laundering + noise, "fence") == pytest.approx(100 * 100 / 101)


def test_who_pays_a_scammer_is_a_victim_even_if_some_comes_back():
    transfers = [pay("wallet", "thief", 20, 0), pay("thief", "wallet", 5, 1)]
    paid, back = findings(transfers, "wallet")
    assert (paid.id, paid.severity, back.severity) == ("scam-victim", "low", "low")
    assert "victim" in paid.sentence


def test_who_carries_money_between_scammers_is_no_victim():
    transfers = [pay("thief", "mule", 20, 0), pay("mule", "second thief", 20, 1)]
    assert [(f.id, f.severity) for f in findings(transfers, "mule")] == [
        ("listed-source", "high"),
        ("listed-payee", "low"),
    ]


@pytest.mark.parametrize(("payer", "right"), [("state", "elevated"), ("thief", "low")])
def test_other_income_hides_less_sanctioned_money_than_any_other(payer, right):
    assert verdict([pay("kraken", "wallet", 50, 0), pay(payer, "wallet", 1, 1)], "wallet") == right


def test_a_mixer_is_told_and_decides_nothing():
    (finding,) = findings([pay("blender", "wallet", 100, 0)], "wallet")
    assert (finding.id, finding.severity) == ("mixer-exposure", "low")


def test_a_shared_collector_links_accounts_unless_it_is_a_service():
    def emptied_into(collector, **fields):
        swept = [pay("thief", collector, 9, 1, **fields), pay("partner", collector, 7, 2, **fields)]
        return [pay("mark", "partner", 7, 0), *swept]

    (link,) = findings(emptied_into("stash"), "partner")
    assert (link.id, link.severity) == ("shared-collector", "elevated")
    assert link.evidence["path"] == [address(name) for name in ("thief", "stash", "partner")]
    assert not findings(emptied_into("stash")[1:], "partner")  # It may be any customer.
    assert not findings(emptied_into("kraken"), "partner")
    assert not findings(emptied_into("some contract", call=True), "partner")
    assert not findings(emptied_into("hub") + crowd("hub"), "partner")
    assert not findings([*emptied_into("stash"), pay("partner", "shop", 70, 3)], "partner")


def test_a_listed_party_whose_dealings_are_not_worth_a_word_gives_none():
    assert not findings([pay("thief", "shop", 9, 0), pay("wallet", "friend", 1, 1)], "wallet")
    small = [pay("thief", "shop", 9, 0), pay("wallet", "shop", 1, 1), pay("wallet", "a", 90, 2)]
    assert not findings(small, "wallet")


def test_chosen_accounts_get_their_dealings_with_services_too():
    transfers = transfers_frame([pay("kraken", "wallet", 3, 0), pay("friend", "wallet", 1, 1)])
    table = exposure_table(transfers, LISTS, ETHEREUM, [address("wallet")])
    assert table.select("category", "name", "share").rows() == [("exchange", "kraken", 0.75)]


def test_the_order_of_the_rows_changes_nothing():
    rng = random.Random(0)
    names = ["state", "thief", "kraken", *"abcdefghij"]
    transfers = [pay(*rng.sample(names, 2), rng.randint(1, 9), rng.randrange(9)) for _ in range(90)]
    first = exposure_findings(transfers_frame(transfers), LISTS, ETHEREUM)
    rng.shuffle(transfers)
    assert len(first) > 10
    assert exposure_findings(transfers_frame(transfers), LISTS, ETHEREUM) == first


def test_a_small_export_does_not_load_numba():
    program = f"""
import sys
from chainsieve.sources.exports import read_history
from chainsieve.tracing.exposure import exposure_findings
from tests.tracing.support import lists_of
history = read_history([{str(CASES)!r}])
assert exposure_findings(history.transfers, lists_of(sanctions=[{SANCTIONED!r}]), history.network)
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=CASES.parents[2])


@pytest.mark.parametrize(
    "tie",
    [
        [pay("thief", "stash", 1, 0), pay("thief", "shop", 50, 0), pay("wallet", "stash", 1, 1)],
        [pay("patron", "thief", 1, 0), pay("patron", "wallet", 1, 1)],
        [pay("wallet", "thief", 1, 0)],
    ],
)
def test_a_weak_tie_counts_only_beside_a_borderline_score(tie):
    def verdict_at(score):
        scores = pl.DataFrame({"address": [address("wallet")], "score": [score]})
        exposure = exposure_findings(transfers_frame(tie), LISTS, ETHEREUM)
        found = exposure.given_scores(scores, 0.8).get(address("wallet"), ())
        return Verdict.worst(finding.severity for finding in found)

    assert [verdict_at(score) for score in (0.05, 0.28, 0.3, 0.79)] == ["low"] * 2 + [
        "elevated"
    ] * 2


def test_dust_is_no_tie():
    transfers = [pay("friend", "wallet", 5, 0), pay("thief", "wallet", 0.02, 1)]
    transfers += [pay("stranger", "thief", 1, 2), pay("stranger", "wallet", 0.02, 3)]
    assert (
        not exposure_table(transfers_frame(transfers), LISTS, ETHEREUM)
        .filter("tie", address=address("wallet"))
        .height
    )
