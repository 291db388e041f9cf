"""A sign-in for another site, or a hash in its place."""

from eth_utils import keccak

from tests.scams import messages
from tests.scams.pairs import pair
from tests.scams.world import ZERO, request


@pair
def another_site(world, user, scam):
    origin = "https://market-rewards.example" if scam else "https://market.example"
    return messages.sign_in(user, "market.example", origin)


@pair
def site_as_a_subdomain(world, user, scam):
    origin = "https://app.market.example.login.test" if scam else "https://app.market.example:443"
    return messages.sign_in(user, "app.market.example", origin)


@pair
def bare_hash(world, user, scam):
    if scam:
        return request("eth_sign", user.address, "0x" + "c7" * 32)
    return request("personal_sign", "0x" + b"I accept the terms. Code 4821".hex(), user.address)


@pair
def site_as_a_user_name(world, user, scam):
    domain = "market.example@login.test" if scam else "Login.Test"
    origin = "https://market.example.test" if scam else "https://login.test"
    return messages.sign_in(user, domain, origin)


@pair
def homograph(world, user, scam):
    origin = "https://xn--mrket-4ve.example" if scam else "https://market.example/"
    return messages.sign_in(user, "market.example", origin)


@pair
def neighbour_on_a_shared_host(world, user, scam):
    if scam:
        return messages.sign_in(user, "market.pages.example", "https://gift.pages.example")
    return messages.sign_in(user, "localhost:3000", "http://localhost:3000")


@pair
def hash_or_vote(world, user, scam):
    if scam:
        return request("personal_sign", "0x" + keccak(text="an order").hex(), user.address)
    encoding = "Vote(address from,string space,uint64 timestamp,bytes32 proposal,uint32 choice)"
    values = user.address, "club.eth", 1_790_000_000, "0x" + keccak(text="a motion").hex(), 1
    return messages.typed(user, ZERO, encoding, values, name="snapshot", version="0.1.4")
