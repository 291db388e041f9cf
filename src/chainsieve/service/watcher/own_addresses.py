"""Alerts on what the operator's own addresses receive from, or send to, a risky party."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from chainsieve.addresses.verdict import Evidence, assess_address
from chainsieve.chain.networks import Network
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.service.facts.account_scores import AccountScores
from chainsieve.service.store import facts
from chainsieve.service.store.accounts import find_accounts
from chainsieve.service.store.alerts import NewAlert, Origin
from chainsieve.service.store.blocks import BlockRecord
from chainsieve.service.store.database import Store
from chainsieve.service.store.transfers import DUST_DOLLARS, NOISE, weights_of
from chainsieve.service.store.watched import watched_among
from chainsieve.sources.transfers import Transfer

RULE = "watched-address"

_MOST_NAMED = 5
_REMEDIES = {
    "received": "Keep these funds apart until you know where they came from.",
    "sent": "If nobody meant to send it, treat the key as stolen and revoke its approvals.",
}

Amounts = Counter[tuple[str, str]]
"""By direction and asset."""


def with_own_alerts(record: BlockRecord, store: Store, scores: AccountScores) -> BlockRecord:
    parties = {party for row in record.transfers for party in (row.sender, row.recipient) if party}
    if not (names := watched_among(store, parties)):
        return record
    lists, dealings = (
        scores.seeds.current(),
        defaultdict[tuple[str | None, str, str], Amounts](Counter),
    )
    for row in _meant(record, store.network, lists):
        sides = ("sent", row.sender, row.recipient), ("received", row.recipient, row.sender)
        for direction, own, other in sides:
            if own in names and other and other != own:
                dealings[row.hash, own, other][direction, row.asset or ""] += int(row.value)
    risky = _risky({other for *_, other in dealings}, record, store, scores, lists)
    senders = {tx.hash: tx.sender for tx in record.block.transactions}
    alerts = [
        NewAlert(
            _finding(own, names[own], risky[other], amounts, store.network),
            Origin.BLOCK,
            hash_,
            record.block.number,
            senders.get(hash_),
        )
        for (hash_, own, other), amounts in dealings.items()
        if other in risky
    ]
    return replace(record, alerts=[*record.alerts, *alerts])


def _meant(record: BlockRecord, network: Network, lists: AddressLists) -> Iterator[Transfer]:
    """Without dust, and without what any stranger's token may log about other people."""
    called = {tx.hash: tx.to for tx in record.block.transactions}
    weights = weights_of(record.transfers, network)
    for row, (sender_weight, recipient_weight) in zip(record.transfers, weights, strict=True):
        if row.failed or row.value == "0":
            continue
        if (dollars := network.dollars(int(row.value), row.asset or "")) is not None:
            is_meant = dollars >= DUST_DOLLARS
        else:
            is_meant = (
                max(sender_weight, recipient_weight) > NOISE
                or called.get(row.hash) in (row.sender, row.recipient)
                or lists.name(row.asset or "") is not None
            )
        if is_meant:
            yield row


def _risky(
    addresses: set[str],
    record: BlockRecord,
    store: Store,
    scores: AccountScores,
    lists: AddressLists,
) -> Mapping[str, Assessment]:
    histories = scores.current(find_accounts(store, addresses))
    codes = {a: stored.assessment for a, stored in facts.contracts(store, addresses).items()}
    codes |= {new.assessment.subject: new.assessment for new in record.contracts}
    judged = {
        a: assess_address(a, Evidence(histories.get(a), codes.get(a)), lists) for a in addresses
    }
    return {a: found for a, found in judged.items() if found.verdict.rank >= Verdict.ELEVATED.rank}


def _finding(own: str, name: str, other: Assessment, amounts: Amounts, network: Network) -> Finding:
    deeds = [
        f"{direction} {network.amount_in_words(amount, asset)} "
        f"{'to' if direction == 'sent' else 'from'} {other.subject}"
        for (direction, asset), amount in list(amounts.items())[:_MOST_NAMED]
    ]
    cause, who = other.findings[0], f"{name} ({own})" if name else own
    evidence = {
        "address": other.subject,
        "watched": own,
        "reasons": [finding.sentence for finding in other.findings],
        "amounts": [
            {"direction": direction, "asset": asset, "amount": str(amount)}
            for (direction, asset), amount in amounts.items()
        ],
    }
    sentence = f"{who} {' and '.join(deeds)}, which is {other.verdict} risk: {cause.sentence}"
    remedy = _REMEDIES[next(iter(amounts))[0]]
    return Finding(RULE, other.verdict, sentence, evidence, cause.source, remedy)
