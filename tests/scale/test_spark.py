import io
import os
import re
import shutil
import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import chainsieve
from chainsieve.contracts.samples import sample
from chainsieve.scale.cluster import spark_session
from chainsieve.scale.ordering import riskiest_first

pytest.importorskip("pyspark", reason="needs the extra `spark`")
pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java")

from chainsieve.scale.spark import scan_contracts, score_accounts  # noqa: E402
from tests.scale.cluster import Cluster, wait_for  # noqa: E402


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path)
    try:
        cluster.start(workers=2)
        yield cluster
    finally:
        cluster.stop()


def test_the_command_survives_a_worker_killed_during_the_job(
    cluster, exports, same_scores, tmp_path
):
    command = [sys.executable, "-m", "chainsieve", "score", exports, "--fail-on", "unknown"]
    command += ["--engine", "spark", "--master", cluster.url, "--output", tmp_path / "scores"]
    with (tmp_path / "driver.log").open("w") as log:
        driver = subprocess.Popen(command, env=os.environ | cluster.environment, stderr=log)

    def worker_that_has_resolved_a_bucket():
        assert driver.poll() is None, (tmp_path / "driver.log").read_text()
        for index, worker in enumerate(cluster.workers):
            log = cluster.executor_log(index)
            if re.search(r"non-empty blocks.*Finished task", log, re.S):
                return worker
        return None

    try:
        cluster.kill(wait_for(worker_that_has_resolved_a_bucket, "a shuffle"))
        code = driver.wait(400)
    finally:
        driver.kill()

    said = (tmp_path / "driver.log").read_text()
    assert (code, "Wrote" in said) == (1, True), said
    assert "Lost executor" in said
    assert (tmp_path / "scores" / "verdict=low").is_dir()
    rows = pl.read_parquet(tmp_path / "scores/**/*.parquet", hive_partitioning=True)
    same_scores(riskiest_first(rows.select("address", "verdict", "score", "reasons", "name")))


def test_data_frames_and_other_outputs_on_a_local_master(
    cli, chain, install_lists, exposed, expected, tmp_path, monkeypatch
):
    """Several checks share a test, since each process that starts Spark pays for it."""
    for name, value in Cluster(tmp_path).environment.items():
        monkeypatch.setenv(name, value)
    for name, rows in zip(("transactions", "tokens"), chain, strict=True):
        rows.with_columns(part=pl.col("block_number") % 2).write_parquet(
            tmp_path / name, partition_by="part"
        )
    codes = [sample("doubler").runtime.hex(), sample("escrow").runtime.hex(), "0x"]
    contracts = pl.DataFrame({"address": expected["address"][:3], "bytecode": codes})

    install_lists()
    with spark_session("local[1]") as spark:
        frames = [spark.read.parquet(str(tmp_path / name)) for name in ("transactions", "tokens")]
        scored = pl.DataFrame(score_accounts(*frames).toArrow())
        scanned = scan_contracts(spark.createDataFrame(contracts.rows(), contracts.columns))
        assert_frame_equal(pl.DataFrame(scanned.toArrow()), chainsieve.contract(contracts))
    assert_frame_equal(riskiest_first(scored), exposed, check_exact=True)

    on_spark = ("--engine", "spark", "--master", "local[1]", "--format", "csv", "--no-lists")
    named = expected[[5, 0, -1]]
    named.select("address").write_csv(tmp_path / "named.csv")
    urls = [(tmp_path / name).as_uri() for name in ("transactions", "tokens")]
    run = cli("score", *urls, "--addresses", tmp_path / "named.csv", *on_spark)
    assert_frame_equal(pl.read_csv(io.StringIO(run.out), schema=named.schema), named)

    (tmp_path / "bad.csv").write_text("from_address,to_address,value,nonce,block_number\nx,y,1,1,1")
    run = cli("score", tmp_path / "bad.csv", *on_spark)
    assert run.code == 2
    assert "bad.csv, row 2" in run.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--master", "local"], "needs --engine spark"),
        (["--engine", "spark", "--output", "page.html"], "no HTML report"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, cause, cli, exports):
    run = cli("score", exports, *options)
    assert run.code == 2
    assert cause in run.err
