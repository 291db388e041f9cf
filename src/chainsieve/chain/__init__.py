"""Addresses, signed transactions, calldata and events. Pure functions only."""
