"""Self-contained HTML reports, and the parts that the console shares."""
