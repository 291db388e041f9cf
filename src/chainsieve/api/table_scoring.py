"""Scoring the rows of a table with a model that was trained on one."""

from chainsieve.research.table_scoring import score_table

__all__ = ["score_table"]
