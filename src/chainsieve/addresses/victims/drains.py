"""Drains: tokens that left a wallet in someone else's transaction, as a phished approval allows."""

from collections.abc import Iterator, Sequence

import polars as pl

from chainsieve.addresses.dealings import (
    Dealing,
    amounts_in_words,
    cited,
    day_of,
    dealings,
    involving,
    signers,
    with_worth,
)
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.networks import Network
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
    wallets = _pulled_from(history, accounts, lists)
    if wallets.is_empty():
        return
    rows = dealings(involving(history.transfers, wallets), history)
    taken = _taken(rows.filter(pl.col("wallet").is_in(wallets.implode())), history)
    for (wallet,), pulls in taken.group_by("wallet", maintain_order=True):
        by_listed = pulls.filter(
            pl.col("party").is_in(_blocked(pulls["party"], lists)).any().over("hash")
        )
        if by_listed.height:
            yield str(wallet), _finding(by_listed.to_dicts(), history.network, certain=True)
        elif (emptying := _emptying(pulls, history.network, lists)).height:
            yield str(wallet), _finding(emptying.to_dicts(), history.network, certain=False)


def _whole_histories(history: History) -> list[str]:
    """The accounts of which a transaction that is not in the history is not their own."""
    if Kind.NORMAL not in history.supplied:
        return []
    lacking = history.lacking.get(Kind.NORMAL, ())
    return [each for each in history.owners if each not in lacking and each not in history.partial]


def _pulled_from(
    history: History, accounts: Sequence[str] | None, lists: AddressLists
) -> pl.Series:
    """The wallets that may have been drained. It spares the rest any further work."""
    transfers = history.transfers.lazy().select(
        "hash", "kind", "from", "to", "asset", "value", "decimals"
    )
    if accounts is not None:
        transfers = transfers.filter(pl.col("from").is_in(list(accounts)))
    tokens = transfers.filter(pl.col("from") != ZERO_ADDRESS, kind=Kind.TOKEN.value).collect()
    if tokens.is_empty():
        return tokens["from"]
    worthwhile = with_worth(tokens, history.network)["dollars"] >= _LEAST_DOLLARS
    to_listed = tokens["to"].is_in(lists.listed_among(tokens["to"]))
    pulled = tokens.filter(worthwhile | to_listed).select("hash", "from")
    senders = pl.col("from").is_in(pulled["from"].implode())
    signed = transfers.filter(senders, kind=Kind.NORMAL.value).select("hash", "from").collect()
    unsigned = pulled.join(signed, on=("hash", "from"), how="anti")
    if unsigned.is_empty():
        return unsigned["from"]
    # A contract signs nothing, so all that it pays is unsigned.
    unsigned = unsigned.filter(pl.col("from").is_in(signed["from"].implode()))
    known = pl.col("hash").is_in(signers(unsigned["hash"], history)["hash"].implode())
    return unsigned.filter(known | pl.col("from").is_in(_whole_histories(history)))["from"].unique()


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


def _blocked(addresses: pl.Series, lists: AddressLists) -> list[str]:
    return list(filter(lists.is_blocked, set(addresses)))


def _emptying(pulls: pl.DataFrame, network: Network, lists: AddressLists) -> pl.DataFrame:
    """Those that emptied the wallet of a token, if they all came on one occasion."""
    trusted = list(filter(lists.is_trusted, set(pulls["party"])))
    emptying = pulls.filter(
        ~pl.col("party").is_in(trusted).any().over("hash"),
        ~pl.col("regular"),
        pl.col("share") >= _LEAST_SHARE,
    )
    # An accepted bid pays in the wrapped coin, for an NFT that token exports do not show.
    dollars = pl.col("dollars").filter(pl.col("asset").ne_missing(network.wrapped)).sum()
    at_once = pl.col("time").max() - pl.col("time").min() <= _DAY
    return emptying.filter(dollars >= _LEAST_DOLLARS, at_once)


def _finding(pulls: Sequence[Dealing], network: Network, *, certain: bool) -> Finding:
    takers = list(dict.fromkeys(pull["party"] for pull in pulls))[:_MOST_REPORTED]
    count = len({pull["hash"] for pull in pulls})
    occasions = "a transaction" if count == 1 else f"{count} transactions"
    sentence = (
        f"{'a' if certain else 'may be a'} victim of a drain: {amounts_in_words(pulls, network)} "
        f"went to {', '.join(takers)} for nothing, in {occasions} that it did not sign "
        f"({day_of(pulls[0])})"
    )
    evidence = {
        "takers": takers,
        "tokens": list(dict.fromkeys(pull["asset"] for pull in pulls))[:_MOST_REPORTED],
        "dollars": round(sum(pull["dollars"] or 0 for pull in pulls), 2),
        "transactions": cited(pulls),
    }
    return Finding(DRAINED, Verdict.LOW, sentence, evidence, "", _REMEDY)
