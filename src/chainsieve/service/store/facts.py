"""What screening reads from the store. Each function takes many keys and makes one query.

A key of which nothing is stored is missing from the result. Each raises `StoreError`.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from chainsieve.findings import Assessment, Verdict
from chainsieve.screening.activity import PAST_LENGTH, Drain, Payee, Planted, Sent
from chainsieve.service.store.columns import findings_from, packed, unpacked
from chainsieve.service.store.database import Store
from chainsieve.service.store.transfers import sent_by

Tail = tuple[str, str]
"""An account, and the `lookalikes.tail` of the addresses that are wanted."""


class StoredContract(NamedTuple):
    assessment: Assessment
    created: int
    model: str


def _grouped(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, list[Any]]:
    groups: dict[Any, list[Any]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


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
    return _grouped(
        ((unpacked(payer), tail), Payee(unpacked(payee), time, hash_ and unpacked(hash_)))
        for payer, tail, payee, time, hash_ in store.look_up_each(sql, _packed(tails))
    )


def past(store: Store, senders: Iterable[str]) -> dict[str, list[Sent]]:
    """Each sender's latest `PAST_LENGTH` transactions, oldest first."""
    by_nonce = {(sent.sender, sent.nonce): sent for sent in sent_by(store, senders, PAST_LENGTH)}
    found = _grouped((sender, sent) for (sender, _), sent in sorted(by_nonce.items()))
    return {sender: each[-PAST_LENGTH:] for sender, each in found.items()}


def planted(store: Store, tails: Iterable[Tail]) -> dict[Tail, list[Planted]]:
    """The first planting of each address."""
    sql = """SELECT a, b, address, time, hash
        FROM wanted CROSS JOIN planted WHERE victim = a AND tail = b"""
    return _grouped(
        ((unpacked(victim), tail), Planted(*_meeting(victim, *rest)))
        for victim, tail, *rest in store.look_up_each(sql, _packed(tails))
    )


def drainers(store: Store, addresses: Iterable[str]) -> dict[str, list[Drain]]:
    """What each of these spenders took, once for each victim."""
    sql = "SELECT spender, victim, time, hash FROM wanted CROSS JOIN drainers WHERE spender = a"
    rows = store.look_up_each(sql, zip(map(packed, addresses)))
    return _grouped((unpacked(row[0]), Drain(*_meeting(*row))) for row in rows)


def _packed(tails: Iterable[Tail]) -> list[tuple[bytes, str]]:
    return [(packed(account), tail) for account, tail in tails]


def _meeting(
    one: bytes, other: bytes, time: int, hash_: bytes | None
) -> tuple[str, str, int, str | None]:
    return unpacked(one), unpacked(other), time, unpacked(hash_) if hash_ else None
