import json

import polars as pl
import pytest

import chainsieve
from chainsieve.contracts.samples import sample
from chainsieve.entities.store import AddressList, save_list
from tests.chain.blocks import block, transaction, transfer_log
from tests.chain.support import ETHER, USDC, Wallet, address, hash_of, json_lines, look_alike_of

ALICE, BOB = Wallet("alice"), address("bob")
COPY = look_alike_of(BOB)
FIRST, SECOND = ALICE.sign(BOB, ETHER), ALICE.sign(COPY, ETHER, nonce=1)
BALANCER_ATTACK = "0x013be97768b702fe8eccef1a40544d5ecb3c1961ad5f87fee4d16fdc08c78106"


def request(raw):
    return {"jsonrpc": "2.0", "id": 1, "method": "eth_sendRawTransaction", "params": [raw]}


@pytest.mark.parametrize(
    "text",
    [
        f"{FIRST}\n{SECOND}",
        f"\ufeff# synthetic\r\n{FIRST[2:]}\r\n\r\n  {SECOND.upper()}  \r\n",
        f"Raw Transaction\n{FIRST}\n{SECOND}\n",
        f"My payments\n\nnote;RAW\nrent;{FIRST}\nagain;{SECOND}\n",
        json.dumps([FIRST, SECOND], indent=2),
        "\n".join(json.dumps({"raw": raw, "from": ALICE.address}) for raw in (FIRST, SECOND)),
        json.dumps([request(FIRST), request(SECOND)]),
    ],
    ids=range(7),
)
def test_signed_transactions_in_any_usual_file(cli, tmp_path, text):
    (tmp_path / "txs").write_text(text, newline="")
    rows = cli("screen", tmp_path / "txs", "--format", "json").rows
    assert list(rows[0])[:3] == ["hash", "action", "reasons"]
    assert [(row["hash"], row["action"]) for row in rows] == [
        (hash_of(FIRST), "forward"),
        (hash_of(SECOND), "hold"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{FIRST}\n{SECOND[:-4]}\n", "row 2: not a signed transaction"),
        ("a,b\n1,2\n", "or a `raw` column"),
        ('{"jsonrpc": "2.0", "id": 1, "result": null}', "row 1: expected a signed transaction"),
        ("[]", "holds no transaction"),
        ("", "empty"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_named_with_its_cause(cli, tmp_path, text, message):
    (tmp_path / "txs").write_text(text)
    run = cli("screen", tmp_path / "txs")
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_lists_policy_and_exit_code(cli, tmp_path):
    (tmp_path / "txs").write_text(FIRST)
    (tmp_path / "policy.toml").write_text("rules.listed-address.high = 'hold'")
    save_list(AddressList.of("bad", "block", [BOB]))

    def action(*options):
        return cli("screen", tmp_path / "txs", "--format", "json", *options).rows[0]["action"]

    assert [action(), action("--policy", tmp_path / "policy.toml"), action("--no-lists")] == [
        "reject",
        "hold",
        "forward",
    ]
    assert cli("screen", tmp_path / "txs", "--fail-on", "high").code == 1


def test_a_history_teaches_only_the_payees_that_its_owner_signed_for():
    def action(*rows):
        columns = "hash", "timeStamp", "from", "to", "value", "contractAddress", "tokenDecimal"
        rest = {"blockNumber": "1", "gasUsed": "1", "gasPrice": "1", "nonce": "0"}
        frames = [
            pl.DataFrame(
                [
                    dict(zip(columns, row, strict=False))
                    | rest
                    | ({} if row[5:] else {"isError": "0"})
                ]
            )
            for row in rows
        ]
        return chainsieve.screen(pl.DataFrame({"raw": [SECOND]}), history=frames)["action"].item()

    hash_, time = hash_of(FIRST), "1700000000"
    token_row = hash_, time, ALICE.address, BOB, "5000000", USDC, "6"
    assert action((hash_, time, ALICE.address, BOB, str(ETHER))) == "hold"
    assert action((hash_, time, ALICE.address, USDC, "0"), token_row) == "hold"
    assert action((hash_, time, address("forger"), USDC, "0"), token_row) == "forward"
    assert action((hash_, time, BOB, ALICE.address, str(ETHER))) == "forward"


def test_a_deployment_is_judged_and_so_is_paying_it_afterwards():
    deployment = ALICE.sign(None, data=sample("doubler").creation)
    contract = chainsieve.chain.transactions.decode_transaction(deployment).created
    honest = ALICE.sign(None, data=sample("escrow").creation, nonce=1)
    rows = chainsieve.screen(
        pl.DataFrame({"raw": [deployment, Wallet("dan").sign(contract, ETHER), honest]})
    )
    assert rows["action"].to_list() == ["hold", "hold", "forward"]


def test_receipts_join_their_block_from_another_file(tmp_path):
    bait = transaction(address("evil"), USDC, logs=[transfer_log(USDC, ALICE.address, COPY, 0)])
    header, receipts = block(1, transaction(ALICE.address, BOB, ETHER), bait)
    for name, result in ("a-receipts.json", receipts), ("b-block.json", header):
        (tmp_path / name).write_text(json.dumps({"jsonrpc": "2.0", "id": 1, "result": result}))
    assert chainsieve.screen(tmp_path)["action"].to_list() == ["forward", "warn"]


def test_on_real_blocks_at_most_one_in_a_thousand_is_stopped(data):
    files = [path for path in sorted((data / "blocks").iterdir()) if "raw" not in path.name]
    rows = chainsieve.screen(files)
    assert rows.height > 27_000
    assert rows["action"].is_in(["hold", "reject"]).mean() <= 0.001

    loans = rows.filter(pl.col("rules").str.contains("flash-loan"))
    assert loans.select("hash", "action", "verdict").rows() == [(BALANCER_ATTACK, "warn", "high")]
    pairs = json_lines(data / "blocks" / "transactions_with_receipts.jsonl.xz")
    assert {pair["transaction"]["hash"] for pair in pairs} <= set(rows["hash"])
