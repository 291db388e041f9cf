"""One module a paper: its recipes and published figures."""
