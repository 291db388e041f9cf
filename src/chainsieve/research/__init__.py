"""The work of the commands that learn from labelled data, with every reader and recipe."""
