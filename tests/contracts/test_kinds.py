"""Each kind of malicious code beside its honest twin, and the plain facts. All are synthetic."""

from pathlib import Path

import polars as pl
import pytest

import chainsieve
from chainsieve.contracts.analysis.signatures import selector
from chainsieve.contracts.scorer import NOT_FETCHED
from chainsieve.errors import ServiceError
from tests.chain.support import address
from tests.contracts.compiled import TWINS, minimal_proxy, twin

CASES = Path(__file__).with_name("cases")


def named(signature):
    return f"{selector(signature):#010x}"


def evidence(assessment, name):
    return next((each.evidence for each in assessment.findings if each.id == name), None)


@pytest.mark.parametrize("variant", sorted(set(TWINS["variant"])))
def test_every_build_gets_its_kind(variant, scorer):
    builds = TWINS.filter(variant=variant)
    as_delegate = builds["file"][0] == "Sweepers"
    for judged in scorer.assess_many(builds["bytecode"].to_list(), as_delegate=as_delegate):
        if builds["kind"][0] == "honest":
            assert (judged.verdict, judged.kind) == ("low", ""), judged.reasons
        else:
            headline = judged.findings[0]
            assert (judged.kind, headline.id) == (builds["kind"][0], f"{judged.kind}-code")
            assert headline.severity == judged.verdict
            assert headline.remedy and headline.evidence["functions"]


def test_an_attack_is_never_high(scorer):
    attacks = TWINS.filter(kind="attack")["bytecode"].to_list()
    assert "high" not in {judged.verdict for judged in scorer.assess_many(attacks)}


@pytest.mark.parametrize("build", ["plain", "optimised", "via-ir", "solc-0.6"])
@pytest.mark.parametrize(
    ("variant", "fact", "expected"),
    [
        ("EmptyClaim", "keeps-no-claim", {"functions": [named("claimRewards()")], "logging": []}),
        ("Bridge", "keeps-no-claim", {"logging": [named("cross(address,uint256)")]}),
        ("PlainWallet", "keeps-no-claim", {"functions": ["receive"]}),
        ("PaidClaim", "keeps-no-claim", None),
        ("Spread", "keeps-no-claim", None),
        ("Conduit", "spends-for-others", {"caller": "role", "recipient": "named", "conduit": True}),
        ("OwnerPull", "spends-for-others", {"caller": "owner", "conduit": False}),
        ("BatchPull", "spends-for-others", {"caller": "fixed", "recipient": "fixed"}),
        ("PlainWallet", "spends-for-others", {"by": "any-call"}),
        ("Permits", "spends-for-others", None),
        ("Market", "spends-for-others", None),
        ("Router", "pulls-from-caller", {"functions": [named("route(address,address,uint256)")]}),
        ("StakingDoor", "pulls-from-caller", None),
        ("Toss", "reads-environment", {"functions": [named("toss()")]}),
        ("Savings", "reads-environment", None),
    ],
)
def test_plain_facts(variant, fact, expected, build, scorer):
    found = evidence(scorer.assess(twin(variant, build)), fact)
    assert expected == (found and {key: found[key] for key in expected or found})


@pytest.mark.parametrize("variant", ["PaidClaim", "Bridge"])
def test_whatever_takes_ether_is_said_to(variant, scorer):
    assert scorer.assess(twin(variant)).reasons.startswith("takes ether")


def test_a_tokens_powers_are_facts(scorer):
    judged = scorer.assess(twin("Stablecoin"))
    powers = [each for each in judged.findings if each.id == "token-power"]
    assert {each.severity for each in powers} == {"low"}
    assert {each.evidence["power"]: each.evidence["functions"] for each in powers} == {
        "mint": [named("mint(address,uint256)")],
        "freeze": [named("freeze(address,bool)")],
        "pause": [named("pause(bool)")],
    }


def place(chain, name, code, owner=None):
    """These contracts keep their owner in slot 0."""
    chain.request("anvil_setCode", address(name), "0x" + code.hex())
    if owner:
        chain.request("anvil_setStorageAt", address(name), "0x0", f"0x{address(owner)[2:]:0>64}")
    return address(name)


def test_the_chain_says_who_holds_a_privilege(chain, scorer):
    place(chain, "exchange", twin("Market"))
    by_key = scorer.assess_address(place(chain, "by key", twin("OwnerPull"), "thief"), chain)
    relay = scorer.assess_address(place(chain, "relay", twin("OwnerPull"), "exchange"), chain)
    assert (by_key.kind, relay.kind) == ("drainer", "")
    assert evidence(relay, "spends-for-others")["conduit"]

    owned = scorer.assess_address(place(chain, "owned", twin("Stablecoin"), "issuer"), chain)
    renounced = scorer.assess_address(place(chain, "renounced", twin("Stablecoin")), chain)
    assert evidence(owned, "token-power")["renounced"] is False
    assert evidence(renounced, "token-power")["renounced"] is True


def test_a_forwarder_is_a_sweeper_only_as_a_delegate(chain, cli, scorer):
    forwarder = place(chain, "forwarder", twin("Forwarding"))
    wallet = place(chain, "victim", bytes.fromhex("ef0100" + forwarder[2:]))
    clone = place(chain, "deposit address", minimal_proxy(forwarder))
    kinds = [scorer.assess_address(each, chain).kind for each in (forwarder, clone, wallet)]
    assert kinds == ["", "", "sweeper"]
    (row,) = cli("contract", twin("Forwarding").hex(), "--as-delegate", "--format", "json").rows
    assert row["kind"] == "sweeper"


class Down:
    def get_code(self, *_):
        raise ServiceError("the node is down")

    get_storage_at = call = get_code


def test_a_failed_look_up_is_told_from_code_that_cannot_be_followed(scorer):
    proxy = minimal_proxy(address("x"))
    assert [each.id for each in scorer.assess(proxy).findings] == ["proxy"]
    for code in proxy, twin("OwnerPull"):
        judged = scorer.assess_address(address("y"), Down(), code=code)
        assert evidence(judged, NOT_FETCHED) is not None and judged.verdict != "low"


def test_a_scheme_is_seen_through_its_library_and_other_code_is_unknown():
    rows = chainsieve.contract(CASES / "library_ponzi.json")
    verdicts = dict(rows.select(pl.col("source").str.extract(r"(\w+)$"), "verdict").rows())
    assert [verdicts[name] for name in ("Inline", "ViaLibrary", "Piggy")] == [
        "high",
        "high",
        "unknown",
    ]


def test_a_blueprint_gets_the_verdict_of_its_contract():
    rows = chainsieve.contract([CASES / "vyper_blueprint.hex", CASES / "vyper_plain.hex"])
    assert rows.drop("source").n_unique() == 1 and rows["verdict"][0] == "high"


def test_real_phishing_contracts_and_delegates(data):
    real = pl.read_parquet(data / "contracts" / "delegates_and_phishing.parquet")

    def kinds(label, **options):
        rows = chainsieve.contract(real.filter(label=label).select("bytecode"), **options)
        return set(rows["kind"])

    assert kinds("phishing") == {"bait", "drainer"}
    assert kinds("sweeper") == {"sweeper"}
    assert kinds("wallet", as_delegate=True) == {None}
