"""Direct dealings with a listed address in an asset that has no reference price.

Exposure weighs money in dollars, and so cannot see these. Anyone can forge a token's transfers,
so only what the account did itself raises its verdict.
"""

from collections.abc import Iterator, Sequence

import polars as pl

from chainsieve.addresses.dealings import Dealing, amounts_in_words, cited, dealings, involving
from chainsieve.chain.networks import Network
from chainsieve.entities.categories import Category
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Finding, Verdict
from chainsieve.sources.transfers import History, Kind
from chainsieve.tracing.levels import LEVELS

UNPRICED = "unpriced-dealing"

# Scams are left out: they hand worthless tokens to everyone.
_GRAVE = {
    Category.SANCTIONS: "the sanctioned address",
    Category.THEFT: "the thief's address",
    Category.CRIME: "the criminal address",
}
_REMEDY = "Look the asset up. If it has worth, treat this as money from or to that address."


def unpriced_findings(
    history: History, accounts: Sequence[str] | None, lists: AddressLists
) -> Iterator[tuple[str, Finding]]:
    if not lists.block_lists:
        return
    priced = [asset for asset, token in history.network.tokens.items() if token.dollars is not None]
    transfers = history.transfers.filter(~pl.col("asset").is_in(priced).fill_null(False))
    if transfers.is_empty():
        return
    if accounts is not None:
        transfers = involving(transfers, accounts)
    listed = lists.listed_among(pl.concat([transfers["from"], transfers["to"].drop_nulls()]))
    if not listed:
        return
    grave = lists.blocked_frame(listed).filter(pl.col("category").is_in(list(_GRAVE)))
    if grave.is_empty():
        return
    direct = involving(transfers, grave["address"])
    wallets = {*direct["from"], *direct["to"].drop_nulls()}
    wallets = wallets if accounts is None else wallets.intersection(accounts)
    wallets = {each for each in wallets if not (lists.is_trusted(each) or lists.is_blocked(each))}
    rows = dealings(involving(transfers, wallets), history)
    rows = _weighed(rows.filter(pl.col("wallet").is_in(list(wallets))), grave)
    for _, moved in rows.group_by("wallet", "out", "category", "counts", maintain_order=True):
        yield moved["wallet"][0], _finding(moved.to_dicts(), history.network)


def _weighed(rows: pl.DataFrame, grave: pl.DataFrame) -> pl.DataFrame:
    """The dealings with the `grave` addresses, and whether each `counts` against the wallet."""
    out, quantity = pl.col("out"), pl.col("quantity")
    is_coin = pl.col("kind") != Kind.TOKEN.value
    chosen = out & (is_coin | pl.col("signer").eq_missing(pl.col("wallet")))
    # An export that names no contract cannot tell a token from its forgery.
    used = chosen.any().over("wallet", "asset") & pl.col("asset").is_not_null()
    inflow = quantity.filter(~out).sum()
    share = inflow.over("wallet", "asset", "party") / inflow.over("wallet", "asset")
    return (
        rows.filter(quantity > 0)
        .with_columns(
            chosen=chosen, counts=out | ((is_coin | used) & (share >= LEVELS.direct_share))
        )
        .join(grave, left_on="party", right_on="address", maintain_order="left")
        .filter(~out | (pl.col("chosen") & (pl.col("category") == Category.SANCTIONS)))
    )


def _finding(moved: Sequence[Dealing], network: Network) -> Finding:
    first, parties = moved[0], list(dict.fromkeys(each["party"] for each in moved))
    party = f"{_GRAVE[Category(first['category'])]} {first['party']} (list {first['list']})"
    if len(parties) > 1:
        party += f" and {len(parties) - 1:,} more"
    verb, side = ("paid", "to") if first["out"] else ("received", "from")
    sentence = (
        f"{verb} {amounts_in_words(moved, network)}, of unknown worth, directly {side} {party}"
    )
    if not first["counts"] and first["kind"] == Kind.TOKEN.value:
        sentence += ", which may be spam or forged"
    evidence = {
        "category": first["category"],
        "party": first["party"],
        "list": first["list"],
        "parties": len(parties),
        "transactions": cited(moved),
    }
    severity = Verdict.ELEVATED if first["counts"] else Verdict.LOW
    return Finding(UNPRICED, severity, sentence, evidence, first["list"], _REMEDY)
