"""Any file that a user brings, read into a table."""
