"""Bytecode analysis and the Ponzi scorer."""
