"""Synthetic blocks and receipts, as a node writes them."""

from eth_utils import keccak

from tests.chain.support import GWEI

TRANSFER = "0x" + keccak(text="Transfer(address,address,uint256)").hex()
START = 1_700_000_000


def word(value):
    return f"0x{int(value, 16) if isinstance(value, str) else value:064x}"


def transfer_log(token, sender, recipient, amount):
    return {
        "address": token,
        "topics": [TRANSFER, word(sender), word(recipient)],
        "data": word(amount),
    }


def transaction(sender, to, value=0, data=b"", nonce=0, price=GWEI, logs=(), failed=False):
    """A transaction and its receipt."""
    hash_ = "0x" + keccak(text=repr((sender, to, value, data, nonce))).hex()
    parties = {"from": sender, "to": to}
    fields = {"value": hex(value), "input": "0x" + data.hex(), "nonce": hex(nonce)}
    logs = [log | {"logIndex": hex(index)} for index, log in enumerate(logs)]
    return (
        {"hash": hash_, "gasPrice": hex(price)} | parties | fields,
        {"transactionHash": hash_, "status": hex(not failed), "logs": logs} | parties,
    )


def block(number, *pairs, fork=0):
    """A block and its receipts."""
    header = {"number": hex(number), "timestamp": hex(START + 12 * number)}
    header |= {"hash": word(number + 1 + (fork << 64)), "parentHash": word(number)}
    return header | {"transactions": [tx for tx, _ in pairs]}, [receipt for _, receipt in pairs]
