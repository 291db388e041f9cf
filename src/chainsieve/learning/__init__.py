"""Estimators, tuning, evaluation and the leak audit."""
