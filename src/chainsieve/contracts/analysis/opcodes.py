"""The EVM's instructions as of the Osaka fork, and the sweep that separates them from data."""

import re

import numpy as np
from numpy.typing import NDArray

from chainsieve.kernels import kernel

# First byte of a run, then name:inputs:outputs for each instruction in it.
_RUNS = {
    0x00: "STOP:0:0 ADD:2:1 MUL:2:1 SUB:2:1 DIV:2:1 SDIV:2:1 MOD:2:1 SMOD:2:1 ADDMOD:3:1 "
    "MULMOD:3:1 EXP:2:1 SIGNEXTEND:2:1",
    0x10: "LT:2:1 GT:2:1 SLT:2:1 SGT:2:1 EQ:2:1 ISZERO:1:1 AND:2:1 OR:2:1 XOR:2:1 NOT:1:1 BYTE:2:1 "
    "SHL:2:1 SHR:2:1 SAR:2:1 CLZ:1:1",
    0x20: "KECCAK256:2:1",
    0x30: "ADDRESS:0:1 BALANCE:1:1 ORIGIN:0:1 CALLER:0:1 CALLVALUE:0:1 CALLDATALOAD:1:1 "
    "CALLDATASIZE:0:1 CALLDATACOPY:3:0 CODESIZE:0:1 CODECOPY:3:0 GASPRICE:0:1 EXTCODESIZE:1:1 "
    "EXTCODECOPY:4:0 RETURNDATASIZE:0:1 RETURNDATACOPY:3:0 EXTCODEHASH:1:1",
    0x40: "BLOCKHASH:1:1 COINBASE:0:1 TIMESTAMP:0:1 NUMBER:0:1 PREVRANDAO:0:1 GASLIMIT:0:1 "
    "CHAINID:0:1 SELFBALANCE:0:1 BASEFEE:0:1 BLOBHASH:1:1 BLOBBASEFEE:0:1",
    0x50: "POP:1:0 MLOAD:1:1 MSTORE:2:0 MSTORE8:2:0 SLOAD:1:1 SSTORE:2:0 JUMP:1:0 JUMPI:2:0 PC:0:1 "
    "MSIZE:0:1 GAS:0:1 JUMPDEST:0:0 TLOAD:1:1 TSTORE:2:0 MCOPY:3:0",
    0x5F: " ".join(f"PUSH{n}:0:1" for n in range(33)),
    0x80: " ".join(f"DUP{n}:{n}:{n + 1}" for n in range(1, 17)),
    0x90: " ".join(f"SWAP{n}:{n + 1}:{n + 1}" for n in range(1, 17)),
    0xA0: " ".join(f"LOG{n}:{n + 2}:0" for n in range(5)),
    0xF0: "CREATE:3:1 CALL:7:1 CALLCODE:7:1 RETURN:2:0 DELEGATECALL:6:1 CREATE2:4:1",
    0xFA: "STATICCALL:6:1",
    0xFD: "REVERT:2:0 INVALID:0:0 SELFDESTRUCT:1:0",
}
_TABLE = {
    first + offset: entry.split(":")
    for first, run in _RUNS.items()
    for offset, entry in enumerate(run.split())
}

OPCODES = {name: byte for byte, (name, _, _) in _TABLE.items()}
NAMES = tuple(_TABLE[byte][0] if byte in _TABLE else "INVALID" for byte in range(256))
"""By byte. An unassigned byte halts as INVALID does, and is counted as one."""
INPUTS, OUTPUTS = (
    np.array([int(_TABLE[OPCODES[name]][column]) for name in NAMES]) for column in (1, 2)
)
HALTS = np.isin(NAMES, ("STOP", "RETURN", "REVERT", "INVALID", "SELFDESTRUCT"))


def bytes_of(names: str) -> list[int]:
    """The opcodes with these names, which spaces separate."""
    return [OPCODES[name] for name in names.split()]


PUSH0, PUSH32, JUMP, JUMPI, JUMPDEST = bytes_of("PUSH0 PUSH32 JUMP JUMPI JUMPDEST")
_CANONICAL = np.array([OPCODES[name] for name in NAMES], np.uint8)

# A small CBOR map whose first key is one that solc or Vyper writes.
_METADATA = re.compile(rb"[\xa1-\xa5](\x64ipfs|\x64solc|\x65bzzr[01]|\x65vyper|\x6cexperimental)")


def metadata_start(code: bytes) -> int:
    """Where the compiler's trailer begins, or the code's length if it has none."""
    start = len(code) - 2 - int.from_bytes(code[-2:])
    return start if start >= 0 and _METADATA.match(code, start) else len(code)


@kernel()
def _sweep(code: NDArray[np.uint8], trailer: int, offsets: NDArray[np.int64]) -> int:
    count = at = furthest_target = 0
    pushed = -1
    falls_through = True
    while at < len(code):
        op = np.int64(code[at])
        # Data begins where execution neither falls in nor jumps in or beyond.
        if at > furthest_target and (at >= trailer or not (falls_through or op == JUMPDEST)):
            break
        offsets[count] = at
        count += 1
        if op in (JUMP, JUMPI) and 0 <= pushed < len(code) and code[pushed] == JUMPDEST:
            furthest_target = max(furthest_target, pushed)
        width = int(op - PUSH0) if PUSH0 < op <= PUSH32 else 0
        pushed = -1
        if 0 < width <= 4 and at + width < len(code):
            pushed = 0
            for k in range(width):
                pushed = pushed * 256 + int(np.int64(code[at + 1 + k]))
        falls_through = not HALTS[op] and op != JUMP
        at += 1 + width
    return count


def instruction_offsets(code: bytes) -> NDArray[np.int64]:
    """Where each instruction starts. Push operands, data sections and metadata are left out."""
    offsets = np.empty(len(code), np.int64)
    sweep = _sweep.sized(len(code))
    return offsets[: sweep(np.frombuffer(code, np.uint8), metadata_start(code), offsets)]


def instructions(code: bytes) -> NDArray[np.uint8]:
    """The opcodes of runtime code, in order."""
    return _CANONICAL[np.frombuffer(code, np.uint8)[instruction_offsets(code)]]
