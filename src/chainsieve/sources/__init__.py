"""Export files, explorers and nodes, read into one transfers table."""
