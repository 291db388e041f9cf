"""For each rule, cases that fire and near misses."""

import csv
import random

import pytest

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.lookalikes import look_alike
from chainsieve.chain.networks import ETHEREUM
from chainsieve.screening.activity import Activity, Payee
from chainsieve.screening.facts import WALLET, Code, Topic, payees_like
from tests.chain.blocks import START, transfer_log, word
from tests.chain.support import ETHER, GWEI, UNLIMITED, USDC, address, calldata, look_alike_of
from tests.screening.support import ME, World, assessed, contract, found

BOB, EVIL, TOKEN, POOL, LENDER = map(address, ["bob", "evil", "token", "pool", "lender"])
COPY = look_alike_of(BOB)
MILLION = 10**12  # Of USDC.


def transfer(to, amount=7):
    return calldata("transfer(address,uint256)", to, amount)


def approve(spender, amount=UNLIMITED):
    return calldata("approve(address,uint256)", spender, amount)


class TestListedAddress:
    @pytest.mark.parametrize(
        ("role", "fields"),
        [
            ("the sender", {"to": BOB, "value": 1, "sender": EVIL}),
            ("the payee", {"to": EVIL, "value": 1}),
            ("the callee", {"to": EVIL, "data": b"call"}),
            ("the payee", {"to": TOKEN, "data": transfer(EVIL)}),
            ("the token", {"to": EVIL, "data": transfer(BOB)}),
            ("the spender", {"to": TOKEN, "data": approve(EVIL)}),
            ("the delegate", {"to": ME, "delegate": EVIL}),
        ],
    )
    def test_any_party_is_rejected(self, world, role, fields):
        world.blocked = [EVIL]
        decision = world.screen(**fields)
        assert decision.action == "reject"
        assert decision.reasons.startswith(f"{role} {EVIL} is on the block list bad")

    @pytest.mark.parametrize(
        "fields",
        [
            {"to": TOKEN, "data": approve(EVIL, 0)},
            {"to": EVIL, "data": calldata("setApprovalForAll(address,bool)", EVIL, False)},
            {"to": EVIL, "sender": EVIL, "delegate": ZERO_ADDRESS},
            {"to": EVIL, "sender": EVIL},
        ],
    )
    def test_a_revocation_or_a_cancellation_passes(self, world, fields):
        world.blocked = [EVIL]
        assert world.screen(**fields).action == "forward"

    def test_nothing_can_hide_behind_a_revocation(self, world):
        world.blocked, world.nfts = [EVIL], {POOL}
        assert world.screen(EVIL, 1, approve(BOB, 0)).action == "reject"
        assert world.screen(TOKEN, 0, approve(BOB, 0), delegate=EVIL).action == "reject"
        assert world.screen(POOL, 0, approve(EVIL, 0)).action == "reject"  # NFT number 0.

    def test_in_a_block_only_real_money_counts_as_an_indirect_payment(self, world):
        world.blocked = [EVIL]
        real, forged = (transfer_log(token, POOL, EVIL, 5) for token in (USDC, TOKEN))
        assert found(world.screen(POOL, logs=[real])) == {"listed-address": "high"}
        assert found(world.screen(POOL, logs=[forged])) == {}


class TestLookAlike:
    def test_a_copy_of_a_payee_is_held_and_names_the_original(self, world):
        original = world.screen(BOB, 1).transaction.hash
        decision = world.screen(TOKEN, data=transfer(COPY))
        assert (decision.action, found(decision)) == ("hold", {"look-alike": "high"})
        assert decision.findings[0].evidence == {
            "address": COPY,
            "resembles": BOB,
            "transactions": [original],
        }

    def test_after_one_mistake_the_original_still_passes_and_the_copy_warns(self, world):
        world.screen(BOB, 1), world.screen(COPY, 1)
        assert found(world.screen(BOB, 1)) == {}
        assert found(world.screen(COPY, 1)) == {"look-alike": "elevated"}

    def test_six_digits_or_someone_elses_payee_are_near_misses(self, world):
        world.screen(BOB, 1)
        assert found(world.screen(look_alike_of(BOB, 2, 4), 1)) == {}
        assert found(world.screen(COPY, 1, sender=EVIL)) == {}

    def test_nothing_that_an_outsider_does_makes_a_payee(self, world):
        forged = [transfer_log(TOKEN, ME, COPY, MILLION), transfer_log(USDC, ME, COPY, 0)]
        world.screen(TOKEN, sender=EVIL, logs=forged)
        world.screen(ME, 1, sender=COPY, logs=[])
        world.screen(
            USDC, 0, calldata("transferFrom(address,address,uint256)", ME, COPY, 5), sender=EVIL
        )
        world.screen(ME, 0, calldata("execute(address,uint256,bytes)", COPY, 5, b""), sender=EVIL)
        world.screen(TOKEN, data=b"claim", logs=forged)  # Nor does a token that the victim calls.
        assert found(world.screen(BOB, 1)) == {}

    def test_a_failed_or_empty_payment_makes_no_payee(self, world):
        world.screen(COPY, 1, failed=True), world.screen(TOKEN, data=transfer(COPY, 0))
        assert found(world.screen(BOB, 1)) == {}

    def test_every_real_poisoning_payment_is_held(self, data):
        with (data / "lists" / "poisoning_payments.csv").open() as file:
            rows = list(csv.DictReader(file))
        actions = []
        for row in rows:
            world, token, victim = World(), row["addr"], row["topics_from_addr"]
            world.screen(token, data=transfer(row["intended_addr"]), sender=victim)
            actions.append(
                world.screen(token, data=transfer(row["topics_to_addr"]), sender=victim).action
            )
        assert actions == ["hold"] * 869

    def test_chance_matches_are_rare_with_thousands_of_payees(self, world):
        chance = random.Random(1)
        payees, others = (
            [f"0x{chance.getrandbits(160):040x}" for _ in range(n)] for n in (5000, 100_000)
        )
        memory = world.screener.memory
        memory.learn(Activity([], [(ME, Payee(payee, 0, None)) for payee in payees]))
        fired = sum(
            any(look_alike(p.address, new) for p in memory.recall(payees_like(ME, new), ()))
            for new in others
        )
        assert 0 < fired <= 15  # 7 are expected.


