"""Finding given addresses anywhere in calldata, however it is packed."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from chainsieve.chain.requests import Request

_KEY_AT = 10  # The middle of an address, since both ends may be mined to be zero.
_MASK = (1 << 22) - 1
_MOST_ZEROS = 12  # An address with more zero bytes turns up in any padding.


class AddressSearch:
    """Build it once for a set of addresses: a search then costs a table look-up a byte."""

    def __init__(self, addresses: Iterable[str]) -> None:
        packed = (bytes.fromhex(address[2:]) for address in addresses)
        self._addresses = frozenset(each for each in packed if each.count(0) <= _MOST_ZEROS)
        self._may_match = np.zeros(_MASK + 1, np.bool_)
        self._may_match[_keys(b"".join(self._addresses), 20)] = True

    def find(self, data: bytes) -> list[str]:
        """Every occurrence of one of the addresses, in order."""
        if not self._addresses:
            return []
        starts = self._may_match.take(_keys(data, 1)).nonzero()[0].tolist()
        windows = (data[start : start + 20] for start in starts)
        return ["0x" + window.hex() for window in windows if window in self._addresses]

    def unexplained(self, request: Request) -> list[str]:
        """The addresses that stand in the request's calldata more often than intents name them.

        So a revoked spender is left out, unless it turns up a second time.
        """
        found = [address for call in request.calls for address in self.find(call.data)]
        if not found:
            return []
        named = Counter(name for i in request.intents for name in (i.party, i.asset, i.owner))
        return [address for address, count in Counter(found).items() if count > named[address]]


def _keys(data: bytes, step: int) -> np.ndarray:
    """The table index of each 20 bytes that start at a multiple of `step`."""
    if len(data) < 20:
        return np.empty(0, np.uint32)
    count = (len(data) - 20) // step + 1
    keys: np.ndarray = np.ndarray(count, "<u4", data, _KEY_AT, step) & _MASK
    return keys
