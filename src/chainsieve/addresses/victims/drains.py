"""Drains: tokens that left a wallet in someone else's transaction, as a phished approval allows."""

from collections.abc import Iterator, Sequence

import polars as pl

from chainsieve.addresses.victims.dealings import (
    Dealing,
    amounts_in_words,
    cited,
    day_of,
    dealings,
    involving,
)
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Finding, Verdict
from chainsieve.sources.transfers import History, Kind

DRAINED = "drained"

_LEAST_DOLLARS = 100
_LEAST_SHARE = 0.5
"""Of what the wallet is known to have held of the token."""
_DAY = 86_400
_MOST_REPORTED = 3
_REMEDY = (
    "If you did not mean this, revoke the token's approvals (`chainsieve check --approvals`), "
    "and report the theft with this transaction."
)


def drain_findings(
    history: History, accounts: Sequence[str] | None, lists: AddressLists
) -> Iterator[tuple[str, Finding]]:
    wallets = _pulled_from(history, accounts)
    if wallets.is_empty():
        return
    rows = dealings(involving(history.transfers, wallets), history)
    taken = _taken(rows.filter(pl.col("wallet").is_in(wallets.implode())), history)
    for (wallet,), theirs in taken.group_by("wallet", maintain_order=True):
        drains: list[Sequence[Dealing]] = [
            pulls.to_dicts()
            for _, pulls in theirs.group_by("hash", maintain_order=True)
            if _is_drain(pulls, lists)
        ]
        if drains:
            yield str(wallet), _finding(drains, history, lists)


def _whole_histories(history: History) -> list[str]:
    """The accounts of which a transaction that is not in the history is not their own."""
    if Kind.NORMAL not in history.supplied:
        return []
    lacking = history.lacking.get(Kind.NORMAL, ())
    return [each for each in history.owners if each not in lacking and each not in history.partial]


def _pulled_from(history: History, accounts: Sequence[str] | None) -> pl.Series:
    """The wallets that some token left without their signature. Contracts never sign."""
    transfers = history.transfers.lazy()
    if accounts is not None:
        transfers = transfers.filter(pl.col("from").is_in(list(accounts)))
    signed = transfers.filter(kind=Kind.NORMAL.value).select("hash", "from")
    pulled = transfers.filter(pl.col("value") != "0", kind=Kind.TOKEN.value).select("hash", "from")
    unsigned = pulled.drop_nulls().join(signed, on=("hash", "from"), how="anti")
    return unsigned.select("from").unique().join(signed, on="from", how="semi").collect()["from"]


def _taken(rows: pl.DataFrame, history: History) -> pl.DataFrame:
    """Tokens that went to a stranger, unsigned and for nothing, with their `share` of the stock."""
    out, quantity, time = pl.col("out"), pl.col("quantity"), pl.col("time")
    own = pl.col("signer").eq_missing(pl.col("wallet"))
    # A token export may reach further back than the export of transactions.
    in_range = time >= time.filter(pl.col("kind") == Kind.NORMAL.value).min().over("wallet")
    unstated = pl.col("signer").is_null() & pl.col("wallet").is_in(_whole_histories(history))
    unsigned = (pl.col("signer") != pl.col("wallet")).fill_null(False) | (unstated & in_range)
    # A forged token logs what it likes. One that the wallet itself has used is real to it.
    is_real = pl.col("dollars").is_not_null() | (own & (quantity > 0)).any().over("wallet", "asset")
    balance = pl.when(out).then(-quantity).otherwise(quantity).cum_sum().over("wallet", "asset")
    spent = quantity.filter(out).sum().over("wallet", "asset", "hash")
    left = pl.col("balance").last().over("wallet", "asset", "hash").clip(0)
    repaid = (~out & (quantity > 0)).any().over("wallet", "hash")
    # Whoever keeps collecting, such as a subscription or an exchange, was asked to.
    regular = (time.max() - time.min()).over("wallet", "party") > _DAY
    return (
        rows.with_columns(balance=balance)
        .with_columns(share=spent / (spent + left), regular=regular)
        .filter(out, unsigned, is_real, ~repaid, quantity > 0, kind=Kind.TOKEN.value)
        .filter(pl.col("hash").is_not_null(), pl.col("party") != ZERO_ADDRESS)
    )


def _is_drain(pulls: pl.DataFrame, lists: AddressLists) -> bool:
    parties = set(pulls["party"])
    if any(map(lists.is_blocked, {*parties, *pulls["signer"].drop_nulls()})):
        return True
    if any(map(lists.is_trusted, parties)):
        return False
    # Without internal transfers, a sale for ether shows nothing in return: so a price is needed.
    emptied = pulls.filter(~pl.col("regular"), pl.col("share") >= _LEAST_SHARE)
    return emptied["dollars"].sum() >= _LEAST_DOLLARS


def _finding(drains: list[Sequence[Dealing]], history: History, lists: AddressLists) -> Finding:
    pulls = [pull for drain in drains for pull in drain]
    takers = list(dict.fromkeys(pull["party"] for pull in pulls))
    listed = any(
        lists.is_blocked(pull[side] or "") for pull in pulls for side in ("party", "signer")
    )
    occasions = "a transaction" if len(drains) == 1 else f"{len(drains)} transactions"
    sentence = (
        f"{'a' if listed else 'may be a'} victim of a drain: {amounts_in_words(pulls, history.network)} "
        f"went to {', '.join(takers[:_MOST_REPORTED])} for nothing, in {occasions} that it did not "
        f"sign ({day_of(pulls[0])})"
    )
    evidence = {
        "recipients": takers[:_MOST_REPORTED],
        "tokens": list(dict.fromkeys(pull["asset"] for pull in pulls))[:_MOST_REPORTED],
        "dollars": round(sum(pull["dollars"] or 0 for pull in pulls), 2),
        "transactions": cited(pulls),
    }
    return Finding(DRAINED, Verdict.LOW, sentence, evidence, "", _REMEDY)
