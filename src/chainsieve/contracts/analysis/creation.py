"""From creation code to the runtime code that it deploys."""

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.events import Flow

_BLUEPRINT = bytes.fromhex("fe71")


def blueprint_code(code: bytes) -> bytes | None:
    """The creation code that an ERC-5202 blueprint holds, or None if this is not one."""
    if not code.startswith(_BLUEPRINT) or len(code) < 4:
        return None
    start = 3 + (code[2] & 0b11)  # That many bytes give the length of a preamble.
    return code[start + int.from_bytes(code[3:start]) :] or None


def deployed_code(code: bytes, flow: Flow) -> bytes | None:
    """The part of itself that a constructor copies out and returns, or None if it does not."""
    if flow.reads_calldata:
        return None  # A constructor has none.
    copies = [e for e in flow.events if e.kind == w.COPY_CODE]
    returned = [e.second for e in flow.events if e.kind == w.RETURN]
    sizes = {size.constant for size in returned}
    to_the_end = any(size.origin & w.CODE_SIZE for size in returned)
    exact: list[tuple[int, int]] = []
    shorter: list[tuple[int, int]] = []
    longest = max(sizes, default=0)
    for copy in copies:
        start, size = copy.first.constant, copy.second.constant
        if start <= copy.offset < start + size or start == 0:
            continue  # It copies the copier.
        if to_the_end and copy.second.origin & w.CODE_SIZE:
            exact.append((len(code) - start, start))
        elif 0 < size <= min(longest, len(code) - start):
            # Vyper returns the copy with its immutables behind it.
            (exact if size in sizes else shorter).append((size, start))
    if not exact and not shorter:
        return None
    size, start = max(exact or shorter)
    return code[start : start + size]


def is_cut_off_constructor(code: bytes, flow: Flow) -> bool:
    """Whether the code returns a piece of itself that is not all there, as a cut-off file does."""
    sizes = {event.second.constant for event in flow.events if event.kind == w.RETURN}
    return not flow.reads_calldata and any(
        event.kind == w.COPY_CODE
        and 0 < event.second.constant <= max(sizes, default=0)
        and event.first.constant + event.second.constant > len(code)
        for event in flow.events
    )
