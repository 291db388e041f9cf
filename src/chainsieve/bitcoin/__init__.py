"""The Elliptic reader and transaction-graph features."""
