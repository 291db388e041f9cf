"""The JSON-RPC proxy that screens transactions before they reach the node."""
