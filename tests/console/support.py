"""Clients of a running service, and synthetic rows to put in its store."""

import random
import time
import uuid
from contextlib import ExitStack

import httpx

from chainsieve.findings import Finding, Verdict
from chainsieve.service.store import accounts, tables, transfers
from chainsieve.service.store.alerts import NewAlert, Origin, raise_alerts
from chainsieve.service.web.access.tokens import Role, add_token
from chainsieve.sources.transfers import Transfer
from tests.explorer.fake import address

ETHER = 10**18
PAGES = [
    *("/", "/holds", "/alerts", "/contracts", "/check", "/trace", "/overview"),
    *("/lists", "/watched", "/labels", "/models", "/settings"),
]
MARKUP = '=1+1"><img src=x>'
"""Text that would do something in a page or a spreadsheet."""


def hash_(number):
    return f"0x{number:064x}"


class Web(ExitStack):
    """`.admin`, `.reviewer`, `.reader` and `.nobody` are HTTP clients with those roles."""

    def __init__(self, running):
        super().__init__()
        self.url, self.service = running
        self.store = self.service.store
        self.nobody = self.client()
        self.tokens = {
            role: add_token(self.store, f"{role}-{uuid.uuid4().hex[:6]}", role) for role in Role
        }
        roles = Role.READ_ONLY, Role.REVIEWER, Role.ADMIN
        self.reader, self.reviewer, self.admin = (self.client(self.tokens[role]) for role in roles)

    def client(self, token=None):
        headers = {"authorization": f"Bearer {token}"} if token else {}
        # Nothing here speaks TLS, and loading certificates would take most of a test's time.
        client = httpx.Client(base_url=self.url, headers=headers, timeout=60, verify=False)
        return self.enter_context(client)

    def get(self, path, **query):
        return self.reader.get(f"/api/v1{path}", params=query).raise_for_status().json()

    def submit(self, raw):
        """What the guard did with a signed transaction."""
        call = {"jsonrpc": "2.0", "id": 1, "method": "eth_sendRawTransactionSync", "params": [raw]}
        reply = self.nobody.post("/", json=call).json()
        return reply["error"]["data"]["action"] if "error" in reply else "forward"


def alert(store, number, rule="look-alike", severity="high", sentence="a made-up finding", block=5):
    finding = Finding(rule, Verdict(severity), sentence, {"address": address(number % 7)}, rule)
    with store.writing() as connection:
        raise_alerts(store, connection, [NewAlert(finding, Origin.BLOCK, hash_(number), block)])


def life(owner, chance, *, payers, gap, keeps):
    """Strangers' payments, `gap` seconds apart, each passed on but for what it `keeps`."""
    moment, rows = 1_700_000_000 + chance.randrange(10**6), []
    for _ in range(chance.randrange(*payers)):
        value = chance.randrange(10**16, 10**19)
        for sender, recipient, amount in (
            (address(chance.getrandbits(160)), owner, value),
            (owner, address(99), int(value * (1 - keeps))),
        ):
            moment += int(gap * chance.uniform(0.2, 1.8))
            name, block = hash_(chance.getrandbits(256)), moment // 12
            rows.append(
                Transfer(name, moment, "normal", sender, recipient, str(amount), block=block)
            )
    return rows


def store_accounts(store, count, seed, label=None, **habits):
    """Accounts with whole, watched histories. Returns their addresses."""
    chance = random.Random(seed)
    owners = [address(chance.getrandbits(160)) for _ in range(count)]
    lives = {owner: life(owner, chance, **habits) for owner in owners}
    now = time.time()
    rows = sorted((row for each in lives.values() for row in each), key=lambda row: row.time)
    with store.writing() as connection:
        weighed = list(zip(rows, transfers.weights_of(rows, store.network), strict=True))
        counts = transfers.counts_of((row.sender, row.recipient, *both) for row, both in weighed)
        ids = {a: id_ for a, (id_, _) in accounts.touch(store, connection, counts, (), 1).items()}
        transfers.add_transfers(store, connection, chance.getrandbits(30), weighed, ids, [])
        connection.execute(tables.accounts.update().values(stale=False))
        scored = tables.accounts.update().where(tables.accounts.c.address.in_(owners))
        connection.execute(scored.values(complete=True, score=0.0, scored=now))
        if label is not None:
            labels = [
                {"address": a, "label": label, "reviewer": "test", "time": now} for a in owners
            ]
            connection.execute(tables.labels.insert(), labels)
    return owners


def hold_a_payment(web, chain, name="payer"):
    """A wallet pays someone, and then a look-alike. Returns the wallet, the copy and the hold."""
    wallet, payee = chain.wallet(name), chain.wallet(f"{name}'s payee").address
    copy = payee[:8] + "0" * 28 + payee[-6:]
    assert web.submit(chain.sign(wallet, payee, ETHER)) == "forward"
    raw = chain.sign(wallet, copy, ETHER)
    assert web.submit(raw) == "hold"
    return wallet, copy, web.get("/holds", sender=wallet.address)["items"][0] | {"raw": raw}
