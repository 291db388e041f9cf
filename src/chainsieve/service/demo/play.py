"""The demo's scenes. Every account and payment in them is made up; every verdict is real."""

import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from chainsieve.chain.abi_encoding import encode_call
from chainsieve.contracts.samples import sample
from chainsieve.service.demo.stage import WEI_PER_ETHER, DemoStage, Outcome, creation_code
from chainsieve.service.demo.wallets import Wallet

_UNLIMITED = 2**256 - 1

_Scene = Iterator[tuple[str, Outcome]]


class SceneStep(NamedTuple):
    scene: str
    step: str
    outcome: str
    reasons: str


def _token_held_by(stage: DemoStage, holder: Wallet) -> str:
    issuer = stage.wallet(10)
    token = stage.deploy(creation_code("Coin"), issuer)
    stage.send(
        issuer, token, 0, encode_call("mint(address,uint256)", holder.address, 2500 * WEI_PER_ETHER)
    )
    return token


def _drainer(stage: DemoStage) -> _Scene:
    portal = stage.deploy(creation_code("RewardPortal"))
    claimed = stage.submit(
        stage.wallet(10), portal, 2 * WEI_PER_ETHER, encode_call("ClaimRewards()")
    )
    yield "Ben claims a reward, and the site attaches 2 ETH", claimed
    for step, code in (
        ("Fay approves the site's contract", "Collector"),
        ("Gus approves an honest vault", "Savings"),
    ):
        holder, spender = stage.wallet(10), stage.deploy(creation_code(code))
        approval = encode_call("approve(address,uint256)", spender, _UNLIMITED)
        yield step, stage.submit(holder, _token_held_by(stage, holder), 0, approval)


def _fields(**types: str) -> list[dict[str, str]]:
    return [{"name": name, "type": kind} for name, kind in types.items()]


def _typed_permit(chain_id: int, token: str, owner: str, spender: str) -> dict[str, Any]:
    """ERC-2612."""
    amounts = {"value": str(2500 * WEI_PER_ETHER), "nonce": "0", "deadline": str(_UNLIMITED)}
    return {
        "types": {
            "EIP712Domain": _fields(
                name="string", version="string", chainId="uint256", verifyingContract="address"
            ),
            "Permit": _fields(
                owner="address", spender="address", **dict.fromkeys(amounts, "uint256")
            ),
        },
        "primaryType": "Permit",
        "domain": {
            "name": "Synthetic",
            "version": "1",
            "chainId": chain_id,
            "verifyingContract": token,
        },
        "message": {"owner": owner, "spender": spender, **amounts},
    }


def _permit(stage: DemoStage) -> _Scene:
    hana = stage.wallet(10)
    token = _token_held_by(stage, hana)
    for step, spender in (
        ("A site asks Hana to log in by signing a permit", stage.wallet().address),
        ("An honest vault asks her for a permit", stage.deploy(creation_code("Savings"))),
    ):
        permit = _typed_permit(stage.guard.service.chain_id, token, hana.address, spender)
        yield step, stage.ask_before_signing("eth_signTypedData_v4", hana.address, permit)


def _phishing(stage: DemoStage) -> _Scene:
    chance, phisher, stash = random.Random(7), stage.wallet(), stage.wallet()
    for victims in 14, 10, 6:
        for _ in range(victims):
            stage.node.request("evm_increaseTime", chance.randrange(120, 5400))
            amount = chance.choice([1, 2, 5, 5, 10, 10, 15, 20, 30, 50]) * WEI_PER_ETHER // 10
            stage.send(stage.wallet(10), phisher.address, amount)
        stage.node.request("evm_increaseTime", 6 * 3600)
        stage.send(
            phisher, stash.address, stage.node.get_balance(phisher.address) - WEI_PER_ETHER // 100
        )
    yield "30 strangers pay a new account, which sweeps it away", stage.alert(phisher.address)
    yield "Alice pays it too", stage.submit(stage.wallet(10), phisher.address, WEI_PER_ETHER)


def _poisoning(stage: DemoStage) -> _Scene:
    carol, landlord = stage.wallet(10), stage.wallet().address
    yield "Carol pays her landlord", stage.submit(carol, landlord, WEI_PER_ETHER)
    # Real poisoners search for such a key. A local chain can simply act without one.
    copy = landlord[:6] + stage.wallet().address[6:-4] + landlord[-4:]
    stage.node.request("anvil_impersonateAccount", copy)
    stage.node.request("anvil_setBalance", copy, hex(WEI_PER_ETHER))
    stage.node.request(
        "eth_sendTransactionSync", {"from": copy, "to": carol.address, "value": "0x1"}
    )
    yield "A look-alike of the landlord sends her dust", stage.alert(copy)
    yield "Carol copies it from her history and pays", stage.submit(carol, copy, WEI_PER_ETHER)


def _ponzi(stage: DemoStage) -> _Scene:
    scheme = stage.deploy(sample("doubler").creation)
    yield "Someone deploys a contract that doubles deposits", stage.alert(scheme)
    yield "Dan invests in it", stage.submit(stage.wallet(10), scheme, WEI_PER_ETHER)
    yield "Someone deploys an honest escrow", stage.alert(stage.deploy(sample("escrow").creation))


_SCENES = {
    "phishing": _phishing,
    "poisoning": _poisoning,
    "ponzi": _ponzi,
    "drainer": _drainer,
    "permit": _permit,
}


def play(stage: DemoStage) -> Iterator[SceneStep]:
    for scene, steps in _SCENES.items():
        for step, (outcome, reasons) in steps(stage):
            yield SceneStep(scene, step, str(outcome), reasons)
