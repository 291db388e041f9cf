"""From what arrives to intents, on real data. A peer does less: it stops before the calldata."""

import json
import lzma

from eth_account import Account
from eth_account.messages import encode_typed_data

from benchmarks.harness import DATA, Figure, best_seconds
from chainsieve.chain.calldata import intents_of
from chainsieve.chain.requests import Request, read_request
from chainsieve.chain.transactions import decode_transaction, transaction_from_json


def rows(name):
    with lzma.open(DATA / f"{name}.jsonl.xz") as lines:
        return [json.loads(line) for line in lines]


def microseconds(work, items):
    def run_all():
        for item in items:
            work(item)

    return best_seconds(run_all, repeats=3) / len(items) * 1e6


def run():
    signed = [bytes.fromhex(row["raw"][2:]) for row in rows("blocks/raw_signed_transactions")]
    signed = [raw for raw in signed if raw[0] != 3]  # eth-account wants blobs with them.
    yield Figure(
        "A signed transaction, to its sender and intents",
        microseconds(lambda raw: Request.of(decode_transaction(raw)), signed),
        "µs",
        "eth-account, to its sender",
        microseconds(Account.recover_transaction, signed),
    )

    permits = rows("requests/router_permits")
    documents = [
        {"method": "eth_signTypedData_v4", "params": [row["signer"], json.dumps(row["typed_data"])]}
        for row in permits
    ]
    yield Figure(
        "A Permit2 request, to its intents",
        microseconds(read_request, documents),
        "µs",
        "eth-account, to its hash",
        microseconds(
            lambda asked: encode_typed_data(full_message=json.loads(asked["params"][1])), documents
        ),
    )

    blocks = (row.get("block", row) for row in rows("blocks/blocks_no_receipts"))
    mined = [entry for block in blocks for entry in block["transactions"]]
    each = microseconds(lambda entry: intents_of(transaction_from_json(entry)), mined)
    yield Figure("300 transactions of a node's blocks, to their intents", each * 0.3, "ms")
