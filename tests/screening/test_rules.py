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

    def test_a_revocation_that_takes_something_is_none(self, world):
        taken = [transfer_log(USDC, ME, EVIL, MILLION)]
        assert found(world.screen(TOKEN, 0, approve(BOB, 0), logs=taken)) == {"bait": "high"}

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
            (None, None, "unknown"),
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


class TestTellingTheCopy:
    def dust(self, world, sender):
        world.screen(ME, 1, sender=sender, logs=[])

    def test_the_planted_one_is_the_copy_even_if_it_was_paid_first(self, world):
        self.dust(world, COPY)
        world.screen(COPY, ETHER)
        decision = world.screen(BOB, ETHER)
        assert decision.action == "warn"
        assert [finding.evidence["address"] for finding in decision.findings] == [COPY]
        assert found(world.screen(ME, 1, sender=BOB, logs=[])) == {}

    @pytest.mark.parametrize(("unseen", "action"), [(7, "hold"), (0, "forward")])
    def test_a_planted_newcomer_is_held_if_it_may_copy_an_unseen_payee(self, world, unseen, action):
        world.nonces[ME] = unseen
        self.dust(world, COPY)
        assert world.screen(COPY, ETHER).action == action

    def test_an_address_with_a_past_of_its_own_is_not_accused(self, world):
        world.nonces |= {ME: 7, BOB: 300}
        self.dust(world, BOB)
        assert found(world.screen(BOB, ETHER)) == {}

    def test_where_it_is_not_clear_that_is_said(self, world):
        world.nonces[BOB] = 300
        world.screen(COPY, ETHER)
        [finding] = world.screen(BOB, ETHER).findings
        assert (finding.severity, finding.evidence["address"]) == ("elevated", ME)
        assert "not clear which" in finding.sentence

    def test_planting_the_real_payee_later_does_not_clear_the_copy(self, world):
        world.screen(BOB, ETHER)
        world.screen(POOL, sender=EVIL, logs=[transfer_log(USDC, ME, BOB, 0)])
        assert found(world.screen(COPY, ETHER)) == {"look-alike": "high"}

    @pytest.mark.parametrize(("paid", "expected"), [(True, {"look-alike": "high"}), (False, {})])
    def test_a_smart_account_has_payees_once_it_really_paid(self, world, paid, expected):
        def through_account(payee):
            return calldata("execute(address,uint256,bytes)", USDC, 0, transfer(payee))

        logs = [transfer_log(USDC, POOL, BOB, 7)] if paid else []
        world.screen(POOL, 0, through_account(BOB), logs=logs)
        assert found(world.screen(POOL, 0, through_account(COPY), sender=EVIL)) == expected


class TestEveryParty:
    def test_a_payee_delegated_to_a_listed_address_is_rejected_even_if_allowed(self, world):
        world.blocked, world.allowed, world.codes[BOB] = [EVIL], [BOB], Code(delegate=EVIL)
        assert world.screen(BOB, 1).action == "reject"

    @pytest.mark.parametrize("padding", [b"", b"\0" * 12, b"odd"])
    def test_a_listed_address_in_unexplained_calldata_is_held(self, world, padding):
        world.blocked = [EVIL]
        decision = world.screen(POOL, 0, b"call" + padding + bytes.fromhex(EVIL[2:]))
        assert (decision.action, found(decision)) == ("hold", {"listed-address": "high"})

    def test_a_delegatecall_is_never_a_revocation(self, world):
        signature = (
            "execTransaction(address,uint256,bytes,uint8,uint256,uint256,uint256,address,address,"
            "bytes)"
        )
        data = calldata(signature, EVIL, 0, approve(BOB, 0), 1, 0, 0, 0, *[ZERO_ADDRESS] * 2, b"")
        assert found(world.screen(POOL, 0, data)) == {"account-takeover": "high"}
        world.blocked = [EVIL]
        assert world.screen(POOL, 0, data).action == "reject"

    def test_little_is_known_does_not_trail_a_rejection(self, world):
        world.blocked, world.accounts[EVIL] = [EVIL], None
        assert found(world.screen(EVIL, 1)) == {"listed-address": "high"}


