"""Address poisoning: a copy of a wallet's counterparty plants itself in the wallet's history.

The copy is told by what it did, not by which of the two came first in the file: it sent dust,
or forged a transfer, and had no real dealing with the wallet before.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from chainsieve.accounts.features import every_account
from chainsieve.addresses.dealings import (
    MOST_CITED,
    Dealing,
    amounts_in_words,
    cited,
    day_of,
    dealings,
    involving,
)
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.lookalikes import look_alike
from chainsieve.chain.networks import Network
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Finding, Verdict
from chainsieve.sources.transfers import History, Kind
from chainsieve.tracing.payments import DUST_DOLLARS

PAID = "paid-look-alike"
ATTEMPT = "poisoning-attempt"

# Nobody can mine an address that shares this many digits with another.
_MISTYPED_DIGITS = 28
# Among more counterparties than this, a chance resemblance is likelier than a slip.
_MOST_COUNTERPARTIES = 1_000
_MOST_ORIGINALS = 100
_IF_PAID = (
    "If you meant the other address, report the theft at once, with this transaction. "
    "Never copy an address from your history."
)
_IF_BAITED = "Nothing was lost to it. Never copy an address from your history."


@dataclass(slots=True)
class _Party:
    """One counterparty's dealings with one wallet, oldest first."""

    address: str
    real: list[Dealing] = field(default_factory=list)
    bait: list[Dealing] = field(default_factory=list)

    @property
    def appeared(self) -> int:
        return int(min(each["time"] for each in (*self.real[:1], *self.bait[:1])))

    @property
    def is_baiting(self) -> bool:
        return bool(self.bait) and (not self.real or self.bait[0]["time"] < self.real[0]["time"])


def poisoning_findings(
    history: History, accounts: Sequence[str] | None, lists: AddressLists
) -> Iterator[tuple[str, Finding]]:
    transfers = history.transfers if accounts is None else involving(history.transfers, accounts)
    suspects = _resembling(every_account(transfers))
    if suspects.is_empty():
        return
    pairs = _with_twins(involving(transfers, suspects), suspects, accounts)
    if pairs.is_empty():
        return
    theirs = involving(transfers, pairs["party"])
    rows = dealings(involving(theirs, pairs["wallet"]), history)
    rows = rows.join(pairs, on=("wallet", "party"), maintain_order="left")
    groups: dict[str, dict[str, dict[str, _Party]]] = defaultdict(lambda: defaultdict(dict))
    for row in rows.with_columns(is_real=_is_real()).iter_rows(named=True):
        party = groups[row["wallet"]][row["tail"]].setdefault(row["party"], _Party(row["party"]))
        (party.real if row["is_real"] else party.bait).append(row)
    busy = _busy(involving(transfers, groups))
    for wallet, tails in groups.items():
        copies = [
            (copy, original)
            for parties in tails.values()
            for copy, original in _copies(list(parties.values()))
            if (copy.is_baiting or wallet not in busy) and not lists.is_trusted(copy.address)
        ]
        for finding in _findings(copies, history.network):
            yield wallet, finding


def _resembling(addresses: pl.Series) -> pl.Series:
    """Those that share their ends with another. It spares the rest any further work."""
    addresses = addresses.filter(addresses.str.starts_with("0x") & (addresses != ZERO_ADDRESS))
    # The last 7 digits and then the first 3. Look-alikes share 7 in a row of these 10.
    ends = (addresses.str.tail(7) + addresses.str.slice(2, 3)).str.to_integer(base=16).to_numpy()
    shared = np.zeros(len(ends), bool)
    for dropped in range(4):
        digits = (ends >> 4 * dropped) & 0xFFFFFFF
        ordered = np.sort(digits)
        shared |= np.isin(digits, ordered[1:][ordered[1:] == ordered[:-1]])
    return addresses.filter(shared)


