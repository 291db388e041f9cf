"""A listed party in each form of call, signed and sent to a guard under the default policy."""

import eth_abi
import pytest

from chainsieve.entities.store import AddressList, save_list
from chainsieve.service.store.holds import HoldError
from tests.chain.support import ETHER, UNLIMITED, address, calldata, hash_of, look_alike_of
from tests.scams.world import ENTRY_POINT, PERMIT2, ZERO, Call, World, approve, call
from tests.service.bundler import Bundler, handle_ops, operation
from tests.service.support import HOLD_LISTED

TOKEN, ACCOUNT = address("token"), address("account")
MULTICALL3 = "0xca11bde05977b3631167028862be2a173976ca11"
DISPERSE = "0xd152f549545093347a162dce210e7293f1452150"
CALL, WORD = "(address,uint256,bytes)", bytes(32)
AUTHORIZED = "address,address,uint256,uint256,uint256,bytes32"
OPERATION_06 = "(address,uint256,bytes,bytes" + ",uint256" * 5 + ",bytes,bytes)"


def forms(me, party):
    """No contract stands behind these, so it is the calldata that must give the party away."""
    paying = calldata("transfer(address,uint256)", party, 5)
    row = TOKEN, 0, paying
    rows = [(address("bob"), 1, b""), row]
    batch = eth_abi.encode([f"{CALL}[]"], [rows])
    execute = calldata(f"execute{CALL}", *row)
    delegation = "(address,address,bytes32,(address,bytes,bytes)[],uint256,bytes)[]"
    context = eth_abi.encode([delegation], [[(me, ACCOUNT, WORD, [], 0, b"")]])
    single = bytes.fromhex(TOKEN[2:]) + WORD + paying
    permitted = (TOKEN, 5), 0, 0
    to_itself = [
        ("execute(bytes32,bytes)", WORD, single),
        ("execute(bytes32,bytes)", WORD, bytes.fromhex(party[2:]) + (5).to_bytes(32)),
        ("execute(bytes32,bytes)", b"\x01", batch),
        ("execute(bytes32,bytes)", b"\xff", bytes.fromhex(party[2:]) + b"run!"),
        (
            "execute(bytes32,bytes)",
            bytes.fromhex("01000000000078210001"),
            eth_abi.encode([f"{CALL}[]", "bytes"], [rows, b"signed"]),
        ),
        (
            "execute(bytes32,bytes)",
            bytes.fromhex("01000000000078210002"),
            eth_abi.encode(["bytes[]"], [[batch]]),
        ),
        (f"execute(({CALL}[],bool))", (rows, True)),
        (
            f"execute((({CALL}[],bool),uint256,bytes32,address,uint256),bytes)",
            *(((rows, True), 0, WORD, ZERO, 0), b""),
        ),
        (f"execute({CALL})", row),
        (f"execute{CALL}", *row),
        (f"executeBatch({CALL}[])", rows),
        ("executeBatch(address[],bytes[])", [TOKEN], [paying]),
        ("executeBatch(address[],uint256[],bytes[])", [TOKEN], [], [paying]),
        (f"executeBySender({CALL}[])", rows),
        (f"executeMultiple(({CALL}[],bytes)[])", [(rows, b"")]),
        ("execTransactionFromModule(address,uint256,bytes,uint8)", *row, 0),
        (f"execute{CALL}", party, 0, calldata(f"execute{CALL}", TOKEN, 1, b"")),
    ]
    to_multicall = [
        ("aggregate((address,bytes)[])", [(TOKEN, paying)]),
        ("blockAndAggregate((address,bytes)[])", [(TOKEN, paying)]),
        ("tryAggregate(bool,(address,bytes)[])", True, [(TOKEN, paying)]),
        ("tryBlockAndAggregate(bool,(address,bytes)[])", True, [(TOKEN, paying)]),
        ("aggregate3((address,bool,bytes)[])", [(TOKEN, True, paying)]),
        ("aggregate3Value((address,bool,uint256,bytes)[])", [(party, True, 5, b"")]),
    ]
    to_token = [
        (f"transferWithAuthorization({AUTHORIZED},bytes)", me, party, 5, 0, 0, WORD, b""),
        (f"receiveWithAuthorization({AUTHORIZED},bytes)", me, party, 5, 0, 0, WORD, b""),
        ("permit(address,uint256,uint256,bytes)", party, 0, 0, b""),
        ("approveAndCall(address,uint256,bytes)", party, 5, b""),
        ("transferAndCall(address,uint256,bytes)", party, 5, b""),
    ]
    return [
        *(call(me, *form) for form in to_itself),
        *(call(MULTICALL3, *form) for form in to_multicall),
        *(call(TOKEN, *form) for form in to_token),
        call(DISPERSE, "disperseEther(address[],uint256[])", [me, party], [1, 4], value=5),
        call(DISPERSE, "disperseToken(address,address[],uint256[])", TOKEN, [party], [5]),
        call(DISPERSE, "disperseTokenSimple(address,address[],uint256[])", TOKEN, [party], [5]),
        call(
            PERMIT2,
            "permitWitnessTransferFrom(((address,uint256),uint256,uint256),"
            "(address,uint256),address,bytes32,string,bytes)",
            *(permitted, (party, 5), me, WORD, "", b""),
        ),
        call(
            address("manager"),
            "redeemDelegations(bytes[],bytes32[],bytes[])",
            *([context], [WORD], [single]),
        ),
        call(
            ENTRY_POINT,
            f"handleOps({OPERATION_06}[],address)",
            *([(ACCOUNT, 0, b"", execute, 1, 1, 1, 1, 1, b"", b"")], me),
        ),
    ]


