"""Address poisoning of a wallet that paid the real payee before the guard was started."""

import pytest

from tests.chain.support import ETHER, USDC, address, calldata, look_alike_of
from tests.service.support import call
from tests.simulation.support import Market

REAL = address("real")
COPY = look_alike_of(REAL, 4, 4)


class Scene:
    def __init__(self, chain, relay, start):
        self.chain, self._relay, self._start = chain, relay, start
        self.victim, market = chain.wallet("victim"), Market(chain)
        self.unpriced = market.token(holders=[self.victim.address])
        chain.request("anvil_setCode", USDC, chain.request("eth_getCode", self.unpriced, "latest"))
        market.call(USDC, "mint(address,uint256)", self.victim.address, 10**12)

    def payment(self, payee, asset):
        if asset == "ether":
            return self.chain.sign(self.victim, payee, ETHER)
        token = USDC if asset == "usdc" else self.unpriced
        data = calldata("transfer(address,uint256)", payee, 10**9)
        return self.chain.sign(self.victim, token, 0, data)

    def start(self, asset, has_index, **options):
        self.chain.request("eth_sendRawTransactionSync", self.payment(REAL, asset))
        self.chain.request("anvil_setBlockTimestampInterval", 0)  # Time must not give the order.
        self.chain.request("anvil_mine", "0x1")
        self._relay.refused = set() if has_index else {"ots_getTransactionBySenderAndNonce"}
        return self._start(node=self._relay.origin, **options)

    def plant(self):
        data = calldata("transferFrom(address,address,uint256)", self.victim.address, COPY, 0)
        assert self.chain.send(self.chain.wallet("poisoner"), USDC, 0, data)["status"] == "0x1"


@pytest.fixture
def scene(chain, relay, start):
    return Scene(chain, relay, start)


@pytest.mark.parametrize(
    ("asset", "has_index", "is_planted"),
    [
        ("ether", True, False),
        ("unpriced", True, False),
        ("usdc", False, False),
        ("ether", False, True),
    ],
)
def test_the_copy_is_held_and_the_real_payee_is_paid(scene, asset, has_index, is_planted):
    guard = scene.start(asset, has_index)
    if is_planted:
        scene.plant()
        guard.catch_up(scene.chain)
    assert guard.submit(scene.payment(COPY, asset)) == "hold"
    assert guard.submit(scene.payment(REAL, asset)) == "forward"
    guard.catch_up(scene.chain)
    assert {alert.address for alert in guard.rows("alerts")} == {COPY}


@pytest.mark.parametrize("asset", ["ether", "unpriced"])
def test_where_nothing_tells_them_apart_nobody_is_accused(scene, asset, location):
    guard = scene.start(asset, has_index=False, store=location)
    lost = guard.post(call("eth_sendRawTransactionSync", scene.payment(COPY, asset)))
    assert "earlier payments" in lost.headers["x-chainsieve-absent"]
    for _ in range(2):
        guard.catch_up(scene.chain)
        paid = guard.post(call("eth_sendRawTransactionSync", scene.payment(REAL, asset)))
        assert paid.headers["x-chainsieve-warnings"] == "look-alike"
    guard.catch_up(scene.chain)
    for alert in (alerts := guard.rows("alerts")):
        assert "not clear which" in alert.sentence
    assert {alert.address for alert in alerts} == {scene.victim.address}


def test_a_copy_that_was_paid_by_another_road_does_not_become_the_original(scene):
    guard = scene.start("ether", has_index=True)
    scene.chain.request("eth_sendRawTransactionSync", scene.payment(COPY, "ether"))
    guard.catch_up(scene.chain)
    assert guard.submit(scene.payment(REAL, "ether")) == "forward"
    guard.catch_up(scene.chain)
    assert [alert.sentence for alert in guard.rows("alerts", address=REAL)] == []
