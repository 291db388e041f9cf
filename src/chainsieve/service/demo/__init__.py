"""A local chain on which three synthetic frauds are played, and caught."""
