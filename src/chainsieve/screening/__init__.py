"""From a request to a decision: facts, rules and the policy."""
