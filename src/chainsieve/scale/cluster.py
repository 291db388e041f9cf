"""`--engine spark`: a session of our own, and the job's results as files."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import polars as pl

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import InputError, ServiceError
from chainsieve.progress import log
from chainsieve.provenance import Provenance
from chainsieve.scale.ordering import in_order
from chainsieve.scale.scoring import ModelChoice, ScoredRows, choose_model
from chainsieve.scale.stages import Judging
from chainsieve.sources.ownership import choose_accounts, named_accounts
from chainsieve.tables.files import expand, name_of

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from chainsieve.scale.spark import SparkJob

_URL = re.compile(r"^([a-z][a-z0-9+]+):/")


@contextmanager
def spark_session(master: str | None) -> Iterator["SparkSession"]:
    """A session that ends with the block. Spark's failures become `ServiceError`."""
    if not find_spec("pyspark"):
        raise InputError("--engine spark needs Java 17 and the extra: pip install '.[spark]'")
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": str(sys.stderr.isatty()).lower(),
        # Spark already runs one task on each core.
        "spark.executorEnv.POLARS_MAX_THREADS": "1",
    }
    if master is not None:
        settings["spark.master"] = master
        if master.startswith("local") or urlsplit(master).hostname in ("localhost", "127.0.0.1"):
            settings["spark.driver.host"] = "127.0.0.1"
    try:
        with SparkSession.builder.appName("chainsieve").config(map={**settings}).getOrCreate() as s:
            yield s
    except (Py4JError, PySparkException) as error:
        raise ServiceError(f"Spark failed: {_cause(str(error))}") from error


def _cause(message: str) -> str:
    """The last exception that a Java or Python stack trace names."""
    named = re.findall(r"[\w.]+(?:Error|Exception): (.+)", message)
    return (named or message.strip().splitlines()[:1] or ["no cause given"])[-1][:500]


@dataclass(frozen=True)
class ClusterScores:
    """The two ways to take a Spark job's rows."""

    job: "SparkJob"

    def provenance(self) -> Provenance:
        judging = self.job.judging
        return ScoredRows(
            (), judging.scorer.model, judging.lists, self.job.plan.outline
        ).provenance()

    def in_order(self) -> AbstractContextManager[Iterable[pl.DataFrame]]:
        """The rows on this machine, as `score` orders them."""
        return in_order(self.job.shares(), self.job.plan.accounts, self.job.plan.buckets)

    def write_partitioned(self, folder: Path) -> list[str]:
        """Have the workers write a new folder of Parquet, by verdict. Gives the verdicts found."""
        from pyspark.sql import Observation, functions

        # A path has lost the second slash of a URL.
        location, is_url = _URL.subn(r"\1://", str(folder).replace("file:/", "file://", 1))
        seen = Observation()
        rows = self.job.rows().observe(seen, functions.collect_set("verdict").alias("verdicts"))
        rows.write.partitionBy("verdict").parquet(
            location if is_url else f"file:{folder.absolute()}"
        )
        log.info("Wrote %s", location)
        return list(seen.get["verdicts"])


@contextmanager
def cluster_scores(
    sources: list[str],
    addresses: Iterable[str] | None,
    model: ModelChoice,
    lists: bool,
    master: str | None,
    chain: str | None = None,
    detailed: bool = False,
) -> Iterator[ClusterScores]:
    """Read shared files of any layout, and Parquet at URLs, on a cluster."""
    choose = partial(choose_accounts, named=named_accounts(addresses))
    listed = AddressLists.load() if lists else AddressLists()
    judging = Judging(AccountScorer(choose_model(model)), listed, detailed=detailed)
    files = []
    for file in expand([source for source in sources if not _URL.match(source)]):
        if not isinstance(file, Path):
            raise InputError(f"{name_of(file)}: Spark's workers cannot read a pipe or a zip file")
        files.append(file)
    with spark_session(master) as spark:
        from chainsieve.scale.spark import SparkJob

        frames = [spark.read.parquet(source) for source in sources if _URL.match(source)]
        yield ClusterScores(SparkJob(spark, [*files, *frames], choose, judging, chain))
