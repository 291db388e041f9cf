"""What an address on a list is: why it is blocked, or which kind of service it belongs to."""

import re
from enum import StrEnum
from functools import lru_cache


class Category(StrEnum):
    SANCTIONS = "sanctions"
    THEFT = "theft"
    SCAM = "scam"
    CRIME = "crime"
    EXCHANGE = "exchange"
    BRIDGE = "bridge"
    MIXER = "mixer"
    PROTOCOL = "protocol"
    TOKEN = "token"
    OTHER = "other"


# The words of public labels, gravest first: "Bybit Exploiter" is no exchange. Etherscan's
# "phish-hack" is on all its phishing accounts.
_WRONGDOING = {
    Category.SANCTIONS: r"\bofac\b|sanction|\bsdn\b",
    Category.THEFT: r"exploit|heist|(?<!phish )\bhack(s|er|ers|ed)?\b|theft|stolen|attacker"
    r"|compromised",
    Category.SCAM: r"phish|scam|drainer|ponzi|pyramid|fraud|poison|sweeper|rug ?pull|darklist"
    r"|\bfake\b",
    Category.CRIME: r"ransom|terror|extremis|dark ?(net|web)|sextortion|malware|launder",
}
_SERVICES = {
    Category.MIXER: r"mixer|mixing|tornado|typhoon cash|coinjoin|railgun",
    Category.BRIDGE: r"\bbridge",
    Category.PROTOCOL: r"swap\b|\b(defi|dex|protocol|router|lending|spender|paymaster|1inch|aave"
    r"|balancer|bancor|compound|curve|lido|synthetix|yearn)\b",
    Category.EXCHANGE: r"\b(exchanges?|cex|binance|coinbase|kraken|okx|okex|huobi|htx|bitfinex"
    r"|kucoin|bybit|gemini|bitstamp|bittrex|poloniex|gate io|crypto com|mexc|bitget|upbit)\b",
    Category.TOKEN: r"\b(token|stablecoin|erc ?20)\b(?! sale)",
}

WRONGDOING = frozenset(_WRONGDOING)
SERVICES = frozenset(_SERVICES)
"""Many people's money is pooled in these, so suspicion does not pass through them."""

_PATTERNS = {category: re.compile(words) for category, words in (_WRONGDOING | _SERVICES).items()}
_PUNCTUATION = re.compile(r"[\W_]+")


@lru_cache(maxsize=4096)
def category_in(label: str) -> Category | None:
    """The category that a label's words give.

    >>> category_in("Fake_Phishing1234"), category_in("Binance 14"), category_in("Alice")
    (<Category.SCAM: 'scam'>, <Category.EXCHANGE: 'exchange'>, None)
    """
    words = _PUNCTUATION.sub(" ", label.lower())
    return next((category for category, said in _PATTERNS.items() if said.search(words)), None)


def wrongdoing_in(label: str) -> Category | None:
    category = category_in(label)
    return category if category in WRONGDOING else None
