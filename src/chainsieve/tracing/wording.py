"""Rows of exposure as findings."""

from collections.abc import Mapping
from typing import Any

from chainsieve.chain.networks import Network
from chainsieve.entities.categories import Category
from chainsieve.findings import Finding, Verdict
from chainsieve.tracing.levels import Direction

LISTED_SOURCE = "listed-source"
SANCTIONED_PAYEE = "sanctioned-payee"
LISTED_PAYEE = "listed-payee"
SCAM_VICTIM = "scam-victim"
MIXER_EXPOSURE = "mixer-exposure"
SHARED_COLLECTOR = "shared-collector"

_REMEDIES = {
    LISTED_SOURCE: "Check the transactions on the path, and ask where the funds came from.",
    SANCTIONED_PAYEE: "Escalate it as a breach, unless it was paid before the listing.",
    LISTED_PAYEE: "Ask what the payment was for.",
    SCAM_VICTIM: "Warn the owner to pay no more, to revoke open approvals, and to report the loss.",
    MIXER_EXPOSURE: "Ask for the source or purpose of the funds, if your policy covers mixers.",
    SHARED_COLLECTOR: "Trace the collector. If it is a service's address, name it in a list.",
}
_PARTIES = {
    Category.SANCTIONS: "sanctioned address",
    Category.THEFT: "thief's address",
    Category.SCAM: "scam address",
    Category.CRIME: "criminal address",
    Category.MIXER: "mixer",
}
_HOPS = {2: "through one intermediary", 3: "through two intermediaries"}
_EVIDENCE = "direction", "category", "hops", "party", "list", "parties", "payments", "path"

Row = Mapping[str, Any]


def finding_of(row: Row, network: Network) -> Finding:
    """What one row of `exposure_table` says."""
    amounts = [
        units_in_words(amount, asset, network)
        for asset, amount in zip(row["assets"], row["amounts"], strict=True)
    ]
    kind = _kind(row)
    evidence = {name: row[name] for name in _EVIDENCE}
    evidence["amounts"] = amounts
    evidence["dollars"] = round(row["dollars"], 2)
    evidence["share"] = round(row["share"], 4)
    evidence["transactions"] = [each for each in row["transactions"] if each]
    sentence = _sentence(row, kind, " and ".join(amounts))
    return Finding(
        kind, Verdict(row["severity"]), sentence, evidence, row["list"] or "", _REMEDIES[kind]
    )


def units_in_words(amount: float, asset: str, network: Network) -> str:
    """An amount in whole units, such as `1,500 USDC`."""
    token = network.tokens.get(asset)
    if token is None:
        return f"{amount:,.6g} of token {asset}"
    return network.amount_in_words(round(amount * 10**token.decimals), asset)


def _kind(row: Row) -> str:
    category = row["category"]
    if category == Category.MIXER:
        return MIXER_EXPOSURE
    if row["direction"] == Direction.LINK:
        return SHARED_COLLECTOR
    if row["direction"] == Direction.IN:
        return LISTED_SOURCE
    if row["hops"] > 1:
        return LISTED_PAYEE
    if category == Category.SANCTIONS:
        return SANCTIONED_PAYEE
    return SCAM_VICTIM if row["victim"] else LISTED_PAYEE


def _sentence(row: Row, kind: str, amounts: str) -> str:
    party, share, hops = _party(row), _percent(row["share"]), row["hops"]
    if kind == SHARED_COLLECTOR:
        return (
            f"sent {amounts}, {share} of its outflow, to {row['path'][1]}, "
            f"into which {party} also emptied itself"
        )
    if row["direction"] == Direction.IN:
        route = _HOPS.get(hops, "directly")
        said = f"received {amounts}, {share} of its inflow, {route} from {party}"
        return f"{said}, which is no more than it paid in" if row["refunded"] else said
    if hops > 1:
        return f"{amounts}, {share} of its outflow, went on {_HOPS[hops]} to {party}"
    if kind == SCAM_VICTIM:
        return f"paid {amounts} to {party}, and may be a victim"
    return f"paid {amounts}, {share} of its outflow, directly to {party}"


def _party(row: Row) -> str:
    known_as = ", ".join(filter(None, (row["name"], row["list"] and f"list {row['list']}")))
    words = f"the {_PARTIES.get(row['category'], 'listed address')} {row['party']} ({known_as})"
    others = row["parties"] - 1
    if others and row["direction"] != Direction.LINK:
        return f"{words} and {others:,} more"
    return words


def _percent(share: float) -> str:
    if share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 0.999_999 else f"{share:.0%}"
