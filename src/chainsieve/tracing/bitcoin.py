"""Bitcoin transactions, as Esplora gives them, in the form of transfers between addresses."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import Annotated

import msgspec

from chainsieve.chain.networks import Network
from chainsieve.chain.tokens import ETHER, Token
from chainsieve.sources.transfers import Kind, Transfer
from chainsieve.tracing.parties import COINJOIN, MINED

_DECIMALS = 8
BITCOIN = Network(0, "bitcoin", 600, {ETHER: Token("BTC", _DECIMALS, 75_000)})

# Past this, only the pairs of inputs and outputs that concern the account in question are listed.
_MOST_PAIRS = 2_500
_FEWEST_JOINERS = 3
_LEAST_MIXED_SHARE = 0.4

_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class Output(msgspec.Struct):
    value: Annotated[int, msgspec.Meta(ge=0, le=21 * 10**14)]
    scriptpubkey: str = ""
    scriptpubkey_address: Annotated[str, msgspec.Meta(pattern=r"^[0-9A-Za-z]{14,90}$")] | None = (
        None
    )

    @property
    def owner(self) -> str:
        """A bare key or multisig script has no address, so its hash stands for one."""
        script = self.scriptpubkey.encode()
        return self.scriptpubkey_address or f"script:{hashlib.sha256(script).hexdigest()[:32]}"


class Input(msgspec.Struct):
    prevout: Output | None = None
    """None in a block's reward."""


class Confirmation(msgspec.Struct):
    confirmed: bool
    block_height: _Count | None = None
    block_time: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] | None = None


class BitcoinTransaction(msgspec.Struct):
    txid: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}$")]
    vin: list[Input]
    vout: list[Output]
    status: Confirmation


def transfers_in(transaction: BitcoinTransaction, subject: str | None = None) -> Iterator[Transfer]:
    """Each payer's part of each payee's gain. Change that returns to a payer is no transfer."""
    for sender, recipient, satoshis in _pairs(transaction, subject):
        if satoshis:
            yield Transfer(
                hash=transaction.txid,
                time=transaction.status.block_time,
                # Of this kind a transaction may have any number.
                kind=Kind.INTERNAL.value,
                sender=sender,
                recipient=recipient,
                value=str(satoshis),
                decimals=_DECIMALS,
                block=transaction.status.block_height,
            )


def _pairs(transaction: BitcoinTransaction, subject: str | None) -> Iterator[tuple[str, str, int]]:
    balances: Counter[str] = Counter()
    spent = [each.prevout for each in transaction.vin if each.prevout]
    for output in spent:
        balances[output.owner] -= output.value
    for output in transaction.vout:
        balances[output.owner] += output.value
    payers, payees = -balances, +balances
    if not spent:
        payers = Counter({MINED + transaction.txid: 1})
    elif _is_coinjoin(spent, transaction.vout):
        # Nobody can tell whose coins became whose, so all pass through one stand-in.
        mixer = COINJOIN + transaction.txid
        yield from ((payer, mixer, paid) for payer, paid in payers.items())
        payers = Counter({mixer: 1})
    total = payers.total()
    if subject is not None and len(payers) * len(payees) > _MOST_PAIRS:
        if subject in payers:
            payers = Counter({subject: payers[subject]})
        else:
            payees = Counter({subject: payees[subject]})
    for payer, paid in payers.items():
        for payee, gained in payees.items():
            yield payer, payee, gained * paid // total


def _is_coinjoin(spent: list[Output], outputs: list[Output]) -> bool:
    """Several owners pay in, and many of the outputs cannot be told apart by their value."""
    alike = [count for count in Counter(o.value for o in outputs if o.value).values() if count > 1]
    owners = len({output.owner for output in spent})
    most = max(alike, default=0)
    return _FEWEST_JOINERS <= most <= owners and sum(alike) >= _LEAST_MIXED_SHARE * len(outputs)
