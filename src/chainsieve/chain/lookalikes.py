"""Addresses made to be mistaken for one another. Wallets show only the first and last digits."""

_TAIL_DIGITS = 4
_MATCHING_DIGITS = 7  # With 5,000 payees, about one new payee in 14,000 matches by chance.
# Unrelated vanity addresses are mined for runs of zeros. Only as many count as wallets show.
_COUNTED_ZEROS = 4


def tail(address: str) -> str:
    """What every look-alike of the address shares with it, and so the key to find them by."""
    return address[-_TAIL_DIGITS:]


def shared_ends(one: str, other: str) -> tuple[int, int]:
    """How many leading and trailing hex digits two addresses have in common."""
    differing = [at for at in range(40) if one[at + 2] != other[at + 2]]
    return (differing[0], 39 - differing[-1]) if differing else (40, 40)


def look_alike(one: str, other: str) -> bool:
    if one == other or tail(one) != tail(other):
        return False
    first, last = shared_ends(one, other)
    ends = one[2 : 2 + first], one[: -last - 1 : -1]
    return sum(map(_telling_digits, ends)) >= _MATCHING_DIGITS


def _telling_digits(end: str) -> int:
    """How many shared digits count, of an end that is written from the outside in."""
    return min(len(end), len(end.lstrip("0")) + _COUNTED_ZEROS)
