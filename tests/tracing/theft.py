"""A synthetic theft. `python -m tests.tracing.theft` rewrites its files in `examples/`."""

from pathlib import Path

from tests.synthetic import address, as_csv, date, whole
from tests.tracing.support import pay, swap, token

EXAMPLES = Path(__file__).parents[2] / "examples"
THIEF = "thief"
EXCHANGE, MIXER = "Example Exchange", "Example Mixer"


def theft():
    """120 ETH: some is swapped, some mixed, some peeled off to an exchange, and some stays."""
    transfers = [
        pay("victim", THIEF, 120, 0),
        pay(THIEF, "trader", 40, 1),
        pay(THIEF, "peel 0", 60, 2),
        pay(THIEF, "mixer's customer", 20, 3),
        pay("salary", "trader", 10, 4),
        *swap("trader", 50, 100_000, 5),
        token("trader", "first deposit", 75_000, 6),
        token("first deposit", EXCHANGE, 75_000, 7),
        pay("mixer's customer", MIXER, 10, 8, call=True),
        pay("mixer's customer", MIXER, 10, 9, call=True),
    ]
    for step in range(3):
        hour = 24 * (step + 1)
        transfers.append(pay(f"peel {step}", "second deposit", 8, hour))
        transfers.append(pay(f"peel {step}", f"peel {step + 1}", 52 - 8 * step, hour))
        transfers.append(pay("second deposit", EXCHANGE, 8, hour + 1))
    return transfers


if __name__ == "__main__":
    rows = [
        {
            "hash": t.hash,
            "time": date(t),
            "kind": t.kind,
            "from": t.sender,
            "to": t.recipient,
            "amount": whole(t),
            "asset": t.asset,
            "unit": "whole",
            "block": t.block,
        }
        for t in theft()
    ]
    names = [
        {"address": address(name), "name": name, "category": category}
        for name, category in ((EXCHANGE, "exchange"), (MIXER, "mixer"))
    ]
    for name, records in (("theft", rows), ("names", names)):
        (EXAMPLES / f"synthetic-{name}.csv").write_text(as_csv(records))
