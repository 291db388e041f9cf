"""The examples for wallet developers: the viem wallet, run by Node, and the file of requests."""

import json
import os
import subprocess

import pytest
from eth_account import Account

from chainsieve.service.demo.stage import creation_code
from chainsieve.service.web.access.tokens import Role, add_token
from tests.chain.support import ETHER, address
from tests.conftest import ROOT
from tests.scams import messages
from tests.scams.world import approve, transaction
from tests.service.fixtures import chain, relay, start  # noqa: F401


class Example:
    def __init__(self, node, guard):
        self.user, self.guard = node.wallet("user"), guard
        self.coin = node.send(self.user, None, 0, creation_code("Coin"))["contractAddress"]
        self.vault = node.send(self.user, None, 0, creation_code("Savings"))["contractAddress"]
        self.token = add_token(guard.service.store, "wallet", Role.SCREEN_ONLY)

    def run(self, request, *options):
        settings = {
            "GUARD": self.guard.url,
            "TOKEN": self.token,
            "KEY": self.user.account.key.to_0x_hex(),
        }
        return subprocess.run(
            ["node", ROOT / "examples" / "wallet.mjs", *options],
            input=json.dumps(request),
            env=os.environ | settings,
            capture_output=True,
            text=True,
        )


@pytest.fixture
def example(chain, relay, start, tmp_path):  # noqa: F811
    return Example(chain, start(node=relay.origin, store=tmp_path / "store.db", watch=False))


def test_it_shows_the_changes_and_sends(example, chain):  # noqa: F811
    done = example.run(transaction(example.user, approve(example.coin, example.vault, 250 * ETHER)))
    assert f"  lets {example.vault} spend 250 SYN\n" in done.stdout, done.stderr
    assert chain.knows(done.stdout.split("Signed: ")[1].strip())


def test_it_signs_a_vaults_permit_and_not_a_strangers(example):
    honest = messages.permit(example.user, example.coin, example.vault, ETHER)
    signature = example.run(honest).stdout.split("Signed: ")[1].strip()
    typed = json.loads(honest["params"][1])
    assert (
        signature
        == Account.sign_typed_data(
            example.user.account.key, full_message=typed
        ).signature.to_0x_hex()
    )

    shown = example.run(messages.permit(example.user, example.coin, address("thief"), ETHER)).stdout
    assert shown.startswith("hold: approves")
    assert shown.endswith("Not signed\n")


def test_it_shows_a_hold(example, chain):  # noqa: F811
    done = example.run(
        transaction(example.user, approve(example.coin, address("thief"))), "--anyway"
    )
    (hold,) = example.guard.rows("holds")
    assert f"Held: {hold.hash} may still be sent until 20" in done.stdout, done.stderr
    assert "with nonce 2" in done.stdout
    assert not chain.knows(hold.hash)


def test_it_signs_nothing_that_could_not_be_checked(example, relay):  # noqa: F811
    relay.fault = lambda message: (500, b"")
    done = example.run(
        messages.permit(example.user, example.coin, address("thief"), ETHER), "--anyway"
    )
    assert (done.returncode, done.stdout, done.stderr) == (1, "", "Not checked: HTTP 503\n")


def test_the_file_of_requests_needs_no_node(cli):
    rows = cli("screen", ROOT / "examples" / "wallet-requests.jsonl", "--format", "json").rows
    assert [row["action"] for row in rows] == ["hold", "hold", "forward"]
