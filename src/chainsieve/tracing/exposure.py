"""Exposure: how much of an account's money came from listed parties, or went to them."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from chainsieve.accounts.features import every_account
from chainsieve.chain.networks import Network
from chainsieve.entities.categories import Category
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Finding, Verdict
from chainsieve.tracing import rounds
from chainsieve.tracing.levels import LEVELS, Direction, Levels, refunded, severity, victim
from chainsieve.tracing.parties import Parties, Payments
from chainsieve.tracing.payments import all_in_blocks, payments_of
from chainsieve.tracing.wording import finding_of

Accounts = Sequence[str] | pl.Series | None
Findings = dict[str, tuple[Finding, ...]]

# Far from its source, a trace of listed money is in most accounts, and is not worth a sentence.
_NOTABLE_SHARE = 0.05


def exposure_findings(
    transfers: pl.DataFrame, lists: AddressLists, network: Network, accounts: Accounts = None
) -> Findings:
    """The findings, gravest first, of those accounts that have any."""
    parties = Parties.of(lists, every_account(transfers))
    if parties.seeds.is_empty():
        return {}
    payments = [substantial_payments(transfers, network, all_in_blocks(transfers))]
    marks = _among(all_marks(payments, parties), accounts)
    return findings_in(rounds.summary(payments, marks, parties), network)


def exposure_table(
    transfers: pl.DataFrame,
    lists: AddressLists,
    network: Network,
    accounts: Accounts = None,
    levels: Levels = LEVELS,
) -> pl.DataFrame:
    """One row for each `address`, `direction`, `category` and number of `hops`.

    It has the `dollars`, their `share` of the account's inflow or outflow, the same as `amounts`
    of `assets`, and the `severity`. For the largest payment it has the listed `party`, with the
    `path` and its `transactions`. Chosen `accounts` also get their direct dealings with services.
    """
    parties = Parties.of(lists, every_account(transfers))
    payments = [substantial_payments(transfers, network, all_in_blocks(transfers))]
    marks = all_marks(payments, parties, levels)
    if accounts is not None:
        others = parties.services.filter(pl.col("category") != Category.MIXER.value)
        marks = pl.concat([marks, rounds.first_marks(payments, others)])
    table = rounds.summary(payments, _among(marks, accounts), parties)
    return table.with_columns(severity=severity(levels))


def substantial_payments(transfers: pl.DataFrame, network: Network, by_block: bool) -> pl.DataFrame:
    """The payments that count for exposure."""
    return payments_of(transfers, network, by_block=by_block, substantial=True)


def all_marks(payments: Payments, parties: Parties, levels: Levels = LEVELS) -> pl.DataFrame:
    """Every round, for payments that hold all accounts."""
    marks = [rounds.first_marks(payments, parties.seeds, levels)]
    for hops in range(1, rounds.HOPS):
        marks.append(rounds.next_marks(payments, marks[-1], hops, parties, levels))
    return pl.concat(marks)


def _among(marks: pl.DataFrame, accounts: Accounts) -> pl.DataFrame:
    if accounts is None:
        return marks
    return marks.filter(pl.col("address").is_in(pl.Series(accounts, dtype=pl.String).implode()))


def findings_in(summary: pl.DataFrame, network: Network) -> Findings:
    """The findings for the rows of `rounds.summary` that are worth a reader's time."""
    rank = pl.col("severity").cast(pl.Enum([verdict.value for verdict in Verdict]))
    notable = (
        (pl.col("direction") != Direction.LINK.value)
        & (pl.col("share") >= _NOTABLE_SHARE)
        & (pl.col("dollars") >= LEVELS.least_dollars)
    )
    rows = (
        summary.with_columns(severity=severity(), refunded=refunded())
        .with_columns(victim=victim())
        .filter((pl.col("severity") != Verdict.LOW.value) | (pl.col("hops") == 1) | notable)
        .sort(rank, pl.col("dollars").round(2), descending=True, maintain_order=True)
    )
    found = defaultdict(list)
    for row in rows.iter_rows(named=True):
        found[row["address"]].append(finding_of(row, network))
    return {address: tuple(findings) for address, findings in found.items()}
