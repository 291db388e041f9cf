"""The disassembler and the data-flow analysis."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from chainsieve import kernels
from chainsieve.contracts.analysis.behaviour import MAX_CODE_BYTES, read_behaviour
from chainsieve.contracts.analysis.flow import analyse
from chainsieve.contracts.analysis.opcodes import NAMES, OPCODES, instructions
from chainsieve.contracts.analysis.paths import nodes_in_loops
from chainsieve.contracts.analysis.payments import Payee, Trait
from chainsieve.contracts.features import contract_features
from tests.contracts.compiled import COMPILED, SOLC_BUILDS, code

pytestmark = pytest.mark.usefixtures("scorer")


def names(hex_code):
    return " ".join(NAMES[byte] for byte in instructions(bytes.fromhex(hex_code)))


@pytest.mark.parametrize(
    ("hex_code", "expected"),
    [
        ("5f5c5d5e494a1e", "PUSH0 TLOAD TSTORE MCOPY BLOBHASH BLOBBASEFEE CLZ"),
        ("6255555501", "PUSH3 ADD"),
        ("017f55", "ADD PUSH32"),
        ("0c", "INVALID"),
        ("00555555", "STOP"),
        ("6005560c0c5b00", "PUSH1 JUMP INVALID INVALID JUMPDEST STOP"),
        ("01" + "a164736f6c6343000825000a", "ADD"),
    ],
    ids=["new", "operand", "cut off", "unassigned", "data", "jumped over", "metadata"],
)
def test_instructions(hex_code, expected):
    assert names(hex_code) == expected


@pytest.mark.parametrize("build", SOLC_BUILDS)
@pytest.mark.parametrize(
    ("variant", "payee", "traits"),
    [
        ("Doubler", Payee.QUEUE, Trait.ON_DEPOSIT | Trait.IN_LOOP | Trait.FROM_RECORD),
        ("Doubler", Payee.OWNER, Trait.ON_DEPOSIT | Trait.FROM_VALUE | Trait.FRACTION),
        ("Upline", Payee.UPLINE, Trait.ON_DEPOSIT),
        ("Throne", Payee.PREDECESSOR, Trait.ON_DEPOSIT),
        ("Cascade", Payee.EVERYONE, Trait.ON_DEPOSIT | Trait.IN_LOOP),
        ("FourPercent", Payee.CALLER, Trait.GROWS_WITH_TIME),
    ],
)
def test_it_sees_whom_each_kind_of_scheme_pays(variant, payee, traits, build):
    payments = read_behaviour(code(variant, build)).payments
    assert any(p.payee == payee and p.traits & traits == traits for p in payments)


@pytest.mark.parametrize("build", SOLC_BUILDS)
@pytest.mark.parametrize("variant", ["WrappedEther", "Crowdsale", "EnglishAuction"])
def test_a_refund_is_no_redistribution(variant, build):
    behaviour = read_behaviour(code(variant, build))
    assert behaviour.variables.deposit_entries and not behaviour.redistributes


def test_creation_code_with_arguments_has_the_features_of_its_runtime_code():
    for name, creation, runtime in COMPILED.select("variant", "creation", "bytecode").iter_rows():
        features = [contract_features(read_behaviour(c)) for c in (creation + bytes(64), runtime)]
        assert np.array_equal(*features), name


def test_the_interpreter_and_the_compiled_kernels_agree(monkeypatch):
    compiled = analyse(code("Doubler"))
    monkeypatch.setattr(kernels.Kernel, "sized", lambda self, _: self.interpreted)
    assert analyse(code("Doubler")) == compiled


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=1, max_size=16))
def test_loops_are_the_strongly_connected_components(pairs):
    edges = np.array(pairs)
    graph = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(8, 8)).tocsr()
    part = connected_components(graph, connection="strong")[1]
    cyclic = (np.bincount(part)[part] > 1) | (graph.diagonal() > 0)
    reached = np.isin(np.arange(8), breadth_first_order(graph, 0)[0])
    assert nodes_in_loops(edges, 8).tolist() == (cyclic & reached).tolist()


def damaged_contracts(chance):
    for original in COMPILED["creation"].sample(150, seed=0):
        changed = bytearray(original)
        for _ in range(chance.choice((1, 10, 100))):
            changed[chance.randrange(len(changed))] = chance.randrange(256)
        yield bytes(changed[: chance.choice((None, chance.randrange(len(changed))))])


def random_programs(chance):
    """Operands and jump targets are plentiful, so that execution gets far."""
    known = list(OPCODES.values())
    for _ in range(1000):
        blocks = []
        for _ in range(size := chance.randrange(1, 40)):
            operands = [chance.choice((b"\x33\x34", b"\x60%c" % chance.randrange(256)))] * 4
            steps = bytes(chance.choices([op for op in known if not 0x60 <= op < 0x80], k=3))
            jump = b"\x61%b\x57" % (16 * chance.randrange(size)).to_bytes(2)
            blocks.append(b"\x5b" + b"".join(operands) + steps + jump)
        yield b"".join(blocks)


@pytest.mark.parametrize("generate", [damaged_contracts, random_programs])
def test_no_bytes_crash_it(generate, scorer):
    for assessment in scorer.assess_many(list(generate(random.Random(0)))):
        assert assessment.reasons
        assert (assessment.score is None) == (assessment.verdict == "unknown")


def test_code_with_too_many_paths_is_unknown_and_never_low(scorer):
    # Each block may leave its own address on the stack, so calling contexts double at every step.
    def block(at):
        return b"\x5b\x34\x34\x55\x42\x61%b\x57\x61%b" % ((at + 12).to_bytes(2), at.to_bytes(2))

    maze = b"".join(block(12 * number) for number in range(2000)) + b"\x5b\x00"
    assert not analyse(maze).complete
    assert scorer.assess(maze).verdict == "unknown"
    assert "more than any chain" in scorer.assess(bytes(MAX_CODE_BYTES + 1)).reasons
