"""Transfers that a token logs, and that its own balances do not bear out."""

from collections import Counter
from collections.abc import Container, Sequence

from chainsieve.chain.abi_encoding import encode_call
from chainsieve.chain.effects import Effects, Movement
from chainsieve.chain.tokens import ETHER, balance_calldata
from chainsieve.chain.transactions import Transaction
from chainsieve.sources.rounds import Lookup
from chainsieve.sources.simulation.settings import funded
from chainsieve.sources.simulation.steps import Engine, Stage, call_of

_MOST_TOKENS = 8
_GAS = 300_000


def unproven_gains(
    holders: Container[str], effects: Effects, proven: Container[str]
) -> list[Movement]:
    """One gain in each token that is not known to be real."""
    net: Counter[tuple[str, str]] = Counter()
    gains = {}
    for moved in (*effects.movements, *effects.nfts):
        if moved.asset != ETHER and moved.asset not in proven:
            net[moved.asset, moved.sender] -= moved.amount
            net[moved.asset, moved.recipient] += moved.amount
            if moved.recipient in holders:
                gains[moved.asset, moved.recipient] = moved
    for unwrap in effects.unwraps:
        net[unwrap.asset, unwrap.sender] -= unwrap.amount
    return [moved for key, moved in gains.items() if net[key] > 0][:_MOST_TOKENS]


def forged_tokens(engine: Engine, stage: Stage, gains: Sequence[Movement]) -> Lookup[set[str]]:
    """Run the stage between readings of these balances, and name the tokens where none grew."""
    readings = []
    for gain in gains:
        plain = balance_calldata(gain.recipient)
        edition = encode_call("balanceOf(address,uint256)", gain.recipient, gain.token_id or 0)
        for data in plain, edition:
            reading = Transaction(None, stage.calls[0]["from"], gain.asset, data=data)
            readings.append(call_of(reading, _GAS, int(stage.calls[0]["gasPrice"], 16)))
    results = yield from engine(
        [funded(stage._replace(calls=[*readings, *stage.calls, *readings]))]
    )
    if any(result.failure for result in results[len(readings) : -len(readings)]):
        return set()
    before, after = (
        [0 if result.failure else int.from_bytes(result.returned[:32]) for result in half]
        for half in (results[: len(readings)], results[-len(readings) :])
    )
    grew = [later > earlier for earlier, later in zip(before, after, strict=True)]
    return {gain.asset for at, gain in enumerate(gains) if not any(grew[2 * at : 2 * at + 2])}
