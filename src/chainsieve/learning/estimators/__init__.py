"""Classifiers, samplers, preparation steps and their tuning."""
