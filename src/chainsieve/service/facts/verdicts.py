"""Verdicts on demand: on addresses that the service knows, and on bytecode."""

import time
from collections.abc import Sequence
from dataclasses import replace

from chainsieve.addresses.verdict import assess_address
from chainsieve.contracts.artifacts import parse_hex
from chainsieve.errors import InputError
from chainsieve.findings import Assessment
from chainsieve.service.core import Service

MOST_ADDRESSES = 1_000

_LOOK_UP_SECONDS = 10
_LATE = "no answer has come so far"


def assess_addresses(service: Service, addresses: Sequence[str]) -> list[Assessment]:
    """Each address's verdict from its stored history, its code and the lists, in order."""
    deadline = time.monotonic() + _LOOK_UP_SECONDS
    scores = service.accounts
    of_history = scores.assess_all(addresses, _LOOK_UP_SECONDS / 2)
    of_code, verdicts = service.lookups.code_evidence(addresses, deadline), []
    for address in addresses:
        evidence = replace(of_code[address], history=of_history[address])
        if scores.wants_fetch(account := scores.find(address)) and account.fetched is None:
            evidence = replace(evidence, missing={"history": _LATE, **evidence.missing})
        verdicts.append(assess_address(address, evidence, service.lists))
    return verdicts


def assess_code(service: Service, bytecode: str, as_delegate: bool = False) -> Assessment:
    try:
        code = parse_hex(bytecode)
    except ValueError as error:
        raise InputError(f"not bytecode: {error}") from None
    return service.contract_scorer.assess(code, as_delegate=as_delegate)
