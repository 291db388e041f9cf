"""Contract scanning on Spark. Contracts are independent, so nothing is shuffled."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import polars as pl

from chainsieve.contracts.inputs import table_code
from chainsieve.contracts.judging import contract_rows
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.models.files import model_bytes, model_from_bytes
from chainsieve.models.model import Model
from chainsieve.scale.spark_chunks import RESULT_COLUMNS, plain_arrow, run
from chainsieve.tables.reading import read_table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def scan_contracts(
    contracts: "DataFrame",
    *,
    source: str = "address",
    code: str = "bytecode",
    model: Model | None = None,
) -> "DataFrame":
    """`source`, `verdict`, `score`, `reasons` and `kind` for each row of hex or binary `code`.

    The result is lazy. No node is asked, so a proxy is `unknown`.
    """
    content = model_bytes(ContractScorer(model).model)

    def scan(batches: Iterator[Any]) -> Iterator[Any]:
        scorer = ContractScorer(model_from_bytes(content))
        for batch in batches:
            found = table_code(read_table(pl.DataFrame(batch)))
            assessed = scorer.assess_many(
                [one.code for one in found], [one.source for one in found]
            )
            yield from plain_arrow(contract_rows(assessed))

    columns = contracts.select(contracts[source].alias("source"), contracts[code].alias("bytecode"))
    return run(columns, scan, f"source string, {RESULT_COLUMNS}, kind string")
