"""What screening reads from the store. Each function takes many keys and makes one query.

A key of which nothing is stored is missing from the result. Each raises `StoreError`.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from chainsieve.findings import Assessment, Verdict
from chainsieve.screening.facts import PAST_LENGTH, Payee, Sent
from chainsieve.service.store.database import Store, findings_from

Tail = tuple[str, str]
"""An account, and the `lookalikes.tail` of the addresses that are wanted."""


class Account(NamedTuple):
    address: str
    signs: bool = False
    """It has sent a transaction, so it is no contract."""
    transfers: int = 0
    last_block: int = 0
    complete: bool = False
    fetched: float | None = None
    """When an explorer was last asked."""
    model: str | None = None
    verdict: str | None = None
    score: float | None = None
    findings: object = None

    @property
    def assessment(self) -> Assessment | None:
        if self.verdict is None:
            return None
        verdict = Verdict(self.verdict)
        return Assessment(self.address, verdict, self.score, findings_from(self.findings))


class StoredContract(NamedTuple):
    assessment: Assessment
    created: int
    model: str


class Planted(NamedTuple):
    """An address that reached the victim only by dust, or by a zero or forged transfer."""

    victim: str
    address: str
    time: int
    hash: str | None


class Drain(NamedTuple):
    """A spender took what the victim had approved."""

    spender: str
    victim: str
    time: int
    hash: str | None


def _grouped(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, list[Any]]:
    groups: dict[Any, list[Any]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def accounts(store: Store, addresses: Iterable[str]) -> dict[str, Account]:
    sql = f"SELECT {', '.join(Account._fields)} FROM wanted CROSS JOIN accounts WHERE address = a"
    return {row[0]: Account(*row) for row in store.look_up_each(sql, zip(addresses))}


def contracts(store: Store, addresses: Iterable[str]) -> dict[str, StoredContract]:
    """Of these addresses, the contracts whose creation was watched."""
    sql = """SELECT address, verdict, score, findings, kind, time, model
        FROM wanted CROSS JOIN contracts WHERE address = a"""
    return {
        address: StoredContract(
            Assessment(address, Verdict(verdict), score, findings_from(findings), kind), *rest
        )
        for address, verdict, score, findings, kind, *rest in store.look_up_each(
            sql, zip(addresses)
        )
    }


def payees(store: Store, tails: Iterable[Tail]) -> dict[Tail, list[Payee]]:
    sql = """SELECT a, b, payee, time, hash
        FROM wanted CROSS JOIN payees WHERE payer = a AND tail = b"""
    return _grouped((row[:2], Payee(*row[2:])) for row in store.look_up_each(sql, tails))


def past(store: Store, senders: Iterable[str]) -> dict[str, list[Sent]]:
    """Each sender's latest `PAST_LENGTH` transactions, oldest first."""
    sql = f"""SELECT {", ".join(Sent._fields)} FROM wanted CROSS JOIN sent
        WHERE sender = a AND nonce >= coalesce(
            (SELECT nonce FROM sent WHERE sender = a
                ORDER BY nonce DESC LIMIT 1 OFFSET {PAST_LENGTH - 1}), -1000000000)"""
    return _grouped((row[0], Sent(*row)) for row in sorted(store.look_up_each(sql, zip(senders))))


def planted(store: Store, tails: Iterable[Tail]) -> dict[Tail, list[Planted]]:
    """The first planting of each address."""
    sql = """SELECT a, b, address, time, hash
        FROM wanted CROSS JOIN planted WHERE victim = a AND tail = b"""
    return _grouped((row[:2], Planted(row[0], *row[2:])) for row in store.look_up_each(sql, tails))


def drainers(store: Store, addresses: Iterable[str]) -> dict[str, list[Drain]]:
    """What each of these spenders took, once for each victim."""
    sql = "SELECT spender, victim, time, hash FROM wanted CROSS JOIN drainers WHERE spender = a"
    return _grouped((row[0], Drain(*row)) for row in store.look_up_each(sql, zip(addresses)))