def _with_twins(
    transfers: pl.DataFrame, suspects: pl.Series, accounts: Sequence[str] | None
) -> pl.DataFrame:
    """Each `wallet` and suspect `party` whose `tail` another of that wallet's parties has."""
    sides = [transfers.select(wallet=a, party=b) for a, b in (("from", "to"), ("to", "from"))]
    pairs = pl.concat(sides).drop_nulls().filter(pl.col("party").is_in(suspects.implode()))
    if accounts is not None:
        pairs = pairs.filter(pl.col("wallet").is_in(list(accounts)))
    pairs = pairs.unique().with_columns(tail=pl.col("party").str.tail(4))
    return pairs.filter(pl.len().over("wallet", "tail") > 1)


def _is_real() -> pl.Expr:
    """Whether a dealing is one that a stranger can neither forge nor afford to throw away."""
    own = pl.col("signer").eq_missing(pl.col("wallet")) | (pl.col("kind") != Kind.TOKEN.value)
    chosen = pl.col("out") & own & (pl.col("quantity") > 0)
    # Nobody else can move a priced token, so a small test payment of one is real too.
    priced = pl.col("dollars") >= pl.when("out").then(1.0).otherwise(DUST_DOLLARS)
    return chosen | priced.fill_null(False)


def _busy(transfers: pl.DataFrame) -> set[str]:
    payees = transfers.group_by("from").agg(pl.col("to").n_unique())
    return set(payees.filter(pl.col("to") > _MOST_COUNTERPARTIES)["from"])


def _copies(parties: list[_Party]) -> Iterator[tuple[_Party, _Party]]:
    originals = [party for party in parties if party.real and not party.is_baiting]
    for copy in parties:
        # Without bait, only being paid first makes a party suspect: a copy sends no real money.
        if copy.is_baiting or copy.real[0]["out"]:
            for original in originals[:_MOST_ORIGINALS]:
                earlier = original.appeared < copy.appeared or copy.is_baiting
                if earlier and look_alike(copy.address, original.address):
                    yield copy, original
                    break


def _findings(copies: list[tuple[_Party, _Party]], network: Network) -> Iterator[Finding]:
    attempts = []
    for copy, original in copies:
        if paid := [each for each in copy.real if each["out"]]:
            yield _payment(copy, original, paid, network)
        else:
            attempts.append((copy, original))
    if attempts:
        yield _attempts(attempts)


def _payment(copy: _Party, original: _Party, paid: list[Dealing], network: Network) -> Finding:
    role = "payee" if any(each["out"] for each in original.real) else "payer"
    what = (
        f"it paid {amounts_in_words(paid, network)} on {day_of(paid[0])} to {copy.address}, "
        f"a look-alike of its {role} {original.address}"
    )
    if sum(map(str.__eq__, copy.address[2:], original.address[2:])) >= _MISTYPED_DIGITS:
        sentence = f"may have lost money to a typing error: {what}"
    elif copy.is_baiting:
        sentence = f"a victim of address poisoning: {what} that had planted itself in its history"
    else:
        sentence = (
            f"may be a victim of address poisoning: {what}, though no bait is in these transfers"
        )
    evidence = {
        "look_alike": copy.address,
        "intended": original.address,
        "dollars": round(sum(each["dollars"] or 0 for each in paid), 2),
        "transactions": cited(paid),
        "bait": cited(copy.bait),
    }
    return Finding(PAID, Verdict.LOW, sentence, evidence, "", _IF_PAID)


def _attempts(attempts: list[tuple[_Party, _Party]]) -> Finding:
    copy, original = attempts[0]
    sentence = (
        f"a target of address poisoning: {copy.address}, a look-alike of {original.address}, "
        "planted dust or a forged transfer in its history"
    )
    if len(attempts) > 1:
        sentence += f", and so did {len(attempts) - 1:,} more"
    evidence = {
        "count": len(attempts),
        "look_alikes": [copy.address for copy, _ in attempts[:MOST_CITED]],
        "originals": [original.address for _, original in attempts[:MOST_CITED]],
        "transactions": cited(copy.bait[0] for copy, _ in attempts),
    }
    return Finding(ATTEMPT, Verdict.LOW, sentence, evidence, "", _IF_BAITED)
