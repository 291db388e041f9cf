"""One detector for each kind of malicious code."""
