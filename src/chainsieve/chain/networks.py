"""What differs between chains: the coin, the tokens whose worth is known, and the block time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Context, Decimal

from chainsieve.chain.tokens import ETHER, Token
from chainsieve.errors import InputError

_EXACT = Context(prec=160)  # Enough for any 256-bit amount, with all its decimals.
_LEAST_SHOWN = Decimal("0.000001")
_DEVELOPMENT_IDS = 1337, 31337


@dataclass(frozen=True, slots=True)
class Network:
    id: int
    name: str
    block_seconds: float
    tokens: Mapping[str, Token]
    """By address. The chain's own coin stands under `ETHER`, whatever it is called."""
    wrapped: str | None = None
    """The token that wraps the coin."""
    aliases: tuple[str, ...] = ()

    @property
    def coin(self) -> str:
        return self.tokens[ETHER].symbol

    @property
    def is_development(self) -> bool:
        return self.id in _DEVELOPMENT_IDS

    def dollars(self, amount: float, asset: str) -> float | None:
        """The rough worth of an amount in base units, if the asset has a reference price."""
        token = self.tokens.get(asset)
        if token is None or token.dollars is None:
            return None
        return amount / 10.0**token.decimals * token.dollars

    def with_tokens(self, tokens: Mapping[str, Token]) -> "Network":
        return replace(self, tokens={**self.tokens, **tokens}) if tokens else self

    def asset_in_words(self, asset: str) -> str:
        return self.tokens[asset].symbol if asset in self.tokens else f"token {asset}"

    def amount_in_words(self, amount: int, asset: str) -> str:
        """Such as `1,500 USDC`."""
        token = self.tokens.get(asset)
        if token is None:
            return f"{amount:,} base unit{'' if amount == 1 else 's'} of token {asset}"
        whole = Decimal(amount).scaleb(-token.decimals, _EXACT)
        if 0 < whole < _LEAST_SHOWN:
            return f"less than {_LEAST_SHOWN} {token.symbol}"
        digits = f"{whole:,.4f}" if whole >= Decimal("0.01") else f"{whole:.8f}"
        return f"{digits.rstrip('0').rstrip('.')} {token.symbol}"


def _ether(symbol: str = "WETH") -> Token:
    # The account model weighs stablecoins against ether at this price: retrain it on a change.
    return Token(symbol, 18, 2000)


def _bitcoin(symbol: str = "WBTC", decimals: int = 8) -> Token:
    return Token(symbol, decimals, 75_000)


def _dollar(symbol: str, decimals: int = 6) -> Token:
    return Token(symbol, decimals, 1)


def _network(
    id_: int, names: str, seconds: float, coin: Token, wrapped: str, tokens: Mapping[str, Token]
) -> Network:
    name, *aliases = names.split()
    known = {ETHER: coin, wrapped.lower(): coin._replace(symbol=f"W{coin.symbol}")}
    known |= {address.lower(): token for address, token in tokens.items()}
    return Network(id_, name, seconds, known, wrapped.lower(), tuple(aliases))


_OP_STACK_WETH = "0x4200000000000000000000000000000000000006"

