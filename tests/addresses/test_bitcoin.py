from chainsieve.entities.store import AddressList, save_list
from tests.explorer.fake import LocalServer

THIEF, PAID, MINER, HONEST, UNUSED = (
    f"1{name:A<33}" for name in ("Thief", "Paid", "Miner", "Honest", "Unused")
)


def payment(number, sender, recipient):
    coin = {"value": 10**8, "scriptpubkey_type": "p2pkh"}
    return {
        "txid": f"{number:064x}",
        "vin": [{"prevout": coin | {"scriptpubkey_address": sender}, "is_coinbase": False}],
        "vout": [coin | {"scriptpubkey_address": recipient}],
        "status": {"confirmed": True, "block_height": number, "block_time": 1_700_000_000 + number},
    }


class Esplora(LocalServer):
    """Serves two synthetic payments."""

    def answer(self, path, query, body):
        payments = payment(1, THIEF, PAID), payment(2, MINER, HONEST)
        return 200, [each for each in payments if path.split("/")[2] in str(each)]


def test_bitcoin_addresses_are_judged_by_lists_and_exposure(cli):
    save_list(AddressList.of("ofac", "block", [THIEF]))
    with Esplora() as server:
        asked = THIEF, PAID, HONEST, UNUSED
        rows = cli("check", *asked, "--esplora-url", server.origin, "--format", "json").rows
    assert [row["verdict"] for row in rows] == ["high", "high", "low", "unknown"]
    assert "1 BTC" in rows[1]["reasons"]
    assert (rows[0]["checked"]["chain"], rows[0]["checked"]["models"]) == ("bitcoin", {})
