"""The demo's scenes. Every account and payment in them is made up; every verdict is real."""

import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import httpx

from chainsieve.chain.addresses import parse_address
from chainsieve.contracts.samples import sample
from chainsieve.errors import ServiceError
from chainsieve.screening.rule import Action
from chainsieve.service.demo.local_chain import local_chain
from chainsieve.service.demo.wallets import Wallet
from chainsieve.service.options import Options
from chainsieve.service.server import Running, running
from chainsieve.sources.node import Node

ETHER = 10**18

_STORY_SECONDS = 5 * 86_400
_SECONDS_TO_CATCH_UP = 60
_APPROVE = bytes.fromhex("095ea7b3")


_Scene = Iterator[tuple[str, tuple[str, str]]]


class Step(NamedTuple):
    scene: str
    step: str
    outcome: str
    reasons: str


class Stage:
    """Fraudsters send straight to the node. Only their marks' wallets use the guard."""

    def __init__(self, node: Node, guard: Running) -> None:
        self.node, self.guard = node, guard
        self._actors = 0

    def wallet(self, ether: int = 0) -> Wallet:
        self._actors += 1
        wallet = Wallet(f"chainsieve demo {self._actors}", self.guard.service.chain_id)
        if ether:
            self.node.request("anvil_setBalance", wallet.address, hex(ether * ETHER))
        return wallet

    def send(self, wallet: Wallet, to: str | None, value: int = 0, data: bytes = b"") -> Any:
        signed = wallet.sign(self.node.get_nonce(wallet.address), to, value, data)
        return self.node.request("eth_sendRawTransactionSync", signed)

    def deploy(self, code: bytes) -> str:
        return parse_address(self.send(self.wallet(10), None, 0, code)["contractAddress"])

    def catch_up(self) -> None:
        service, deadline = self.guard.service, time.monotonic() + _SECONDS_TO_CATCH_UP
        head = self.node.block_number()
        while service.progress().block != head or service.store.look_up(
            "SELECT 1 FROM accounts WHERE stale"
        ):
            if time.monotonic() > deadline:
                raise ServiceError("the watcher did not catch up with the chain")
            time.sleep(0.02)

    def alert(self, address: str) -> tuple[str, str]:
        """The watcher's latest word on the address."""
        self.catch_up()
        sql = "SELECT severity, sentence FROM alerts WHERE address = ? ORDER BY id DESC LIMIT 1"
        for severity, sentence in self.guard.service.store.look_up(sql, address):
            return f"{severity} alert", sentence
        return "no alert", ""

    def ask(self, wallet: Wallet, to: str, value: int = 0, data: bytes = b"") -> tuple[str, str]:
        """Send through the guard, as a wallet would, and return what came of it."""
        self.catch_up()
        signed = wallet.sign(self.node.get_nonce(wallet.address), to, value, data)
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "eth_sendRawTransactionSync",
            "params": [signed],
        }
        response = httpx.post(self.guard.url, json=call, timeout=60, trust_env=False)
        error: dict[str, Any] | None = response.json().get("error")
        if error is None:
            warnings = response.headers.get("x-chainsieve-warnings", "")
            return Action.WARN if warnings else Action.FORWARD, warnings
        if "action" not in (refusal := error.get("data") or {}):
            raise ServiceError(f"the demo's transaction failed: {error['message']}")
        return refusal["action"], refusal["reasons"][0]


def _phishing(stage: Stage) -> _Scene:
    chance, phisher, stash = random.Random(7), stage.wallet(), stage.wallet()
    for victims in 14, 10, 6:
        for _ in range(victims):
            stage.node.request("evm_increaseTime", chance.randrange(120, 5400))
            amount = chance.choice([1, 2, 5, 5, 10, 10, 15, 20, 30, 50]) * ETHER // 10
            stage.send(stage.wallet(10), phisher.address, amount)
        stage.node.request("evm_increaseTime", 6 * 3600)
        stage.send(phisher, stash.address, stage.node.get_balance(phisher.address) - ETHER // 100)
    yield "30 strangers pay a new account, which sweeps it away", stage.alert(phisher.address)
    yield "Alice pays it too", stage.ask(stage.wallet(10), phisher.address, ETHER)
    drainer, token = stage.wallet().address, stage.wallet().address
    unlimited = _APPROVE + bytes.fromhex(drainer[2:].zfill(64)) + b"\xff" * 32
    yield "Ben approves the site's blank address", stage.ask(stage.wallet(10), token, 0, unlimited)


def _poisoning(stage: Stage) -> _Scene:
    carol, landlord = stage.wallet(10), stage.wallet().address
    yield "Carol pays her landlord", stage.ask(carol, landlord, ETHER)
    # Real poisoners search for such a key. A local chain can simply act without one.
    copy = landlord[:6] + stage.wallet().address[6:-4] + landlord[-4:]
    stage.node.request("anvil_impersonateAccount", copy)
    stage.node.request("anvil_setBalance", copy, hex(ETHER))
    stage.node.request(
        "eth_sendTransactionSync", {"from": copy, "to": carol.address, "value": "0x1"}
    )
    yield "A look-alike of the landlord sends her dust", stage.alert(copy)
    yield "Carol copies it from her history and pays", stage.ask(carol, copy, ETHER)


def _ponzi(stage: Stage) -> _Scene:
    scheme = stage.deploy(sample("doubler").creation)
    yield "Someone deploys a contract that doubles deposits", stage.alert(scheme)
    yield "Dan invests in it", stage.ask(stage.wallet(10), scheme, ETHER)
    yield "Someone deploys an honest escrow", stage.alert(stage.deploy(sample("escrow").creation))


def play(stage: Stage) -> Iterator[Step]:
    for scene, steps in ("phishing", _phishing), ("poisoning", _poisoning), ("ponzi", _ponzi):
        for step, (outcome, reasons) in steps(stage):
            yield Step(scene, step, str(outcome), reasons)


@contextmanager
def staged(port: int) -> Iterator[Stage]:
    """A new chain, and a guard in front of it whose store is thrown away afterwards."""
    start = str(int(time.time()) - _STORY_SECONDS)
    with (
        tempfile.TemporaryDirectory() as folder,
        local_chain("--timestamp", start) as url,
        Node(url) as node,
        running(
            Options(node=url, store=Path(folder, "demo.db"), port=port, poll_seconds=0.05)
        ) as guard,
    ):
        stage = Stage(node, guard)
        stage.catch_up()
        yield stage
