"""Address lists: block, allow and names."""
