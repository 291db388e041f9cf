"""A sign-in for another site, or a hash in its place."""

from tests.scams import messages
from tests.scams.pairs import pair
from tests.scams.world import request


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
