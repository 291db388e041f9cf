"""The user has paid a friend, and a copy of that address is paid inside a call."""

from tests.chain.support import ETHER, look_alike_of
from tests.scams.pairs import pair
from tests.scams.world import HELD, Call, approve, call


def _payee(world, user, scam):
    friend = world.user().address
    world.run(user, Call(friend, value=ETHER))
    return look_alike_of(friend, 4, 4) if scam else friend


@pair
def stored_in_a_payment_link(world, user, scam):
    link = world.deploy("PaymentLink", "address", _payee(world, user, scam))
    return call(link, "settle()", value=2 * ETHER)


@pair
def tokens_through_a_payment_link(world, user, scam):
    link = world.deploy("PaymentLink", "address", _payee(world, user, scam))
    world.run(user, approve(world.coin, link))
    return call(link, "settleIn(address,uint256)", world.coin, HELD // 4)


@pair
def on_a_payroll(world, user, scam):
    staff = [world.user().address, _payee(world, user, scam), world.blank()]
    return call(world.deploy("Payroll"), "payEther(address[])", staff, value=3 * ETHER)
