"""Facts are gathered once, under one deadline, and what is missing is never taken for clean."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from chainsieve.screening.facts import Topic
from chainsieve.screening.gathering import Gatherer
from chainsieve.screening.memory import Memory
from chainsieve.screening.policy import Policy
from chainsieve.screening.screener import Screener
from tests.chain.support import ETHER, USDC, address, calldata
from tests.screening.support import ME

BOB, EVIL, TOKEN = map(address, ["bob", "evil", "token"])


def revoke(spender):
    return calldata("approve(address,uint256)", spender, 0)


def test_no_question_is_asked_twice(world):
    world.screen(
        TOKEN, 0, calldata("disperseToken(address,address[],uint256[])", USDC, [BOB] * 3, [5] * 3)
    )
    assert len(world.asked) == len(set(world.asked)) > 3


@pytest.mark.parametrize("topic", [Topic.CODE, Topic.ACCOUNT, Topic.PAYEES, Topic.PLANTED])
def test_a_fact_that_could_have_stopped_it_makes_a_retry(world, topic):
    world.failing = {topic}
    decision = world.screen(BOB, ETHER)
    assert (decision.action, decision.verdict) == ("retry", "unknown")
    assert "it is down" in decision.reasons
    world.policy = Policy(rules={"not-screened": {"unknown": "warn"}})
    assert world.screen(BOB, ETHER).action == "warn"


@pytest.mark.parametrize(("elevated", "action"), [("warn", "forward"), ("hold", "retry")])
def test_the_policy_says_which_facts_could_have_stopped_it(world, elevated, action):
    world.policy = Policy(rules={"wallet-emptied": {"elevated": elevated}})
    for _ in range(3):
        world.screen(BOB, ETHER)
    world.failing = {Topic.BALANCE}
    decision = world.screen(EVIL, 50 * ETHER)
    assert decision.action == action
    assert f"the balance of {ME} (it is down)" in (*decision.absent, *decision.unchecked)


def test_with_everything_down_revocations_pass_and_a_listed_payee_is_rejected(world):
    world.failing, world.blocked = set(Topic), [EVIL]
    for to, data in (TOKEN, revoke(BOB)), (USDC, revoke(EVIL)), (ME, b""):
        assert world.screen(to, 0, data).action == "forward"
    assert world.screen(EVIL, 1).action == "reject"
    # This may hand NFT number 0 to a listed address.
    assert world.screen(TOKEN, 0, revoke(EVIL)).action == "retry"


def test_slow_sources_wait_side_by_side_and_are_cut_off(world):
    together, never = threading.Barrier(2), threading.Event()

    class Slow:
        absent = ()

        def __init__(self, topic):
            self.topics = (topic,)

        def needs_thread(self, questions):
            return True

        def answer(self, questions, deadline):
            if self.topics == (Topic.CODE,):
                never.wait()
            else:
                together.wait(30)
            return {}

    with ThreadPoolExecutor(3) as threads:
        sources = [Slow(topic) for topic in (Topic.CODE, Topic.ACCOUNT, Topic.PAYEES)]
        world.screener = Screener(Gatherer(sources, threads), Memory())
        world.policy = Policy(lookup_seconds=1)
        decision = world.screen(BOB, 1)
        never.set()
    assert decision.unchecked == (f"the code of {BOB} (no answer came in time)",)
