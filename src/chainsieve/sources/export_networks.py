"""Which chain a set of files is from. Two chains are never read as one history."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from chainsieve.chain.networks import ETHEREUM, NETWORKS, Network
from chainsieve.chain.tokens import ETHER, Token
from chainsieve.chain_settings import find_network
from chainsieve.errors import InputError
from chainsieve.sources.block_times import days_after_mainnet, steady_chain
from chainsieve.sources.fields import Fields, each_distinct, symbol_in
from chainsieve.sources.transfers import ETHER_DECIMALS, Kind
from chainsieve.tables.table import column_key

# Chains that have an explorer like Etherscan, and of which only the coin is known.
_OTHERS = (
    (25, "cronos", "CRO"),
    (100, "gnosis", "xDAI"),
    (146, "sonic", "S"),
    (250, "fantom", "FTM"),
    (1284, "moonbeam", "GLMR"),
    (1285, "moonriver", "MOVR"),
    (5000, "mantle", "MNT"),
    (42220, "celo", "CELO"),
    (43114, "avalanche", "AVAX"),
)
_COIN_CHAINS = {coin.upper(): id_ for id_, _, coin in _OTHERS} | {
    network.coin: network.id for network in NETWORKS if network.coin != ETHER
}
_FORMER_NAMES = {"MATIC": "POL", "ETHER": ETHER, "ETHEREUM": ETHER}
_NOT_COINS = {"USD", "EUR", "GBP", "WEI", "GWEI"}


def _spelled(coin: str) -> str:
    name = column_key(coin).upper()
    return _FORMER_NAMES.get(name, name)


def is_coin(symbol: str) -> bool:
    """Whether this is the coin of a known chain."""
    return _spelled(symbol) == ETHER or _spelled(symbol) in _COIN_CHAINS


@dataclass
class ChainClues:
    """What one file shows of its chain."""

    ids: set[int] = field(default_factory=set)
    coins: set[str] = field(default_factory=set)
    dated_block: tuple[int, int] | None = None
    """One block's number and time."""

    def observe(self, fields: Fields, transfers: pl.DataFrame, coins: set[str]) -> None:
        """Take in a table, its transfers, and the coins that its unread columns name."""
        stated = set(chain_ids(fields).unique().drop_nulls())
        self.ids |= stated
        if len(stated) <= 1:
            named = set(map(_spelled, coins | _coins(fields, transfers))) - {""}
            # Routescan heads its columns ETH on every chain.
            self.coins |= named - {ETHER} if stated else named
        if self.dated_block is None:
            dated = transfers.head(1).select("block", "time").drop_nulls()
            self.dated_block = dated.row(0) if dated.height else None
            if self.dated_block and not stated and (id_ := steady_chain(*self.dated_block)):
                self.ids.add(id_)


def chain_ids(fields: Fields) -> pl.Series:
    """Each row's chain, where it has one."""
    column = fields.column("chain")
    if column is None:
        return pl.Series(dtype=pl.Int64)
    cells = fields.table.frame[column]
    ids = (
        cells.cast(pl.Int64) if cells.dtype.is_numeric() else each_distinct(cells, _id, pl.Int64())
    )
    cause = "not a known chain: write its id, or name it in chains.toml"
    fields.table.reject(ids.is_null() & cells.is_not_null(), column, cause)
    return ids.replace(0, None)


def _id(chain: str) -> int | None:
    if chain in ("0", "0x0"):  # A transaction that is valid on any chain.
        return 0
    name = column_key(chain).removesuffix("mainnet") or chain
    try:
        id_ = find_network(name).id
    except InputError:
        return next((id_ for id_, other, _ in _OTHERS if name.startswith(other)), None)
    return id_ if id_ < 2**63 else None


def _coins(fields: Fields, transfers: pl.DataFrame) -> set[str]:
    coins: set[str] = set()
    if column := fields.column("value_in"):
        coins = {column_key(column).removeprefix("valuein")} - {"", "x"}
    elif column := fields.column("coin"):
        labels = fields.written("coin").filter(transfers["kind"] != Kind.TOKEN.value)
        coins = set(symbol_in(labels.unique().drop_nulls()))
    elif fields.layout.whole_units and fields.layout.kind is not Kind.TOKEN:
        column = fields.required("value")
        units = fields.written("value").str.extract(r"\s([A-Za-z]+)$").unique().drop_nulls()
        coins = {unit for unit in units if not unit.lower().endswith("wei")}
    if unit := next((coin for coin in coins if coin.upper() in _NOT_COINS), None):
        where = f"{fields.table.name}: {column} counts in {unit.upper()}"
        raise InputError(f"{where}, and not in the chain's coin")
    if len(named := sorted(set(map(_spelled, coins)))) > 1:
        where = f"{fields.table.name}: {column} mixes {named[0][:20]} and {named[1][:20]}"
        raise InputError(f"{where} in rows that should all move one chain's coin")
    return coins


def settle_network(files: Sequence[tuple[str, ChainClues]], given: Network | None) -> Network:
    """The one network that all the files, and the user's choice, agree on."""
    ids = {id_: name for name, clues in files for id_ in sorted(clues.ids)}
    coins = {coin: name for name, clues in files for coin in sorted(clues.coins)}
    if given is not None:
        ids[given.id] = "--chain"
    if len(ids) > 1 or len(coins) > 1:
        mixed = {_named(id_).name: name for id_, name in ids.items()} if len(ids) > 1 else coins
        raise _mixed(*list(mixed.items())[:2])
    coin, coin_source = next(iter(coins.items()), (None, ""))
    id_ = next(iter(ids), None) or _COIN_CHAINS.get(coin or "", int(coin in (None, ETHER)))
    network = _named(id_, given)
    if coin is None or _spelled(network.coin) == coin:
        return network
    if network.name != f"chain {id_}":
        raise _mixed((network.name, ids[id_]), (coin, coin_source))
    return _with_coin(network, network.name if id_ else f"the chain of {coin[:20]}", coin[:20])


def _named(id_: int, given: Network | None = None) -> Network:
    network = given or (find_network(id_) if id_ else replace(ETHEREUM, id=0, name="chain 0"))
    for other, name, coin in _OTHERS:
        if other == id_ and network.name == f"chain {id_}":
            return _with_coin(network, name, coin)
    return network


def _with_coin(network: Network, name: str, coin: str) -> Network:
    return Network(network.id, name, network.block_seconds, {ETHER: Token(coin, ETHER_DECIMALS)})


def _mixed(first: tuple[str, str], second: tuple[str, str]) -> InputError:
    found = " and ".join(f"{chain[:40]} ({source})" for chain, source in (first, second))
    return InputError(
        f"one history cannot hold two chains, but this has {found}. Read each chain's files by "
        "themselves; --chain takes one chain's rows from a file that has several"
    )


def network_notes(files: Sequence[tuple[str, ChainClues]], network: Network) -> list[str]:
    """Caveats about the chain. Most exports do not name theirs, but their blocks' times hint."""
    lags = {name: days_after_mainnet(*c.dated_block) for name, c in files if c.dated_block}
    if network.id == ETHEREUM.id or network.is_development:
        return [
            f"{name}: its blocks are not Ethereum's, yet it was read as Ethereum; give --chain"
            for name, days in lags.items()
            if days < -365
        ]
    alike = [name for name, days in lags.items() if abs(days) < 7]
    return [
        f"this history is from {network.name}, not from mainnet, where the model was trained",
        *(
            f"{name}: its blocks are like Ethereum's, yet it was read as {network.name}"
            for name in alike
        ),
    ]
