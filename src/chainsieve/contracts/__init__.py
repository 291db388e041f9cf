"""Bytecode analysis and the detectors of malicious contracts."""
