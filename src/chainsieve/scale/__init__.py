"""Scoring more than fits in memory, on one machine or on Spark."""
