"""Address lists, transaction rules and the policy."""
