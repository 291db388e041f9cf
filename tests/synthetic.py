"""Synthetic accounts, and the same transfers written as each tool exports them.

`python -m tests.synthetic` rewrites the files in `examples/`.
"""

import csv
import hashlib
import io
import json
import random
from datetime import UTC, datetime
from decimal import Context, Decimal
from pathlib import Path

from chainsieve.sources.transfers import History, Kind, Transfer, transfers_frame

ETHER = 10**18
HOUR = 3_600
DAY = 24 * HOUR
START = 1_760_000_000
USDT = "0xdac17f958d2ee523a2206206994597c13d831ec7"


def address(name):
    return "0x" + hashlib.sha256(f"address {name}".encode()).hexdigest()[:40]


def transaction_hash(name):
    return "0x" + hashlib.sha256(f"transaction {name}".encode()).hexdigest()


def pay(sender, recipient, ether, after, **fields):
    """A normal transaction, `after` seconds from the start."""
    return Transfer(
        hash=transaction_hash((sender, recipient, ether, after)),
        time=START + after,
        kind="normal",
        sender=sender,
        recipient=recipient,
        value=str(int(Decimal(str(ether)) * ETHER)),
        block=23_540_000 + after // 12,
        call=ether == 0,
    )._replace(**fields)


def token(sender, recipient, units, after, asset=USDT, decimals=6, **fields):
    changes = {"kind": "token", "value": str(units), "asset": asset, "decimals": decimals}
    return pay(sender, recipient, 0, after, call=None, symbol="TKN", **changes)._replace(
        **{"hash": transaction_hash((sender, recipient, units, after, asset))} | fields
    )


def history(transfers, *kinds):
    return History(transfers_frame(transfers), frozenset(kinds or [Kind.NORMAL]))


def phishing(owner, seed=0):
    """Strangers pay typed amounts for two days; the takings leave in two sweeps."""
    rng = random.Random(seed)
    transfers = []
    for day in range(2):
        amounts = [rng.choice([0.05, 0.1, 0.25, 0.5, 0.5, 1, 2, 0.37, 1.2841]) for _ in range(20)]
        times = sorted(rng.randrange(day * DAY, day * DAY + 9 * HOUR, 12) for _ in amounts)
        for amount, time in zip(amounts, times, strict=True):
            transfers.append(pay(address((seed, time, amount)), owner, amount, time))
        takings = round(sum(amounts) - 0.000_421_37, 8)
        transfers.append(pay(owner, address((seed, "stash")), takings, day * DAY + 20 * HOUR))
    return transfers


def wallet(owner, seed=0):
    """Topped up from an exchange every month or so, and used with a few contracts."""
    rng = random.Random(seed)
    transfers = []
    for month in range(12):
        time = month * 30 * DAY + rng.randrange(0, 5 * DAY, 12)
        transfers.append(pay(address("exchange"), owner, round(rng.uniform(0.3, 2), 8), time))
        for _ in range(3):
            time += rng.randrange(600, 6 * DAY, 12)
            contract = address(("contract", rng.randrange(6)))
            transfers.append(pay(owner, contract, rng.choice([0, 0, 0.1, 0.25]), time, call=True))
    return transfers


def whole(transfer):
    exact = Decimal(transfer.value).scaleb(-transfer.decimals, Context(prec=99))
    return f"{exact.normalize(Context(prec=99)):f}"


def date(transfer, spelling="%Y-%m-%d %H:%M:%S"):
    return datetime.fromtimestamp(transfer.time, UTC).strftime(spelling)


def as_csv(records, **dialect):
    records = list(records)
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]), **{"lineterminator": "\n"} | dialect)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def _download(transfer):
    return {
        "Transaction Hash": transfer.hash,
        "Blockno": transfer.block,
        "UnixTimestamp": transfer.time,
        "DateTime (UTC)": date(transfer),
        "From": transfer.sender,
        "To": transfer.recipient,
    }


def etherscan_rows(transfers, owner):
    return [
        _download(t)
        | {
            "ContractAddress": "",
            "Value_IN(ETH)": whole(t) if t.recipient == owner else 0,
            "Value_OUT(ETH)": whole(t) if t.recipient != owner else 0,
            "Status": "Error(0)" if t.failed else "",
            "ErrCode": "Reverted" if t.failed else "",
            "Method": "Execute" if t.call else "Transfer",
        }
        for t in transfers
    ]


def etherscan_token_rows(transfers):
    return [
        _download(t) | {"TokenValue": whole(t), "ContractAddress": t.asset, "TokenSymbol": t.symbol}
        for t in transfers
    ]


def api_rows(transfers):
    return [
        {
            "hash": t.hash,
            "blockNumber": str(t.block),
            "timeStamp": str(t.time),
            "from": t.sender,
            "to": t.recipient,
            "value": t.value,
        }
        | (
            {"contractAddress": t.asset, "tokenDecimal": str(t.decimals), "tokenSymbol": t.symbol}
            if t.kind == "token"
            else {"isError": str(int(t.failed)), "input": "0x12345678" if t.call else "0x"}
        )
        for t in transfers
    ]


def api_reply(rows):
    return json.dumps({"status": "1", "message": "OK", "result": rows})


def etl_rows(transfers):
    return [
        {
            "hash": t.hash,
            "block_number": t.block,
            "block_timestamp": t.time,
            "from_address": t.sender,
            "to_address": t.recipient,
            "value": t.value,
            "input": "0x12345678" if t.call else "0x",
            "receipt_status": int(not t.failed),
        }
        for t in transfers
    ]


if __name__ == "__main__":
    for make in (phishing, wallet):
        owner = address(make.__name__)
        file = Path(__file__).parents[1] / "examples" / f"synthetic-{make.__name__}.csv"
        file.write_text(as_csv(etherscan_rows(make(owner), owner), quoting=csv.QUOTE_ALL))
