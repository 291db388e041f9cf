"""What a contract shares with its relatives: hashed sets for the model, and sketches of families.

Instructions that only shuffle the stack, mask bits or use memory are left out, because they are
what differs between compilers, versions and optimiser settings.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.analysis.opcodes import NAMES, instructions
from chainsieve.contracts.analysis.payments import Payee

Hashes = NDArray[np.uint64]

_BUCKETS = {"effects": 1024, "operations": 1024, "selectors": 2048}
FINGERPRINT_NAMES = tuple(f"{name}_{n}" for name, size in _BUCKETS.items() for n in range(size))

SKETCH_SIZE = 128
NEAR_COPY = 0.9
_BAND = 8

_PLUMBING = (
    *("PUSH", "DUP", "SWAP", "POP", "JUMPDEST", "MLOAD", "MSTORE", "MCOPY", "RETURNDATA"),
    *("AND", "OR", "NOT", "EXP", "SHL", "SHR", "ISZERO", "REVERT", "INVALID"),
)
_IS_OPERATION = np.array(
    [name == "ORIGIN" or not (name == "JUMP" or name.startswith(_PLUMBING)) for name in NAMES]
)
_PAYEE_NUMBERS = {payee: number for number, payee in enumerate(Payee)}


def _hashed(numbers: Any) -> Hashes:
    """SplitMix64's finaliser. Stored models depend on these values."""
    mixed = np.asarray(numbers, np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ mixed >> np.uint64(31))


_SKETCH_MULTIPLIERS = (_hashed(np.arange(SKETCH_SIZE)) | np.uint64(1)).astype(np.uint32)


def _operation_runs(code: bytes) -> list[NDArray[np.int64]]:
    """Every run of two, three and four operations, each packed into one number."""
    opcodes = instructions(code)
    operations = opcodes[_IS_OPERATION[opcodes]].astype(np.int64) + 1
    runs = [operations]
    for length in (1, 2, 3):
        runs.append(runs[-1][:-1] << 9 | operations[length:])
    return runs[1:]


def _effects(behaviour: Behaviour) -> list[int]:
    """Each store, call and payment, described by where its operands came from."""
    found = {(_PAYEE_NUMBERS[p.payee] << 32 | p.traits) << 8 for p in behaviour.payments}
    for event in behaviour.flow.events:
        if event.kind not in (w.STORE, w.CALL):
            continue
        place, value = event.first, event.second
        by_owner = bool(event.proved & w.OWNER_ONLY)
        setting = event.kind | by_owner << 1 | behaviour.variables.is_deposit(event) << 2
        updates = bool(place.variables & value.variables)
        origin = place.origin & w.FINGERPRINTED
        content = (value.origin & w.FINGERPRINTED) << 2 | updates << 1 | (value.constant == 0)
        aspects = (
            origin << 27 | content,
            origin << 1 | event.in_loop,
            content << 1 | event.in_loop,
            event.tested_origins & 2 * w.CHANCE - 1,
        )
        found.update(each << 8 | setting << 3 | n for n, each in enumerate(aspects, start=1))
    return list(found)


def fingerprints(behaviour: Behaviour) -> list[NDArray[np.float32]]:
    """One vector of length 1 for each set, with equal weight on the buckets that are used."""
    sets = (
        _effects(behaviour),
        np.concatenate(_operation_runs(behaviour.code)),
        behaviour.flow.selectors,
    )
    vectors = []
    for members, size in zip(sets, _BUCKETS.values(), strict=True):
        vector = np.zeros(size, np.float32)
        vector[_hashed(members) % np.uint64(size)] = 1
        vectors.append(vector / np.sqrt(max(vector.sum(), 1), dtype=np.float32))
    return vectors


def sketch(code: bytes) -> NDArray[np.uint32]:
    """A MinHash of the runs of four operations. The code cannot be rebuilt from it."""
    runs = _hashed(np.unique(_operation_runs(code)[-1])).astype(np.uint32)
    smallest: NDArray[np.uint32] = np.multiply.outer(runs, _SKETCH_MULTIPLIERS).min(
        axis=0, initial=2**32 - 1
    )
    return smallest


def similarities(one: NDArray[np.uint32], others: NDArray[np.uint32]) -> NDArray[np.float64]:
    """Estimates of the Jaccard similarity between sketches, row by row or of one with each."""
    shares: NDArray[np.float64] = (others == one).mean(axis=-1)
    return shares


def near_copy_groups(sketches: NDArray[np.uint32]) -> NDArray[np.int32]:
    """A number that near-copies share. Only sketches with a band in common are compared."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = []
    for start in range(0, SKETCH_SIZE, _BAND):
        band = (
            np.ascontiguousarray(sketches[:, start : start + _BAND]).view(f"V{4 * _BAND}").ravel()
        )
        _, firsts, bucket = np.unique(band, return_index=True, return_inverse=True)
        near = np.flatnonzero(similarities(sketches, sketches[firsts[bucket]]) >= NEAR_COPY)
        links.append(np.stack([near, firsts[bucket[near]]]))
    pairs = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(len(sketches),) * 2)
    groups: NDArray[np.int32] = connected_components(graph, directed=False)[1]
    return groups
