import re
from pathlib import Path

import pytest

from chainsieve.chain.networks import ETHEREUM
from chainsieve.errors import InputError
from chainsieve.screening.facts import Topic
from chainsieve.screening.policy import Policy
from chainsieve.screening.rules import RULES
from tests.chain.support import address, calldata
from tests.screening.support import assessed, found

EVIL, TOKEN = address("evil"), address("token")
MANUAL = Path(__file__).parents[2] / "docs" / "rules.md"


@pytest.fixture
def load(tmp_path):
    def write_and_load(text):
        (tmp_path / "policy.toml").write_text(text)
        return Policy.load(tmp_path / "policy.toml")

    return write_and_load


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("", "hold"),
        ("\ufeff[actions]\r\nhigh = 'reject'\r\n", "reject"),
        ("actions.high = 'reject'\nrules.risky-account.high = 'warn'", "warn"),
        ("rules.risky-account.enabled = false", "forward"),
        ("watch_only = true", "warn"),
    ],
)
def test_the_policy_maps_a_high_finding(world, load, text, action):
    world.policy, world.accounts[EVIL] = load(text), assessed("high")
    assert world.screen(EVIL, 1).action == action


def test_the_sternest_action_wins_whatever_the_severity(world, load):
    world.policy, world.accounts[EVIL] = (
        load("rules.not-screened.unknown = 'reject'"),
        assessed("high"),
    )
    world.failing = {Topic.PAYEES}
    assert world.screen(EVIL, 1).action == "reject"


def test_stopping_every_unknown_stops_a_failed_look_up(world, load):
    world.policy = load("actions.unknown = 'hold'")
    world.failing = {Topic.PAYEES}
    assert world.screen(EVIL, 1).action == "hold"


def test_watch_only_records_what_it_would_have_done(world, load):
    world.policy, world.blocked = load("watch_only = true"), [EVIL]
    decision = world.screen(EVIL, 1)
    assert (decision.action, decision.advised) == ("warn", "reject")


def test_settings_reach_the_rules(world, load):
    world.policy = load("rules.risky-account.sender_can_be_high = true")
    world.accounts[EVIL] = assessed("high")
    assert found(world.screen(TOKEN, 1, sender=EVIL)) == {"risky-account": "high"}


def test_a_listed_senders_revocation_can_be_screened_too(world, load):
    world.policy, world.blocked = load("always_forward_revocations = false"), [EVIL]
    revocation = calldata("approve(address,uint256)", EVIL, 0)
    assert world.screen(TOKEN, data=revocation, sender=EVIL).action == "reject"
    assert world.screen(TOKEN, data=revocation).action == "forward"


def test_prices_can_be_changed_and_added(load):
    policy = load(f"[prices]\nETH.dollars = 9\n{TOKEN} = {{ dollars = 2, decimals = 6 }}")
    tokens = policy.priced(ETHEREUM).tokens
    assert (tokens["ETH"][1:], tokens[TOKEN][1:]) == ((18, 9), (6, 2))


def test_the_id_follows_the_content_and_not_the_spelling(load):
    assert load("# nothing").id == load("hold_minutes = 60").id == Policy().id
    assert load("hold_minutes = 5").id != Policy().id


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("watchonly = true", "unknown field `watchonly`"),
        ("actions.high = 'block'", "'block'"),
        ("rules.lookalike.high = 'warn'", "no rule is named 'lookalike'"),
        ("rules.look-alike.hihg = 'warn'", "has no key 'hihg'"),
        ("rules.look-alike.high = 'drop'", "must be one of forward, warn, retry, hold, reject"),
        ("rules.look-alike.enabled = 'false'", "must be true or false"),
        ("rules.gas-burst.count = nan", "must be a number"),
        ("extra_methods = ['eth_sendTransaction']", "may submit or sign"),
        (f"prices.{TOKEN}.dollars = 1", "needs its decimals"),
        ("version = 2", "version"),
        ("hold_minutes =", "policy.toml: Invalid value"),
    ],
)
def test_a_mistake_is_named_and_never_ignored(load, text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


def test_the_manual_lists_every_rule_as_it_describes_itself(load):
    manual = MANUAL.read_text()
    for rule in RULES.values():
        assert f"| `{rule.id}` | {rule.fires} | {rule.near_miss} |" in manual
        assert all(f"`{name}`" in manual for name in rule.settings)
    examples = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert examples
    assert all(load(example).id for example in examples)