class TestRiskyAccount:
    @pytest.mark.parametrize(
        ("verdict", "action"), [("high", "hold"), ("elevated", "warn"), ("unknown", "forward")]
    )
    def test_a_payees_verdict_decides(self, world, verdict, action):
        world.accounts[EVIL] = assessed(verdict)
        decision = world.screen(TOKEN, data=transfer(EVIL))
        assert (decision.action, decision.verdict) == (action, verdict)

    def test_a_low_payee_passes(self, world):
        assert world.screen(BOB, 1).verdict == "low"

    def test_a_sender_or_a_contract_only_warns(self, world):
        world.accounts = {EVIL: assessed("high"), POOL: assessed("high")}
        world.codes[POOL] = contract()
        assert world.screen(BOB, 1, sender=EVIL).action == world.screen(POOL, 1).action == "warn"

    def test_an_allow_list_silences_it(self, world):
        world.accounts[BOB], world.allowed = assessed("high"), [BOB]
        assert found(world.screen(BOB, 1)) == {}


class TestPonziContract:
    def test_paying_or_deploying_one_is_held(self, world):
        world.codes[POOL], world.deployments[b"code"] = (
            contract("high"),
            contract("high").assessment,
        )
        for decision in world.screen(POOL, ETHER), world.screen(None, data=b"code"):
            assert (decision.action, found(decision)) == ("hold", {"ponzi-contract": "high"})

    def test_a_withdrawal_or_an_honest_contract_passes(self, world):
        world.codes = {POOL: contract("high"), BOB: contract()}
        assert found(world.screen(POOL, data=b"withdraw")) == found(world.screen(BOB, 1)) == {}


class TestRiskyApproval:
    @pytest.mark.parametrize(
        ("code", "age", "severity"),
        [
            (WALLET, None, "high"),
            (Code(delegate=POOL), None, "high"),
            (contract("elevated", "drainer"), 3 * 86_400, "high"),
            (contract(), 3600, "elevated"),
            (contract("low", "", "pulls-from-caller"), 3600, None),
            (contract(), 86_400, None),
            (contract(), None, None),
            (None, None, None),
        ],
    )
    @pytest.mark.parametrize("amount", [5, UNLIMITED])
    def test_the_spenders_code_decides_whatever_the_amount(
        self, world, code, age, amount, severity
    ):
        world.codes[EVIL], world.created[EVIL] = code, age and START - age
        decision = world.screen(TOKEN, data=approve(EVIL, amount))
        assert found(decision).get("risky-approval") == severity

    def test_a_flagged_spender_or_delegate(self, world):
        world.accounts[EVIL] = assessed("high")
        for decision in world.screen(TOKEN, data=approve(EVIL, 5)), world.screen(ME, delegate=EVIL):
            assert found(decision) == {"risky-approval": "high"}


class TestWalletEmptied:
    @pytest.mark.parametrize(
        ("past", "payee", "balance", "fires"),
        [
            ([1, 2, 1], EVIL, 51, True),
            ([1, 2, 1], EVIL, 500, False),
            ([1, 2, 1], BOB, 51, False),
            ([40, 60, 45], EVIL, 51, False),
            ([1], EVIL, 51, False),
        ],
    )
    def test_against_its_own_past(self, world, past, payee, balance, fires):
        for amount in past:
            world.screen(BOB, amount * ETHER)
        world.balances[ME, "ETH"] = balance * ETHER
        assert found(world.screen(payee, 50 * ETHER)) == (
            {"wallet-emptied": "elevated"} if fires else {}
        )


