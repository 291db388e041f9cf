"""A local chain on which synthetic frauds are played, and caught."""
