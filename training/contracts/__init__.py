"""Rebuilds the shipped contract model: `python -m training.contracts`."""