class TestGasBurst:
    @pytest.mark.parametrize(
        ("past", "price", "gap", "fires"),
        [(1, 10, 2, True), (1, 2, 2, False), (1, 10, 30, False), (10, 10, 2, False)],
    )
    def test_it_takes_haste_and_an_unusual_price(self, world, past, price, gap, fires):
        for _ in range(3):
            world.screen(BOB, 1, price=past * GWEI)
        world.time += 1000
        series = [found(world.screen(BOB, 1, price=price * GWEI, after=gap)) for _ in range(5)]
        assert series == [{}] * 4 + [{"gas-burst": "elevated"} if fires else {}]


class TestFlashLoan:
    def screen(self, world, *inside, repaid=5 * MILLION + 9, token=USDC):
        loan, back = (
            transfer_log(token, LENDER, EVIL, 5 * MILLION),
            transfer_log(token, EVIL, LENDER, repaid),
        )
        return world.screen(EVIL, data=b"go", logs=[loan, *inside, back])

    def test_a_large_profit_alerts_and_is_not_held(self, world):
        decision = self.screen(world, transfer_log(USDC, POOL, ME, MILLION))
        assert (decision.action, found(decision)) == ("warn", {"flash-loan": "high"})

    def test_near_misses(self, world):
        gain = transfer_log(USDC, POOL, EVIL, MILLION)
        unwrap = "0x7fcf532c15f0a6db0bd6d0e038bea71d30d808c7d98cb3bf7268a95bf5081b65"
        spent_as_ether = (
            transfer_log(ETHEREUM.wrapped, POOL, EVIL, 400 * ETHER),
            {
                "address": ETHEREUM.wrapped,
                "topics": [unwrap, word(EVIL)],
                "data": word(400 * ETHER),
            },
        )
        for decision in (
            self.screen(world, transfer_log(USDC, POOL, EVIL, MILLION // 1000)),
            self.screen(world, gain, transfer_log(TOKEN, ME, POOL, 1)),
            self.screen(world, *spent_as_ether),
            self.screen(world, gain, repaid=1),
            self.screen(world, transfer_log(TOKEN, POOL, EVIL, 10**30), token=TOKEN),
        ):
            assert found(decision) == {}


class TestPoisoningTransfer:
    @pytest.mark.parametrize(
        "fields",
        [
            {"to": ME, "value": 1, "sender": COPY, "logs": []},
            {"to": POOL, "sender": EVIL, "logs": [transfer_log(USDC, COPY, ME, 1000)]},
            {"to": POOL, "sender": EVIL, "logs": [transfer_log(USDC, ME, COPY, 0)]},
            {"to": POOL, "sender": EVIL, "logs": [transfer_log(TOKEN, ME, COPY, MILLION)]},
        ],
    )
    def test_bait_alerts_about_the_copy_and_not_the_victim(self, world, fields):
        world.screen(BOB, ETHER)
        [finding] = world.screen(**fields).findings
        assert (finding.id, finding.severity) == ("poisoning-transfer", "high")
        assert (finding.evidence["address"], finding.evidence["victim"]) == (COPY, ME)

    def test_a_refund_or_a_real_sum_is_no_bait(self, world):
        world.screen(BOB, ETHER)
        assert found(world.screen(ME, 1, sender=BOB, logs=[])) == {}
        assert found(world.screen(ME, ETHER, sender=COPY, logs=[])) == {}

    @pytest.mark.parametrize(
        ("count", "expected"), [(5, {"poisoning-transfer": "elevated"}), (4, {})]
    )
    def test_zero_transfers_in_many_names_need_no_history(self, world, count, expected):
        logs = [transfer_log(USDC, address(n), COPY, 0) for n in range(count)]
        assert found(world.screen(POOL, sender=EVIL, logs=logs)) == expected


class TestNotScreened:
    def test_a_gap_is_unknown_even_for_an_allow_listed_sender(self, world):
        world.allowed = [ME]
        world.failing = {Topic.ACCOUNT}
        decision = world.screen(BOB, 1)
        assert (decision.action, found(decision)) == (
            "retry",
            {"not-screened": "unknown", "risky-account": "unknown"},
        )

    @pytest.mark.parametrize(("padding", "action"), [(900, "reject"), (1100, "hold")])
    def test_padding_does_not_hide_a_payment(self, world, padding, action):
        world.blocked = [EVIL]
        calls = [b"noop"] * padding + [transfer(EVIL)]
        assert world.screen(TOKEN, data=calldata("multicall(bytes[])", calls)).action == action