class TestMaliciousContract:
    @pytest.mark.parametrize(("kind", "action"), [("bait", "hold"), ("token-trap", "forward")])
    def test_paying_it(self, world, kind, action):
        world.codes[POOL] = contract("high", kind)
        assert world.screen(POOL, ETHER).action == action

    @pytest.mark.parametrize(("verdict", "action"), [("high", "hold"), ("low", "forward")])
    def test_a_payees_delegate(self, world, verdict, action):
        world.codes[BOB] = Code(None, POOL, contract(verdict, "sweeper").assessment)
        assert world.screen(BOB, ETHER).action == action


@pytest.mark.parametrize(
    ("function", "value", "fires"),
    [("SecurityUpdate()", 1, True), ("claim()", 0, False), ("deposit()", 1, False)],
)
def test_with_no_node_coin_for_a_promise_warns(world, function, value, fires):
    expected = {"bait": "elevated"} if fires else {}
    assert found(world.screen(POOL, value, calldata(function))) == expected


@pytest.mark.parametrize(
    ("payee", "action"), [(TOKEN, "hold"), (ZERO_ADDRESS, "hold"), (USDC, "forward")]
)
def test_tokens_sent_where_nobody_can_get_them(world, payee, action):
    assert world.screen(TOKEN, data=transfer(payee)).action == action


def test_a_deposit_address_may_approve_its_exchanges_busy_wallet(world):
    world.codes[POOL], world.nonces[POOL] = WALLET, 50_000
    assert world.screen(USDC, data=approve(POOL)).action == "warn"
    world.nonces[ME] = 40
    assert world.screen(USDC, data=approve(POOL)).action == "hold"


def test_wrapping_everything_does_not_empty_a_wallet(world):
    for _ in range(3):
        world.screen(BOB, ETHER)
    world.balances[ME, "ETH"], world.codes[POOL] = 51 * ETHER, contract()
    assert found(world.screen(POOL, 50 * ETHER)) == {}
    assert found(world.screen(LENDER, 50 * ETHER, calldata("deposit()"))) == {}


class TestDrain:
    def take(self, world, *shares, token=USDC, more=()):
        world.codes |= {BOB: WALLET, POOL: contract()}
        takers = EVIL, LENDER
        logs = [transfer_log(token, BOB, *pair) for pair in zip(takers, shares, strict=False)]
        return world.screen(POOL, 0, b"take", sender=EVIL, logs=[*logs, *more])

    def test_the_victim_is_named_and_the_next_approval_is_held(self, world):
        [finding] = self.take(world, 4 * MILLION, MILLION).findings
        assert (finding.id, finding.severity) == ("drain", "high")
        assert (finding.evidence["victim"], finding.evidence["address"]) == (BOB, POOL)
        assert f"has drained {BOB}" in world.screen(USDC, data=approve(POOL, 1)).reasons

    def test_an_exchanges_sweep_or_a_trade_is_no_drain(self, world):
        back = transfer_log(TOKEN, LENDER, BOB, 1)
        assert "drain" not in found(self.take(world, 4 * MILLION, MILLION, more=[back]))
        assert found(self.take(world, MILLION)) == {"drain": "elevated"}
        world.nonces[EVIL] = 50_000
        assert found(self.take(world, MILLION)) == {}

    def test_a_stranger_cannot_put_an_honest_spender_on_record(self, world):
        logged = {"address": POOL, "topics": [word(1)], "data": "0x"}
        self.take(world, 4 * MILLION, MILLION, token=TOKEN, more=[logged])
        assert world.screen(USDC, data=approve(POOL)).action == "forward"
        self.take(world, 4 * MILLION, MILLION)
        world.codes[POOL] = contract("low", "", "pulls-from-caller")
        assert world.screen(USDC, data=approve(POOL)).action == "forward"
