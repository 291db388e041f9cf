"""Following the chain and the pending pool."""