ETHEREUM = _network(
    1,
    "ethereum eth mainnet homestead",
    12,
    _ether("ETH"),
    "0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2",
    {
        "0xae7ab96520DE3A18E5e111B5EaAb095312D7fE84": _ether("stETH"),
        "0x7f39C581F595B53c5cb19bD0b3f8dA6c935E2Ca0": Token("wstETH", 18, 2400),
        "0x2260FAC5E5542a773Aa44fBCfeDf7C193bc2C599": _bitcoin(),
        "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48": _dollar("USDC"),
        "0xdAC17F958D2ee523a2206206994597C13D831ec7": _dollar("USDT"),
        "0x6B175474E89094C44Da98b954EedeAC495271d0F": _dollar("DAI", 18),
    },
)
BASE = _network(
    8453,
    "base",
    2,
    _ether("ETH"),
    _OP_STACK_WETH,
    {
        "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913": _dollar("USDC"),
        "0xd9aAEc86B65D86f6A7B5B1b0c42FFA531710b6CA": _dollar("USDbC"),
        "0xfde4C96c8593536E31F229EA8f37b2ADa2699bb2": _dollar("USDT"),
        "0x50c5725949A6F0c72E6C4a641F24049A917DB0Cb": _dollar("DAI", 18),
        "0xcbB7C0000aB88B473b1f5aFd9ef808440eed33Bf": _bitcoin("cbBTC"),
    },
)
OPTIMISM = _network(
    10,
    "optimism op opmainnet oeth",
    2,
    _ether("ETH"),
    _OP_STACK_WETH,
    {
        "0x0b2C639c533813f4Aa9D7837CAf62653d097Ff85": _dollar("USDC"),
        "0x7F5c764cBc14f9669B88837ca1490cCa17c31607": _dollar("USDC.e"),
        "0x94b008aA00579c1307B0EF2c499aD98a8ce58e58": _dollar("USDT"),
        "0x01bFF41798a0BcF287b996046Ca68b395DbC1071": _dollar("USDT0"),
        "0xDA10009cBd5D07dd0CeCc66161FC93D7c9000da1": _dollar("DAI", 18),
        "0x68f180fcCe6836688e9084f035309E29Bf0A2095": _bitcoin(),
    },
)
ARBITRUM = _network(
    42161,
    "arbitrum arb arb1 arbitrumone",
    0.25,
    _ether("ETH"),
    "0x82aF49447D8a07e3bd95BD0d56f35241523fBab1",
    {
        "0xaf88d065e77c8cC2239327C5EDb3A432268e5831": _dollar("USDC"),
        "0xFF970A61A04b1cA14834A43f5dE4533eBDDB5CC8": _dollar("USDC.e"),
        "0xFd086bC7CD5C481DCC9C85ebE478A1C0b69FCbb9": _dollar("USDT"),
        "0xDA10009cBd5D07dd0CeCc66161FC93D7c9000da1": _dollar("DAI", 18),
        "0x2f2a2543B76A4166549F7aaB2e75Bef0aefC5B0f": _bitcoin(),
    },
)
POLYGON = _network(
    137,
    "polygon pol matic polygonpos",
    2,
    Token("POL", 18, 0.2),
    "0x0d500B1d8E8eF31E21C99d1Db9A6444d3ADf1270",
    {
        "0x3c499c542cEF5E3811e1192ce70d8cC03d5c3359": _dollar("USDC"),
        "0x2791Bca1f2de4661ED88A30C99A7a9449Aa84174": _dollar("USDC.e"),
        "0xc2132D05D31c914a87C6611C10748AEb04B58e8F": _dollar("USDT"),
        "0x8f3Cf7ad23Cd3CaDbD9735AFf958023239c6A063": _dollar("DAI", 18),
        "0x7ceB23fD6bC0adD59E62ac25578270cFf1b9f619": _ether(),
        "0x1BFD67037B42Cf73acF2047067bd4F2C47D9BfD6": _bitcoin(),
    },
)
BNB_CHAIN = _network(
    56,
    "bnb bsc bnbchain bnbsmartchain binance",
    0.45,
    Token("BNB", 18, 600),
    "0xbb4CdB9CBd36B01bD1cBaEBF2De08d9173bc095c",
    {
        "0x8AC76a51cc950d9822D68b83fE1Ad97B32Cd580d": _dollar("USDC", 18),
        "0x55d398326f99059fF775485246999027B3197955": _dollar("USDT", 18),
        "0xe9e7CEA3DedcA5984780Bafc599bD69ADd087D56": _dollar("BUSD", 18),
        "0x2170Ed0880ac9A755fd29B2688956BD959F933F8": _ether("ETH"),
        "0x7130d2A12B9BCbFAe4f2634d864A1Ee1Ce3Ead9c": _bitcoin("BTCB", 18),
    },
)

NETWORKS = ETHEREUM, BASE, OPTIMISM, ARBITRUM, POLYGON, BNB_CHAIN


def network_of(chain: str | int, own: Iterable[Network] = ()) -> Network:
    """The network with this name or id, among `own` and then the built-in ones.

    Any id gives a network. Raises `InputError` for a name that is not known.
    """
    networks, key = (*own, *NETWORKS), _key(str(chain))
    id_ = _id(str(chain).strip().lower().removeprefix("eip155:"))
    for network in networks:
        if id_ == network.id or key in map(_key, (network.name, *network.aliases)):
            return network
    if not id_:
        names = ", ".join(dict.fromkeys(network.name for network in networks))
        raise InputError(f"no chain is named {str(chain)[:40]!r}: give its id, or one of {names}")
    if id_ in _DEVELOPMENT_IDS:  # A local node is mostly a fork of mainnet.
        return replace(ETHEREUM, id=id_, name=f"chain {id_}", aliases=())
    return Network(id_, f"chain {id_}", 12, {ETHER: ETHEREUM.tokens[ETHER]})


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _id(text: str) -> int | None:
    try:
        return max(int(text, 16 if text.startswith("0x") else 10), 0)
    except ValueError:
        return None
