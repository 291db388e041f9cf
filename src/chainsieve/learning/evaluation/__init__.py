"""Splits, held-out scores and metrics."""
