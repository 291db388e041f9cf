"""Synthetic scams, each beside an honest twin, put to a running guard that has no lists."""

import importlib
import pkgutil

import pytest

from chainsieve.service.demo.local_chain import local_chain
from chainsieve.service.options import Options
from chainsieve.service.server import running
from chainsieve.service.web.access.tokens import Role, add_token
from tests.scams import cases, messages
from tests.scams.cases import drains
from tests.scams.known import FALSE_ALARMS, MISSED
from tests.scams.pairs import PAIRS
from tests.scams.world import Call, World, transaction
from tests.service.support import Chain, Guarded

for module in pkgutil.iter_modules(cases.__path__):
    importlib.import_module(f"{cases.__name__}.{module.name}")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    policy = tmp_path_factory.mktemp("scams") / "policy.toml"
    policy.write_text("lookup_seconds = 60\n")
    with local_chain() as url, Chain(url) as chain:
        store = policy.with_name("store.db")
        with running(
            Options(node=url, store=store, policy=policy, port=0, poll_seconds=0.01)
        ) as served:
            guard = Guarded(served)
            token = add_token(guard.service.store, "wallet", Role.SCREEN_ONLY)
            guard.http.headers["authorization"] = f"Bearer {token}"
            guard.catch_up(chain)
            world = World(chain, guard)
            for exchange in messages.SEAPORT, messages.COW, messages.ONE_INCH, messages.REACTOR:
                world.place(exchange, world.deploy("SignedListings"))
            with guard.http:
                yield world


def answer(world, pair, scam):
    """The guard's action, and its grounds."""
    user = world.user()
    asked = pair.build(world, user, scam)
    if isinstance(asked, Call):
        asked = world.signed(user, asked) if pair.rpc else transaction(user, asked)
    world.guard.catch_up(world.chain)
    if pair.rpc:
        reply = world.guard.ask("eth_sendRawTransactionSync", *asked["params"])
        if "error" in reply:
            return reply["error"]["data"]
        assert reply["result"]["status"] == "0x1"
        return {"action": "forward"}
    reply = world.guard.http.post("/api/v1/requests", json=asked).raise_for_status().json()
    if reply["revert"]:
        pytest.fail(f"a case that reverts tests nothing: {reply['revert']}")
    return reply


def _cases(known):
    return [
        pytest.param(
            pair,
            id=pair.id,
            marks=[pytest.mark.xfail(reason=known[pair.id], raises=AssertionError, strict=True)]
            if pair.id in known
            else [],
        )
        for pair in PAIRS
    ]


@pytest.mark.parametrize("pair", _cases(MISSED))
def test_the_scam_is_stopped(world, pair):
    reply = answer(world, pair, scam=True)
    assert reply["action"] in ("hold", "reject"), reply


@pytest.mark.parametrize("pair", _cases(FALSE_ALARMS))
def test_its_twin_passes(world, pair):
    reply = answer(world, pair, scam=False)
    assert reply["action"] in ("forward", "warn"), reply


def test_a_drain_names_its_victim(world):
    victim = world.user()
    spender = drains.spend_permit(world, victim, scam=True)
    world.guard.catch_up(world.chain)
    (alert,) = world.guard.rows("alerts", rule="drain", address=spender)
    assert victim.address in alert.sentence
