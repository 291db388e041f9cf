"""One test on one cluster, since starting Spark costs far more than the jobs do."""

import os
import re
import shutil
import subprocess
import sys

import polars as pl
import pytest

from chainsieve.scale.ordering import riskiest_first

pytest.importorskip("pyspark", reason="needs the extra `spark`")
pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java")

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
    same_scores(riskiest_first(rows.select("address", "verdict", "score", "reasons")))
