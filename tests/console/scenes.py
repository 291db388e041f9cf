"""A service with something on every page. All of it is synthetic, and every verdict is real."""

from types import SimpleNamespace

from chainsieve.contracts.samples import sample
from chainsieve.entities.categories import Category
from chainsieve.entities.store import AddressList, Entry, ListKind, save_list, today
from tests.chain.support import ETHER, UNLIMITED, address, calldata, hash_of, look_alike_of
from tests.service.support import eventually
from tests.simulation.support import Market


def add_list(web, name, kind, addresses, category=None, note="", origin=""):
    entries = dict.fromkeys(addresses, Entry(note))
    save_list(AddressList(name, ListKind(kind), today(), origin, entries, category=category))
    web.service.refresh_lists()


def catch_up(web, chain):
    head = chain.block_number()
    eventually(lambda: web.service.progress().block == head)
    eventually(lambda: not web.store.look_up("SELECT 1 FROM accounts WHERE stale"))


def held(web, raw):
    assert web.submit(raw) == "hold"
    return web.get(f"/holds/{hash_of(raw)}") | {"raw": raw}


def pay_as(chain, sender, recipient, value):
    """Real poisoners search for a key. A local chain can act without one."""
    chain.request("anvil_impersonateAccount", sender)
    chain.request("anvil_setBalance", sender, hex(value + ETHER))
    payment = {"from": sender, "to": recipient, "value": hex(value)}
    return chain.request("eth_sendTransactionSync", payment)


def busy_day(web, chain, symbol="LINK"):
    """A theft is laundered, a wallet is poisoned and phished, and three payments are held."""
    market, exchange = Market(chain), address("exchange")
    thief, mule, carol, dan, erin = map(chain.wallet, ("thief", "mule", "carol", "dan", "erin"))
    add_list(web, "thefts", "block", [thief.address], Category.THEFT, origin="thefts.csv")
    add_list(web, "services", "names", [exchange], Category.EXCHANGE, "Example Exchange")
    add_list(web, "phishing", "block", [drainer := address("drainer")], Category.SCAM)
    catch_up(web, chain)
    token = market.token(symbol, holders=[carol.address, erin.address])
    for number in range(1, 10):
        pay_as(chain, address(f"customer {number}"), mule.address, number * ETHER // 10)
    theft = chain.send(thief, mule.address, 40 * ETHER)["transactionHash"]
    chain.send(mule, exchange, 30 * ETHER)
    chain.send(mule, dan.address, 12 * ETHER)

    landlord = address("landlord")
    copy = look_alike_of(landlord, 4, 5)
    assert web.submit(chain.sign(carol, landlord, 2 * ETHER)) == "forward"
    pay_as(chain, copy, carol.address, 1)
    market.call(token, "approve(address,uint256)", drainer, UNLIMITED, sender=carol)
    scheme = market.deploy(sample("doubler").creation)
    catch_up(web, chain)
    approval = calldata("approve(address,uint256)", address("blank"), UNLIMITED)
    holds = [
        held(web, chain.sign(carol, copy, 2 * ETHER)),
        held(web, chain.sign(erin, token, 0, approval)),
        held(web, chain.sign(chain.wallet("fay"), scheme, ETHER)),
    ]
    return SimpleNamespace(**locals())
