"""The former name of `spark_chunks`."""

from chainsieve.scale.spark_chunks import RESULT_COLUMNS, plain_arrow, run

__all__ = ["RESULT_COLUMNS", "plain_arrow", "run"]
