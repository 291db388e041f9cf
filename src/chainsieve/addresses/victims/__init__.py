"""What was done to a wallet. These findings are all `low`: a victim is not a suspect."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from chainsieve.addresses.victims.drains import drain_findings
from chainsieve.addresses.victims.poisoning import poisoning_findings
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Finding
from chainsieve.sources.transfers import History

__all__ = ["victim_findings"]


def victim_findings(
    history: History, accounts: Sequence[str] | None, lists: AddressLists
) -> dict[str, list[Finding]]:
    """The losses and attempts that these accounts' transactions show, or every account's."""
    lists = lists.on_chain(history.network)
    found = defaultdict(list)
    for wallet, finding in chain(
        drain_findings(history, accounts, lists), poisoning_findings(history, accounts, lists)
    ):
        found[wallet].append(finding)
    return dict(found)
