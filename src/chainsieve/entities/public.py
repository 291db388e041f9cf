"""The public lists that `lists update` fetches. None of them ships with chainsieve."""

from dataclasses import dataclass

from chainsieve.entities.categories import Category
from chainsieve.entities.store import ListKind


@dataclass(frozen=True, slots=True)
class PublicList:
    path: str
    """On raw.githubusercontent.com."""
    licence: str
    kind: ListKind = ListKind.BLOCK
    category: Category | None = Category.SCAM
    further: tuple[str, ...] = ()
    """More files in the same folder. These come and go."""
    ended: str = ""
    """The day of its last data, if its publisher has stopped adding to it."""

    @property
    def further_paths(self) -> list[str]:
        return [f"{self.path.rpartition('/')[0]}/{name}" for name in self.further]


# The mirror files an address under the asset that OFAC named, whichever chain it is on.
_TICKERS = "XBT", "USDT", "USDC", "ARB", "BSC", "ETC"
_EXCHANGES = "bitfinexcom", "bybit", "cryptocom", "deribit", "huobi", "kucoin", "okx", "swissborg"

PUBLIC_LISTS = {
    "ofac": PublicList(
        "0xB10C/ofac-sanctioned-digital-currency-addresses/lists/sanctioned_addresses_ETH.txt",
        "MIT",
        category=Category.SANCTIONS,
        further=tuple(f"sanctioned_addresses_{ticker}.txt" for ticker in _TICKERS),
    ),
    "mew": PublicList(
        "MyEtherWallet/ethereum-lists/master/src/addresses/addresses-darklist.json", "MIT"
    ),
    "scamsniffer": PublicList(
        "scamsniffer/scam-database/main/blacklist/address.json", "GPL-3.0", ended="2024-02-29"
    ),
    "scamsniffer-sites": PublicList(
        "scamsniffer/scam-database/main/blacklist/combined.json", "GPL-3.0", further=("all.json",)
    ),
    "forta": PublicList(
        "forta-network/labelled-datasets/main/labels/1/phishing_scams.csv",
        "MIT",
        ended="2023-01-26",
    ),
    "blocksec": PublicList(
        "blocksecteam/phishing_contract_sigmetrics25/main/phishing_contracts.log",
        "none stated",
        ended="2025-01-01",
    ),
    "graphsense": PublicList(
        "graphsense/graphsense-tagpacks/master/packs/exchange-wallets-binance.yaml",
        "MIT",
        ListKind.NAMES,
        None,
        (
            *(f"exchange-wallets-{exchange}.yaml" for exchange in _EXCHANGES),
            "defi-protocols-csh.yaml",
            "tornado_cash.yaml",
            "blender_io.yaml",
        ),
    ),
    "eth-labels": PublicList(
        "dawsbot/eth-labels/v1/data/csv/accounts.csv",
        "MIT, copied from Etherscan",
        ListKind.NAMES,
        None,
    ),
}
