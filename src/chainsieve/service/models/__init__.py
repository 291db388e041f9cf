"""Model versions, and learning from a deployment's labels and traffic."""
