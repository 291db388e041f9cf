"""Walk-forward tests, drift and what to label next."""