def unexplained(party):
    bridge, packed = address("bridge"), bytes.fromhex(party[2:])
    return [
        call(bridge, "depositFor(uint256,address)", 5, party),
        call(bridge, "route(bytes)", b"\x01\x02\x03" + packed + b"\x04"),
    ]


def test_a_listed_party_is_found_in_every_form(chain, listed, start):
    guard, alice = start(watch=False), chain.wallet("alice")

    def outcomes(calls):
        return [guard.submit(chain.sign(alice, to, value, data)) for to, data, value in calls]

    assert set(outcomes(forms(alice.address, listed))) == {"reject"}
    assert outcomes(unexplained(listed)) == ["hold"] * 2
    assert chain.get_nonce(alice.address) == 0
    honest = address("carol")
    assert "reject" not in outcomes([*forms(alice.address, honest), *unexplained(honest)])


@pytest.fixture
def world(chain):
    return World(chain, None)


def sent(guard, world, owner, made):
    if isinstance(made, dict):
        [fields] = made["params"]
        made = Call(fields["to"], bytes.fromhex(fields["data"][2:]))
    action = guard.submit(raw := world.signed(owner, made)["params"][0])
    if action == "forward":
        assert world.chain.request("eth_getTransactionReceipt", hash_of(raw))["status"] == "0x1"
    return action


def test_a_real_safe(world, listed, start):
    owner, bob = world.user(), address("bob")
    safe, guard = world.safe(owner), start()

    def through(*calls, **more):
        return sent(guard, world, owner, world.through_safe(owner, safe, *calls, **more))

    def paying(party):
        return call(world.coin, "transfer(address,uint256)", party, ETHER)

    def refunding(party):
        by_sender = eth_abi.encode(["address", "uint256"], [owner.address, 0]) + b"\x01"
        signature = (
            "execTransaction(address,uint256,bytes,uint8,"
            "uint256,uint256,uint256,address,address,bytes)"
        )
        return call(safe, signature, safe, 0, b"", 0, 50_000, 0, 1, world.coin, party, by_sender)

    for calls in (
        [Call(listed, value=ETHER)],
        [Call(bob, value=ETHER), paying(listed)],
        [approve(world.coin, listed, UNLIMITED)],
        [call(safe, "addOwnerWithThreshold(address,uint256)", listed, 1)],
        [call(safe, "enableModule(address)", listed)],
    ):
        assert through(*calls) == "reject"
    assert through(approve(listed, bob, 0), operation=1) == "reject"
    assert through(approve(world.coin, bob, 0), operation=1) == "hold"
    assert sent(guard, world, owner, refunding(listed)) == "reject"
    assert sent(guard, world, owner, refunding(owner.address)) == "forward"
    assert through(approve(world.coin, listed, 0)) == "forward"
    assert through(Call(bob, value=ETHER), paying(address("carol"))) == "forward"
    guard.catch_up(world.chain)
    assert through(Call(look_alike_of(bob), value=ETHER)) == "hold"
    assert through(paying(look_alike_of(address("carol")))) == "hold"


def test_the_real_entry_point(world, start, location):
    owner, chain, payee = world.user(), world.chain, address("payee")
    account = world.account(owner)
    save_list(AddressList.of("bad", "block", [payee]))
    first, second = (
        operation(world, owner, account, Call(payee, value=ETHER), nonce) for nonce in (0, 1)
    )
    with Bundler(chain) as bundler:
        guard = start(HOLD_LISTED, bundler=bundler.origin, store=location)
        assert sent(guard, world, owner, handle_ops(first[0], owner.address)) == "hold"
        hashes = [
            guard.ask("eth_sendUserOperation", *params)["error"]["data"]["hash"]
            for params in (first, second)
        ]
        release = guard.service.review.release
        with pytest.raises(HoldError, match=f"release {hashes[0]} first"):
            release(hashes[1], "ann")
        assert chain.get_balance(payee) == 0
        assert [release(hash_, "ann") for hash_ in hashes] == ["released"] * 2
        assert chain.get_balance(payee) == 2 * ETHER
        assert list(bundler.mined) == hashes
        guard.catch_up(chain)
        copy = operation(world, owner, account, Call(look_alike_of(payee), value=ETHER), 2)
        refusal = guard.ask("eth_sendUserOperation", *copy)["error"]["data"]
        assert (refusal["action"], refusal["findings"][0]["id"]) == ("hold", "look-alike")
