"""Each job through each interface, on synthetic input of a usual size and of ten times that.

A command's time is its whole process. Python calls and HTTP routes are timed once warm.
The jobs that train are in `bench_training`.
"""

import logging
import os
import random
import tempfile
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import polars as pl

import chainsieve
from benchmarks.harness import CHAINSIEVE, ROOT, Figure, best_seconds, run_process
from benchmarks.serving import served
from chainsieve.entities.store import AddressList, save_list
from chainsieve.kernels import always_compile
from chainsieve.service.demo.wallets import Wallet
from tests import synthetic
from tests.explorer.fake import FakeExplorer

OWNER, SANCTIONED = synthetic.address("owner"), synthetic.address(0)


def timed(work, command=(), call=None, request=None):
    if command:
        yield Figure(f"{work}, command", run_process(CHAINSIEVE, *command)[0], "s")
    if call:
        yield Figure(f"{work}, Python", best_seconds(call, repeats=1), "s")
    if request:
        seconds = best_seconds(lambda: request().raise_for_status(), repeats=1)
        yield Figure(f"{work}, HTTP", seconds, "s")


def payments(count):
    chance = random.Random(count)
    for number in range(count):
        pair = [OWNER, synthetic.address(chance.randrange(count // 3))]
        chance.shuffle(pair)
        yield synthetic.pay(*pair, round(chance.lognormvariate(0, 2), 6), 600 * number)


def accounts(folder, times, post):
    count, export = 5_000 * times, folder / "export.csv"
    export.write_text(synthetic.as_csv(synthetic.etherscan_rows(payments(count), OWNER)))
    size = f"{count:,} transfers"
    upload = partial(post, "histories", files={"files": export.read_bytes()})
    yield from timed(
        f"`score`, {size}", ("score", export), lambda: chainsieve.score(export), upload
    )
    yield from timed(f"`score` to JSON, {size}", ("score", export, "--format", "json"))
    yield from timed(f"HTML report, {size}", ("score", export, "--output", folder / "report.html"))
    command = "history", export, "--format", "csv"
    yield from timed(f"`history`, {size}", command, lambda: chainsieve.history(export))
    call = partial(chainsieve.history, export, features="classic")
    yield from timed(f"Classic columns, {size}", (*command, "--features", "classic"), call)


def traces(folder, times, post):
    """The owner pays many accounts, and the money of the first few goes on for five hops."""
    count, export = 5_000 * times, folder / "flows.csv"
    peeled = [
        synthetic.pay(synthetic.address((n, hop)), synthetic.address((n, hop + 1)), 1, 600 * hop)
        for n in range(10 * times)
        for hop in range(1, 6)
    ]
    first = [synthetic.pay(OWNER, synthetic.address((n, 1)), 1, 0) for n in range(10 * times)]
    own = [*first, *payments(count)]
    export.write_text(synthetic.as_csv(synthetic.etherscan_rows(own + peeled, OWNER)))
    command, size = ("trace", export, "--address", OWNER), f"{count:,} transfers"
    stored = synthetic.as_csv(synthetic.etherscan_rows(own, OWNER)).encode()
    post("histories", files={"files": stored}, params={"keep": True}).raise_for_status()
    yield from timed(
        f"`trace`, {size}",
        command,
        partial(chainsieve.trace, export, addresses=OWNER),
        partial(post, "trace", json={"addresses": [OWNER]}),
    )
    yield from timed(f"`trace` to HTML, {size}", (*command, "--output", folder / "trace.html"))


def addresses(folder, times, post):
    stored = [synthetic.address(number) for number in range(1, 1 + 10 * times)]
    for owner in stored:
        export = synthetic.as_csv(synthetic.etherscan_rows(synthetic.wallet(owner), owner))
        post("histories", files={"files": export.encode()}, params={"keep": True})
    request = partial(post, "addresses", json={"addresses": stored})
    assert all(item["score"] is not None for item in request().json()["items"])
    yield from timed(f"{len(stored):,} stored addresses", request=request)
    own = [{"address": synthetic.address(("own", number))} for number in range(1_000 * times)]
    request = partial(post, "watched", json={"addresses": own})
    yield from timed(f"Watching {len(own):,} addresses", request=request)


def explorer(folder, times, post):
    with FakeExplorer("blockscout") as server:
        for block, paid in enumerate(payments(1_000 * times)):
            server.add(paid.sender, paid.recipient, paid.value, block=block)
        command = "check", OWNER, "--explorer-url", server.url, "--rate", 5000, "--no-cache"
        call = partial(chainsieve.check, OWNER, explorer_url=server.url, rate=5000, cache=False)
        yield from timed(f"`check`, {1_000 * times:,} transfers", command, call)


def lists(folder, times, post):
    count, file = 10_000 * times, folder / "list.txt"
    file.write_text("\n".join(synthetic.address(("listed", number)) for number in range(count)))
    command = "lists", "add", "made-up", file, "--kind", "block"
    yield from timed(f"`lists add`, {count:,} addresses", command)
    export = ROOT / "examples" / "synthetic-wallet.csv"
    call = partial(chainsieve.score, export)
    yield from timed(f"`score` with {count:,} listed addresses", ("score", export), call)
    customers = [synthetic.address(("listed", 1_000 * number)) for number in range(count)]
    pl.DataFrame({"address": customers}).with_row_index("id").write_csv(file := folder / "ours.csv")
    command = "check", "--offline", "--addresses", file, "--output", folder / "checked.csv"
    call = partial(chainsieve.check, file, offline=True)
    yield from timed(f"`check --offline`, {count:,} addresses", command, call)


def contracts(folder, times, post):
    code = (ROOT / "examples" / "synthetic-doubler.hex").read_text().strip()
    # An ending of its own makes each a different code.
    codes = [f"{code}00{number:08x}" for number in range(50 * times)]
    pl.DataFrame({"bytecode": codes}).write_csv(table := folder / "codes.csv")
    call = partial(chainsieve.contract, table)
    yield from timed(f"`contract`, {len(codes):,} contracts", ("contract", table), call)
    fresh = iter(codes)
    if times == 1:
        yield from timed(
            "One contract", request=lambda: post("bytecode", json={"bytecode": next(fresh)})
        )


def transactions(folder, times, post):
    count, chance = 1_000 * times, random.Random(times)
    wallets = [Wallet(f"sender {number}", 1) for number in range(10)]
    signed = [
        wallets[number % 10].sign(number // 10, synthetic.address(number), chance.randrange(10**18))
        for number in range(count)
    ]
    (file := folder / "signed.txt").write_text("\n".join(signed))
    call = partial(chainsieve.screen, file)
    yield from timed(f"`screen`, {count:,} transactions", ("screen", file), call)
    raw = wallets[0].sign(0, OWNER, 0, chance.randbytes(10_000 * times))
    request = partial(post, "transactions", json={"raw": raw})
    yield from timed(f"One transaction of {10 * times} KB", request=request)
    signing = {"method": "personal_sign", "params": ["0x" + "68" * 10_000 * times, OWNER]}
    request = partial(post, "requests", json=signing)
    yield from timed(f"One message of {10 * times} KB to sign", request=request)


def labelled_table(folder, count):
    chance = np.random.default_rng(count // 5_000)
    values = chance.normal(size=(count, 20))
    fraud = values[:, 0] * values[:, 1] + values[:, 2] + chance.normal(size=count) > 2
    pl.DataFrame(np.exp(values)).with_columns(
        label=pl.Series(fraud.astype(int)).set(pl.Series(chance.random(count) < 0.1), None),
        step=chance.integers(10, size=count),
    ).write_csv(table := folder / "table.csv")
    return table


def tables(folder, times, post):
    table = labelled_table(folder, count := 5_000 * times)
    size, model = f"{count:,} rows", folder / "model.chainsieve"
    for name in ("audit", "drift"):
        call = partial(getattr(chainsieve, name), table, time="step")
        yield from timed(f"`{name}`, {size}", (name, table, "--time", "step"), call)
    chainsieve.train(pl.read_csv(table, n_rows=2_000), recipe="xgboost", out=model)
    call = partial(chainsieve.evaluate, table, model=model)
    yield from timed(f"`evaluate --model`, {size}", ("evaluate", table, "--model", model), call)
    call = partial(chainsieve.score, table, model=model)
    yield from timed(f"`score --model`, {size}", ("score", table, "--model", model), call)


# `lists` is last, since every later job would load its list.
JOBS = accounts, traces, addresses, explorer, contracts, transactions, tables, lists


def run():
    logging.disable()
    always_compile()
    for times in 1, 10:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            os.environ["CHAINSIEVE_HOME"] = name
            save_list(AddressList.of("ofac", "block", [SANCTIONED]))
            with served(folder / "store.db", folder) as (port, headers):
                url = f"http://127.0.0.1:{port}/api/v1"
                with httpx.Client(base_url=url, headers=headers, timeout=600) as client:
                    for job in JOBS:
                        yield from job(folder, times, client.post)
