"""Labelled files, read into a dataset."""
