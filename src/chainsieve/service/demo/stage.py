"""The demo's chain and guard, and the ways in which its wallets use them."""

import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from chainsieve.chain.addresses import parse_address
from chainsieve.errors import ServiceError
from chainsieve.screening.rule import Action
from chainsieve.service.demo.local_chain import local_chain
from chainsieve.service.demo.wallets import Wallet
from chainsieve.service.options import Options
from chainsieve.service.server import Running, running
from chainsieve.service.web.access.tokens import Role, add_token
from chainsieve.sources.node import Node

WEI_PER_ETHER = 10**18
CODE_FILE = Path(__file__).with_name("contracts.json")
"""Synthetic contracts from tests/scams/contracts. `python -m tests.scams.builds` writes it."""

Outcome = tuple[str, str]
"""An action or an alert, and its reasons."""

_STORY_SECONDS = 5 * 86_400
_SECONDS_TO_CATCH_UP = 60


def creation_code(name: str) -> bytes:
    return bytes.fromhex(json.loads(CODE_FILE.read_text())[name])


class DemoStage:
    """Fraudsters send straight to the node. Only their marks' wallets use the guard."""

    def __init__(self, node: Node, guard: Running) -> None:
        self.node, self.guard = node, guard
        self._actors = 0
        self._token = add_token(guard.service.store, "demo-wallet", Role.SCREEN_ONLY)

    def wallet(self, ether: int = 0) -> Wallet:
        self._actors += 1
        wallet = Wallet(f"chainsieve demo {self._actors}", self.guard.service.chain_id)
        if ether:
            self.node.request("anvil_setBalance", wallet.address, hex(ether * WEI_PER_ETHER))
        return wallet

    def send(self, wallet: Wallet, to: str | None, value: int = 0, data: bytes = b"") -> Any:
        signed = wallet.sign(self.node.get_nonce(wallet.address), to, value, data)
        return self.node.request("eth_sendRawTransactionSync", signed)

    def deploy(self, code: bytes, owner: Wallet | None = None) -> str:
        return parse_address(self.send(owner or self.wallet(10), None, 0, code)["contractAddress"])

    def catch_up(self) -> None:
        service, deadline = self.guard.service, time.monotonic() + _SECONDS_TO_CATCH_UP
        head = self.node.block_number()
        while service.progress().block != head or service.store.look_up(
            "SELECT 1 FROM accounts WHERE stale"
        ):
            if time.monotonic() > deadline:
                raise ServiceError("the watcher did not catch up with the chain")
            time.sleep(0.02)

    def alert(self, address: str) -> Outcome:
        """The watcher's latest word on the address."""
        self.catch_up()
        sql = "SELECT severity, sentence FROM alerts WHERE address = ? ORDER BY id DESC LIMIT 1"
        for severity, sentence in self.guard.service.store.look_up(sql, address):
            return f"{severity} alert", sentence
        return "no alert", ""

    def submit(self, wallet: Wallet, to: str, value: int = 0, data: bytes = b"") -> Outcome:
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

    def ask_before_signing(self, method: str, *params: Any) -> Outcome:
        """A signature never reaches a node, so the wallet asks the HTTP API."""
        self.catch_up()
        answer = httpx.post(
            f"{self.guard.url}/api/v1/requests",
            json={"method": method, "params": params},
            headers={"authorization": f"Bearer {self._token}"},
            timeout=60,
            trust_env=False,
        ).json()
        if "action" not in answer:
            raise ServiceError(f"the demo's request failed: {answer['detail']}")
        return answer["action"], answer["reasons"]


@contextmanager
def staged(port: int) -> Iterator[DemoStage]:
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
        stage = DemoStage(node, guard)
        stage.catch_up()
        yield stage
